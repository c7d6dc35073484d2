// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%n: index) {
  // expected-error @+1 {{is given 0 dimensions and 1 symbols}}
  %0 = affine.apply affine_map<(d0) -> (d0)>()[%n]
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has 0 operands for}}
  %0 = "affine.apply"() <{map = affine_map<(d0) -> (d0)>}> : () -> index
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{mapping must produce one value}}
  %0 = affine.apply affine_map<(d0) -> (d0, d0)>(%n)
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a map with at least one result}}
  %0 = affine.min affine_map<() -> ()>()
  return
}

// -----

func.func @f() {
  affine.for %i = 0 to 4 {
  // expected-error @+1 {{dimensional operand cannot be used as a symbol}}
    %0 = affine.apply affine_map<()[s0] -> (s0)>()[%i]
  }
  return
}

// -----

func.func @f() {
  affine.for %i = 0 to 4 {
  // expected-error @+1 {{operand cannot be used as a symbol}}
    affine.for %j = 0 to %i {}
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<4xf32>) {
  scf.for %i = %n to %n step %n {
  // expected-error @+1 {{operand cannot be used as a dimension}}
    %0 = affine.load %m[%i] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%f: f32, %m: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    %square = arith.muli %i, %i : index
  // expected-error @+1 {{operand cannot be used as a dimension}}
    affine.store %f, %m[%square] : memref<4xf32>
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{has 2 subscripts for a memref of rank 1}}
  %0 = affine.load %m[0, 0] : memref<4xf32>
  return
}

// -----

func.func @f(%n: index, %m: memref<4xf32>) {
  // expected-error @+1 {{non-affine expression}}
  %0 = affine.load %m[%n * %n] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected a value such as %n}}
  %0 = affine.load %m[n] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{moves elements of type 'f64'}}
  %0 = affine.vector_load %m[0] : memref<4xf32>, vector<2xf64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a bound with several results needs}}
  affine.for %i = 0 to affine_map<() -> (1, 2)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a positive step}}
  affine.for %i = 0 to 4 step -1 {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected an integer set}}
  affine.if affine_map<() -> (1)>() {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a lower and an upper bound for each step}}
  affine.parallel (%i) = (0, 0) to (4) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{steps must be constant integers}}
  affine.parallel (%i) = (0) to (4) step (%n) {}
  return
}

// -----

func.func @f(%f: f32) {
  // expected-error @+1 {{cannot reduce values of type 'f32'}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("addi") -> f32 { affine.yield %f : f32 }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{needs a basis element for each index}}
  %0 = affine.linearize_index [%n, %n, %n] by (4) : index
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{no basis element may be statically non-positive}}
  %0:2 = affine.delinearize_index %n into (0) : index, index
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error @below {{cannot reduce values of type 'i32' with "xori"}}
  %0 = affine.parallel (%i) = (0) to (4) reduce ("xori") -> i32 { affine.yield %x : i32 }
  return
}
