// Each stage of -optimize as a pass of its own.
// RUN: pyopt %s -mtriple=x86_64-linux-gnu -mcpu=haswell -transpose-operands | FileCheck %s --check-prefix=TRANSPOSE
// RUN: pyopt %s -mtriple=x86_64-linux-gnu -mcpu=haswell -spread-over-threads=threads=4 | FileCheck %s --check-prefix=THREADS
// RUN: pyopt %s -mtriple=x86_64-linux-gnu -mcpu=haswell -tile-for-caches="depth=256 width=64" | FileCheck %s --check-prefix=CACHES
// RUN: pyopt %s -mtriple=x86_64-linux-gnu -mcpu=haswell -pack-operands="rows=4 vectors=1" -tile-for-registers=rows=4 | FileCheck %s --check-prefix=REGISTERS

// TRANSPOSE: linalg.generic {{.*}} outs({{.*}} : memref<48x512xf32
// THREADS: scf.forall ({{.*}}) = (0, 0) to (512, 48) step (256, 24)
// THREADS: linalg.fill
// THREADS-NEXT: linalg.matmul
// CACHES: scf.for {{.*}} to %c512 step %c64
// CACHES:   linalg.fill
// CACHES:   scf.for {{.*}} to %c512 step %c256
// CACHES:     linalg.matmul
// REGISTERS: memref.alloc() {{.*}} memref<64x512x8xf32>
// REGISTERS: scf.for {{.*}} to %c48 step %c4
// REGISTERS:   scf.for {{.*}} to %c512 step %c8
// REGISTERS:     linalg.fill {{.*}} memref<4x8xf32
func.func @f(%a: memref<512x48xf32>, %b: memref<512x512xf32>, %x: f32) -> memref<48x512xf32> {
  %c = memref.alloc() : memref<48x512xf32>
  linalg.fill ins(%x : f32) outs(%c : memref<48x512xf32>)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<512x48xf32>, memref<512x512xf32>) outs(%c : memref<48x512xf32>)
  return %c : memref<48x512xf32>
}
