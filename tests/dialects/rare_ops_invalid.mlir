// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%x: f32, %m: memref<f32>) {
  // expected-error @+1 {{with kind 'addi' expects a signless integer}}
  %0 = memref.atomic_rmw addi %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // expected-error @+1 {{must have a body without side effects}}
  %0 = memref.generic_atomic_rmw %m[] : memref<f32> {
  ^bb0(%x: f32):
    memref.store %x, %m[] : memref<f32>
    memref.atomic_yield %x : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expected 1 dynamic sizes, but got 0}}
  %0 = memref.realloc %m : memref<4xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%t: tensor<8x4xf32>, %at: tensor<3x1xindex>) {
  // expected-error @+1 {{expects its slices to be 'tensor<3x4xf32>', but got 'tensor<3x8xf32>'}}
  %0 = tensor.gather %t[%at] gather_dims([0]) : (tensor<8x4xf32>, tensor<3x1xindex>) -> tensor<3x8xf32>
  return
}

// -----

func.func @f(%v: vector<2x4xf32>, %start: vector<4xf32>) {
  // expected-error @+1 {{expects its initial value to have type 'vector<2xf32>'}}
  %0:2 = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{needs a result that is wider than its operand}}
  %0 = arith.scaling_extf %x, %x : f32, f32 to f16
  return
}
