// REQUIRES: cc
// RUN: rm -rf %t && mkdir %t
// RUN: pyopt %s -emit=header -o %t/kernels.h
// RUN: pyopt %s -emit=obj -o %t/kernels.o
// RUN: %cc -Wall -Werror -I%t %S/Inputs/caller.c %t/kernels.o -o %t/caller
// RUN: %t/caller | FileCheck %s
// CHECK: 11
// CHECK-NEXT: 3: 2 4 6
// CHECK-NEXT: 0 -4

// The other way round, a C function that the program calls.
// RUN: %cc -shared -fPIC %S/Inputs/library.c -o %t/library.so
// RUN: pyopt-run %S/Inputs/programs.mlir -e unresolved -shared-libs=%t/library.so | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: 42

func.func @element(%m: memref<?x?xi32>, %i: index, %add: i32) -> i32 attributes {llvm.emit_c_interface} {
  %e = memref.load %m[%i, %i] : memref<?x?xi32>
  %sum = arith.addi %e, %add : i32
  return %sum : i32
}

func.func @is_odd(%x: i32) -> i1 attributes {llvm.emit_c_interface} {
  %bit = arith.trunci %x : i32 to i1
  return %bit : i1
}

// Not C's function of that name.
func.func @labs(%x: i64) -> i64 attributes {llvm.emit_c_interface} {
  return %x : i64
}

// Neither the name nor the string may break the header.
func.func @"2nd"(%t: tensor<2xf32, "/* */">, %x: i8) -> (i8, i8) attributes {llvm.emit_c_interface} {
  return %x, %x : i8, i8
}

func.func @double(%t: tensor<?xf32>) -> (index, tensor<?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %sum = arith.addf %t, %t : tensor<?xf32>
  return %n, %sum : index, tensor<?xf32>
}
