// RUN: pyopt %s -affine-loop-fusion -affine-scalrep -affine-parallelize -canonicalize --keep-names | FileCheck %s

// The producer follows the consumer's order, and the buffer between them goes.
// CHECK-LABEL: @reshaped
// CHECK-NEXT: affine.parallel (%i) = (0) to (16)
// CHECK-NEXT: affine.parallel (%j) = (0) to (4)
// CHECK-NEXT: %x = affine.load %in[%i * 4 + %j]
// CHECK-NEXT: affine.store %x, %out[%i, %j]
func.func @reshaped(%in: memref<64xf32>, %out: memref<16x4xf32>) {
  %between = memref.alloc() : memref<16x4xf32>
  affine.for %k = 0 to 64 {
    %x = affine.load %in[%k] : memref<64xf32>
    affine.store %x, %between[%k floordiv 4, %k mod 4] : memref<16x4xf32>
  }
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 4 {
      %y = affine.load %between[%i, %j] : memref<16x4xf32>
      affine.store %y, %out[%i, %j] : memref<16x4xf32>
    }
  }
  memref.dealloc %between : memref<16x4xf32>
  return
}

// The fill must happen even if the depth is 0.
// CHECK-LABEL: @fill_and_product
// CHECK-NEXT: affine.parallel (%i)
// CHECK-NEXT: affine.parallel (%j)
// CHECK-NEXT: affine.store %zero, %c[%i, %j]
// CHECK-NEXT: affine.for %k
func.func @fill_and_product(%a: memref<4x?xf32>, %c: memref<4x?xi32>, %zero: i32, %n: index, %depth: index) {
  affine.for %p = 0 to 4 {
    affine.for %q = 0 to %n {
      affine.store %zero, %c[%p, %q] : memref<4x?xi32>
    }
  }
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to %depth {
        %old = affine.load %c[%i, %j] : memref<4x?xi32>
        %new = arith.addi %old, %old : i32
        affine.store %new, %c[%i, %j] : memref<4x?xi32>
      }
    }
  }
  return
}

// CHECK-LABEL: @running_sum_read_backwards
// CHECK-NEXT: affine.for %i
// CHECK: affine.parallel (%j)
func.func @running_sum_read_backwards(%sums: memref<8xi32>, %out: memref<9xi32>) {
  affine.for %i = 1 to 8 {
    %before = affine.load %sums[%i - 1] : memref<8xi32>
    %twice = arith.addi %before, %before : i32
    affine.store %twice, %sums[%i] : memref<8xi32>
  }
  affine.for %j = 1 to 8 {
    %x = affine.load %sums[8 - %j] : memref<8xi32>
    affine.store %x, %out[%j] : memref<9xi32>
  }
  return
}

// A vector that starts in one row may end in the next.
// CHECK-LABEL: @across_rows
// CHECK-NEXT: affine.parallel (%i)
// CHECK: affine.for %j
func.func @across_rows(%a: memref<8x4xf32>, %b: memref<9x4xf32>, %v: vector<4xf32>) {
  affine.for %i = 0 to 7 {
    affine.vector_store %v, %a[%i, 0] : memref<8x4xf32>, vector<4xf32>
  }
  affine.for %j = 0 to 7 {
    affine.vector_store %v, %b[%j, 0] : memref<9x4xf32>, vector<4xf32>
    affine.vector_store %v, %b[%j, 2] : memref<9x4xf32>, vector<4xf32>
  }
  return
}
