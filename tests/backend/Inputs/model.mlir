// As an exporter writes it: tensors, a @main, and no C interface. With 1,024 weights, the constant counts as large.
func.func @main(%x: tensor<?x1024xf32>, %bias: f32) -> tensor<?x1024xf32> {
  %weights = arith.constant dense<3.0> : tensor<1024xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %weights : tensor<?x1024xf32>, tensor<1024xf32>) outs(%x : tensor<?x1024xf32>) {
  ^bb0(%a: f32, %w: f32, %old: f32):
    %product = arith.mulf %a, %w : f32
    %sum = arith.addf %product, %bias : f32
    linalg.yield %sum : f32
  } -> tensor<?x1024xf32>
  return %y : tensor<?x1024xf32>
}

// Only C can call this one.
func.func @rank(%m: memref<*xf32>, %more: i64) -> (index, i64) {
  %rank = memref.rank %m : memref<*xf32>
  return %rank, %more : index, i64
}
