// RUN: pyopt %s -math-uplift-to-fma -math-expand-ops=ops=ceil -convert-math-to-funcs=convert-ctlz | FileCheck %s
// RUN: pyopt %s -convert-arith-to-llvm -convert-complex-to-llvm -convert-math-to-llvm | FileCheck %s --check-prefix=LLVM

// The arith ops that a conversion makes are lowered too, although that pass has run already.
// LLVM-NOT: = {{arith|math|complex}}.

// CHECK-LABEL: @uplift
// CHECK-NEXT: %0 = math.fma %arg0, %arg1, %arg0 fastmath<contract>
// CHECK-NEXT: %1 = arith.mulf %0, %0 : f32
// CHECK-NEXT: arith.addf
func.func @uplift(%x: f32, %y: f32) -> f32 {
  %product = arith.mulf %x, %y fastmath<fast> : f32
  %sum = arith.addf %x, %product fastmath<contract> : f32
  %strict = arith.mulf %sum, %sum : f32
  %total = arith.addf %strict, %y fastmath<contract> : f32
  return %total : f32
}

// CHECK-LABEL: @chosen
// CHECK-NOT: math.{{ceil|ctlz}}
// CHECK: math.tanh
func.func @chosen(%z: complex<f32>, %n: i32) -> (i1, i32) {
  %zeros = math.ctlz %n : i32
  %x = complex.abs %z : complex<f32>
  %up = math.ceil %x : f32
  %y = math.tanh %up : f32
  %finite = math.isfinite %y : f32
  return %finite, %zeros : i1, i32
}
