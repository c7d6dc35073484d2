// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f() {
  // expected-error @below {{expected 1 dynamic sizes, but got 0}}
  %0 = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{expected 2 operands of type 'f32'}}
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{are incompatible}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{are incompatible}}
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{body must take 1 arguments of type index}}
  %0 = tensor.generate { tensor.yield %x : f32 } : tensor<4xf32>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error @below {{has element type 'f32', but should have 'i8'}}
  %0 = tensor.generate { tensor.yield %x : i8 } : tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>, %x: f32) {
  // expected-error @below {{the inferred type is 'tensor<6xf32>'}}
  %0 = tensor.pad %t low[1] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{dim must be less than the tensor rank}}
  %0 = tensor.concat dim(1) %t : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%s: tensor<1x2xi8>, %t: tensor<1x3xi8>) {
  // expected-error @below {{size mismatch along non-concatenated dimension}}
  %0 = tensor.concat dim(0) %s, %t : (tensor<1x2xi8>, tensor<1x3xi8>) -> tensor<2x?xi8>
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>) {
  // expected-error @below {{expected 2 offsets, but got 1}}
  %0 = tensor.extract_slice %t[0] [2] [1] : tensor<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{expected offsets to be non-negative}}
  %0 = tensor.extract_slice %t[-1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{does not match its sizes}}
  %0 = tensor.insert_slice %t into %t[0] [2] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @below {{expects parent op 'scf.forall.in_parallel'}}
  tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{must list the 2 dimensions}}
  %0 = tensor.collapse_shape %t [[1, 0]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{expected 1 reassociation groups}}
  %0 = tensor.collapse_shape %t [[0], [1]] : tensor<2x3xf32> into tensor<6xf32>
  return
}

// -----

func.func @f(%t: tensor<2x3xf32>) {
  // expected-error @below {{collapsed type to be 'tensor<6xf32>'}}
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<?xf32>
  return
}

// -----

func.func @f(%t: tensor<2xf32>) {
  // expected-error @below {{can only drop dimensions of size 1}}
  %0 = tensor.collapse_shape %t [] : tensor<2xf32> into tensor<f32>
  return
}

// -----

func.func @f(%t: tensor<6xf32>, %s: tensor<1xi32>) {
  // expected-error @below {{must have as many elements}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}
