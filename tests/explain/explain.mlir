// RUN: pyopt %s --explain | FileCheck %s
// RUN: pyopt %s -tile=op=linalg.matmul --explain -mtriple=x86_64-linux-gnu | FileCheck %s --check-prefix=TILED
// RUN: pyopt %s -view-op-graph -o %t 2>&1 | FileCheck %s --check-prefix=GRAPH

// CHECK:      linalg.generic in @deduced
// CHECK:      i  parallel   4  from dimension 0 of A
// CHECK-NEXT: j  parallel   6  from dimension 1 of B
// CHECK-NEXT: k  reduction  8  from dimension 1 of A
// CHECK:      C  out  memref<?x?xf32>  can only be 4x6
// CHECK:      for k in range(8):
// CHECK-NEXT:   C[i, j] += A[i, k] * B[k, j]
func.func @deduced(%A: memref<4x8xf32>, %B: memref<8x6xf32>, %C: memref<?x?xf32>) {
  linalg.generic {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
      affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]}
      ins(%A, %B : memref<4x8xf32>, memref<8x6xf32>) outs(%C : memref<?x?xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %product = arith.mulf %a, %b : f32
    %sum = arith.addf %product, %c : f32
    linalg.yield %sum : f32
  }
  return
}

// CHECK:      linalg.generic in @argmax
// CHECK:      for i in range(x.shape[0]):
// CHECK-NEXT:   t0 = x[i] > best[]
// CHECK-NEXT:   best[], at[] = x[i] if t0 else best[], i if t0 else at[]
func.func @argmax(%x: memref<?xi32>, %best: memref<i32>, %at: memref<index>) {
  linalg.generic {iterator_types = ["reduction"], indexing_maps = [
      affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>]}
      ins(%x : memref<?xi32>) outs(%best, %at : memref<i32>, memref<index>) {
  ^bb0(%a: i32, %b: i32, %c: index):
    %i = linalg.index 0 : index
    %better = arith.cmpi sgt, %a, %b : i32
    %value = arith.select %better, %a, %b : i32
    %place = arith.select %better, %i, %c : index
    linalg.yield %value, %place : i32, index
  }
  return
}

// TILED:      level 1  256x256x256  768 KiB  fits in L3
// TILED-NEXT: level 2  32x32x32     12 KiB   fits in L1 (32 KiB)
// TILED-NEXT: level 3  8x8x8        768 B    fits in L1 (32 KiB)
// GRAPH: digraph G {
// GRAPH: sym_name = \"a \\22quoted\\22 &amp; name\"
// GRAPH: n{{[0-9]+}} -> n{{[0-9]+}} [label="%product\nf32"];
func.func @"a \"quoted\" & name"(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
