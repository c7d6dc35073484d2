// RUN: pyopt %s -allow-unregistered-dialect -one-shot-bufferize=allow-unknown-ops --keep-names | FileCheck %s
// RUN: pyopt %s -allow-unregistered-dialect -one-shot-bufferize -verify-diagnostics

// CHECK-LABEL: @signatures_keep_tensors(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32>
// CHECK: %[[T:.*]] = bufferization.to_buffer %t read_only
// CHECK: memref.copy %[[T]], %[[R:.*]] :
// CHECK: bufferization.to_tensor %[[R]] restrict writable {pyopt.owned}
func.func @signatures_keep_tensors(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @arguments_are_never_written(%s: tensor<4xf32>, %t: tensor<4xf32>) {
  // expected-warning @below {{gets a new buffer}}
  %r = bufferization.materialize_in_destination %s in %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: @unknown_op
// CHECK: %[[T:.*]] = bufferization.to_tensor %[[M:.*]] restrict
// CHECK: "some.op"(%[[T]])
// CHECK: memref.dealloc %[[M]]
func.func @unknown_op(%x: f32) {
  %t = tensor.splat %x : tensor<4xf32>
  // expected-error @below {{was not bufferized}}
  "some.op"(%t) : (tensor<4xf32>) -> ()
  return
}
