// RUN: pyopt %s -canonicalize="top-down=false max-iterations=3 region-simplify=aggressive test-convergence" --keep-names | FileCheck %s

func.func private @use(i32)

// CHECK-LABEL: @constants
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK-NEXT: scf.if
// CHECK-NEXT: call @use(%[[ONE]])
// CHECK: return %[[ONE]]
func.func @constants(%c: i1) -> i32 {
  scf.if %c {
    %a = arith.constant 1 : i32
    func.call @use(%a) : (i32) -> ()
  }
  %b = arith.constant 1 : i32
  return %b : i32
}

// The outer loop is dead only once the branch inside it has gone.
// CHECK-LABEL: @dead_from_within
// CHECK-NEXT: return
func.func @dead_from_within(%n: index, %x: i32) {
  %false = arith.constant false
  scf.for %i = %n to %n step %n {
    scf.forall (%j) in (%n) {
      scf.if %false { func.call @use(%x) : (i32) -> () }
    }
  }
  return
}

// CHECK-LABEL: @blocks
// CHECK-NEXT: call @use(%x)
// CHECK-NEXT: return
func.func @blocks(%x: i32, %c: i1) {
  %true = arith.constant true
  cf.br ^decide(%true : i1)
^decide(%known: i1):
  cf.cond_br %known, ^either, ^never
^never:
  %own = arith.addi %x, %x : i32
  func.call @use(%own) : (i32) -> ()
  cf.br ^never
^either:
  cf.cond_br %c, ^empty, ^end
^empty:
  cf.br ^end
^end:
  func.call @use(%x) : (i32) -> ()
  return
}

// CHECK-LABEL: @endless
// CHECK: ^bb1:
// CHECK-NEXT: cf.br ^bb1
func.func @endless() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}

// CHECK-LABEL: @execute_region
// CHECK-NEXT: cf.cond_br %c, ^bb1, ^bb2
// CHECK: ^bb3(%[[R:.*]]: i32):
// CHECK-NEXT: return %[[R]]
func.func @execute_region(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.cond_br %c, ^a, ^b
  ^a:
    scf.yield %x : i32
  ^b:
    scf.yield %y : i32
  }
  return %r : i32
}
