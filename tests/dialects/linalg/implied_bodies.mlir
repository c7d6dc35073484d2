// Named ops that are alike share the work of building a body, but each gets its own, at its own line.
// RUN: pyopt %s -split-input-file -verify-diagnostics -linalg-generalize-named-ops -mlir-print-debuginfo \
// RUN:   -mlir-print-local-scope | FileCheck %s

// CHECK: arith.extsi {{.*}} loc("first")
// CHECK: arith.extsi {{.*}} loc("second")
// CHECK: arith.extui {{.*}} loc("unsigned")
// CHECK: arith.sitofp {{.*}} loc("float")
func.func @copies(%a: memref<4xi8>, %b: memref<4xi32>, %c: memref<2x2xi8>, %d: memref<2x2xi32>, %e: memref<4xf32>) {
  linalg.copy ins(%a : memref<4xi8>) outs(%b : memref<4xi32>) loc("first")
  linalg.copy ins(%c : memref<2x2xi8>) outs(%d : memref<2x2xi32>) loc("second")
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%a : memref<4xi8>) outs(%b : memref<4xi32>) loc("unsigned")
  linalg.copy ins(%a : memref<4xi8>) outs(%e : memref<4xf32>) loc("float")
  return
}

// -----

func.func @second_is_still_verified(%a: memref<4xf32>, %b: memref<5xf32>) {
  linalg.copy ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  // expected-error @+1 {{operands disagree on the extent of loop d0}}
  linalg.copy ins(%a : memref<4xf32>) outs(%b : memref<5xf32>)
  return
}
