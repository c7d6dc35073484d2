// On x86, LLVM's vectorizers make no gathers, which are often slow. One that the program asks for stays.
// RUN: pyopt %s -mtriple=x86_64-linux-gnu -mcpu=icelake-server -emit=asm | FileCheck %s

// CHECK-LABEL: column:
// CHECK-NOT:   vgather
func.func @column(%n: index, %matrix: memref<?x64xf32> {llvm.noalias}, %row: memref<?xf32> {llvm.noalias}) {
  affine.for %i = 0 to %n {
    %x = affine.load %matrix[%i, 0] : memref<?x64xf32>
    %y = arith.mulf %x, %x : f32
    %z = arith.divf %x, %y : f32
    affine.store %z, %row[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: asked:
// CHECK:       vgather
func.func @asked(%m: memref<?xf32>, %at: vector<16xi32>, %mask: vector<16xi1>, %else: vector<16xf32>) -> vector<16xf32> {
  %c0 = arith.constant 0 : index
  %v = vector.gather %m[%c0][%at], %mask, %else : memref<?xf32>, vector<16xi32>, vector<16xi1>, vector<16xf32> into vector<16xf32>
  return %v : vector<16xf32>
}
