// The plans that -optimize chooses, and that each stage does its part of them.
// RUN: pyopt %s -optimize=threads=1 -mtriple=x86_64-linux-gnu -mcpu=haswell --explain | FileCheck %s --check-prefix=PLAN
// RUN: pyopt %s -optimize=threads=1 -mtriple=x86_64-linux-gnu -mcpu=haswell | FileCheck %s
// RUN: pyopt %s -optimize=threads=2 -mtriple=x86_64-linux-gnu -mcpu=haswell | FileCheck %s --check-prefix=THREADS

// The two layers share one kernel. Their weights are transposed and packed, and the originals are gone.
// CHECK-NOT:  memref.global {{.*}} memref<16x16xf32>
// CHECK:      memref.global {{.*}} memref<1x16x16xf32> = dense<"0x000000000000803F00000000
// CHECK-NOT:  memref.global {{.*}} memref<16x16xf32>

// PLAN:      kernel @kernel_0
// PLAN-NEXT:   Called at lines:
// PLAN-NEXT:     {{[0-9]+, [0-9]+$}}
// PLAN-NEXT:   Plan:
// PLAN-NEXT:     fill 60x16; product 60x16x16; tanh 60x16
// PLAN:            input 1 is packed when compiling, as [d1 floordiv 16, d2, d1 mod 16]
// PLAN-NEXT:       register tiles of d0=6, d1=16, rows outermost
// The activation joins the product's register tile, and is vector code.
// CHECK-LABEL: func.func private @kernel_0
// CHECK:       vector.contract {{.*}} into vector<6x16xf32>
// CHECK-NOT:   {{scf.for|math.tanh}}
// CHECK:       math.fma {{.*}} vector<6x16xf32>
func.func @layers(%x: tensor<60x16xf32>) -> tensor<60x16xf32> {
  %w = arith.constant sparse<[[1, 0]], [1.0]> : tensor<16x16xf32>
  %zeros = arith.constant dense<0.0> : tensor<60x16xf32>
  %empty = tensor.empty() : tensor<16x16xf32>
  %t = linalg.transpose ins(%w : tensor<16x16xf32>) outs(%empty : tensor<16x16xf32>) permutation = [1, 0]
  %0 = linalg.matmul ins(%x, %t : tensor<60x16xf32>, tensor<16x16xf32>) outs(%zeros : tensor<60x16xf32>) -> tensor<60x16xf32>
  %1 = math.tanh %0 : tensor<60x16xf32>
  %2 = linalg.matmul ins(%1, %t : tensor<60x16xf32>, tensor<16x16xf32>) outs(%zeros : tensor<60x16xf32>) -> tensor<60x16xf32>
  %3 = math.tanh %2 : tensor<60x16xf32>
  return %3 : tensor<60x16xf32>
}

// PLAN:      kernel @kernel_1
// PLAN:        cache blocks of d1=256, d2=1024
// PLAN-NEXT:   input 0 is packed once, as [d0, d2]
// PLAN-NEXT:   input 1 is packed for each block
// A is transposed once. Then come blocks of columns, blocks of depth, B's panels, and register tiles.
// CHECK-LABEL: func.func private @kernel_1
// CHECK:       memref.view {{.*}} to memref<600x4096xf32>
// CHECK:       memref.view {{.*}} to memref<16x1024x16xf32>
// CHECK:       scf.for {{.*}} to %c1024 step %c256
// CHECK:         scf.for {{.*}} to %c4096 step %c1024
// CHECK:           scf.for {{.*}} to %c600 step %c6
// CHECK:             memref.prefetch
// CHECK:             vector.contract
// THREADS-LABEL: func.func private @kernel_0
// THREADS-NOT:   scf.forall
// THREADS-LABEL: func.func private @kernel_1
// THREADS:       scf.forall ({{.*}}) = (0) to (1024) step (512)
func.func @large(%a: memref<4096x600xf32>, %b: memref<4096x1024xf32>, %c: memref<600x1024xf32>) {
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<4096x600xf32>, memref<4096x1024xf32>) outs(%c : memref<600x1024xf32>)
  return
}

// PLAN:      kernel @kernel_2
// PLAN:        all steps take blocks of d0=4 in turn
// PLAN:        reduction by addf 64x256
// PLAN-NEXT:     reduces d1 in 32 lanes
// What the steps hand on is only four rows high. The sum's lanes are combined in any order.
// CHECK-LABEL: func.func private @kernel_2
// CHECK:       memref.alloca() {{.*}} memref<4x256xf32>
// CHECK:       scf.for {{.*}} to %c64 step %c4
// CHECK:       vector.reduction <add>, {{.*}} fastmath<reassoc> : vector<32xf32>
func.func @rows(%x: tensor<64x256xf32>) -> tensor<64x256xf32> {
  %empty = tensor.empty() : tensor<64x256xf32>
  %zeros = arith.constant dense<0.0> : tensor<64xf32>
  %squares = arith.mulf %x, %x : tensor<64x256xf32>
  %sums = linalg.reduce { arith.addf } ins(%squares : tensor<64x256xf32>) outs(%zeros : tensor<64xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%sums : tensor<64xf32>) outs(%empty : tensor<64x256xf32>) dimensions = [1]
  %y = arith.divf %squares, %spread : tensor<64x256xf32>
  return %y : tensor<64x256xf32>
}

// The padded temporary is written in place, with no copy, and all temporaries share one allocation.
// CHECK-LABEL: func.func @temporaries
// CHECK:       %[[ALL:.*]] = memref.alloc() {{.*}} memref<{{[0-9]+}}xi8>
// CHECK:       %[[PADDED:.*]] = memref.view %[[ALL]]{{.*}} to memref<60x64xf32>
// CHECK:       memref.subview %[[PADDED]][0, 0] [60, 48]
// CHECK:       memref.view %[[ALL]]{{.*}} to memref<60x64xf32>
// CHECK-NOT:   memref.copy
// CHECK:       memref.dealloc %[[ALL]]
// CHECK-NEXT:  return
func.func @temporaries(%x: tensor<60x48xf32>, %w: tensor<64x64xf32>) -> tensor<60x64xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<60x64xf32>
  %0 = arith.mulf %x, %x : tensor<60x48xf32>
  %1 = tensor.pad %0 low[0, 0] high[0, 16] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<60x48xf32> to tensor<60x64xf32>
  %2 = linalg.matmul ins(%1, %w : tensor<60x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<60x64xf32>) -> tensor<60x64xf32>
  %3 = linalg.matmul ins(%2, %w : tensor<60x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<60x64xf32>) -> tensor<60x64xf32>
  return %3 : tensor<60x64xf32>
}
