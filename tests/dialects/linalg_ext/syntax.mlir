// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s
// RUN: pyopt %s | pyopt -lower-exported-ops | FileCheck %s --check-prefix=LOWERED

// LOWERED-NOT: {{tm_tensor|iree_linalg_ext|ml_program}}

// CHECK: ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>

func.func @f(%x: tensor<4xf32>, %sum: tensor<f32>, %at: tensor<4x1xi32>, %q: tensor<2x2xf32>) {
  // CHECK: %seed = ml_program.global_load @seed : tensor<i64>
  // CHECK: ml_program.global_store @seed = %seed : tensor<i64>
  %0 = ml_program.global_load @seed : tensor<i64>
  ml_program.global_store @seed = %0 : tensor<i64>

  // IREE's generic form has no operandSegmentSizes.
  // CHECK: iree_linalg_ext.scan dimension(0) inclusive(false) ins(%arg0 : tensor<4xf32>) outs(%arg0, %arg1 : {{.*}}) {
  // CHECK: } -> tensor<4xf32>, tensor<f32>
  %1:2 = "iree_linalg_ext.scan"(%x, %x, %sum) <{dimension = 0 : i64, inclusive = false}> ({
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %a : f32
  }) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)

  // CHECK: iree_linalg_ext.sort {note} dimension(0) is_stable(true) ins(%arg0 : tensor<4xf32>) outs(
  %2 = iree_linalg_ext.sort {note} dimension(0) is_stable(true) ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %c = arith.cmpf olt, %a, %b : f32
    iree_linalg_ext.yield %c : i1
  } -> tensor<4xf32>

  // CHECK: iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(
  %3 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)
      ins(%x, %at : tensor<4xf32>, tensor<4x1xi32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    iree_linalg_ext.yield %a : f32
  } -> tensor<4xf32>

  // CHECK: tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true) ins(
  %4 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
      ins(%x, %at : tensor<4xf32>, tensor<4x1xi32>) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    tm_tensor.yield %a : f32
  } -> tensor<4xf32>

  // CHECK: tm_tensor.attention {scale = 5.000000e-01 : f64} ins(%arg3, %arg3, %arg3 : {{.*}}) -> tensor<2x2xf32>
  %5 = tm_tensor.attention {scale = 0.5} ins(%q, %q, %q : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>)
      outs(%q : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
