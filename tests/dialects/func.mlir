// RUN: pyopt %s | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s
// RUN: pyopt %s -canonicalize | FileCheck %s --check-prefix=FOLDED

// CHECK: module @named attributes {test.flag} {
module @named attributes {test.flag} {
  // CHECK: func.func private @pair(i32 {test.a}) -> (i32, f32 {test.b = 1 : i64}) attributes {no_inline}
  func.func private @pair(i32 {test.a}) -> (i32, f32 {test.b = 1}) attributes {no_inline}

  // CHECK:      %0:2 = call @pair(%arg0) : (i32) -> (i32, f32)
  // CHECK-NEXT: %f = constant @pair : (i32) -> (i32, f32)
  // CHECK-NEXT: %1:2 = call_indirect %f(%0#0) : (i32) -> (i32, f32)
  // CHECK-NEXT: %2 = builtin.unrealized_conversion_cast %1#1 : f32 to i32
  // FOLDED: %1:2 = call @pair(%0#0)
  func.func @calls(%n: i32) -> i32 {
    %a, %b = func.call @pair(%n) : (i32) -> (i32, f32)
    %g = func.constant @pair : (i32) -> (i32, f32)
    %r:2 = func.call_indirect %g(%a) : (i32) -> (i32, f32)
    %bits = builtin.unrealized_conversion_cast %r#1 : f32 to i32
    return %bits : i32
  }
}
