// RUN: pyopt %s --keep-names | FileCheck %s --check-prefix=PRINTED
// RUN: pyopt-run %s --interpret | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic | pyopt -canonicalize -cse | pyopt-run | FileCheck %s

memref.global "private" constant @numbers : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
memref.global "private" @of_buffers : memref<2xmemref<4xf32>> = uninitialized

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %far = memref.get_global @numbers : memref<3x4xi32>
  %near = memref.alloca() : memref<5xi32, 1>
  %tag = memref.alloca() : memref<1xi32>

  // It runs on past the end of a row.
  memref.dma_start %far[%c1, %c2], %near[%c0], %c5, %tag[%c0] : memref<3x4xi32>, memref<5xi32, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c5 : memref<1xi32>
  %run = vector.load %near[%c0] : memref<5xi32, 1>, vector<5xi32>
  // CHECK: ( 6, 7, 8, 9, 10 )
  vector.print %run : vector<5xi32>

  // Chunks of 2 from a view, 4 apart. The last chunk is partial.
  %view = memref.subview %far[0, 1] [3, 2] [1, 1] : memref<3x4xi32> to memref<3x2xi32, strided<[4, 1], offset: 1>>
  memref.dma_start %view[%c0, %c0], %near[%c0], %c5, %tag[%c0], %c4, %c2
    : memref<3x2xi32, strided<[4, 1], offset: 1>>, memref<5xi32, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c5 : memref<1xi32>
  %chunks = vector.load %near[%c0] : memref<5xi32, 1>, vector<5xi32>
  // CHECK: ( 1, 2, 5, 6, 9 )
  vector.print %chunks : vector<5xi32>

  // On the way back, the stride is the target's.
  %out = memref.alloca() : memref<10xi32>
  %zeros = arith.constant dense<0> : vector<10xi32>
  vector.store %zeros, %out[%c0] : memref<10xi32>, vector<10xi32>
  // PRINTED: memref.dma_start %near[%c0], %out[%c1], %c5, %tag[%c0], %c4, %c2 : memref<5xi32, 1>, memref<10xi32>,
  "memref.dma_start"(%near, %c0, %out, %c1, %c5, %tag, %c0, %c4, %c2) {operandSegmentSizes = array<i32: 9>}
    : (memref<5xi32, 1>, index, memref<10xi32>, index, index, memref<1xi32>, index, index, index) -> ()
  memref.dma_wait %tag[%c0], %c5 : memref<1xi32>
  %spread = vector.load %out[%c0] : memref<10xi32>, vector<10xi32>
  // CHECK: ( 0, 1, 2, 0, 0, 5, 6, 0, 0, 9 )
  vector.print %spread : vector<10xi32>
  return
}
