// What an installed pyopt is tried on. Each element of C becomes 10 + 20 × (2 × 3) = 130.
func.func @main() -> f32 {
  %two = arith.constant 2.0 : f32
  %three = arith.constant 3.0 : f32
  %ten = arith.constant 10.0 : f32
  %a = memref.alloca() : memref<12x20xf32>
  %b = memref.alloca() : memref<20x12xf32>
  %c = memref.alloca() : memref<12x12xf32>
  linalg.fill ins(%two : f32) outs(%a : memref<12x20xf32>)
  linalg.fill ins(%three : f32) outs(%b : memref<20x12xf32>)
  linalg.fill ins(%ten : f32) outs(%c : memref<12x12xf32>)
  linalg.matmul ins(%a, %b : memref<12x20xf32>, memref<20x12xf32>) outs(%c : memref<12x12xf32>)
  %last = arith.constant 11 : index
  %corner = memref.load %c[%last, %last] : memref<12x12xf32>
  return %corner : f32
}
