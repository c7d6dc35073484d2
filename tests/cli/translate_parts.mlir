// RUN: not pyopt-translate %s -mlir-to-llvmir -split-input-file 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t.err

// CHECK: declare void @same()
llvm.func @same()

// -----

// ERROR: translate_parts.mlir:10:1: error: 'func.func' op is not lowered
func.func private @same()

// -----

// CHECK: declare i32 @same()
llvm.func @same() -> i32
