// The low-level dialects are loaded only when wanted, and this file names none of them outright.
// RUN: pyopt %s -vectorize | FileCheck %s
// RUN: sed s/linalg.fill/vectr.print/ %s | not pyopt 2>&1 | FileCheck %s --check-prefix=TYPO

// CHECK: {{ector}}.transfer_write %{{.*}} : vector<4xf32>, memref<4xf32>
// TYPO: did you mean 'v{{ector}}.print'?
func.func @f(%x: f32, %m: memref<4xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
  return
}
