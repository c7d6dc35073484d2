// RUN: pyopt %s -arith-expand="include-bf16 include-f4e2m1" -expand-strided-metadata -memref-expand \
// RUN:   -empty-tensor-to-alloc-tensor -convert-bufferization-to-memref | FileCheck %s

// CHECK-LABEL: @arithmetic
// CHECK-NOT: arith.{{(ceildiv|floordiv|max|min|extf|truncf)}}
// CHECK: return
func.func @arithmetic(%i: i32, %x: f32, %h: bf16, %tiny: f4E2M1FN) {
  %0 = arith.ceildivsi %i, %i : i32
  %1 = arith.floordivsi %i, %0 : i32
  %2 = arith.ceildivui %i, %1 : i32
  %3 = arith.maxsi %i, %2 : i32
  %4 = arith.extf %h : bf16 to f32
  %5 = arith.minimumf %x, %4 : f32
  %6 = arith.truncf %5 : f32 to bf16
  %7 = arith.extf %tiny : f4E2M1FN to f64
  return
}

// CHECK-LABEL: @dynamic_shape
// CHECK-NEXT: arith.ceildivsi
func.func @dynamic_shape(%t: tensor<?xi32>) {
  %0 = arith.ceildivsi %t, %t : tensor<?xi32>
  return
}

// CHECK-LABEL: @views
// CHECK-NEXT: %base_buffer, {{.*}} = memref.extract_strided_metadata %arg0
// CHECK: %[[OFFSET:.*]] = arith.muli %arg1, %c8
// CHECK: memref.reinterpret_cast %base_buffer to offset: [%[[OFFSET]]], sizes: [2, 4], strides: [8, 2]
// CHECK: memref.reinterpret_cast %base_buffer to offset: [%[[OFFSET]]], sizes: [4, 2], strides: [2, 8]
func.func @views(%m: memref<8x8xf32>, %i: index) {
  %0 = memref.subview %m[%i, 0] [2, 4] [1, 2] : memref<8x8xf32> to memref<2x4xf32, strided<[8, 2], offset: ?>>
  %1 = memref.transpose %0 (i, j) -> (j, i)
    : memref<2x4xf32, strided<[8, 2], offset: ?>> to memref<4x2xf32, strided<[2, 8], offset: ?>>
  return
}

// CHECK-LABEL: @reshape
// CHECK: %[[COLUMNS:.*]] = memref.load %arg1
// CHECK: memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, %[[COLUMNS]]], strides: [%[[COLUMNS]], 1]
func.func @reshape(%m: memref<8xf32>, %shape: memref<2xindex>) {
  %0 = memref.reshape %m(%shape) : (memref<8xf32>, memref<2xindex>) -> memref<2x?xf32>
  return
}

// CHECK-LABEL: @around_bufferization
// CHECK-NEXT: bufferization.alloc_tensor(%arg1)
// CHECK-NEXT: %[[CLONE:.*]] = memref.alloc()
// CHECK-NEXT: memref.copy %arg0, %[[CLONE]]
func.func @around_bufferization(%m: memref<8xf32>, %n: index) {
  %0 = tensor.empty(%n) : tensor<?xf32>
  %1 = bufferization.clone %m : memref<8xf32> to memref<8xf32>
  return
}
