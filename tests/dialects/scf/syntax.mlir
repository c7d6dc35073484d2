// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s

// CHECK-LABEL: @loops
func.func @loops(%n: index, %i: i32, %f: f32, %c: i1) {
  // CHECK: scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 : i32 {
  // CHECK-NEXT: } {unroll}
  scf.for unsigned %a = %i to %i step %i : i32 {} {unroll}
  // CHECK: scf.for %arg4 = %arg0 to %arg0 step %arg0 iter_args(%arg5 = %arg2) -> (f32) {
  // CHECK-NEXT: scf.yield %arg5 : f32
  %0 = scf.for %a = %n to %n step %n iter_args(%x = %f) -> f32 { scf.yield %x : f32 }
  // CHECK: scf.while (%arg4 = %arg1) : (i32) -> f32 {
  // CHECK-NEXT: scf.condition(%arg3) %arg2 : f32
  // CHECK-NEXT: } do {
  // CHECK-NEXT: ^bb0(%arg4: f32):
  // CHECK: } attributes {tag}
  %1 = scf.while (%a = %i) : (i32) -> f32 {
    scf.condition(%c) %f : f32
  } do {
  ^bb0(%a: f32):
    scf.yield %i : i32
  } attributes {tag}
  return
}

// CHECK-LABEL: @parallel
func.func @parallel(%n: index, %t: tensor<4xf32>, %f: f32) {
  // CHECK: scf.forall (%arg3) in (4) {
  // CHECK-NEXT: } {mapping = [#gpu.thread<linear_dim_0>, #gpu.mask<51>]}
  scf.forall (%i) = (0) to (4) step (1) {} {mapping = [#gpu.thread<linear_dim_0>, #gpu.mask<0x33>]}
  // CHECK: scf.forall (%arg3, %arg4) = (0, %arg0) to (%arg0, 4) step (1, 2) shared_outs(%arg5 = %arg1) -> (tensor<4xf32>)
  // CHECK-NEXT: scf.forall.in_parallel {
  %0 = scf.forall (%i, %j) = (0, %n) to (%n, 4) step (1, 2) shared_outs(%o = %t) -> tensor<4xf32> {}
  // CHECK: scf.parallel (%arg3) = (%arg0) to (%arg0) step (%arg0) init (%arg2) -> f32 {
  // CHECK-NEXT: scf.reduce(%arg2 : f32) {
  // CHECK: scf.reduce.return %arg4 : f32
  %1 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%x: f32, %y: f32):
      scf.reduce.return %x : f32
    }
  }
  return
}

// CHECK-LABEL: @branches
func.func @branches(%n: index, %c: i1) {
  // CHECK: scf.if %arg1 -> (index) {
  // CHECK: } else {
  %0 = scf.if %c -> index { scf.yield %n : index } else { scf.yield %n : index }
  // CHECK: scf.index_switch %arg0
  // CHECK-NEXT: case -2 {
  // CHECK: default {
  // CHECK-NEXT: }
  scf.index_switch %n case -2 { scf.yield } default {}
  // CHECK: scf.execute_region -> index no_inline {
  %1 = scf.execute_region -> index no_inline { scf.yield %n : index }
  return
}
