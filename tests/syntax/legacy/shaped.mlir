// RUN: pyopt %s -mlir-print-local-scope > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

// CHECK-LABEL: @tensors
// CHECK-SAME: {bufferization.writable = true}
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty(%arg1) : tensor<?x6xf32>
// CHECK-NEXT: %[[FULL:.*]] = linalg.fill ins(%arg2 : f32) outs(%[[EMPTY]] :
// CHECK: %[[ROWS:.*]] = affine.apply affine_map<{{.*}} floordiv 2)>
// CHECK-NEXT: tensor.expand_shape %[[FULL]] {{.*}} output_shape [2, %[[ROWS]], 3, 2]
// CHECK: tensor.pad
// CHECK: tensor.yield %arg2
func @tensors(%t: tensor<4xf32> {linalg.inplaceable = true}, %n: index, %x: f32) {
  %empty = linalg.init_tensor [%n, 6] : tensor<?x6xf32>
  %full = linalg.fill(%x, %empty) : f32, tensor<?x6xf32> -> tensor<?x6xf32>
  %split = linalg.tensor_expand_shape %full [[0, 1], [2, 3]] : tensor<?x6xf32> into tensor<2x?x3x2xf32>
  %padded = linalg.pad_tensor %t low[1] high[0] {
  ^bb0(%i: index):
    linalg.yield %x : f32
  } : tensor<4xf32> to tensor<5xf32>
  return
}

// CHECK-LABEL: @bridges
// CHECK-NEXT: %[[T:.*]] = bufferization.to_tensor %arg0 restrict : memref<4xf32, strided<[2]>> to tensor<4xf32>
// CHECK-NEXT: %[[M:.*]] = bufferization.to_buffer %[[T]] : tensor<4xf32> to memref<4xf32>
// CHECK-NEXT: bufferization.to_buffer %[[T]] : tensor<4xf32> to memref<4xf32>
// CHECK-NEXT: materialize_in_destination %[[T]] in writable %[[M]]
// CHECK-NEXT: memref.atomic_rmw maximumf
func.func @bridges(%m: memref<4xf32, strided<[2]>>, %x: f32, %i: index) {
  %t = bufferization.to_tensor %m restrict : memref<4xf32, strided<[2]>>  // to be read only
  %b = bufferization.to_memref %t : memref<4xf32>
  %c = bufferization.to_memref %t : tensor<4xf32> to memref<4xf32>
  memref.tensor_store %t, %b : memref<4xf32>
  %old = memref.atomic_rmw maxf %x, %b[%i] : (f32, memref<4xf32>) -> f32
  return
}

// CHECK-LABEL: @views
// CHECK-NEXT: memref.subview {{.*}} to memref<2x2xf32, strided<[?, 1]>>
// CHECK-NEXT: memref.cast {{.*}} to memref<2x2xf32, strided<[?, 1], offset: ?>>
// CHECK-NEXT: memref.subview {{.*}} to memref<1x2xf32, strided<[8, 1]>>
// CHECK-NEXT: memref.reinterpret_cast {{.*}} offset: [0], sizes: [1, 2], strides: [2, 1]
// CHECK: memref.collapse_shape {{.*}} into memref<16xf32, strided<[1], offset: 3>>
// CHECK-NEXT: memref.cast {{.*}} to memref<16xf32, affine_map<(d0) -> (d0 + 3)>>
func.func @views(%a: memref<?x?xf32>, %b: memref<4x8xf32>, %c: memref<2x8xf32, affine_map<(i, j) -> (i * 8 + j + 3)>>) {
  %0 = memref.subview %a[0, 0] [2, 2] [1, 1] : memref<?x?xf32> to memref<2x2xf32, strided<[?, 1], offset: ?>>
  %1 = memref.subview %b[0, 0] [1, 2] [1, 1] : memref<4x8xf32> to memref<1x2xf32>
  %2 = memref.collapse_shape %c [[0, 1]]
    : memref<2x8xf32, affine_map<(i, j) -> (i * 8 + j + 3)>> into memref<16xf32, affine_map<(i) -> (i + 3)>>
  return
}

// CHECK-LABEL: @generic
// CHECK: tensor.extract_slice %arg0[%arg1] [%arg1] [-1]
// CHECK-NEXT: memref.alloca() : memref<4xf32>
// CHECK-NEXT: memref.assume_alignment
// CHECK-NEXT: affine.for %{{.*}} = 1 to %arg1 step 2
// CHECK: memref.atomic_rmw assign
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: vector.extract %{{.*}}[1] : f32 from vector<4xf32>
// CHECK-NEXT: bufferization.alloc_tensor() : tensor<4xf32>
"builtin.func"() ({
^bb0(%t: tensor<?xf32>, %n: index, %x: f32):
  %0 = "tensor.extract_slice"(%t, %n, %n) {operand_segment_sizes = dense<[1, 1, 1, 0]> : vector<4xi32>,
    static_offsets = [-9223372036854775808], static_sizes = [-1], static_strides = [-1]}
    : (tensor<?xf32>, index, index) -> tensor<?xf32>
  %m = "memref.alloca"() {alignment = 0 : i64, operand_segment_sizes = dense<0> : vector<2xi32>} : () -> memref<4xf32>
  "memref.assume_alignment"(%m) {alignment = 4 : i32} : (memref<4xf32>) -> ()
  "affine.for"(%n) ({
  ^bb0(%i: index):
    "affine.yield"() : () -> ()
  }) {lower_bound = affine_map<() -> (1)>, step = 2 : index, upper_bound = affine_map<()[s] -> (s)>} : (index) -> ()
  %1 = "memref.atomic_rmw"(%x, %m, %n) {kind = 2 : i64} : (f32, memref<4xf32>, index) -> f32
  %v = "vector.transfer_read"(%m, %n, %x) {operand_segment_sizes = dense<[1, 1, 1, 0]> : vector<4xi32>,
    permutation_map = affine_map<(i) -> (i)>} : (memref<4xf32>, index, f32) -> vector<4xf32>
  %2 = "vector.extract"(%v) {position = [1]} : (vector<4xf32>) -> f32
  %3 = "bufferization.alloc_tensor"() {bufferization.escape = [false], operand_segment_sizes = dense<0> : vector<2xi32>}
    : () -> tensor<4xf32>
  "std.return"() : () -> ()
}) {sym_name = "generic", type = (tensor<?xf32>, index, f32) -> ()} : () -> ()

// CHECK-LABEL: @groups
// CHECK-NEXT: linalg.conv_2d_ngchw_gfchw
// CHECK-NEXT: memref.alloca() : memref<f32>
func.func @groups(%image: memref<1x2x1x4x4xf32>, %filter: memref<2x3x1x1x1xf32>, %out: memref<1x2x3x4x4xf32>) {
  linalg.conv_2d_ngchw_fgchw ins(%image, %filter : memref<1x2x1x4x4xf32>, memref<2x3x1x1x1xf32>)
    outs(%out : memref<1x2x3x4x4xf32>)
  %slot = memref.alloca() {alignment = 0 : i64} : memref<f32>
  return
}
