// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{passes [i32] to successor #0}}
  cf.br ^end(%i : i32)
^end:
  return
}

// -----

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{one branch weight for each successor}}
  cf.cond_br %c weights([1]), ^end, ^end
^end:
  return
}

// -----

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{cannot all be zero}}
  cf.cond_br %c weights([0, 0]), ^end, ^end
^end:
  return
}

// -----

func.func @f(%i: i32, %c: i1) {
  // expected-error @+1 {{one case value for each case destination}}
  "cf.switch"(%i)[^end, ^end] {case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>} : (i32) -> ()
^end:
  return
}
