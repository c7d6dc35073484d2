// RUN: pyopt %s -pack-operands --verify-semantics --keep-names | FileCheck %s
// RUN: pyopt %s -optimize --verify-semantics -o /dev/null

// The broadcast moves down past the packing, so what it reads must last that long.
// CHECK: linalg.broadcast ins(%t
// CHECK: memref.dealloc %t
func.func @f(%a: memref<40x8xf32>, %b: memref<8x16xf32>, %x: f32) -> memref<40x16xf32> {
  %t = memref.alloc() : memref<16xf32>
  %c = memref.alloc() : memref<40x16xf32>
  linalg.fill ins(%x : f32) outs(%t : memref<16xf32>)
  linalg.broadcast ins(%t : memref<16xf32>) outs(%c : memref<40x16xf32>) dimensions = [0]
  memref.dealloc %t : memref<16xf32>
  linalg.matmul ins(%a, %b : memref<40x8xf32>, memref<8x16xf32>) outs(%c : memref<40x16xf32>)
  return %c : memref<40x16xf32>
}
