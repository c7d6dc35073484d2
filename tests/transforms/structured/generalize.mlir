// RUN: pyopt %s -linalg-generalize-named-ops -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @unsigned
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK-COUNT-2: arith.extui
func.func @unsigned(%a: memref<2x2xi8>, %c: memref<2x2xi32>) {
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %a : memref<2x2xi8>, memref<2x2xi8>) outs(%c : memref<2x2xi32>)
  return
}

// CHECK-LABEL: @window
// CHECK: (d0, d1 * 2 + d3 * 3, d2)
// CHECK: arith.maximumf %out, %in
func.func @window(%a: memref<1x6x1xf32>, %w: memref<2xf32>, %c: memref<1x2x1xf32>) {
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%a, %w : memref<1x6x1xf32>, memref<2xf32>) outs(%c : memref<1x2x1xf32>)
  return
}

// CHECK-LABEL: @booleans
// CHECK: arith.andi
// CHECK: arith.ori
func.func @booleans(%a: memref<2xi1>, %c: memref<i1>) {
  linalg.dot ins(%a, %a : memref<2xi1>, memref<2xi1>) outs(%c : memref<i1>)
  return
}
