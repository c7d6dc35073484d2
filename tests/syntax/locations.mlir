// RUN: pyopt %s -mlir-print-debuginfo | FileCheck %s
// RUN: pyopt %s -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s --check-prefix=LOCAL

// CHECK:      #loc2 = loc("x")
// CHECK:      func.func @f(%arg0: i32 loc("x")) {
// CHECK-NEXT:   return loc(#loc5)
// CHECK-NEXT: } loc(#loc1)
// CHECK:      #loc1 = loc("{{.*}}locations.mlir":13:1)
// CHECK-NEXT: #loc3 = loc("a.py":1:2)
// CHECK-NEXT: #loc4 = loc("b.py":3:4 to :9)
// CHECK-NEXT: #loc5 = loc(callsite(#loc3 at #loc4))
// LOCAL: return loc(callsite("a.py":1:2 at "b.py":3:4 to :9))
func.func @f(%a: i32 loc("x")) {
  return loc(#later)
}
#later = loc(callsite("a.py":1:2 at "b.py":3:4 to 3:9))
