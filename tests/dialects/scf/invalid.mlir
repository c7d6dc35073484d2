// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%n: index, %f: f32) {
  // expected-error @+1 {{has yields of types [index], but results of types [f32]}}
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %f) -> f32 { scf.yield %n : index }
  return
}

// -----

func.func @f(%n: index, %c: i1) {
  // expected-error @+1 {{expects one type for its induction variable, bounds and step}}
  "scf.for"(%n, %n, %c) ({ ^bb0(%i: index): scf.yield }) : (index, index, i1) -> ()
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects its body to take the induction variable}}
  "scf.for"(%n, %n, %n) ({ scf.yield }) : (index, index, index) -> ()
  return
}

// -----

func.func @f(%c: i1, %f: f32) {
  // expected-error @+1 {{must have an else block if defining values}}
  %0 = scf.if %c -> f32 { scf.yield %f : f32 }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{regions should have no arguments}}
  scf.if %c { ^bb0(%x: i1): }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects its region to end with 'scf.condition', found 'scf.yield'}}
  scf.while : () -> () { scf.yield } do { scf.yield }
  return
}

// -----

func.func @f(%c: i1, %f: f32) {
  // expected-error @+1 {{has condition values of types [f32], but results of types []}}
  scf.while : () -> () { scf.condition(%c) %f : f32 } do { scf.yield }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{has a duplicate case value}}
  scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{does not fit in 64 bits}}
  scf.index_switch %n case 9223372036854775808 { scf.yield } default {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{region needs to have at least one block}}
  scf.execute_region {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects the same number of lower bounds, upper bounds and steps}}
  scf.forall (%i) in (4, 4) {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{mapping attribute size must match op rank}}
  scf.forall (%i, %j) in (4, 4) {} {mapping = [#gpu.block<x>]}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a device mapping such as}}
  scf.forall (%i) in (4) {} {mapping = [1]}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{only on a linear mapping}}
  scf.forall (%i) in (4) {} {mapping = [#gpu.block<x>, #gpu.mask<3>]}
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  %0 = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
  // expected-error @+1 {{may only insert into a shared output}}
      tensor.parallel_insert_slice %o into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    }
  }
  return
}

// -----

func.func @f(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{constant step operand must be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects 1 induction variables of type index}}
  scf.parallel (%i, %j) = (%n) to (%n) step (%n) {}
  return
}

// -----

func.func @f(%n: index, %f: f32) {
  // expected-error @+1 {{has reduced values of types [], but results of types [f32]}}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {}
  return
}

// -----

func.func @f(%n: index, %f: f32) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
  // expected-error @+1 {{has a reduction result of types [index]}}
    scf.reduce(%f : f32) { ^bb0(%x: f32, %y: f32): scf.reduce.return %n : index }
  }
  return
}
