// RUN: pyopt %s -split-input-file -test-transform-dialect-interpreter > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt -split-input-file %t -o %t.accepted %}

// CHECK-LABEL: @untyped
// CHECK: scf.forall (%{{.*}}) in (2)
// CHECK:   linalg.fill {{.*}} tensor<4x8xf32>
// CHECK:   scf.for
// CHECK:     vector.contract
func.func @untyped(%a: tensor<8x8xf32>, %x: f32) -> tensor<8x8xf32> {
  %c = linalg.fill ins(%x : f32) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// CHECK: transform.sequence failures(propagate)
// CHECK: get_parent_op %{{.*}} {deduplicate, op_name = "scf.for"}
transform.sequence {
^bb0(%root: !pdl.operation):
  %both = transform.structured.match ops{["linalg.fill", "linalg.matmul"]} in %root
  %ops:2 = split_handles %both in [2]
  %forall, %part = transform.structured.tile_to_foreach_thread_op %ops#1 num_threads [2] (mapping = [#gpu.block<x>])
  %fill = transform.structured.fuse_into_containing_op %ops#0 into %forall
  %tile, %loop = transform.structured.tile %part [0, 0, 4]
  %same = transform.loop.get_parent_for %tile
  transform.structured.masked_vectorize %tile vector_sizes [4, 8, 4]
}

// -----
// CHECK-LABEL: @typed
// CHECK: scf.for
// CHECK:   scf.for
// CHECK:     arith.addf {{.*}} vector<2x4xf32>
func.func @typed(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %b = linalg.add ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %b : tensor<8x8xf32>
}

// CHECK: ops{["linalg.pack"]} {{.*}} -> !transform.op<"linalg.pack">
// CHECK: with options = {"top-down" = "false"}
!op = !transform.any_op
transform.sequence failures(propagate) {
^bb0(%root: !op):
  %none = transform.structured.match ops{["tensor.pack"]} in %root : (!op) -> !transform.op<"tensor.pack">
  %add = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
  %rows, %outer = transform.structured.fuse %add [2] : (!op) -> (!op, !op)
  %tile, %inner = transform.structured.tile_using_for %rows [0, 4] : (!op) -> (!op, !op)
  %padded = transform.structured.pad %tile {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32],
    padding_dimensions = [0], pack_paddings = [0, 0, 0]} : (!op) -> !op
  %f = get_closest_isolated_parent %padded : (!op) -> !op
  %g = transform.structured.vectorize %f : (!op) -> !op
  %h = transform.apply_registered_pass "canonicalize" to %g {options = "top-down=false"} : (!op) -> !op
}

// -----
// This one is only read.
// CHECK-LABEL: named_sequence @others
// CHECK: %[[FILL:.*]], %{{.*}}, %{{.*}}, %[[LOOP:.*]] = transform.structured.tile_reduction_using_for
// CHECK: tile_reduction_using_forall %[[FILL]] by num_threads = [0, 2] tile_sizes = [0, 4] mapping = [#gpu.thread<x>]
// CHECK: tile_using_for %{{.*}} tile_sizes [%{{.*}}, [4]] interchange = [1, 0]
// CHECK: structured.fuse %{{.*}} tile_sizes [2, 0] interchange [1, 0]
// CHECK: iterator_interchange = [1, 0]
// CHECK: cast %[[LOOP]] : !transform.any_op to !transform.op<"scf.for">
// CHECK-NEXT: loop.peel
// CHECK: {deduplicate, nth_parent = 2 : i64, op_name = "affine.for"}
// CHECK: loop.outline
// CHECK: one_shot_bufferize
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%op: !pdl.operation {transform.readonly}) {
    transform.yield
  }
  transform.named_sequence @others(%op: !pdl.operation {transform.consumed}, %size: !pdl.operation {transform.readonly}) {
    %loop, %fill, %split, %sum = transform.structured.tile_reduction_using_scf %op by tile_sizes = [0, 4]
    %r:4 = transform.structured.tile_reduction_using_foreach_thread %fill
      by num_threads = [0, 2], tile_sizes = [0, 4], mapping = [#gpu.thread<x>]
    %t:3 = transform.structured.tile %split [%size, [4]] {interchange = [1, 0]}
    %f:2 = transform.structured.fuse %sum {tile_sizes = [2, 0], tile_interchange = [1, 0]}
    %g = transform.structured.generalize %f#0
    %i = transform.structured.interchange %g iterator_interchange = [1, 0]
    %main = transform.loop.peel %loop
    %outer = transform.loop.get_parent_for %i {num_loops = 2, affine = true}
    %function = transform.loop.outline %outer {func_name = "outlined"}
    transform.bufferization.one_shot_bufferize %function {bufferize_function_boundaries = true}
    transform.yield
  }
}
