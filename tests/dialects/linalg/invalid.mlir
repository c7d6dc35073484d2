// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%a: memref<4x8xf32>, %b: memref<7x4xf32>, %o: memref<4x4xf32>) {
  // expected-error@+1 {{operands disagree on the extent of loop k}}
  linalg.matmul ins(%a, %b : memref<4x8xf32>, memref<7x4xf32>) outs(%o : memref<4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<5xf32>, %b: memref<3xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{subscript w + kw of operand #0 reaches 5, outside its extent of 5}}
  linalg.conv_1d ins(%a, %b : memref<5xf32>, memref<3xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<?x8xf32>, %b: memref<7x4xf32>, %o: memref<?x4xf32>) {
  // expected-error@+1 {{operands disagree on the extent of loop k}}
  linalg.matmul ins(%a, %b : memref<?x8xf32>, memref<7x4xf32>) outs(%o : memref<?x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{indexing map #0 divides by zero}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 0)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%o : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{subscript d0 - 1 of operand #0 reaches -1}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i - 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%o : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{operand #0 has rank 1, but its indexing map has 2 results}}
  linalg.matvec ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{must work on either tensors or memrefs}}
  linalg.exp ins(%a : tensor<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %o: tensor<4xf32>) {
  // expected-error@+1 {{has results [], but its tensor outputs are [tensor<4xf32>]}}
  linalg.exp ins(%a : tensor<4xf32>) outs(%o : tensor<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{expects 2 input(s) and 1 output, but has 1 and 1}}
  linalg.add ins(%a : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xi32>, %o: memref<4xi32>) {
  // expected-error@+1 {{cannot compute exp on 'i32'}}
  linalg.exp ins(%a : memref<4xi32>) outs(%o : memref<4xi32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xindex>) {
  // expected-error@+1 {{cannot convert 'f32' to 'index'}}
  linalg.copy ins(%a : memref<4xf32>) outs(%o : memref<4xindex>)
  return
}

// -----

func.func @f(%a: memref<4xf64>, %o: memref<4xf32>) {
  // expected-error@+1 {{yields [f64], but the outputs' elements are [f32]}}
  linalg.exp ins(%a : memref<4xf64>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<f32>, %o: memref<4xf32>) {
  // expected-error@+1 {{needs a scalar of type 'f32' to fill with}}
  linalg.fill ins(%a : memref<f32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{requires attribute 'kind'}}
  linalg.elementwise ins(%a : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{expects 'ins' or 'outs', not 'kind ='}}
  linalg.exp kind = [] ins(%a : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<1x4x1xf32>, %b: memref<1xf32>, %o: memref<1x4x1xf32>) {
  // expected-error@+1 {{'strides' must hold 1 numbers of type i64}}
  linalg.pooling_nwc_sum {strides = dense<1> : vector<2xi64>}
      ins(%a, %b : memref<1x4x1xf32>, memref<1xf32>) outs(%o : memref<1x4x1xf32>)
  return
}

// -----

func.func @f(%a: memref<1x4x1xf32>, %b: memref<1xf32>, %o: memref<1x4x1xf32>) {
  // expected-error@+1 {{'dilations' must not be 0}}
  linalg.pooling_nwc_sum {dilations = dense<0> : vector<1xi64>}
      ins(%a, %b : memref<1x4x1xf32>, memref<1xf32>) outs(%o : memref<1x4x1xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<4x4xf32>, %o: memref<4x4xf32>) {
  // expected-error@+1 {{indexing map #0 must transpose the usual one, or be one of [k]}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<4xf32>, memref<4x4xf32>) outs(%o : memref<4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %o: memref<4x4x4xf32>) {
  // expected-error@+1 {{cannot change the indexing map of its output}}
  linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (k)>, affine_map<(b, m, n, k) -> (k)>, affine_map<(b, m, n, k) -> (b, n, m)>]
      ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%o : memref<4x4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4x4xf32>, %b: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{must be projected permutations}}
  linalg.contract indexing_maps = [affine_map<(m, k) -> (k, k)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>]
      ins(%a, %b : memref<4x4xf32>, memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4x4xf32>, %b: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{loop d1 must index both inputs, or else the output}}
  linalg.contract indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m)>, affine_map<(m, k) -> (m)>]
      ins(%a, %b : memref<4x4xf32>, memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{needs a loop to contract}}
  linalg.contract indexing_maps = [affine_map<(m) -> (m)>, affine_map<(m) -> (m)>, affine_map<(m) -> (m)>]
      ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{has 1 operands, but 2 indexing maps}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{indexing map #0 must not have symbols}}
  linalg.generic {indexing_maps = [affine_map<(i)[s] -> (i)>], iterator_types = ["parallel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{indexing map #0 has 1 dimensions, but there are 2 loops}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel", "parallel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{no operand gives the extent of loop d1}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{found 'paralel'}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["paralel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+1 {{body takes [f32, f32], but the operands' elements are [f32]}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%o: memref<4xf32>) {
  // expected-error@+4 {{asks for loop 1, but there are 1 loops}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%o : memref<4xf32>) {
  ^bb0(%x: f32):
    %i = linalg.index 1 : index
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{must stand directly in the body of a structured linalg op}}
  %i = linalg.index 0 : index
  return
}

// -----

func.func @f(%a: memref<?xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{each input must have shape [4], but is 'memref<?xf32>'}}
  linalg.map { math.exp } ins(%a : memref<?xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{needs either a body or the name of an op in braces}}
  linalg.map ins(%a : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<2x3xf32>, %o: memref<3xf32>) {
  // expected-error@+1 {{each output must have shape [2], but is 'memref<3xf32>'}}
  linalg.reduce { arith.addf } ins(%a : memref<2x3xf32>) outs(%o : memref<3xf32>) dimensions = [1]
  return
}

// -----

func.func @f(%a: memref<2x3xf32>, %o: memref<f32>) {
  // expected-error@+1 {{'dimensions' must be in increasing order}}
  linalg.reduce { arith.addf } ins(%a : memref<2x3xf32>) outs(%o : memref<f32>) dimensions = [1, 0]
  return
}

// -----

func.func @f(%a: memref<2x2xf32>, %o: memref<2x2xf32>) {
  // expected-error@+1 {{'permutation' must reorder 2 dimensions, but is [1, 1]}}
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%o : memref<2x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%a: memref<2x3xf32>, %o: memref<2x3xf32>) {
  // expected-error@+1 {{its input must have shape [3, 2]}}
  linalg.transpose ins(%a : memref<2x3xf32>) outs(%o : memref<2x3xf32>) permutation = [1, 0]
  return
}

// -----

func.func @f(%a: memref<2xf32>, %o: memref<2x3xf32>) {
  // expected-error@+1 {{'dimensions' must hold distinct dimensions below 2, but is [2]}}
  linalg.broadcast ins(%a : memref<2xf32>) outs(%o : memref<2x3xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%a: tensor<7xf32>, %o: tensor<2x4xf32>) {
  // expected-error@+1 {{needs a 'padding_value', since its tiles do not divide dimension 0}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %o : tensor<7xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<7xf32>, %o: tensor<2x4xf32>, %p: i32) {
  // expected-error@+1 {{must pad with the source's element type}}
  %0 = linalg.pack %a padding_value(%p : i32) inner_dims_pos = [0] inner_tiles = [4] into %o : tensor<7xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %o: tensor<8xf32>) {
  // expected-error@+1 {{expected 'tensor<2x4xf32>' when packed, but got 'tensor<3x4xf32>'}}
  %0 = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %o : tensor<3x4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @f(%a: tensor<8xf32>, %o: tensor<2x4xf32>) {
  // expected-error@+1 {{tile sizes must be positive}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [0] into %o : tensor<8xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%a: tensor<8x8xf32>, %o: tensor<2x8x4xf32>) {
  // expected-error@+1 {{needs a tile size for each of 'inner_dims_pos'}}
  %0 = linalg.pack %a inner_dims_pos = [0, 1] inner_tiles = [4] into %o : tensor<8x8xf32> -> tensor<2x8x4xf32>
  return
}

// -----

func.func @f(%a: tensor<8x8xf32>, %o: tensor<2x8x4xf32>) {
  // expected-error@+1 {{'outer_dims_perm' must be a permutation, or empty}}
  %0 = linalg.pack %a outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [4] into %o : tensor<8x8xf32> -> tensor<2x8x4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<5xf32>) {
  // expected-error@+1 {{input and output must have the same shape}}
  linalg.softmax dimension(0) ins(%a : memref<4xf32>) outs(%o : memref<5xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf64>) {
  // expected-error@+1 {{input and output must have the same element type}}
  linalg.softmax dimension(0) ins(%a : memref<4xf32>) outs(%o : memref<4xf64>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %o: memref<4xf32>) {
  // expected-error@+1 {{'dimension' must hold distinct dimensions below 1}}
  linalg.softmax dimension(1) ins(%a : memref<4xf32>) outs(%o : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @below {{has 'kind =' twice}}
  linalg.elementwise kind=#linalg.elementwise_kind<exp> kind=#linalg.elementwise_kind<log>
    ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<2x2x2xf32>) {
  // expected-error @below {{must index an input's first dimension with the batch loop}}
  linalg.batch_matmul indexing_maps = [
    affine_map<(b, m, n, k) -> (k, m, b)>, affine_map<(b, m, n, k) -> (b, k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>
  ] ins(%a, %a : memref<2x2x2xf32>, memref<2x2x2xf32>) outs(%a : memref<2x2x2xf32>)
  return
}
