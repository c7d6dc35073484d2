// RUN: not pyopt-run %s 2>&1 | FileCheck %s

func.func @classify(%flag: i32) -> index {
  %ten = arith.constant 10 : index
  %twenty = arith.constant 20 : index
  cf.switch %flag : i32, [default: ^other, 1: ^known(%ten : index), 2: ^known(%twenty : index), 1: ^other]
^known(%answer: index):
  return %answer : index
^other:
  %zero = arith.constant 0 : index
  return %zero : index
^unreachable(%m: memref<f32>):
  cf.br ^other
}

func.func @main() {
  %f = func.constant @classify : (i32) -> index
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  // A loop ends even if its next value would not fit.
  // CHECK: 9223372036854775805
  %top = arith.constant 9223372036854775807 : index
  %near = arith.constant 9223372036854775805 : index
  %three = arith.constant 3 : index
  scf.for %i = %near to %top step %three {
    vector.print %i : index
    %is_first = arith.cmpi eq, %i, %near : index
    cf.assert %is_first, "it wrapped around"
  }
  // CHECK-NEXT: {{^}}0
  // CHECK-NEXT: 10
  // CHECK-NEXT: 20
  scf.for %i = %c0 to %c3 step %c1 : i32 {
    %answer = func.call_indirect %f(%i) : (i32) -> index
    vector.print %answer : index
    // What was printed before a failed assertion is not lost.
    // CHECK-NEXT: run_control.mlir:41:5: error: assertion failed: "i" is 100% too large
    %two = arith.constant 2 : i32
    %is_small = arith.cmpi slt, %i, %two : i32
    cf.assert %is_small, "\"i\" is 100% too large"
  }
  return
}
