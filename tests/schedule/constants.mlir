// RUN: pyopt %s -fold-constants | FileCheck %s

#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// CHECK-LABEL: @batch_norm
// CHECK-NEXT: arith.constant dense<[5.000000e-01, 2.500000e-01]>
// CHECK-NEXT: return
func.func @batch_norm() -> tensor<2xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %variance = arith.constant dense<[4.0, 16.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<2xf32>
  %root = linalg.sqrt ins(%variance : tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
  %scale = linalg.generic #each ins(%root : tensor<2xf32>) outs(%empty : tensor<2xf32>) {
  ^bb0(%x: f32, %old: f32):
    %is_safe = arith.cmpf one, %x, %zero : f32
    cf.assert %is_safe, "zero"
    %y = arith.divf %one, %x : f32
    linalg.yield %y : f32
  } -> tensor<2xf32>
  return %scale : tensor<2xf32>
}

// CHECK-LABEL: @failing_assertion
// CHECK: cf.assert
func.func @failing_assertion() -> tensor<2xi1> {
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  %same = linalg.generic #each ins(%flags : tensor<2xi1>) outs(%flags : tensor<2xi1>) {
  ^bb0(%x: i1, %old: i1):
    cf.assert %x, "false"
    linalg.yield %x : i1
  } -> tensor<2xi1>
  return %same : tensor<2xi1>
}

// CHECK-LABEL: @nothing_is_expanded
// CHECK: linalg.broadcast
// CHECK: linalg.exp
func.func @nothing_is_expanded() -> tensor<10000x2xf32> {
  %row = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %empty = tensor.empty() : tensor<10000x2xf32>
  %rows = linalg.broadcast ins(%row : tensor<2xf32>) outs(%empty : tensor<10000x2xf32>) dimensions = [0]
  %powers = linalg.exp ins(%rows : tensor<10000x2xf32>) outs(%empty : tensor<10000x2xf32>) -> tensor<10000x2xf32>
  return %powers : tensor<10000x2xf32>
}
