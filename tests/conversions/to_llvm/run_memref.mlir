// RUN: pyopt-run %s | FileCheck %s
// RUN: pyopt-run %s -expand-strided-metadata -memref-expand -convert-func-to-llvm -convert-scf-to-cf \
// RUN:   -finalize-memref-to-llvm=use-aligned-alloc -convert-cf-to-llvm -convert-arith-to-llvm | FileCheck %s

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>

memref.global "private" constant @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>
memref.global "private" @shape : memref<3xi16> = dense<[2, 3, 2]>
memref.global "private" @counter : memref<i32> = uninitialized

func.func private @printMemrefI32(memref<*xi32>)

func.func @show(%m: !any) {
  %unranked = memref.cast %m : !any to memref<*xi32>
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  return
}

// The descriptor that this returns is not on the stack.
func.func @reshaped(%m: memref<3x4xi32>) -> (memref<*xi32>, i32) {
  %static = memref.get_global @shape : memref<3xi16>
  %shape = memref.cast %static : memref<3xi16> to memref<?xi16>
  %r = memref.reshape %m(%shape) : (memref<3x4xi32>, memref<?xi16>) -> memref<*xi32>
  %seven = arith.constant 7 : i32
  return %r, %seven : memref<*xi32>, i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %grid = memref.get_global @grid : memref<3x4xi32>
  %any = memref.cast %grid : memref<3x4xi32> to !any

  // CHECK: offset = 5 sizes = [2, 2] strides = [2, 4]
  // CHECK-NEXT: 11, 21]
  // CHECK-NEXT: 13, 23]
  %corner = memref.subview %any[1, %c1] [%c2, %c2] [1, %c2] : !any to !any
  %turned = memref.transpose %corner (i, j) -> (j, i) : !any to !any
  call @show(%turned) : (!any) -> ()

  // A buffer with a layout of its own has room for its last element.
  // CHECK: offset = 2 sizes = [2, 2] strides = [4, 1]
  // CHECK-NEXT: 11, 21]
  // CHECK-NEXT: 13, 23]
  %padded = memref.alloc()[%c2, %c4] : memref<2x2xi32, affine_map<(i, j)[o, s] -> (o + i * s + j)>>
  memref.copy %turned, %padded : !any to memref<2x2xi32, affine_map<(i, j)[o, s] -> (o + i * s + j)>>
  %copy = memref.cast %padded : memref<2x2xi32, affine_map<(i, j)[o, s] -> (o + i * s + j)>> to !any
  call @show(%copy) : (!any) -> ()
  memref.dealloc %copy : !any

  // The stride of a dimension that turns out to have size 1 does not count.
  // CHECK: offset = 2 sizes = [1, 3] strides = [12, 4]
  // CHECK-NEXT: 2, 12, 22]
  %column = memref.subview %any[0, 2] [3, %c1] [1, 1] : !any to memref<3x?xi32, strided<[?, ?], offset: ?>>
  %flat = memref.collapse_shape %column [[0, 1]]
    : memref<3x?xi32, strided<[?, ?], offset: ?>> into memref<?xi32, strided<[?], offset: ?>>
  %row = memref.expand_shape %flat [[0, 1]] output_shape [%c1, 3]
    : memref<?xi32, strided<[?], offset: ?>> into memref<?x3xi32, strided<[?, ?], offset: ?>>
  %shown = memref.cast %row : memref<?x3xi32, strided<[?, ?], offset: ?>> to !any
  call @show(%shown) : (!any) -> ()

  // CHECK: rank = 3 offset = 0 sizes = [2, 3, 2] strides = [6, 2, 1]
  // CHECK: 22, 23]]]
  // CHECK-NEXT: 3
  // CHECK-NEXT: 2
  %r, %seven = call @reshaped(%grid) : (memref<3x4xi32>) -> (memref<*xi32>, i32)
  call @printMemrefI32(%r) : (memref<*xi32>) -> ()
  %rank = memref.rank %r : memref<*xi32>
  vector.print %rank : index
  %last = memref.dim %r, %c2 : memref<*xi32>
  vector.print %last : index

  // CHECK-NEXT: 0
  // CHECK-NEXT: 7
  %bytes = memref.alloc() {alignment = 256} : memref<16xi8>
  %address = memref.extract_aligned_pointer_as_index %bytes : memref<16xi8> -> index
  %c256 = arith.constant 256 : index
  %misalignment = arith.remui %address, %c256 : index
  vector.print %misalignment : index
  %words = memref.view %bytes[%c0][] : memref<16xi8> to memref<4xi32>
  %shifted = memref.view %bytes[%c4][%c2] : memref<16xi8> to memref<?xi32>
  memref.store %seven, %shifted[%c1] : memref<?xi32>
  %word = memref.load %words[%c2] : memref<4xi32>
  vector.print %word : i32
  memref.dealloc %bytes : memref<16xi8>

  // A million scopes of 4 kB each fit on the stack.
  // CHECK-NEXT: 7
  %counter = memref.get_global @counter : memref<i32>
  %million = arith.constant 1000000 : index
  %size = arith.constant 1000 : index
  scf.for %i = %c0 to %million step %c1 {
    memref.alloca_scope {
      %scratch = memref.alloca(%size) : memref<?xi32>
      %at = arith.remui %i, %size : index
      memref.store %seven, %scratch[%at] : memref<?xi32>
      %x = memref.load %scratch[%at] : memref<?xi32>
      memref.store %x, %counter[] : memref<i32>
    }
  }
  %count = memref.load %counter[] : memref<i32>
  vector.print %count : i32
  return
}
