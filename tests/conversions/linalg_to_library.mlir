// RUN: pyopt %s -convert-linalg-to-library-calls -split-input-file -verify-diagnostics --remarks | FileCheck %s

// CHECK: func.func private @linalg_fill_viewsxsxf32_f32(memref<?x?xf32, strided<[?, ?], offset: ?>>, f32)
// CHECK-SAME: pyopt.descriptors_by_pointer
// CHECK-NEXT: func.func private @linalg_matmul_viewsxsxf32_viewsxsxf32_viewsxsxf32(
// CHECK-NEXT: func.func private @clear(
// CHECK-NEXT: func.func @calls
// CHECK: call @linalg_fill_viewsxsxf32_f32(%cast, %arg2)
// CHECK-COUNT-2: call @linalg_matmul_viewsxsxf32_viewsxsxf32_viewsxsxf32(
// CHECK: call @clear(
!m = memref<4x4xf32>
!d = memref<?x?xf32>
func.func @calls(%a: !m, %b: !d, %x: f32) {
  linalg.fill ins(%x : f32) outs(%a : !m)
  linalg.matmul ins(%b, %b : !d, !d) outs(%a : !m)
  linalg.matmul ins(%a, %a : !m, !m) outs(%b : !d)
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"],
                  library_call = "clear"} outs(%a : !m) {
  ^bb0(%old: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

// CHECK: func.func @left_for_loops
// CHECK-NOT: call
!m = memref<4x4xf32>
func.func @left_for_loops(%a: !m, %bytes: memref<4x4xi8>, %far: memref<4x4xf32, 1>) {
  // expected-remark@+1 {{would not know of its attributes}}
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%bytes : memref<4x4xi8>) outs(%a : !m)
  // expected-remark@+1 {{its name does not say what it computes}}
  linalg.transpose ins(%a : !m) outs(%a : !m) permutation = [1, 0]
  // expected-remark@+1 {{default memory space}}
  linalg.copy ins(%far : memref<4x4xf32, 1>) outs(%a : !m)
  return
}

// -----

// expected-note@+1 {{that name is taken here}}
func.func @linalg_fill_viewf32_f32(%x: f32, %m: memref<f32>) {
  // expected-error@+1 {{needs @linalg_fill_viewf32_f32 to be a function of type}}
  linalg.fill ins(%x : f32) outs(%m : memref<f32>)
  return
}
