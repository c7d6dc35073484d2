// RUN: pyopt %s -lower-vector-to-1d | FileCheck %s

// Each operand is loaded where it is first needed, and a scalar as a scalar.
// CHECK-LABEL: @microkernel
// CHECK-NOT: vector.shuffle
// CHECK: %[[A0:.*]] = memref.load %arg0
// CHECK: %[[S0:.*]] = vector.broadcast %[[A0]] : f32 to vector<8xf32>
// CHECK: %[[B:.*]] = vector.load %arg1
// CHECK: vector.fma %[[S0]], %[[B]]
// CHECK: %[[A1:.*]] = memref.load %arg0
// CHECK: %[[S1:.*]] = vector.broadcast %[[A1]] : f32 to vector<8xf32>
// CHECK: vector.fma %[[S1]], %[[B]]
// CHECK-NOT: load
func.func @microkernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: vector<2x8xf32>, %i: index, %pad: f32)
    -> vector<2x8xf32> {
  %lhs = vector.transfer_read %a[%i, %i], %pad {in_bounds = [true, true]} : memref<?x?xf32>, vector<2x1xf32>
  %rhs = vector.transfer_read %b[%i, %i], %pad {in_bounds = [true, true]} : memref<?x?xf32>, vector<1x8xf32>
  %0 = vector.contract {
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } %lhs, %rhs, %c : vector<2x1xf32>, vector<1x8xf32> into vector<2x8xf32>
  return %0 : vector<2x8xf32>
}

// CHECK-LABEL: @write_in_between
// CHECK: vector.load
// CHECK: memref.store
// CHECK-NOT: load
func.func @write_in_between(%a: memref<2xf32>, %x: f32) -> vector<2x2xf32> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %a[%c0], %x : memref<2xf32>, vector<2xf32>
  memref.store %x, %a[%c0] : memref<2xf32>
  %0 = vector.outerproduct %v, %v : vector<2xf32>, vector<2xf32>
  return %0 : vector<2x2xf32>
}

// CHECK-LABEL: @masked_rows
// CHECK-NOT: scf.if
// CHECK: vector.create_mask %{{.*}} : vector<8xi1>
// CHECK: vector.create_mask %{{.*}} : vector<8xi1>
// CHECK: vector.maskedload
// CHECK: vector.maskedload
func.func @masked_rows(%a: memref<?x?xf32>, %i: index, %n: index, %pad: f32) -> vector<2x8xf32> {
  %mask = vector.create_mask %n, %n : vector<2x8xi1>
  %0 = vector.transfer_read %a[%i, %i], %pad, %mask {in_bounds = [true, true]} : memref<?x?xf32>, vector<2x8xf32>
  return %0 : vector<2x8xf32>
}

// CHECK-LABEL: @transpose
// CHECK: vector.shuffle %{{.*}} [0, 2] : vector<2xf32>, vector<2xf32>
// CHECK-NEXT: vector.shuffle %{{.*}} [1, 3] : vector<2xf32>, vector<2xf32>
// CHECK-NOT: vector.shuffle
func.func @transpose(%v: vector<2x2xf32>) -> vector<2x2xf32> {
  %0 = vector.transpose %v, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  return %0 : vector<2x2xf32>
}

// CHECK-LABEL: @left_alone
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: vector.broadcast
func.func @left_alone(%t: tensor<?xf32>, %i: index, %pad: f32) -> vector<[4]x4xf32> {
  %0 = vector.transfer_read %t[%i], %pad : tensor<?xf32>, vector<4xf32>
  %1 = vector.broadcast %0 : vector<4xf32> to vector<[4]x4xf32>
  return %1 : vector<[4]x4xf32>
}
