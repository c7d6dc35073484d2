// RUN: pyopt %s -affine-loop-invariant-code-motion -affine-scalrep -affine-simplify-structures -affine-loop-normalize \
// RUN:   -affine-loop-coalescing -affine-expand-index-ops --keep-names -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @accesses_leave_only_loops_that_run
// CHECK-NEXT: affine.store %x, %a[0]
// CHECK-NEXT: affine.for %i = 0 to 8
// CHECK: affine.for %j = 0 to %n
// CHECK-NEXT: affine.store %x, %a[1]
func.func @accesses_leave_only_loops_that_run(%a: memref<16xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[0] : memref<16xf32>
    affine.store %x, %a[%i + 1] : memref<16xf32>
  }
  affine.for %j = 0 to %n {
    affine.store %x, %a[1] : memref<16xf32>
  }
  return
}

// CHECK-LABEL: @forwarding
// CHECK-NOT: affine.store %y, %a[9]
// CHECK: %overwritten = affine.load %a[3]
// CHECK-NEXT: return %x, %overwritten
func.func @forwarding(%a: memref<16xf32>, %x: f32, %y: f32) -> (f32, f32) {
  affine.store %y, %a[9] : memref<16xf32>
  affine.store %x, %a[9] : memref<16xf32>
  affine.store %x, %a[3] : memref<16xf32>
  affine.for %i = 0 to 8 {
    affine.store %y, %a[%i] : memref<16xf32>
  }
  %kept = affine.load %a[9] : memref<16xf32>
  %overwritten = affine.load %a[3] : memref<16xf32>
  return %kept, %overwritten : f32, f32
}

// CHECK-LABEL: @conditions
// CHECK-NEXT: affine.for %i
// CHECK-NEXT: affine.if affine_set<(d0) : (d0 - 5 >= 0)>(%i)
// CHECK-NOT: affine.if
func.func @conditions(%n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(i)[n] : (i - 5 >= 0, i - 2 >= 0, n - i >= 0)>(%i)[%n] { vector.print %i : index }
    affine.if affine_set<(i) : (i * 8 - 4 >= 0, 7 - i * 8 >= 0)>(%i) { vector.print %i : index }
  }
  return
}

// CHECK-LABEL: @one_loop
// CHECK-NEXT: affine.for %i = 0 to 15 {
// CHECK-DAG: d0 floordiv 5
// CHECK-DAG: d0 mod 5
// CHECK-NOT: affine.for
func.func @one_loop() {
  affine.for %i = 1 to 7 step 2 {
    affine.for %j = 2 to 7 {
      vector.print %i : index
      vector.print %j : index
    }
  }
  return
}

// CHECK-LABEL: @digits
// CHECK: arith.floordivsi %n
// CHECK: affine.apply affine_map<(d0) -> (d0 mod 6)>(%i)
// CHECK-NOT: delinearize
func.func @digits(%a: memref<7x6xindex>, %n: index) {
  %p:2 = affine.delinearize_index %n into (7, 6) : index, index
  affine.for %i = 0 to 42 {
    %q:2 = affine.delinearize_index %i into (7, 6) : index, index
    affine.store %p#0, %a[%q#0, %q#1] : memref<7x6xindex>
  }
  return
}
