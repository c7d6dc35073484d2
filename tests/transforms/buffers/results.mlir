// RUN: pyopt %s -verify-diagnostics -eliminate-empty-tensors -drop-equivalent-buffer-results \
// RUN:   -buffer-results-to-out-params="add-result-attr hoist-dynamic-allocs" | FileCheck %s

memref.global "private" @shared : memref<2xf32>

// CHECK-LABEL: @both(%arg0: memref<2xf32>, %arg1: memref<2xf32> {bufferize.result}) {
// CHECK: memref.copy %[[NEW:.*]], %arg1
// CHECK-NEXT: memref.dealloc %[[NEW]]
func.func private @both(%m: memref<2xf32>) -> (memref<?xf32>, memref<2xf32>) {
  %same = memref.cast %m : memref<2xf32> to memref<?xf32>
  %new = memref.alloc() : memref<2xf32>
  return %same, %new : memref<?xf32>, memref<2xf32>
}

// CHECK-LABEL: @sized(%arg0: index, %arg1: memref<?xf32> {bufferize.result}) {
// CHECK-NEXT: return
func.func private @sized(%n: index) -> memref<?xf32> {
  %new = memref.alloc(%n) : memref<?xf32>
  return %new : memref<?xf32>
}

// expected-warning @below {{result #0 may be a buffer that others can see}}
func.func private @global() -> memref<2xf32> {
  %m = memref.get_global @shared : memref<2xf32>
  return %m : memref<2xf32>
}

// CHECK-LABEL: @caller
// CHECK-NEXT: %[[SAME:.*]] = memref.cast %arg0
// CHECK-NEXT: %[[A:.*]] = memref.alloc()
// CHECK-NEXT: call @both(%arg0, %[[A]])
// CHECK-NEXT: %[[B:.*]] = memref.alloc(%arg1)
// CHECK-NEXT: call @sized(%arg1, %[[B]])
// CHECK: return %[[SAME]], %[[A]], %[[B]]
func.func @caller(%m: memref<2xf32>, %n: index) -> (memref<?xf32>, memref<2xf32>, memref<?xf32>) {
  %a:2 = call @both(%m) : (memref<2xf32>) -> (memref<?xf32>, memref<2xf32>)
  %b = call @sized(%n) : (index) -> memref<?xf32>
  %c = call @global() : () -> memref<2xf32>
  return %a#0, %a#1, %b : memref<?xf32>, memref<2xf32>, memref<?xf32>
}

// CHECK-LABEL: @in_a_slice
// CHECK-NEXT: %[[SLICE:.*]] = tensor.extract_slice %arg1[2] [4] [1]
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[SLICE]]
func.func @in_a_slice(%x: f32, %t: tensor<8xf32>) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %f into %t[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// The second fill may not go into the buffer early, since the buffer is read in between.
// CHECK-LABEL: @in_a_buffer
// CHECK: bufferization.to_tensor %arg1 restrict writable
// CHECK-NOT: bufferization.to_tensor
func.func @in_a_buffer(%x: f32, %m: memref<f32>, %read: memref<f32>) -> f32 {
  %e = tensor.empty() : tensor<f32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<f32>) -> tensor<f32>
  bufferization.materialize_in_destination %f in restrict writable %m : (tensor<f32>, memref<f32>) -> ()
  %g = linalg.fill ins(%x : f32) outs(%e : tensor<f32>) -> tensor<f32>
  %old = memref.load %read[] : memref<f32>
  bufferization.materialize_in_destination %g in restrict writable %read : (tensor<f32>, memref<f32>) -> ()
  return %old : f32
}
