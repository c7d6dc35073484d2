// RUN: pyopt %s -mlir-print-local-scope > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

!matrix = type memref<?x?xf32>
!cube = type memref<?x?x?xf32>

// CHECK-LABEL: @named
// CHECK-NEXT: linalg.fill ins(%arg3 : f32) outs(%arg2 :
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg1 : {{.*}}) outs(%arg2 :
// CHECK-NEXT: linalg.copy ins(%arg2 : {{.*}}) outs(%arg0 :
func @named(%a: !matrix, %b: !matrix, %c: !matrix, %x: f32) {
  linalg.fill(%c, %x) : !matrix, f32
  linalg.matmul(%a, %b, %c) : !matrix, !matrix, !matrix
  linalg.copy(%c, %a) : !matrix, !matrix
  return
}

// out[i, j, k] = in[j, k, i]
// CHECK-LABEL: @permuted_copy
// CHECK-NEXT: memref.transpose %arg0 (d0, d1, d2) -> (d2, d0, d1)
// CHECK-NEXT: linalg.copy ins(%transpose :
func @permuted_copy(%in: memref<3x4x2xf32>, %out: memref<2x3x4xf32>) {
  linalg.copy(%in, %out) {inputPermutation = (i, j, k) -> (j, k, i)} : memref<3x4x2xf32>, memref<2x3x4xf32>
  return
}

// CHECK-LABEL: @convolution
// CHECK-NEXT: linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>} ins(%arg1, %arg0 :
func @convolution(%filter: !cube, %image: !cube, %out: !cube) {
  linalg.conv(%filter, %image, %out) {strides = [2]} : !cube, !cube, !cube
  return
}

#maps = [(i, j) -> (j, i), (i, j) -> (i, j)]
#by_function = {args_in = 1, args_out = 1, fun = @add, indexing_maps = #maps, iterator_types = ["parallel", "parallel"]}
#by_region = {n_views = [1, 1], n_loop_types = [1, 1, 0], indexing_maps = #maps}
func @add(f32, f32) -> f32

// CHECK-LABEL: @generic
// CHECK:      ins(%arg0 : {{.*}}) outs(%arg1 :
// CHECK:      func.call @add(%in, %out)
// CHECK:      iterator_types = ["parallel", "reduction"]
// CHECK-NEXT: ^bb0(%in: f32, %out: f32):
// CHECK:      %[[J:.*]] = linalg.index 1
// CHECK-NEXT: arith.index_cast %[[J]]
func @generic(%a: !matrix, %b: !matrix) {
  linalg.generic #by_function %a, %b : !matrix, !matrix
  linalg.indexed_generic #by_region %a, %b {
  ^bb0(%i: index, %j: index, %x: f32, %y: f32):
    %n = index_cast %j : index to i32
    %f = sitofp %n : i32 to f32
    linalg.yield %f : f32
  } : !matrix, !matrix
  return
}

// CHECK-LABEL: @slice
// CHECK:      %[[SIZE:.*]] = affine.apply {{.*}} ceildiv
// CHECK-NEXT: memref.subview %arg0[%arg1, %arg2] [%[[SIZE]], 1] [%arg3, 1]
func @slice(%a: !matrix, %from: index, %to: index, %step: index) {
  %range = linalg.range %from:%to:%step : !linalg.range
  %column = linalg.slice %a[%range, %to] : !matrix, !linalg.range, index, memref<?xf32, offset: ?, strides: [?]>
  return
}
