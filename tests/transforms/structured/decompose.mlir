// RUN: pyopt %s -linalg-decompose -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: @pack
// CHECK: tensor.pad %arg0 low[0, 0] high[1, 0]
// CHECK: tensor.expand_shape {{.*}} into tensor<2x4x5xf32>
// CHECK: linalg.transpose {{.*}} outs(%arg1 : tensor<5x2x4xf32>) permutation = [2, 0, 1]
func.func @pack(%a: tensor<7x5xf32>, %p: tensor<5x2x4xf32>, %x: f32) -> tensor<5x2x4xf32> {
  %0 = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4]
      into %p : tensor<7x5xf32> -> tensor<5x2x4xf32>
  return %0 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @pack_that_may_not_fit
// CHECK: %[[ZERO:.*]] = arith.constant 0.0
// CHECK: tensor.pad
// CHECK: tensor.yield %[[ZERO]]
func.func @pack_that_may_not_fit(%a: tensor<?xf32>, %p: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %p : tensor<?xf32> -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// Whole tiles go straight into the destination.
// CHECK-LABEL: @unpack
// CHECK-NEXT: %expanded = tensor.expand_shape %arg1
// CHECK-NEXT: linalg.transpose ins(%arg0 : tensor<2x5x4xf32>) outs(%expanded : tensor<2x4x5xf32>)
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: return
func.func @unpack(%p: tensor<2x5x4xf32>, %a: tensor<8x5xf32>) -> tensor<8x5xf32> {
  %0 = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [4] into %a : tensor<2x5x4xf32> -> tensor<8x5xf32>
  return %0 : tensor<8x5xf32>
}

// -----

func.func @two_element_types(%a: tensor<4xf32>, %p: tensor<1x4xi32>) {
  // expected-error@+1 {{cannot change the element type}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %p : tensor<4xf32> -> tensor<1x4xi32>
  return
}

// -----

func.func @integers(%m: memref<4xi32>) {
  // expected-error@+1 {{can only be computed on floats}}
  linalg.softmax dimension(0) ins(%m : memref<4xi32>) outs(%m : memref<4xi32>)
  return
}
