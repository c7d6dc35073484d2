// RUN: pyopt %s -cse -symbol-dce -canonicalize --print-ir-diff -verify-roundtrip -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIFF
// DIFF:      IR Diff After -cse
// DIFF:      -    %1 = arith.muli %x, %x : i32
// DIFF-NEXT: -    %2 = arith.addi %0, %1 : i32
// DIFF-NEXT: +    %2 = arith.addi %0, %0 : i32
// DIFF-NEXT:      %3 = arith.subi %2, %x : i32
// DIFF-NOT:  IR Diff

// RUN: pyopt %s -mlir-elide-elementsattrs-if-larger=3 -mlir-elide-resource-strings-if-larger=20 -mlir-disable-threading \
// RUN:   | pyopt | FileCheck %s --check-prefix=ELIDED
// RUN: not pyopt %s -mlir-elide-elementsattrs-if-larger=3 --print-syntax=2020 2>&1 | grep 'cannot leave out data'
// ELIDED:     @long : memref<4xi32> = dense_resource<__elided__>
// ELIDED:     @short : memref<3xi32> = dense<[1, 2, 3]>
// ELIDED:     @splat : memref<9xi32> = dense<7>
// ELIDED:     dense_resource<big>
// ELIDED-NOT: big:
// ELIDED:     small: "0x0400000001000000"

// The pass fails, and fails again from the reproducer, which holds the target too.
// RUN: not pyopt %s -cse -check-lowered -mcpu=haswell -mlir-print-ir-after-failure \
// RUN:   -mlir-pass-pipeline-crash-reproducer=%t.mlir 2>&1 | FileCheck %s --check-prefixes=DUMP,FAILED
// RUN: FileCheck %s --check-prefix=SAVED < %t.mlir
// RUN: not pyopt %t.mlir -run-reproducer -mlir-print-ir-after-failure -mlir-pass-pipeline-local-reproducer \
// RUN:   -mlir-pass-pipeline-crash-reproducer=%t.local.mlir 2>&1 | FileCheck %s --check-prefixes=DUMP,FAILED
// RUN: pyopt %t.mlir -run-reproducer -dump-pass-pipeline | grep -x -e '-cse -check-lowered'
// RUN: FileCheck %s --check-prefix=LOCAL < %t.local.mlir
// RUN: %if mlir-opt %{ %mlir-opt %t.mlir -o /dev/null %}
// RUN: pyopt-reduce %t.mlir -run-reproducer -o %t.small.mlir
// RUN: not pyopt %t.small.mlir -run-reproducer 2>&1 | grep 'cannot be lowered'
// RUN: pyopt-reduce %t.mlir --test 'grep -q check-lowered' | grep 'cpu: "haswell"'
// RUN: not pyopt %s -check-lowered -mlir-pass-pipeline-crash-reproducer=%t.none/r.mlir 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNWRITTEN
// UNWRITTEN: cannot be lowered to the llvm dialect
// UNWRITTEN: note: there is no reproducer: cannot write
// DUMP:   IR Dump After -check-lowered Failed
// DUMP:   arith.addi %0, %0
// FAILED: cannot be lowered to the llvm dialect
// FAILED: note: wrote a reproducer to
// SAVED:  arith.addi %0, %1
// SAVED:  pipeline: "builtin.module(cse,check-lowered)"
// LOCAL:  arith.addi %0, %0
// LOCAL:  pipeline: "builtin.module(check-lowered)"
// LOCAL:  cpu: "haswell"

memref.global @long : memref<4xi32> = dense<[1, 2, 3, 4]>
memref.global @short : memref<3xi32> = dense<[1, 2, 3]>
memref.global @splat : memref<9xi32> = dense<7>
memref.global @big : memref<2xi32> = dense_resource<big>
memref.global @small : memref<1xi32> = dense_resource<small>

func.func @f(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  %1 = arith.muli %x, %x : i32
  %2 = arith.addi %0, %1 : i32
  %3 = arith.subi %2, %x : i32
  return %3 : i32
}

{-# dialect_resources: { builtin: { big: "0x040000000100000002000000", small: "0x0400000001000000" } } #-}
