// RUN: pyopt-run %s | FileCheck %s
// RUN: pyopt %s -normalize-memrefs | FileCheck %s --check-prefix=NORMAL

!tiled = memref<4x6xi32, affine_map<(i, j) -> (i floordiv 2, j floordiv 3, i mod 2, j mod 3)>>
!mirrored = memref<4x6xi32, affine_map<(i, j) -> (-j, i)>>
!column = memref<4xi32, strided<[6], offset: ?>>
!gaps = memref<2x2xi32, strided<[-1, 3], offset: 2>>
!open = memref<2x2xi32, strided<[?, 2], offset: ?>>

memref.global "private" @gaps : !gaps = dense<[[1, 2], [3, 4]]>
memref.global "private" @open : !open = dense<[[5, 6], [7, 8]]>

// NORMAL: @number(%{{.*}}: memref<2x2x2x3xi32>)
// NORMAL: affine.store {{.*}} floordiv 2, {{.*}} mod 3]
func.func @number(%m: !tiled) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %n = affine.apply affine_map<(i, j) -> (10 * i + j)>(%i, %j)
      %x = arith.index_cast %n : index to i32
      affine.store %x, %m[%i, %j] : !tiled
    }
  }
  return
}

// A copy must become loops first.
// NORMAL: @main
// NORMAL: memref.alloca() : memref<4x6xi32, #map
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tiled = memref.alloc() : !tiled
  call @number(%tiled) : (!tiled) -> ()
  // CHECK: 6
  %width = memref.dim %tiled, %c1 : !tiled
  vector.print %width : index
  // CHECK-NEXT: 15
  %last = arith.subi %width, %c1 : index
  %x = memref.load %tiled[%c1, %last] : !tiled
  vector.print %x : i32

  // CHECK-NEXT: 15
  %mirrored = memref.alloca() : !mirrored
  %plain = memref.alloca() : memref<4x6xi32>
  memref.store %x, %plain[%c1, %last] : memref<4x6xi32>
  memref.copy %plain, %mirrored : memref<4x6xi32> to !mirrored
  %y = memref.load %mirrored[%c1, %last] : !mirrored
  vector.print %y : i32

  // CHECK-NEXT: ( ( 1, 2 ), ( 3, 4 ) )
  %gaps = memref.get_global @gaps : !gaps
  %v = vector.transfer_read %gaps[%c0, %c0], %x : !gaps, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  // CHECK-NEXT: ( ( 5, 6 ), ( 7, 8 ) )
  %open = memref.get_global @open : !open
  %w = vector.transfer_read %open[%c0, %c0], %x : !open, vector<2x2xi32>
  vector.print %w : vector<2x2xi32>

  // CHECK-NEXT: 15
  %column = memref.subview %plain[0, %last] [4, 1] [1, 1] : memref<4x6xi32> to !column
  %clone = bufferization.clone %column : !column to !column
  %z = memref.load %clone[%c1] : !column
  vector.print %z : i32
  return
}
