// RUN: pyopt %s -split-input-file -verify-diagnostics -lower-to-llvm

// expected-error @below {{cannot be lowered to the llvm dialect: LLVM has no type for 'tuple<i32>'}}
func.func private @f(tuple<i32>)

// -----

func.func @f() {
  // expected-error @below {{is not strided}}
  %m = memref.alloc() : memref<8xf32, affine_map<(i) -> (i mod 4)>>
  return
}

// -----

func.func @f(%v: vector<[4]xf32>) {
  // expected-error @below {{'math.erf' op cannot be lowered to the llvm dialect}}
  %0 = math.erf %v : vector<[4]xf32>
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

func.func @erf(%x: f64) -> f64 {
  // expected-error @below {{would call the C library's 'erf', which this function hides}}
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

// expected-error @below {{must have the identity layout to be lowered}}
memref.global @g : memref<2xf32, strided<[2]>> = dense<1.0>
