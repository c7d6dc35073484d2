// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%t: tensor<?xf32>, %n: index) {
  // expected-error @below {{dynamic sizes not needed when copying}}
  %0 = bufferization.alloc_tensor(%n) copy(%t) : tensor<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{requires the same shape}}
  %0 = bufferization.to_tensor %m : memref<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{expected ':', '{', 'restrict' or 'writable', found 'read_only'}}
  %0 = bufferization.to_tensor %m read_only : memref<4xf32> to tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<f32>, %m: memref<f32>) {
  // expected-error @below {{'writable' must be given}}
  bufferization.materialize_in_destination %t in %m : (tensor<f32>, memref<f32>) -> ()
  return
}

// -----

func.func @f(%t: tensor<f32>) {
  // expected-error @below {{has a result only for a tensor destination}}
  bufferization.materialize_in_destination %t in %t : (tensor<f32>, tensor<f32>) -> ()
  return
}
