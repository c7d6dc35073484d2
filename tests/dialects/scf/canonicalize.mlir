// RUN: pyopt %s -canonicalize --keep-names | FileCheck %s

func.func private @use(index)
func.func private @make() -> index

// CHECK-LABEL: @short_loops
// CHECK-NOT: scf.for
// CHECK: %[[SUM:.*]] = arith.addi %x, %c5
// CHECK: return %x, %[[SUM]]
func.func @short_loops(%x: index, %step: index) -> (index, index) {
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %never = scf.for %i = %c7 to %c5 step %step iter_args(%a = %x) -> index { scf.yield %i : index }
  %once = scf.for %i = %c5 to %c7 step %c5 iter_args(%a = %x) -> index {
    %sum = arith.addi %a, %i : index
    scf.yield %sum : index
  }
  return %never, %once : index, index
}

// As an unsigned number, -1 is 255, so this loop does run.
// CHECK-LABEL: @unsigned_bounds
// CHECK: scf.for unsigned
func.func @unsigned_bounds(%x: i8) -> i8 {
  %one = arith.constant 1 : i8
  %most = arith.constant -1 : i8
  %r = scf.for unsigned %i = %one to %most step %one iter_args(%a = %x) -> i8 : i8 { scf.yield %i : i8 }
  return %r : i8
}

// CHECK-LABEL: @iter_args
// CHECK: %[[R:.*]]:2 = scf.for {{.*}} iter_args(%feeder = %x, %kept = %y) -> (index, index)
// CHECK-NOT: arith.muli
// CHECK: return %x, %[[R]]#1
func.func @iter_args(%x: index, %y: index, %n: index) -> (index, index) {
  %r:4 = scf.for %i = %x to %n step %y iter_args(%same = %x, %idle = %y, %feeder = %x, %kept = %y)
      -> (index, index, index, index) {
    %square = arith.muli %idle, %idle : index
    %next = arith.addi %feeder, %same : index
    scf.yield %same, %square, %next, %next : index, index, index, index
  }
  return %r#0, %r#3 : index, index
}

// The loop may not run, so its result need not be %y.
// CHECK-LABEL: @yields_invariant
// CHECK: scf.for
func.func @yields_invariant(%x: index, %y: index) -> index {
  %r = scf.for %i = %x to %y step %y iter_args(%a = %x) -> index { scf.yield %y : index }
  return %r : index
}

// CHECK-LABEL: @known_choices
// CHECK-NEXT: call @use(%y)
// CHECK-NEXT: call @use(%x)
// CHECK-NEXT: return
func.func @known_choices(%x: index, %y: index) {
  %false = arith.constant false
  %c2 = arith.constant 2 : index
  scf.if %false { func.call @use(%x) : (index) -> () }
  scf.if %false { func.call @use(%x) : (index) -> () } else { func.call @use(%y) : (index) -> () }
  scf.index_switch %c2
  case 2 {
    scf.execute_region {
      func.call @use(%x) : (index) -> ()
      scf.yield
    }
    scf.yield
  }
  default { func.call @use(%y) : (index) -> () }
  return
}

// CHECK-LABEL: @if_results
// CHECK: %[[PICKED:.*]] = arith.select %c, %x, %y
// CHECK-NEXT: scf.if %c {
// CHECK-NEXT: call @make
// CHECK-NEXT: call @use(%x)
// CHECK-NEXT: }
// CHECK-NEXT: return %[[PICKED]], %y
func.func @if_results(%c: i1, %x: index, %y: index) -> (index, index) {
  %r:3 = scf.if %c -> (index, index, index) {
    %made = func.call @make() : () -> index
    scf.if %c { func.call @use(%x) : (index) -> () }
    scf.yield %made, %x, %y : index, index, index
  } else {
    scf.if %c { func.call @use(%y) : (index) -> () }
    scf.yield %x, %y, %y : index, index, index
  }
  return %r#1, %r#2 : index, index
}

// CHECK-LABEL: @negated
// CHECK-NEXT: scf.if %c {
// CHECK-NEXT: call @use(%y)
func.func @negated(%c: i1, %x: index, %y: index) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %not { func.call @use(%x) : (index) -> () } else { func.call @use(%y) : (index) -> () }
  return
}

// CHECK-LABEL: @while_invariants
// CHECK: %[[R:.*]] = scf.while (%i = %x) : (index) -> index
// CHECK: arith.cmpi slt, %i, %n
// CHECK: arith.addi %j, %n
// CHECK: return %n, %[[R]]
func.func @while_invariants(%x: index, %n: index) -> (index, index) {
  %r:2 = scf.while (%i = %x, %limit = %n) : (index, index) -> (index, index) {
    %more = arith.cmpi slt, %i, %limit : index
    scf.condition(%more) %limit, %i : index, index
  } do {
  ^bb0(%same: index, %j: index):
    %next = arith.addi %j, %same : index
    scf.yield %next, %same : index, index
  }
  return %r#0, %r#1 : index, index
}

// CHECK-LABEL: @while_false
// CHECK-NEXT: call @use(%x)
// CHECK-NEXT: return
func.func @while_false(%x: index) {
  %false = arith.constant false
  scf.while (%i = %x) : (index) -> () {
    func.call @use(%i) : (index) -> ()
    scf.condition(%false)
  } do {
    scf.yield %x : index
  }
  return
}

// CHECK-LABEL: @forall_bounds
// CHECK: scf.forall (%j) in (8) {
// CHECK-NEXT: call @use(%c3)
// CHECK: scf.forall (%i) in (1) {
// CHECK: return %t
func.func @forall_bounds(%t: tensor<4xf32>) -> tensor<4xf32> {
  %eight = arith.constant 8 : index
  %r = scf.forall (%i, %j) = (3, 0) to (5, %eight) step (2, 1) shared_outs(%o = %t) -> tensor<4xf32> {
    func.call @use(%i) : (index) -> ()
  }
  scf.forall (%i) in (1) { func.call @use(%i) : (index) -> () } {mapping = [#gpu.block<x>]}
  return %r : tensor<4xf32>
}

// Results go by the destination of each insertion, not by its position.
// CHECK-LABEL: @forall_once
// CHECK-NEXT: %[[B:.*]] = tensor.insert_slice %s into %b[0]
// CHECK-NEXT: %[[A:.*]] = tensor.insert_slice %s into %a[1]
// CHECK-NEXT: return %[[A]], %[[B]]
func.func @forall_once(%a: tensor<4xf32>, %b: tensor<4xf32>, %s: tensor<1xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %r:2 = scf.forall (%i) in (1) shared_outs(%x = %a, %y = %b) -> (tensor<4xf32>, tensor<4xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %y[0] [1] [1] : tensor<1xf32> into tensor<4xf32>
      tensor.parallel_insert_slice %s into %x[1] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r#0, %r#1 : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @parallel_once
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %init, %x
// CHECK-NEXT: return %[[SUM]]
func.func @parallel_once(%init: f32, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%init) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
  }
  return %r : f32
}
