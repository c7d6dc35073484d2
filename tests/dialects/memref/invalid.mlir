// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%n: index) {
  // expected-error @below {{expected 0 dynamic sizes, but got 1}}
  %0 = memref.alloc(%n) : memref<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @below {{expected 1 symbol operands}}
  %0 = memref.alloc() : memref<4xf32, strided<[1], offset: ?>>
  return
}

// -----

func.func @f() {
  // expected-error @below {{must be a power of two}}
  %0 = memref.alloc() {alignment = 3} : memref<4xf32>
  return
}

// -----

// expected-error @below {{must stand in a function or a scope}}
%0 = memref.alloca() : memref<f32>

// -----

func.func @f() {
  // expected-error @below {{has returned values of types [], but results of types [f32]}}
  %0 = memref.alloca_scope -> (f32) {}
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{expected 1 indices for 'memref<4xf32>', but got 0}}
  %0 = memref.load %m[] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // expected-error @below {{locality must be from 0 to 3}}
  memref.prefetch %m[], read, locality<4>, data : memref<f32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @below {{requires the same shape}}
  memref.copy %a, %b : memref<4xf32> to memref<5xf32>
  return
}

// -----

// expected-error @below {{expects a statically shaped memref}}
memref.global @g : memref<?xf32>

// -----

// expected-error @below {{expected 'uninitialized' or a dense literal}}
memref.global @g : memref<f32> = zero

// -----

func.func @f() {
  // expected-error @below {{'g' does not reference a valid global memref}}
  %0 = memref.get_global @g : memref<f32>
  return
}

// -----

func.func @f(%m: memref<f32>, %n: index) {
  // expected-error @below {{not of rank 0}}
  %0 = memref.dim %m, %n : memref<f32>
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // expected-error @below {{alignment must be a power of 2}}
  %0 = memref.assume_alignment %m, 12 : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @below {{are incompatible}}
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @below {{expected result type 'memref<4xf32, strided<[1], offset: 2>>'}}
  %0 = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @below {{different memory spaces}}
  %0 = memref.subview %m[0] [4] [1] : memref<8xf32> to memref<4xf32, 1>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @below {{slice along dimension 0 runs out of bounds}}
  %0 = memref.subview %m[0] [5] [2] : memref<8xf32> to memref<5xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @below {{does not match its offset}}
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %n: index) {
  // expected-error @below {{must be a plain 1-D memref of i8}}
  %0 = memref.view %m[%n][] : memref<8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // expected-error @below {{expected a permutation map}}
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<2x3xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // expected-error @below {{expects its result to have type 'memref<3x2xf32, strided<[1, 3]>>'}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32, strided<[4, 1]>>) {
  // expected-error @below {{not contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32, strided<[4, 1]>> into memref<6xf32>
  return
}

// -----

func.func @f(%m: memref<6xf32>) {
  // expected-error @below {{output shape does not match}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [3, 2] : memref<6xf32> into memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<6xf32>, %s: memref<1xi32>) {
  // expected-error @below {{shape operand of static length 2}}
  %0 = memref.reshape %m(%s) : (memref<6xf32>, memref<1xi32>) -> memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<6xf32>) {
  // expected-error @below {{expected results of types}}
  %0:2 = memref.extract_strided_metadata %m : memref<6xf32> -> memref<f32>, index
  return
}
