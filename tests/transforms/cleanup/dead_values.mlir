// RUN: pyopt %s -split-input-file -remove-dead-values | FileCheck %s

// Two values that only feed each other.
// CHECK-LABEL: @circle
// CHECK-NEXT: scf.for {{.*}} -> (i32) {
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.yield
func.func @circle(%n: index, %a: i32) -> i32 {
  %r:3 = scf.for %i = %n to %n step %n iter_args(%x = %a, %sum = %a, %y = %a) -> (i32, i32, i32) {
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %a : i32
    scf.yield %y, %next, %product : i32, i32, i32
  }
  return %r#1 : i32
}

// -----

// CHECK-LABEL: @blocks
// CHECK-NEXT: cf.switch
// CHECK-NEXT: default: ^bb1(%arg0 : i32),
// CHECK-NEXT: 1: ^bb1(%arg1 : i32)
func.func @blocks(%a: i32, %b: i32) -> i32 {
  %unused = arith.muli %a, %b : i32
  cf.switch %a : i32, [default: ^end(%unused, %a : i32, i32), 1: ^end(%a, %b : i32, i32)]
^end(%x: i32, %y: i32):
  return %y : i32
}

// -----

// CHECK-LABEL: func.func private @helper(%arg0: i32 {my.kept}) -> i32
// CHECK-NEXT: return
// CHECK-LABEL: func.func @public(%arg0: i32, %arg1: f32) -> i32
// CHECK-NEXT: call @helper(%arg0) : (i32) -> i32
func.func private @helper(%a: i32 {my.dropped}, %b: i32 {my.kept}) -> (i32, i32) {
  %square = arith.muli %a, %a : i32
  return %square, %b : i32, i32
}
func.func @public(%a: i32, %unused: f32) -> i32 {
  %square = arith.muli %a, %a : i32
  %r:2 = call @helper(%square, %a) : (i32, i32) -> (i32, i32)
  return %r#1 : i32
}
