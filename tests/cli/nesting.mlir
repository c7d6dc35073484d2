// A nested pass touches only the ops that it is nested under.
// RUN: pyopt %s -pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s --check-prefixes=ALL,FUNC,NO-LLVM,NO-INNER
// RUN: pyopt %s -pass-pipeline='builtin.module(llvm.func(cse),builtin.module(func.func(cse)))' \
// RUN:   | FileCheck %s --check-prefixes=ALL,NO-FUNC,LLVM,INNER
// RUN: pyopt %s -pass-pipeline='builtin.module(any(cse))' | FileCheck %s --check-prefixes=ALL,FUNC,LLVM,INNER
// RUN: pyopt %s -pass-pipeline='builtin.module(func.func(symbol-dce))' | FileCheck %s --check-prefix=WHOLE
// What only the other ops refer to is still in use.
// WHOLE: llvm.func @external

//      ALL: llvm.func @lowered
//     LLVM: llvm.add %0, %0
//  NO-LLVM: llvm.add %0, %1
llvm.func @lowered(%a: i32) -> i32 {
  %x = llvm.mul %a, %a : i32
  %y = llvm.mul %a, %a : i32
  %z = llvm.add %x, %y : i32
  %r = llvm.call @external(%z) : (i32) -> i32
  llvm.return %r : i32
}
llvm.func @external(i32) -> i32 attributes {sym_visibility = "private"}

//      ALL: module @inner
//    INNER: return %0, %0
// NO-INNER: return %0, %1
module @inner {
  func.func @g(%a: i32) -> (i32, i32) {
    %x = arith.muli %a, %a : i32
    %y = arith.muli %a, %a : i32
    return %x, %y : i32, i32
  }
}

//      ALL: func.func @f
//     FUNC: return %0, %0
//  NO-FUNC: return %0, %1
func.func @f(%a: i32) -> (i32, i32) {
  %x = arith.muli %a, %a : i32
  %y = arith.muli %a, %a : i32
  return %x, %y : i32, i32
}
