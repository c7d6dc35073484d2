// RUN: pyopt %s -split-input-file -allow-unregistered-dialect -sccp | FileCheck %s

// A value that comes round a loop unchanged is a constant, though no single fold shows it.
// CHECK-LABEL: @round_a_loop
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NOT: arith.muli
// CHECK: return %[[ONE]]
func.func @round_a_loop(%n: index, %step: index) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.for %i = %step to %n step %step iter_args(%x = %one) -> i32 {
    %y = arith.muli %x, %x : i32
    scf.yield %y : i32
  }
  return %r : i32
}

// -----

// The edge that is never taken says nothing about the argument.
// CHECK-LABEL: @only_edges_taken
// CHECK: %[[FIVE:.*]] = arith.constant 5 : i32
// CHECK: return %[[FIVE]]
func.func @only_edges_taken(%other: i32) -> i32 {
  %five = arith.constant 5 : i32
  %same = arith.cmpi eq, %five, %five : i32
  cf.cond_br %same, ^end(%five : i32), ^end(%other : i32)
^end(%x: i32):
  return %x : i32
}

// -----

// CHECK-LABEL: @a_counter_varies
// CHECK: %[[R:.*]] = scf.while
// CHECK: arith.addi
// CHECK: return %[[R]]
func.func @a_counter_varies(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.while (%x = %one) : (i32) -> i32 {
    %more = arith.cmpi slt, %x, %n : i32
    scf.condition(%more) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// Only a function whose every call is in sight learns its arguments.
// CHECK-LABEL: @called
// CHECK: arith.constant 6
// CHECK-LABEL: @taken
// CHECK: arith.addi
// CHECK-LABEL: @caller
// CHECK: %[[SIX:.*]] = arith.constant 6
// CHECK: return %[[SIX]]
func.func private @called(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func private @taken(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @caller() -> (i32, i32) {
  %three = arith.constant 3 : i32
  "some.user"() {function = @taken} : () -> ()
  %a = call @called(%three) : (i32) -> i32
  %b = call @taken(%three) : (i32) -> i32
  return %a, %b : i32, i32
}

// -----

// A sum is not what is yielded to it.
// CHECK-LABEL: @reduction
// CHECK: %[[SUM:.*]] = affine.parallel
// CHECK: return %[[SUM]]
func.func @reduction() -> i32 {
  %one = arith.constant 1 : i32
  %sum = affine.parallel (%i) = (0) to (4) reduce ("addi") -> i32 {
    affine.yield %one : i32
  }
  return %sum : i32
}
