// A dialect is loaded when it is wanted: by the text, by a pass, or for a suggestion.
// RUN: pyopt %s -vectorize | FileCheck %s
// RUN: sed s/linalg.fill/vectr.print/ %s | not pyopt 2>&1 | FileCheck %s --check-prefix=TYPO

// CHECK: vector.transfer_write %{{.*}} : vector<4xf32>, memref<4xf32>
// TYPO: did you mean 'vector.print'?
func.func @f(%x: f32, %m: memref<4xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  return
}
