// RUN: pyopt %s -split-input-file -verify-diagnostics

func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{'linalg.buffer_alloc' is from an older MLIR, and has no equivalent in MLIR 22}}
  %0 = linalg.buffer_alloc %i : !linalg.buffer<?xf32>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{takes 2 operands, for its dynamic offset and sizes}}
  %0 = view %a[][%i] : memref<?xi8> to memref<?xf32, offset: ?, strides: [1]>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{a subview without sizes needs a type in which they are static}}
  %0 = subview %a[%i][][] : memref<?xi8> to memref<?xi8, offset: ?, strides: [1]>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{'linalg.matmul' takes 3 operands}}
  linalg.matmul(%a) : memref<?xi8>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{needs 'args_in' and 'args_out'}}
  linalg.generic {fun = @f} %a : memref<?xi8>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{must come straight from a 'linalg.range'}}
  %0 = linalg.slice %a[%a] : memref<?xi8>, !linalg.range, memref<?xi8>
  return
}

// -----
func @f(%a: memref<?xi8>, %i: index) {
  // expected-error @+1 {{with an accumulator has no equivalent in MLIR 22}}
  gml_st.set_yield %a into %a[%i] acc (%new, %old: f32) {
  return
}

// -----
// expected-error @+1 {{quoted LLVM types have no equivalent}}
llvm.func @f(!llvm<"float*">)

// -----
func.func @f(%t: tensor<?xf32>) {
  // expected-error @+1 {{needs an 'output_shape': its types do not tell its sizes}}
  %0 = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x?xf32>
  return
}

// -----
// A slip in today's form is not taken for an older one.
func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected 'to'}}
  %0 = bufferization.to_tensor %m : memref<4xf32> tensor<4xf32>
  return
}

// -----
func.func @f(%v: vector<6xf32>) {
  // expected-error @+1 {{cannot take 'vector<6xf32>' for a matrix of 2 rows and 2 columns}}
  %0 = vector.flat_transpose %v {rows = 2 : i32, columns = 2 : i32} : vector<6xf32> -> vector<6xf32>
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{'linalg.tiled_loop' is from an older MLIR, and has no equivalent in MLIR 22}}
  linalg.tiled_loop
}
