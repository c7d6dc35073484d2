// RUN: pyopt %s -mlir-print-op-generic | pyopt -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @control
func.func @control(%n: index, %f: f32) {
  // CHECK: affine.for %arg2 = max affine_map<(d0)[s0] -> (d0, s0)>(%arg0)[%arg0] to %arg0 step 2 iter_args(%arg3 = %arg1) -> (f32)
  %0 = affine.for %i = max affine_map<(a)[b] -> (a, b)>(%n)[%n] to %n step 2 iter_args(%x = %f) -> f32 {
    affine.yield %x : f32
  }
  // CHECK: affine.for %arg2 = -1 to 4 {
  affine.for %i = -1 to affine_map<() -> (4)>() {
    // CHECK: affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%arg2)[%arg0] {
    // CHECK-NEXT: } else {
    affine.if affine_set<(i)[n] : (i >= n)>(%i)[%n] {} else {}
  }
  // CHECK: affine.parallel (%arg2, %arg3) = (0, max(%arg0, 3)) to (min(symbol(%arg0), 4), %arg0 + 1) step (1, 2) reduce ("addf") -> (f32)
  %1 = affine.parallel (%i, %j) = (0, max(%n, 3)) to (min(symbol(%n), 4), 1 + %n) step (1, 2) reduce ("addf") -> f32 {
    affine.yield %f : f32
  }
  return
}

// CHECK-LABEL: @indices
func.func @indices(%n: index, %m: memref<?x?xf32>) {
  affine.for %i = 0 to 4 {
    // What is computed from symbols is a symbol, and what is affine in dimensions is a dimension.
    %twice = arith.addi %n, %n : index
    %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    // CHECK: affine.load %arg1[%[[NEXT:.*]] + symbol(%[[TWICE:.*]]), %[[NEXT]] mod 2] : memref<?x?xf32>
    %0 = affine.load %m[%next + symbol(%twice), %next mod 2] : memref<?x?xf32>
    // CHECK: affine.vector_store %{{.*}}, %arg1[%arg2, 0] : memref<?x?xf32>, vector<4xf32>
    %1 = affine.vector_load %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
    affine.vector_store %1, %m[%i, 0] : memref<?x?xf32>, vector<4xf32>
  }
  // CHECK: affine.delinearize_index %arg0 into (%arg0, 3) : index, index, index
  %2:3 = affine.delinearize_index %n into (%n, 3) : index, index, index
  // CHECK: affine.linearize_index disjoint [%arg0, %arg0] by (%arg0, 3) : index
  %3 = affine.linearize_index disjoint [%n, %n] by (%n, 3) : index
  // CHECK: affine.linearize_index [%arg0, %arg0] by (3) : index
  %4 = affine.linearize_index [%n, %n] by (3) : index
  return
}

// mlir-opt cannot read `%m[%0#0, %0#1]`.
// CHECK-LABEL: @results_of_one_op
// CHECK: "affine.load"(%arg1, %0#0, %0#1)
// CHECK: affine.load %arg1[%0#1, 0]
func.func @results_of_one_op(%n: index, %m: memref<?x?xf32>) {
  %i, %j = affine.delinearize_index %n into (3) : index, index
  %a = affine.load %m[%i, %j] : memref<?x?xf32>
  %b = affine.load %m[%j, 0] : memref<?x?xf32>
  return
}
