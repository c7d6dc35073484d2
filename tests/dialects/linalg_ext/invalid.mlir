// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{expects its accumulator to be like 'memref<f32>', but got 'memref<4xf32>'}}
  tm_tensor.scan dimension(0) inclusive(true) ins(%x : memref<4xf32>) outs(%x, %x : memref<4xf32>, memref<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    tm_tensor.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{body yields [f32], but should yield 'i1'}}
  tm_tensor.sort dimension(0) outs(%x : memref<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    tm_tensor.yield %a : f32
  }
  return
}

// -----

func.func @f(%x: memref<4xf32>, %at: memref<4x1xi32>, %out: memref<4x4xf32>) {
  // expected-error @+1 {{must index each dimension that its slices lack}}
  tm_tensor.scatter unique_indices(true) ins(%x, %at : memref<4xf32>, memref<4x1xi32>) outs(%out : memref<4x4xf32>) {
  ^bb0(%a: f32, %b: f32):
    tm_tensor.yield %a : f32
  }
  return
}

// -----

func.func @f(%q: memref<2x2xf32>) {
  // expected-error @+1 {{needs 3 or 4 'ins' and 1 'outs'}}
  tm_tensor.attention ins(%q : memref<2x2xf32>) outs(%q : memref<2x2xf32>)
  return
}

// -----

ml_program.global private @g(dense<0> : tensor<i64>) : tensor<i64>
func.func @f(%x: tensor<i64>) {
  // expected-error @+1 {{cannot store to a global that is not mutable}}
  ml_program.global_store @g = %x : tensor<i64>
  return
}
