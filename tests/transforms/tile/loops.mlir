// RUN: pyopt %s -tile=8,4,16,2 -mlir-print-local-scope | FileCheck %s --check-prefix=SIZES
// RUN: pyopt %s -tile="sizes=8,0,16 interchange=2,1,0 op=linalg.matmul" | FileCheck %s --check-prefix=ORDER
// RUN: pyopt %s -tile | FileCheck %s --check-prefix=DEFAULT
// RUN: pyopt %s -tile="sizes=0,4 peel" -mlir-print-local-scope | FileCheck %s --check-prefix=PEEL
// RUN: pyopt %s -tile="sizes=8,5 promote=1,2 op=matmul" | FileCheck %s --check-prefix=PROMOTE
// RUN: pyopt %s -tile="sizes=8,5,16 loop=parallel" | FileCheck %s --check-prefix=PARALLEL
// RUN: pyopt %s -tile=auto -mcpu=haswell -mtriple=x86_64-linux-gnu | FileCheck %s --check-prefix=AUTO

// SIZES-LABEL: @matmul
// SIZES:      scf.for %[[I:.*]] = %c0 to %c512 step %c8
// SIZES-NEXT:   scf.for %[[J:.*]] = %c0 to %c30 step %c4
// SIZES-NEXT:     %[[N:.*]] = affine.min affine_map<(d0) -> (4, -d0 + 30)>(%[[J]])
// SIZES-NEXT:     scf.for %[[K:.*]] = %c0 to %c64 step %c16
// SIZES-NEXT:       memref.subview %arg0[%[[I]], %[[K]]] [8, 16] [1, 1]
// SIZES-NEXT:       memref.subview %arg1[%[[K]], %[[J]]] [16, %[[N]]] [1, 1]
// SIZES-NEXT:       memref.subview %arg2[%[[I]], %[[J]]] [8, %[[N]]] [1, 1]
// SIZES-NEXT:       linalg.matmul

// ORDER-LABEL: @matmul
// ORDER:      scf.for {{.*}} to %c64 step %c16
// ORDER-NEXT:   scf.for {{.*}} to %c512 step %c8
// ORDER-NEXT:     memref.subview

// A level is skipped for a loop that is no longer than it.
// DEFAULT-LABEL: @matmul
// DEFAULT:         scf.for {{.*}} to %c512 step %c256
// DEFAULT-COUNT-2: scf.for {{.*}} step %c32
// DEFAULT-COUNT-3: scf.for {{.*}} step %c8
// DEFAULT-NOT:     scf.for
// DEFAULT:         linalg.matmul

// PEEL-LABEL: @matmul
// PEEL:     scf.for {{.*}} to %c28 step %c4
// PEEL-NOT:   affine.min
// PEEL:       linalg.matmul {{.*}} outs({{.*}} memref<512x4xf32
// PEEL:     memref.subview %arg2[0, 28] [512, 2]
// PEEL:     linalg.matmul

// PROMOTE-LABEL: @matmul
// PROMOTE:      %[[B:.*]] = memref.alloc() {{.*}} memref<64x5xf32>
// PROMOTE:      %[[C:.*]] = memref.alloc() {{.*}} memref<8x5xf32>
// PROMOTE:      scf.for
// PROMOTE:        linalg.copy {{.*}} outs(%[[B]] :
// PROMOTE-NEXT:   linalg.copy {{.*}} outs(%[[C]] :
// PROMOTE-NEXT:   linalg.matmul ins(%{{.*}}, %[[B]] : {{.*}} outs(%[[C]] :
// PROMOTE-NEXT:   linalg.copy ins(%[[C]] :
// PROMOTE-COUNT-2: memref.dealloc

// PARALLEL-LABEL: @matmul
// PARALLEL: scf.parallel {{.*}} step (%c8, %c5)
// PARALLEL:   scf.for {{.*}} step %c16

// AUTO-LABEL: @matmul
// AUTO: scf.for {{.*}} to %c512 step %c6
// AUTO: scf.for {{.*}} to %c30 step %c16
// AUTO: scf.for {{.*}} to %c64 step %c1
func.func @matmul(%a: memref<512x64xf32>, %b: memref<64x30xf32>, %c: memref<512x30xf32>) {
  linalg.matmul ins(%a, %b : memref<512x64xf32>, memref<64x30xf32>) outs(%c : memref<512x30xf32>)
  return
}

// SIZES-LABEL: @dynamic
// SIZES: affine.min affine_map<(d0, d1) -> (8, d0 - d1)>
// ORDER-LABEL: @dynamic
// ORDER-NEXT: linalg.fill
// PEEL-LABEL: @dynamic
// PEEL: %[[END:.*]] = affine.apply affine_map<(d0) -> ((d0 floordiv 4) * 4)>
// PEEL: scf.for {{.*}} = %c0 to %[[END]] step %c4
// PEEL:   linalg.fill {{.*}} memref<?x4xf32
// PEEL: scf.for {{.*}} = %[[END]] to
// PEEL:   linalg.fill {{.*}} memref<?x?xf32
func.func @dynamic(%x: f32, %c: memref<?x?xf32>) {
  linalg.fill ins(%x : f32) outs(%c : memref<?x?xf32>)
  return
}

// A size that divides a dynamic extent whatever its value gives static tiles.
// SIZES-LABEL: @multiple
// SIZES-NOT: affine.min
// SIZES:     linalg.fill {{.*}} memref<8xf32
func.func @multiple(%x: f32, %n: index) -> memref<?xf32> {
  %size = affine.apply affine_map<(n) -> (n * 16)>(%n)
  %c = memref.alloc(%size) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%c : memref<?xf32>)
  return %c : memref<?xf32>
}
