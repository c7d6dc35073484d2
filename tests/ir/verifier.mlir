// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%c: i1) -> i32 {
  cf.cond_br %c, ^a, ^b
^a:
  %0 = arith.constant 1 : i32
  cf.br ^b
^b:
  // expected-error @+1 {{operand #0 does not dominate this use}}
  return %0 : i32
}

// -----
%0 = arith.constant 1 : i32
func.func @f() -> i32 {
  // expected-error @+1 {{is using a value defined outside the region}}
  return %0 : i32
}

// -----
// expected-error @+1 {{has a block with no terminator}}
func.func @f() {
  %0 = arith.constant 1 : i32
}

// -----
func.func @f() {
  // expected-error @+1 {{must be the last operation}}
  return
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{passes [] to successor #0, which takes [i32]}}
  cf.br ^next
^next(%a: i32):
  return
}

// -----
// expected-error @+1 {{expects parent op 'func.func'}}
func.return

// -----
// expected-error @+1 {{expected 2 operands, but found 0}}
%0 = "arith.addi"() : () -> i32

// -----
// expected-error @+1 {{requires attribute 'value'}}
%0 = "arith.constant"() : () -> i32

// -----
func.func private @f()
// expected-error @+1 {{redefinition of symbol named 'f'}}
func.func private @f()
