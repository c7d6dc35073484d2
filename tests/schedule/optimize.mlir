// RUN: pyopt %s -optimize=threads=1 -mtriple=x86_64-linux-gnu -mcpu=haswell | FileCheck %s --check-prefix=AVX2
// RUN: pyopt %s -optimize=threads=2 -mtriple=x86_64-linux-gnu -mcpu=znver4 | FileCheck %s --check-prefix=AVX512
// RUN: pyopt %s -optimize=threads=1 -mtriple=aarch64-linux-gnu -mcpu=neoverse-n2 | FileCheck %s --check-prefix=SVE
// RUN: pyopt %s -optimize="rows=4 threads=1" -mtriple=aarch64-linux-gnu --dump-pass-pipeline \
// RUN:   | FileCheck %s --check-prefix=FLAGS

// FLAGS: -group-kernels {{.*}} -schedule-kernels='rows=4 threads=1' -vectorize=pad -lower-contraction-to-neon

// One buffer for the panels of B, with the bias and the ReLU in the product's own tile.
// AVX2-LABEL: private @kernel_0
// AVX2:     memref.alloca() {{.*}} memref<16x128x16xf32>
// AVX2-NOT: memref.alloc
// AVX2:     scf.for {{.*}} to %c600 step %c6
// AVX2:       scf.for {{.*}} iter_args({{.*}}) -> (vector<6x16xf32>)
// AVX2:         vector.contract
// AVX2-NOT:   scf.for
// AVX2:       arith.addf {{.*}} vector<6x16xf32>
// AVX2-NEXT:  arith.maximumf {{.*}} vector<6x16xf32>
// AVX2-NOT: linalg
// AVX512-LABEL: private @kernel_0
// AVX512: scf.forall
// AVX512: vector.contract {{.*}} into vector<6x64xf32>
// SVE-LABEL: private @kernel_0
// SVE: vector.vscale
// SVE: vector.contract {{.*}} into vector<4x[16]xf32>
func.func @layer(%a: tensor<600x128xf32>, %b: tensor<128x256xf32>, %bias: tensor<256xf32>) -> tensor<600x256xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<600x256xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<600x256xf32>) -> tensor<600x256xf32>
  %product = linalg.matmul ins(%a, %b : tensor<600x128xf32>, tensor<128x256xf32>)
      outs(%zeros : tensor<600x256xf32>) -> tensor<600x256xf32>
  %biases = linalg.broadcast ins(%bias : tensor<256xf32>) outs(%empty : tensor<600x256xf32>) dimensions = [0]
  %sum = arith.addf %product, %biases : tensor<600x256xf32>
  %relu = arith.maximumf %sum, %zeros : tensor<600x256xf32>
  return %relu : tensor<600x256xf32>
}

// Too small for a second thread. VNNI wants one side unsigned, so A's sign bit is flipped.
// AVX2-LABEL: private @kernel_1
// AVX2: llvm.x86.avx2.pmadd.wd
// AVX512-LABEL: private @kernel_1
// AVX512-NOT: scf.forall
// AVX512:     arith.xori
// AVX512:     llvm.x86.avx512.vpdpbusd.512
// SVE-LABEL: private @kernel_1
// SVE-COUNT-16: arm_sve.smmla
func.func @bytes(%a: memref<48x64xi8>, %b: memref<64x64xi8>, %c: memref<48x64xi32>) {
  linalg.matmul ins(%a, %b : memref<48x64xi8>, memref<64x64xi8>) outs(%c : memref<48x64xi32>)
  return
}

// Partial sums stay in lanes until the row ends.
// AVX2-LABEL: private @kernel_2
// AVX2:     scf.for {{.*}} to %c512 step %c8 iter_args({{.*}}) -> (vector<4x8xf32>)
// AVX2-NOT:   reduction
// AVX2:       scf.yield
// AVX2:     vector.reduction <add>
func.func @matvec(%a: memref<64x512xf32>, %x: memref<512xf32>, %y: memref<64xf32>) {
  linalg.matvec ins(%a, %x : memref<64x512xf32>, memref<512xf32>) outs(%y : memref<64xf32>)
  return
}

// AVX2-LABEL: private @kernel_3
// AVX2-COUNT-2: scf.for {{.*}} step %c64
// AVX2:         vector.transfer_read {{.*}} vector<8x8xf32>
func.func @transpose(%a: memref<256x128xf32>, %b: memref<128x256xf32>) {
  linalg.transpose ins(%a : memref<256x128xf32>) outs(%b : memref<128x256xf32>) permutation = [1, 0]
  return
}

// A narrow strip asks for the next one's A inside the depth loop, and still keeps C in registers.
// AVX2-LABEL: private @kernel_4
// AVX2-COUNT-6: memref.prefetch {{.*}} write
// AVX2:         scf.for {{.*}} -> (vector<6x16xf32>)
// AVX2:           memref.prefetch {{.*}} read
// AVX2:           vector.contract
func.func @narrow(%a: memref<60x512xf32>, %b: memref<512x128xf32>, %c: memref<60x128xf32>) {
  linalg.matmul ins(%a, %b : memref<60x512xf32>, memref<512x128xf32>) outs(%c : memref<60x128xf32>)
  return
}
