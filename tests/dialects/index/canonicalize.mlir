// RUN: pyopt %s -split-input-file -verify-diagnostics -canonicalize | FileCheck %s

// CHECK-LABEL: @folds
// CHECK-DAG: %idx-3 = index.constant -3
// CHECK-DAG: %true = index.bool.constant true
// CHECK: %[[UNDEFINED:.*]] = index.divs %idx-3, %idx0
// CHECK: return %idx-3, %arg0, %true, %[[UNDEFINED]]
func.func @folds(%i: index) -> (index, index, i1, index) {
  %zero = index.constant 0
  %two = index.constant 2
  %minus_five = index.constant -5
  %quotient = index.floordivs %minus_five, %two
  %same = index.add %zero, %i
  %holds = index.cmp ule(%i, %i)
  %undefined = index.divs %quotient, %zero
  return %quotient, %same, %holds, %undefined : index, index, i1, index
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{must cast to or from index}}
  %0 = index.casts %n : i32 to i64
  return
}
