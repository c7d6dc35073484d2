// Unranked memrefs that are returned, reshaped and carried round a loop keep their values, in a stack that does not grow.
// RUN: pyopt-run %s -entry-point-result=void | FileCheck %s

func.func private @longer(%u: memref<*xi8>, %whole: memref<?xi8>) -> memref<*xi8> attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = memref.dim %u, %c0 : memref<*xi8>
  %more = arith.addi %size, %c1 : index
  %view = memref.reinterpret_cast %whole to offset: [0], sizes: [%more], strides: [1] : memref<?xi8> to memref<?xi8>
  %result = memref.cast %view : memref<?xi8> to memref<*xi8>
  return %result : memref<*xi8>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant 1000000 : index
  %whole = memref.alloc(%trips) : memref<?xi8>
  %shape = memref.alloca(%c1) : memref<?xindex>
  %none = memref.reinterpret_cast %whole to offset: [0], sizes: [0], strides: [1] : memref<?xi8> to memref<0xi8>
  %start = memref.cast %none : memref<0xi8> to memref<*xi8>
  %unset = ub.poison : memref<*xi8>
  %last:3 = scf.for %i = %c0 to %trips step %c1 iter_args(%new = %start, %old = %unset, %reshaped = %unset)
      -> (memref<*xi8>, memref<*xi8>, memref<*xi8>) {
    %newer = func.call @longer(%new, %whole) : (memref<*xi8>, memref<?xi8>) -> memref<*xi8>
    memref.store %i, %shape[%c0] : memref<?xindex>
    %again = memref.reshape %new(%shape) : (memref<*xi8>, memref<?xindex>) -> memref<*xi8>
    scf.yield %newer, %new, %again : memref<*xi8>, memref<*xi8>, memref<*xi8>
  }
  // CHECK:      1000000
  // CHECK-NEXT: 999999
  // CHECK-NEXT: 999999
  %a = memref.dim %last#0, %c0 : memref<*xi8>
  vector.print %a : index
  %b = memref.dim %last#1, %c0 : memref<*xi8>
  vector.print %b : index
  %c = memref.dim %last#2, %c0 : memref<*xi8>
  vector.print %c : index
  return
}
