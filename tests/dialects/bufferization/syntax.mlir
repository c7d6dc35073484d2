// Each op prints as it is written.
// RUN: pyopt %s --keep-names | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic --keep-names | pyopt --keep-names | FileCheck %s

func.func @f(%t: tensor<?xf32>, %m: memref<?xf32>, %n: index) {
  // CHECK: %new = bufferization.alloc_tensor(%n) size_hint=%n {memory_space = 1 : i64} : tensor<?xf32>
  %new = bufferization.alloc_tensor(%n) size_hint=%n {memory_space = 1 : i64} : tensor<?xf32>
  // CHECK: %copy = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %copy = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  // CHECK: %twin = bufferization.clone %m : memref<?xf32> to memref<?xf32>
  %twin = bufferization.clone %m : memref<?xf32> to memref<?xf32>
  // CHECK: %b = bufferization.to_buffer %t read_only : tensor<?xf32> to memref<?xf32>
  %b = bufferization.to_buffer %t read_only : tensor<?xf32> to memref<?xf32>
  // CHECK: %u = bufferization.to_tensor %m restrict writable : memref<?xf32> to tensor<?xf32>
  %u = bufferization.to_tensor %m restrict writable : memref<?xf32> to tensor<?xf32>
  // CHECK: %r = bufferization.materialize_in_destination %t in %u : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %r = bufferization.materialize_in_destination %t in %u : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  // CHECK: bufferization.materialize_in_destination %t in restrict writable %m : (tensor<?xf32>, memref<?xf32>) -> ()
  bufferization.materialize_in_destination %t in restrict writable %m : (tensor<?xf32>, memref<?xf32>) -> ()
  return
}
