// A matmul whose operands outgrow the caches. Every element of C comes to 512 * (0.25 * 2).
!matrix = memref<512x512xf32>

func.func @main() -> f32 {
  %quarter = arith.constant 0.25 : f32
  %two = arith.constant 2.0 : f32
  %zero = arith.constant 0.0 : f32
  %A = memref.alloc() : !matrix
  %B = memref.alloc() : !matrix
  %C = memref.alloc() : !matrix
  linalg.fill ins(%quarter : f32) outs(%A : !matrix)
  linalg.fill ins(%two : f32) outs(%B : !matrix)
  linalg.fill ins(%zero : f32) outs(%C : !matrix)
  linalg.matmul ins(%A, %B : !matrix, !matrix) outs(%C : !matrix)
  %result = affine.load %C[100, 200] : !matrix
  memref.dealloc %A : !matrix
  memref.dealloc %B : !matrix
  memref.dealloc %C : !matrix
  return %result : f32
}
