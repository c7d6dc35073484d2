// RUN: pyopt %s -tile="sizes=4,4,2 fuse" | FileCheck %s
// RUN: pyopt %s --verify-semantics -tile="sizes=4,4,2 fuse" -o %t

// The fill goes straight into the carried tensor, outside the reduction.
// CHECK-LABEL: @tensors
// CHECK-NOT:  linalg
// CHECK:      scf.for {{.*}} iter_args(%{{.*}} = %arg2)
// CHECK-NEXT:   scf.for
// CHECK:          linalg.exp {{.*}} -> tensor<4x6xf32>
// CHECK:          %[[ZEROS:.*]] = linalg.fill {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT:     scf.for {{.*}} step %c2 iter_args(%{{.*}} = %[[ZEROS]])
// CHECK:            linalg.matmul
// CHECK-NOT:  linalg
// CHECK:      return
func.func @tensors(%a: tensor<8x6xf32>, %b: tensor<6x8xf32>, %c: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x6xf32>
  %e = linalg.exp ins(%a : tensor<8x6xf32>) outs(%empty : tensor<8x6xf32>) -> tensor<8x6xf32>
  %init = linalg.fill ins(%zero : f32) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = linalg.matmul ins(%e, %b : tensor<8x6xf32>, tensor<6x8xf32>) outs(%init : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// A producer that is needed whole anyway is not computed twice.
// CHECK-LABEL: @shared
// CHECK:     linalg.exp
// CHECK-NOT: linalg.exp
// CHECK:     return
func.func @shared(%a: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %e = linalg.exp ins(%a : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  %r = linalg.abs ins(%e : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  return %e, %r : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @buffers
// CHECK-COUNT-2: scf.for
// CHECK:           linalg.fill
// CHECK-NOT:       scf.for
// CHECK:           linalg.matmul
// CHECK-NEXT:      linalg.abs
func.func @buffers(%a: memref<8x6xf32>, %b: memref<6x8xf32>, %c: memref<8x8xf32>, %zero: f32) {
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  linalg.matmul ins(%a, %b : memref<8x6xf32>, memref<6x8xf32>) outs(%c : memref<8x8xf32>)
  linalg.abs ins(%c : memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// The caller may pass one buffer as %a and %d, so no tile of %d may be written while the matmul still reads.
// CHECK-LABEL: @may_alias
// CHECK:         linalg.matmul
// CHECK-COUNT-2: scf.for
// CHECK:         linalg.abs
func.func @may_alias(%a: memref<8x8xf32>, %c: memref<8x8xf32>, %d: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  linalg.abs ins(%c : memref<8x8xf32>) outs(%d : memref<8x8xf32>)
  return
}

// The mirrored output is tiled in another order, so no tile of the producer can be computed straight into it.
// CHECK-LABEL: @starts_two_outputs
// CHECK: scf.for
func.func @starts_two_outputs(%a: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %twice = linalg.add ins(%a, %a : tensor<8xi32>, tensor<8xi32>) outs(%a : tensor<8xi32>) -> tensor<8xi32>
  %r:2 = linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (7 - i)>]}
      outs(%twice, %twice : tensor<8xi32>, tensor<8xi32>) {
  ^bb0(%x: i32, %y: i32):
    linalg.yield %y, %x : i32, i32
  } -> (tensor<8xi32>, tensor<8xi32>)
  return %r#0, %r#1 : tensor<8xi32>, tensor<8xi32>
}

// A producer is not kept just for its shape.
// CHECK-LABEL: @measured
// CHECK:     tensor.dim %arg0
// CHECK:     linalg.exp
// CHECK-NOT: linalg.exp
func.func @measured(%a: tensor<?xf32>) -> (tensor<?xf32>, index) {
  %c0 = arith.constant 0 : index
  %e = linalg.exp ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %n = tensor.dim %e, %c0 : tensor<?xf32>
  %r = linalg.abs ins(%e : tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %r, %n : tensor<?xf32>, index
}
