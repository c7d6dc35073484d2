// The interpreter traps on a double free, and on a use after a free.
// RUN: pyopt-run %s --interpret | FileCheck %s
// RUN: pyopt %s -one-shot-bufferize -bufferization-lower-deallocations | pyopt-run --interpret | FileCheck %s

// CHECK: 1
// CHECK-NEXT: 0
// CHECK-NEXT: 7
func.func @main() {
  %yes = arith.constant true
  %no = arith.constant false
  %seven = arith.constant 7 : i32
  %a = memref.alloc() : memref<i32>
  %b = memref.alloc() : memref<i32>
  %c = memref.alloc() : memref<i32>
  %kept, %again = call @swap(%b, %a) : (memref<i32>, memref<i32>) -> (memref<i32>, memref<i32>)
  %owned:2 = bufferization.dealloc (%a, %b, %again, %c : memref<i32>, memref<i32>, memref<i32>, memref<i32>)
      if (%yes, %yes, %yes, %no) retain (%kept, %c : memref<i32>, memref<i32>)
  vector.print %owned#0 : i1
  vector.print %owned#1 : i1
  memref.store %seven, %a[] : memref<i32>
  %t = bufferization.to_tensor %kept : memref<i32> to tensor<i32>
  %x = tensor.extract %t[] : tensor<i32>
  bufferization.dealloc_tensor %t : tensor<i32>
  vector.print %x : i32
  return
}
func.func private @swap(%x: memref<i32>, %y: memref<i32>) -> (memref<i32>, memref<i32>) {
  return %y, %x : memref<i32>, memref<i32>
}
