// Passes run in the order given, with one dash or two.
// RUN: pyopt %s -cse --canonicalize --keep-names -o %t && FileCheck %s < %t
// CHECK: func.func @f(%x: i32)
// CHECK-NEXT: %sum = arith.addi %x, %x
// CHECK-NEXT: return %sum, %sum

// RUN: pyopt -inline -pass-pipeline='builtin.module(func.func(cse, tile{sizes=2,3 loop=forall}))' -cse \
// RUN:   --dump-pass-pipeline | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: -inline -cse -tile='sizes=2,3 loop=forall' -cse

// RUN: pyopt %s -cse -symbol-dce -mlir-print-ir-before=cse -mlir-print-ir-after-change -mlir-timing -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DUMPS
// DUMPS: IR Dump Before -cse
// DUMPS: IR Dump After -cse
// DUMPS-NOT: IR Dump
// DUMPS: Execution time report
// DUMPS: %)  -symbol-dce

// RUN: pyopt --help-pass=tile | FileCheck %s --check-prefix=HELP
// HELP: sizes=N,...
// RUN: pyopt --list-passes | FileCheck %s --check-prefix=LIST
// LIST: -canonicalize
// LIST: Pipelines:
// RUN: python -m pyopt --show-dialects | FileCheck %s --check-prefix=DIALECTS
// DIALECTS: Available Dialects: affine,arith,

// A run that fails leaves its output file alone.
// RUN: echo earlier > %t
// RUN: not pyopt %s -canonicalise -o %t 2> %t.err
// RUN: not pyopt %s -tile=size=2 -o %t 2>> %t.err
// RUN: not pyopt %s -pass-pipeline='func.func(cse' -o %t 2>> %t.err
// RUN: not pyopt %s -emit=exe -o %t 2>> %t.err
// RUN: not pyopt %t.missing -o %t 2>> %t.err
// RUN: not pyopt %t -o %t 2>> %t.err
// RUN: cat %t.err %t | FileCheck %s --check-prefix=MISUSE
// MISUSE:      error: unknown pass or flag '-canonicalise'; did you mean '-canonicalize'?
// MISUSE-NEXT: error: -tile has no option 'size'; did you mean 'sizes'?
// MISUSE-NEXT: error: -pass-pipeline: a '(' is never closed
// MISUSE-NEXT: error: Invalid value for '--emit'
// MISUSE-NEXT: error: cannot read '{{.*}}.missing': No such file or directory
// MISUSE-NEXT: :1:1: error: unknown operation 'earlier'
// MISUSE:      ^
// MISUSE-NEXT: earlier

func.func @f(%x: i32) -> (i32, i32) {
  %sum = arith.addi %x, %x : i32
  %again = arith.addi %x, %x : i32
  return %sum, %again : i32, i32
}
