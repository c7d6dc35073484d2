// RUN: pyopt %s -approximate-math -mtriple=x86_64 -mcpu=haswell -canonicalize | FileCheck %s
// RUN: pyopt %s -test-math-polynomial-approximation -mtriple=x86_64 -mcpu=nehalem | FileCheck %s --check-prefix=NO-FMA

// CHECK-LABEL: @half
// CHECK: arith.extf %arg0 : bf16 to f32
// CHECK-NOT: math.exp
// CHECK: arith.truncf {{.*}} : f32 to bf16
// NO-FMA: math.exp
func.func @half(%x: bf16) -> bf16 {
  %y = math.exp %x : bf16
  return %y : bf16
}

// CHECK-LABEL: @cube
// CHECK-NEXT: %0 = arith.mulf %arg0, %arg0
// CHECK-NEXT: %1 = arith.mulf %0, %arg0
// CHECK-NEXT: return %1
// NO-FMA-NOT: math.fpowi
func.func @cube(%x: f64) -> f64 {
  %three = arith.constant 3 : i64
  %y = math.fpowi %x, %three : f64, i64
  return %y : f64
}

// CHECK-LABEL: @left_alone
// CHECK: math.powf
// CHECK: math.sin {{.*}} : f64
func.func @left_alone(%x: f32, %wide: f64) -> (f32, f64) {
  %fraction = arith.constant 2.5 : f32
  %y = math.powf %x, %fraction : f32
  %z = math.sin %wide : f64
  return %y, %z : f32, f64
}
