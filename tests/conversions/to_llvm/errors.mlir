// RUN: pyopt %s -split-input-file -verify-diagnostics -lower-to-llvm

// expected-error @below {{cannot be lowered to the llvm dialect: LLVM has no type for 'tuple<i32>'}}
func.func private @f(tuple<i32>)

// -----

func.func @f(%n: index) {
  // expected-error @below {{is not strided}}
  %m = memref.alloc(%n) : memref<?xf32, affine_map<(i) -> (i mod 4)>>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{'builtin.unrealized_conversion_cast' op cannot be lowered to the llvm dialect}}
  %0 = builtin.unrealized_conversion_cast %x : f32 to i8
  vector.print %0 : i8
  return
}

// -----

// expected-note @below {{but it is this; rename it}}
func.func private @malloc(f32)

func.func @f() {
  // expected-error @below {{lowering needs 'malloc' to be a function of type (i64) -> !llvm.ptr}}
  %m = memref.alloc() : memref<8xf32>
  return
}

// -----

// expected-note @below {{rename this function}}
func.func @erf(%x: f64) -> f64 {
  return %x : f64
}

func.func @f(%x: f64) -> f64 {
  // expected-error @below {{would call the C library's 'erf', which a function of this module hides}}
  %0 = math.erf %x : f64
  return %0 : f64
}

// -----

// expected-error @below {{'memref<?xf32>' cannot be passed as a bare pointer}}
func.func @f(%m: memref<?xf32>) attributes {llvm.bareptr} {
  return
}

// -----

// expected-note @below {{it is taken}}
func.func private @_mlir_ciface_f()

// expected-error @below {{needs the name '_mlir_ciface_f' for its C interface}}
func.func private @f() attributes {llvm.emit_c_interface}

// -----

func.func private @f(memref<f32>) attributes {llvm.bareptr}

func.func @g() {
  // expected-error @below {{cannot take the address of a function that has a calling convention of its own}}
  %f = constant @f : (memref<f32>) -> ()
  return
}

// -----

// expected-error @below {{has a layout that reaches before the start of its memory}}
memref.global @g : memref<2xf32, strided<[-2]>> = dense<1.0>

// -----

// expected-error @below {{only the last dimension of 'vector<[4]x2xf32>' could be scalable}}
func.func private @f(vector<[4]x2xf32>)

// -----

func.func @f(%m: memref<2xf80>, %i: index, %v: vector<2xf80>) {
  // expected-error @below {{cannot be lowered for 'f80', which has padding in a memref but none in a vector}}
  vector.store %v, %m[%i] : memref<2xf80>, vector<2xf80>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) -> memref<vector<2x3xf32>> {
  // expected-warning @below {{will not see the same elements, since LLVM lays out 'vector<2x3xf32>' differently}}
  %0 = vector.type_cast %m : memref<2x3xf32> to memref<vector<2x3xf32>>
  return %0 : memref<vector<2x3xf32>>
}
