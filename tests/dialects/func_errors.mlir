// RUN: pyopt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{symbol declaration cannot have public visibility}}
func.func @f()

// -----
// expected-error @+1 {{either every argument has a name, or none has}}
func.func private @f(%a: i32, i32)

// -----
// expected-error @+1 {{arguments may only have dialect attributes}}
func.func private @f(i32 {plain})

// -----
func.func @f() -> i32 {
  // expected-error @+1 {{returns [], but @f returns [i32]}}
  return
}

// -----
func.func @main() {
  // expected-error @+1 {{'mian' does not reference a valid function; did you mean 'main'?}}
  call @mian() : () -> ()
  return
}

// -----
func.func @f() {
  // expected-error @+1 {{has type () -> i1, but @f has type () -> ()}}
  %0 = call @f() : () -> i1
  return
}

// -----
// expected-error @+1 {{can only contain attributes with dialect-prefixed names}}
module attributes {plain} {}
