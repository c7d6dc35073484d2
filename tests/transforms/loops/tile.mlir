// RUN: pyopt %s -affine-loop-tile=tile-sizes=4,8 --keep-names -verify-diagnostics | FileCheck %s
// RUN: pyopt %s -affine-loop-tile='tile-sizes=4,8 separate' --keep-names -mlir-print-local-scope | FileCheck %s --check-prefix=SEPARATE

// Only the second loop has a partial tile. In place, the nest would still be right, so the function is not marked.
// CHECK-LABEL: @copy(
// CHECK-NOT: pyopt.distinct_arguments
// CHECK-NEXT: affine.for %[[II:.*]] = 0 to 16 step 4 {
// CHECK-NEXT: affine.for %[[JJ:.*]] = 0 to %n step 8 {
// CHECK-NEXT: affine.for %i = #{{.*}}(%[[II]]) to #{{.*}}(%[[II]]) {
// CHECK-NEXT: affine.for %j = #{{.*}}(%[[JJ]]) to min #{{.*}}(%[[JJ]])[%n] {
// SEPARATE-LABEL: @copy(
// SEPARATE: affine.if affine_set<(d0)[s0] : (-d0 + s0 - 8 >= 0)>
// SEPARATE: affine.for %j = {{.*}} to affine_map<(d0) -> (d0 + 8)>
// SEPARATE: } else {
// SEPARATE: to min
func.func @copy(%a: memref<16x?xf32>, %b: memref<16x?xf32>, %n: index) {
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<16x?xf32>
      affine.store %x, %b[%i, %j] : memref<16x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @shift(
// CHECK-SAME: attributes {pyopt.distinct_arguments}
// CHECK-NEXT: step 4
func.func @shift(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {
  affine.for %i = 1 to 32 {
    affine.for %j = 0 to 31 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<32x32xf32>
      affine.store %x, %b[%i, %j] : memref<32x32xf32>
    }
  }
  return
}

// CHECK-LABEL: @skewed(
// CHECK-NOT: step
func.func @skewed(%a: memref<32x32xf32>) {
  // expected-warning @+1 {{cannot be tiled: the affine.store of %a on line 46 and the affine.load of %a on line 45 touch one element}}
  affine.for %i = 1 to 32 {
    affine.for %j = 0 to 31 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<32x32xf32>
      affine.store %x, %a[%i, %j] : memref<32x32xf32>
    }
  }
  return
}

func.func @passed_twice(%a: memref<32x32xf32>, %b: memref<32x32xf32>) {
  // expected-warning @+1 {{use buffers that may overlap}}
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      %x = affine.load %a[%j, %i] : memref<32x32xf32>
      affine.store %x, %b[%i, %j] : memref<32x32xf32>
    }
  }
  return
}

func.func @caller(%a: memref<32x32xf32>) {
  call @passed_twice(%a, %a) : (memref<32x32xf32>, memref<32x32xf32>) -> ()
  // expected-warning @+1 {{the vector.print on line 68 may have any effect}}
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      vector.print %j : index
    }
  }
  // expected-warning @+1 {{the bounds of its inner loops depend on the outer ones}}
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
    }
  }
  return
}

func.func private @square(%x: f32) -> f32 {
  %y = arith.mulf %x, %x : f32
  return %y : f32
}

// CHECK-LABEL: @calls_a_pure_function(
// CHECK-NEXT: step 4
func.func @calls_a_pure_function(%a: memref<32x32xf32>, %x: f32) {
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      %y = func.call @square(%x) : (f32) -> f32
      affine.store %y, %a[%i, %j] : memref<32x32xf32>
    }
  }
  return
}
