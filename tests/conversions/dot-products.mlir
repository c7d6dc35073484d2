// RUN: pyopt %s -vectorize -lower-contraction-to-neon -mtriple=aarch64-linux-gnu -mattr=+dotprod > %t.dot
// RUN: pyopt %s -vectorize -lower-contraction-to-neon > %t.mmla
// RUN: pyopt %s -vectorize=scalable -lower-contraction-to-sve > %t.sve
// RUN: pyopt %s -vectorize -lower-contraction-to-x86 -mtriple=x86_64-linux-gnu > %t.x86
// RUN: FileCheck %s --check-prefix=DOT < %t.dot
// RUN: FileCheck %s --check-prefix=MMLA < %t.mmla
// RUN: FileCheck %s --check-prefix=SVE < %t.sve
// RUN: FileCheck %s --check-prefix=X86 < %t.x86
// RUN: pyopt-run %t.dot --interpret | FileCheck %s
// RUN: pyopt-run %t.mmla --interpret | FileCheck %s
// RUN: pyopt-run %t.sve --interpret --vscale=1 | FileCheck %s
// RUN: pyopt-run %t.sve --interpret --vscale=4 | FileCheck %s
// RUN: pyopt-run %t.x86 --interpret | FileCheck %s
// RUN: pyopt %s -vectorize -lower-contraction-to-neon -mtriple=aarch64-linux-gnu --remarks 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE

// DOT: arm_neon.intr.sdot
// MMLA: arm_neon.intr.smmla
// SVE: arm_sve.smmla
// X86: llvm.x86.sse2.pmadd.wd
// NONE: remark: 'vector.contract' op is left as it is: the target has no instruction for inputs of these signs

// No extent is a multiple of what the instructions take.
// CHECK: ( ( 81921, -81279, 1, -639, -1279 ), ( 385, -380, 1, -2, -5 ), ( -81279, 80646, 1, 636, 1271 ) )
func.func @main() {
  %a = arith.constant dense<[[-128, -128, -128, -128, -128], [1, -2, 3, -4, -1], [127, 127, 127, 127, 127]]> : tensor<3x5xi8>
  %row = arith.constant dense<[-128, 127, 0, 1, 2]> : vector<5xi8>
  %rows = vector.broadcast %row : vector<5xi8> to vector<5x5xi8>
  %empty = tensor.empty() : tensor<5x5xi8>
  %c0 = arith.constant 0 : index
  %b = vector.transfer_write %rows, %empty[%c0, %c0] : vector<5x5xi8>, tensor<5x5xi8>
  %ones = arith.constant dense<1> : tensor<3x5xi32>
  %c = linalg.matmul ins(%a, %b : tensor<3x5xi8>, tensor<5x5xi8>) outs(%ones : tensor<3x5xi32>) -> tensor<3x5xi32>
  %zero = arith.constant 0 : i32
  %all = vector.transfer_read %c[%c0, %c0], %zero : tensor<3x5xi32>, vector<3x5xi32>
  vector.print %all : vector<3x5xi32>
  return
}
