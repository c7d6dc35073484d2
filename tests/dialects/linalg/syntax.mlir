// RUN: pyopt %s -mlir-print-op-generic | pyopt -mlir-print-local-scope | FileCheck %s

!m = memref<4x4xf32>
!t = tensor<4x4xf32>
#same = affine_map<(i, j) -> (i, j)>
#flip = affine_map<(i, j) -> (j, i)>
#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>
#traits = {indexing_maps = [#flip, #same], iterator_types = ["parallel", "parallel"], doc = "flips", note}

// CHECK-LABEL: @generic
// CHECK: linalg.generic {doc = "flips", indexing_maps = [{{.*}}], iterator_types = ["parallel", "parallel"]}
// CHECK-SAME: ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) attrs = {more, note} {
// CHECK-NEXT: ^bb0(%in: f32, %out: f32):
// CHECK-NEXT: linalg.index 1 : index
// CHECK-NEXT: linalg.yield %in : f32
// CHECK-NEXT: } -> tensor<4x4xf32>
func.func @generic(%a: !t) {
  %0 = linalg.generic #traits ins(%a : !t) outs(%a : !t) attrs = {more} {
  ^bb0(%x: f32, %y: f32):
    %j = linalg.index 1 : index
    linalg.yield %x : f32
  } -> !t
  return
}

// CHECK-LABEL: @named
func.func @named(%a: !m, %i: memref<1x4x1xi8>, %w: memref<2xi8>, %o: memref<1x2x1xi32>) {
  // CHECK: linalg.matmul ins(
  linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m)
  // CHECK: linalg.matmul indexing_maps = [{{.*}}(d1, d2)>, {{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins(
  linalg.matmul indexing_maps = [#mk, #nk, #mn] {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %a : !m, !m) outs(%a : !m)
  // CHECK: linalg.contract indexing_maps = [{{.*}}] ins(
  linalg.contract indexing_maps = [#mk, #nk, #mn] ins(%a, %a : !m, !m) outs(%a : !m)
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(
  linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [#same, #same] ins(%a : !m) outs(%a : !m)
  // CHECK: linalg.pooling_nwc_sum {strides = dense<2> : vector<1xi64>} ins(
  linalg.pooling_nwc_sum {strides = dense<2> : vector<1xi64>}
      ins(%i, %w : memref<1x4x1xi8>, memref<2xi8>) outs(%o : memref<1x2x1xi32>)
  return
}

// CHECK-LABEL: @primitives
func.func @primitives(%a: !t, %v: tensor<4xf32>) {
  // CHECK: %mapped = linalg.map { arith.subf } ins(
  %0 = linalg.map { arith.subf } ins(%a, %a : !t, !t) outs(%a : !t)
  // CHECK: %reduced = linalg.reduce { arith.subf } ins({{.*}}) dimensions = [1]
  %1 = linalg.reduce ins(%a : !t) outs(%v : tensor<4xf32>) dimensions = [1] (%x: f32, %y: f32) {
    %z = arith.subf %y, %x : f32
    linalg.yield %z : f32
  }
  // The short form would swap the operands.
  // CHECK: linalg.reduce ins({{.*}}) dimensions = [1]
  // CHECK-NEXT: (%in: f32, %init: f32) {
  // CHECK-NEXT: arith.subf %in, %init
  %2 = linalg.reduce ins(%a : !t) outs(%v : tensor<4xf32>) dimensions = [1] (%x: f32, %y: f32) {
    %z = arith.subf %x, %y : f32
    linalg.yield %z : f32
  }
  // CHECK: %transposed = linalg.transpose ins({{.*}}) permutation = [1, 0]
  %3 = linalg.transpose ins(%a : !t) outs(%a : !t) permutation = [1, 0]
  // CHECK: %broadcasted = linalg.broadcast ins({{.*}}) dimensions = [0]
  %4 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%a : !t) dimensions = [0]
  return
}

// CHECK-LABEL: @composite
func.func @composite(%a: !t, %p: tensor<?x2x3x?xf32>, %n: index, %zero: f32) {
  // CHECK: %pack = linalg.pack %arg0 padding_value(%arg3 : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
  // CHECK-SAME: inner_tiles = [3, %arg2] into %arg1 : tensor<4x4xf32> -> tensor<?x2x3x?xf32>
  %0 = linalg.pack %a padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1]
      inner_tiles = [3, %n] into %p : !t -> tensor<?x2x3x?xf32>
  // CHECK: %unpack = linalg.unpack %pack outer_dims_perm = [1, 0]
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [3, %n]
      into %a : tensor<?x2x3x?xf32> -> !t
  // CHECK: linalg.softmax dimension(1) ins(%arg0 : tensor<4x4xf32>) outs(%arg0 : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.softmax dimension(1) ins(%a : !t) outs(%a : !t) -> !t
  return
}
