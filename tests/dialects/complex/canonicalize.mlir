// RUN: pyopt %s -split-input-file -verify-diagnostics -canonicalize | FileCheck %s

// CHECK-LABEL: @parts
// CHECK-NEXT: %cst = arith.constant 2.0
// CHECK-NEXT: return %arg0, %cst
func.func @parts(%z: complex<f32>) -> (complex<f32>, f32) {
  %mirror = complex.conj %z : complex<f32>
  %back = complex.conj %mirror : complex<f32>
  %x = complex.re %back : complex<f32>
  %y = complex.im %back : complex<f32>
  %same = complex.create %x, %y : complex<f32>
  %known = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %two = complex.im %known : complex<f32>
  return %same, %two : complex<f32>, f32
}

// (z - w) + w is z only if rounding does not matter.
// CHECK-LABEL: @rounding
// CHECK: %[[SUM:.*]] = complex.add
// CHECK-NEXT: return %[[SUM]], %arg0
func.func @rounding(%z: complex<f32>, %w: complex<f32>) -> (complex<f32>, complex<f32>) {
  %less = complex.sub %z, %w : complex<f32>
  %strict = complex.add %less, %w : complex<f32>
  %fast = complex.add %less, %w fastmath<fast> : complex<f32>
  return %strict, %fast : complex<f32>, complex<f32>
}

// -----

// expected-error @+1 {{needs two numbers of type 'f32'}}
%0 = complex.constant [1.0, 2.0] : complex<f32>

// -----

func.func @f(%z: complex<f32>) {
  // expected-error @+1 {{needs types of the same width}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}
