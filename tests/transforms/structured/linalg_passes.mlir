// RUN: pyopt %s -linalg-fold-unit-extent-dims -linalg-inline-scalar-operands -linalg-specialize-generic-ops -linalg-block-pack-matmul=block-factors=4,2,5 --verify-semantics | FileCheck %s
// RUN: pyopt %s -linalg-fold-unit-extent-dims=use-rank-reducing-slices --verify-semantics | FileCheck %s --check-prefix=SLICES
// RUN: pyopt %s -linalg-block-pack-matmul='block-factors=4,2,5 allow-padding=false mnk-order=2,0,1 lhs-transpose-outer-blocks rhs-transpose-inner-blocks=false' --verify-semantics --remarks 2>&1 | FileCheck %s --check-prefix=EXACT
// RUN: not pyopt %s -linalg-block-pack-matmul 2>&1 | FileCheck %s --check-prefix=FACTORS

// FACTORS: block-factors must be three positive numbers
// EXACT: remark: 'linalg.matmul' op cannot be packed: loop m would need padding

// CHECK-LABEL: @unit_batch
// CHECK: tensor.collapse_shape %{{.*}} {{\[}}[0, 1], [2]] : tensor<1x7x?xf32> into tensor<7x?xf32>
// CHECK: linalg.generic {{.*}} ins(%{{[^ ]*}} : tensor<7x?xf32>) outs
// CHECK: tensor.extract %{{.*}}[] : tensor<f32>
// CHECK: linalg.index 1
// CHECK: tensor.expand_shape
// SLICES-LABEL: @unit_batch
// SLICES: tensor.extract_slice {{.*}} : tensor<1x7x?xf32> to tensor<7x?xf32>
// SLICES: tensor.insert_slice {{.*}} : tensor<7x?xf32> into tensor<1x7x?xf32>
func.func @unit_batch(%a: tensor<1x7x?xf32>, %s: tensor<1xf32>) -> tensor<1x7x?xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(b, i, j) -> (b, i, j)>, affine_map<(b, i, j) -> (b)>, affine_map<(b, i, j) -> (b, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%a, %s : tensor<1x7x?xf32>, tensor<1xf32>) outs(%a : tensor<1x7x?xf32>) {
  ^bb0(%x: f32, %scale: f32, %old: f32):
    %j = linalg.index 2 : index
    %n = arith.index_cast %j : index to i32
    %f = arith.sitofp %n : i32 to f32
    %p = arith.mulf %x, %scale : f32
    %v = arith.addf %p, %f : f32
    linalg.yield %v : f32
  } -> tensor<1x7x?xf32>
  return %r : tensor<1x7x?xf32>
}

// A batch of one hides a matmul with a transposed B.
// CHECK-LABEL: @hidden_matmul
// CHECK: linalg.pack {{.*}} : tensor<8x10xi32> -> tensor<2x2x4x5xi32>
// CHECK: linalg.pack {{.*}} : tensor<6x10xi32> -> tensor<3x2x2x5xi32>
// CHECK: linalg.unpack {{.*}} : tensor<2x3x4x2xi32> -> tensor<8x6xi32>
func.func @hidden_matmul(%a: tensor<1x8x10xi32>, %b: tensor<6x10xi32>, %c: tensor<1x8x6xi32>) -> tensor<1x8x6xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<1x8x10xi32>, tensor<6x10xi32>) outs(%c : tensor<1x8x6xi32>) {
  ^bb0(%x: i32, %y: i32, %old: i32):
    %p = arith.muli %y, %x : i32
    %v = arith.addi %p, %old : i32
    linalg.yield %v : i32
  } -> tensor<1x8x6xi32>
  return %r : tensor<1x8x6xi32>
}

// CHECK-LABEL: @uneven
// CHECK: linalg.pack %{{.*}} padding_value({{.*}} : tensor<7x10xi32> -> tensor<2x2x4x5xi32>
func.func @uneven(%a: tensor<7x10xi32>, %b: tensor<10x6xi32>, %c: tensor<7x6xi32>) -> tensor<7x6xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<7x10xi32>, tensor<10x6xi32>) outs(%c : tensor<7x6xi32>) -> tensor<7x6xi32>
  return %r : tensor<7x6xi32>
}

// EXACT-LABEL: func.func @batched
// EXACT: linalg.pack {{.*}} : tensor<3x4x10xi32> -> tensor<3x2x1x4x5xi32>
// EXACT: linalg.pack {{.*}} : tensor<3x10x6xi32> -> tensor<3x3x2x5x2xi32>
func.func @batched(%a: tensor<3x4x10xi32>, %b: tensor<3x10x6xi32>, %c: tensor<3x4x6xi32>) -> tensor<3x4x6xi32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<3x4x10xi32>, tensor<3x10x6xi32>) outs(%c : tensor<3x4x6xi32>) -> tensor<3x4x6xi32>
  return %r : tensor<3x4x6xi32>
}
