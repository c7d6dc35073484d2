// RUN: pyopt %s --keep-names | FileCheck %s
// RUN: pyopt %s --keep-names -linalg-generalize-named-ops | FileCheck %s --check-prefix=BODY

// CHECK: linalg.dot ins(%a, %a : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%sum : memref<complex<f32>>)
// BODY: complex.mul
// BODY-NEXT: complex.add
func.func @f(%a: memref<4xcomplex<f32>>, %sum: memref<complex<f32>>) {
  linalg.dot ins(%a, %a : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%sum : memref<complex<f32>>)
  return
}
