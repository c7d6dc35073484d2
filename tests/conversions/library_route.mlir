// RUN: pyopt %s -test-linalg-transform-patterns -convert-linalg-to-llvm | FileCheck %s

// The kernel gets each tile's descriptors by pointer.
// CHECK: llvm.func @linalg_matmul_viewsxsxf32_viewsxsxf32_viewsxsxf32(!llvm.ptr, !llvm.ptr, !llvm.ptr)
// CHECK: llvm.func @product
// CHECK-COUNT-3: llvm.cond_br
// CHECK: llvm.call @linalg_matmul_viewsxsxf32_viewsxsxf32_viewsxsxf32
!m = memref<16x16xf32>
func.func @product(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
