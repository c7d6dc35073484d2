// RUN: pyopt %s -fold-tensor-subset-ops -resolve-shaped-type-result-dims --verify-semantics | FileCheck %s

// CHECK-LABEL: @through_slices
// CHECK-NOT: _slice
// CHECK: vector.transfer_read %{{.*}}[%c2, %c3]
// CHECK: vector.transfer_write %{{.*}}[%c1, %c2] {{.*}} : vector<4xi32>, tensor<5x9xi32>
// CHECK-NOT: _slice
func.func @through_slices(%t: tensor<5x9xi32>, %row: tensor<4xi32>) -> tensor<5x9xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %a = tensor.extract_slice %t[1, 1] [3, 8] [1, 1] : tensor<5x9xi32> to tensor<3x8xi32>
  %b = tensor.extract_slice %a[1, 2] [1, 4] [1, 1] : tensor<3x8xi32> to tensor<4xi32>
  %v = vector.transfer_read %b[%c0], %zero : tensor<4xi32>, vector<4xi32>
  %w = vector.transfer_write %v, %row[%c0] : vector<4xi32>, tensor<4xi32>
  %e = tensor.empty() : tensor<1x4xi32>
  %i = tensor.insert_slice %w into %e[0, 0] [1, 4] [1, 1] : tensor<4xi32> into tensor<1x4xi32>
  %r = tensor.insert_slice %i into %t[1, 2] [1, 4] [1, 1] : tensor<1x4xi32> into tensor<5x9xi32>
  return %r : tensor<5x9xi32>
}

// The read would see elements in place of padding, and the write leaves some of its tensor as it was.
// CHECK-LABEL: @partial
// CHECK: tensor.extract_slice
// CHECK: tensor.insert_slice
func.func @partial(%t: tensor<9xi32>, %part: tensor<6xi32>) -> tensor<9xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %a = tensor.extract_slice %t[1] [3] [1] : tensor<9xi32> to tensor<3xi32>
  %v = vector.transfer_read %a[%c0], %zero : tensor<3xi32>, vector<4xi32>
  %w = vector.transfer_write %v, %part[%c0] : vector<4xi32>, tensor<6xi32>
  %r = tensor.insert_slice %w into %t[2] [6] [1] : tensor<6xi32> into tensor<9xi32>
  return %r : tensor<9xi32>
}

// CHECK-LABEL: @extents
// CHECK-NOT: tensor.{{pad|concat|collapse_shape}}
// CHECK: affine.apply
// CHECK-NOT: tensor.{{pad|concat|collapse_shape}}
func.func @extents(%t: tensor<?x3xf32>, %x: f32) -> index {
  %c0 = arith.constant 0 : index
  %p = tensor.pad %t low[2, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<?x3xf32> to tensor<?x3xf32>
  %both = tensor.concat dim(0) %p, %t : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %flat = tensor.collapse_shape %both [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  %n = tensor.dim %flat, %c0 : tensor<?xf32>
  return %n : index
}
