// RUN: pyopt %s -control-flow-sink | FileCheck %s
// RUN: pyopt %s -strip-debuginfo -mlir-print-debuginfo | FileCheck %s --check-prefix=STRIPPED

// STRIPPED-NOT: model.py
// STRIPPED: loc(unknown)
// STRIPPED-NOT: model.py

// CHECK-LABEL: @sink
// CHECK-NEXT: memref.load
// CHECK-NEXT: arith.subi
// CHECK-NEXT: scf.if
// CHECK-NEXT:   arith.muli
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   scf.for
func.func @sink(%c: i1, %a: i32 loc("model.py":1:1), %m: memref<i32>, %n: index) {
  %read = memref.load %m[] : memref<i32> loc("model.py":2:1)
  %first = arith.muli %a, %read : i32
  %second = arith.addi %first, %a : i32
  %both = arith.subi %a, %read : i32
  scf.if %c {
    scf.for %i = %n to %n step %n {
      memref.store %second, %m[] : memref<i32>
    }
    memref.store %both, %m[] : memref<i32>
  } else {
    memref.store %both, %m[] : memref<i32>
  }
  return
}

// CHECK-LABEL: @symbol
// CHECK-NEXT: arith.index_cast
func.func @symbol(%c: i1, %a: i32, %m: memref<?xi32>) {
  %at = arith.index_cast %a : i32 to index
  scf.if %c {
    affine.store %a, %m[symbol(%at)] : memref<?xi32>
  }
  return
}
