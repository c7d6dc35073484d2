// A matmul as a linalg.generic: three loops, one map for each operand, and a body for one point.
func.func @matmul(%A: memref<64x32xf32>, %B: memref<32x48xf32>, %C: memref<?x?xf32>) {
  linalg.generic {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%A, %B : memref<64x32xf32>, memref<32x48xf32>) outs(%C : memref<?x?xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %product = arith.mulf %a, %b : f32
    %sum = arith.addf %c, %product : f32
    linalg.yield %sum : f32
  }
  return
}

// Every element of C comes to 1 + 32 * (0.5 * 3).
func.func @main() -> f32 {
  %half = arith.constant 0.5 : f32
  %three = arith.constant 3.0 : f32
  %one = arith.constant 1.0 : f32
  %A = memref.alloca() : memref<64x32xf32>
  %B = memref.alloca() : memref<32x48xf32>
  %C = memref.alloca() : memref<64x48xf32>
  linalg.fill ins(%half : f32) outs(%A : memref<64x32xf32>)
  linalg.fill ins(%three : f32) outs(%B : memref<32x48xf32>)
  linalg.fill ins(%one : f32) outs(%C : memref<64x48xf32>)
  %any = memref.cast %C : memref<64x48xf32> to memref<?x?xf32>
  call @matmul(%A, %B, %any) : (memref<64x32xf32>, memref<32x48xf32>, memref<?x?xf32>) -> ()
  %result = affine.load %C[63, 47] : memref<64x48xf32>
  return %result : f32
}
