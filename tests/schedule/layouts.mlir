// RUN: pyopt %s -choose-layouts --keep-names -mlir-print-local-scope --verify-semantics | FileCheck %s

// The heads stay where they are: each product gets a loop for them, and reads its operand the way that it lies.
// CHECK-LABEL: @heads
// CHECK-NOT: linalg.transpose
// CHECK:     linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d1, d0, d3)>, affine_map<(d0, d1, d2, d3) -> (d2, d0, d3)>
// CHECK-NOT: linalg.generic
func.func @heads(%q: tensor<5x6xf32>, %start: tensor<2x5x5xf32>) -> tensor<2x5x5xf32> {
  %split = tensor.expand_shape %q [[0], [1, 2]] output_shape [5, 2, 3] : tensor<5x6xf32> into tensor<5x2x3xf32>
  %e = tensor.empty() : tensor<2x5x3xf32>
  %f = tensor.empty() : tensor<2x3x5xf32>
  %rows = linalg.transpose ins(%split : tensor<5x2x3xf32>) outs(%e : tensor<2x5x3xf32>) permutation = [1, 0, 2]
  %columns = linalg.transpose ins(%split : tensor<5x2x3xf32>) outs(%f : tensor<2x3x5xf32>) permutation = [1, 2, 0]
  %scores = linalg.batch_matmul ins(%rows, %columns : tensor<2x5x3xf32>, tensor<2x3x5xf32>)
      outs(%start : tensor<2x5x5xf32>) -> tensor<2x5x5xf32>
  return %scores : tensor<2x5x5xf32>
}

// Channels go innermost at the convolution, stay there through the pad and the pooling, and go back at the end.
// CHECK-LABEL: @channels
// CHECK:      iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} {{.*}} outs({{.*}} : tensor<4x4x8xf32>)
// CHECK:      tensor.insert_slice {{.*}} tensor<4x4x8xf32> into tensor<4x5x8xf32>
// CHECK:      outs({{.*}} : tensor<3x4x8xf32>)
// CHECK:      arith.maximumf
// CHECK:      linalg.generic {{.*}} ins({{.*}} : tensor<3x4x8xf32>) outs({{.*}} : tensor<8x3x4xf32>)
func.func @channels(%image: tensor<1x2x6x6xf32>, %weights: tensor<8x2x3x3xf32>) -> tensor<1x8x3x4xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<1x8x4x4xf32>
  %sums = linalg.conv_2d_nchw_fchw ins(%image, %weights : tensor<1x2x6x6xf32>, tensor<8x2x3x3xf32>)
      outs(%zeros : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  %padded = tensor.pad %sums low[0, 0, 0, 1] high[0, 0, 0, 0] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x8x4x4xf32> to tensor<1x8x4x5xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %lowest = arith.constant dense<-1.0e9> : tensor<1x8x3x4xf32>
  %pooled = linalg.pooling_nchw_max ins(%padded, %window : tensor<1x8x4x5xf32>, tensor<2x2xf32>)
      outs(%lowest : tensor<1x8x3x4xf32>) -> tensor<1x8x3x4xf32>
  return %pooled : tensor<1x8x3x4xf32>
}

// These sums round too coarsely to take their terms in another order, so the loops keep theirs.
// CHECK-LABEL: @narrow_sum
// CHECK: indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>
func.func @narrow_sum(%x: tensor<3x4xf16>, %start: tensor<f16>) -> tensor<f16> {
  %empty = tensor.empty() : tensor<4x3xf16>
  %t = linalg.transpose ins(%x : tensor<3x4xf16>) outs(%empty : tensor<4x3xf16>) permutation = [1, 0]
  %sum = linalg.reduce { arith.addf } ins(%t : tensor<4x3xf16>) outs(%start : tensor<f16>) dimensions = [0, 1]
  return %sum : tensor<f16>
}
