// A pass that is applied to one function must not fit it to the only call that it can see.
// RUN: pyopt %s -transform-interpreter | FileCheck %s
// RUN: not pyopt %s -transform-interpreter=entry-point=lower 2>&1 | FileCheck %s --check-prefix=REFUSED

// REFUSED: pass -convert-func-to-llvm cannot run on only part of this module

// CHECK-LABEL: @recursive
// CHECK: vector.print %arg0
func.func private @recursive(%x: i32, %again: i1) {
  %one = arith.constant 1 : i32
  %false = arith.constant false
  vector.print %x : i32
  scf.if %again {
    func.call @recursive(%one, %false) : (i32, i1) -> ()
  }
  return
}

func.func @caller(%x: i32, %again: i1) {
  call @recursive(%x, %again) : (i32, i1) -> ()
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "recursive"} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass "sccp" to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  transform.named_sequence @lower(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match attributes {sym_name = "recursive"} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass "convert-func-to-llvm" to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
