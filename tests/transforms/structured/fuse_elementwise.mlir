// RUN: pyopt %s -linalg-fuse-elementwise-ops=recompute=false | FileCheck %s
// RUN: pyopt %s -linalg-fuse-elementwise-ops | FileCheck %s --check-prefix=RECOMPUTE

!m = tensor<4x4xf32>
!v = tensor<4xf32>
!d = tensor<?xf32>

// A value that is used twice within the group is computed once.
// CHECK-LABEL: @diamond
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0 : tensor<?xf32>) outs(%arg1 : tensor<?xf32>)
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[E:.*]] = math.exp
// CHECK-NEXT: %[[T:.*]] = math.tanh %[[E]]
// CHECK-NEXT: arith.mulf %[[E]], %[[T]]
// CHECK-NOT: linalg.generic
func.func @diamond(%a: !d, %out: !d) -> !d {
  %0 = linalg.exp ins(%a : !d) outs(%out : !d) -> !d
  %1 = linalg.map { math.tanh } ins(%0 : !d) outs(%0 : !d)
  %2 = linalg.mul ins(%0, %1 : !d, !d) outs(%1 : !d) -> !d
  return %2 : !d
}

// CHECK-LABEL: @other_user
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: linalg.abs
func.func @other_user(%a: !v) -> (!v, !v) {
  %0 = linalg.exp ins(%a : !v) outs(%a : !v) -> !v
  %1 = linalg.abs ins(%0 : !v) outs(%a : !v) -> !v
  return %0, %1 : !v, !v
}

// CHECK-LABEL: @scalars
// CHECK: linalg.fill
// CHECK-NEXT: linalg.generic {{.*}}"]} outs(
// CHECK: arith.addf %arg1, %cst : f32
func.func @scalars(%a: !v, %x: f32) -> (!v, !v) {
  %two = arith.constant dense<2.0> : !v
  %0 = linalg.fill ins(%x : f32) outs(%a : !v) -> !v
  %1 = linalg.add ins(%0, %two : !v, !v) outs(%a : !v) -> !v
  return %0, %1 : !v, !v
}

// The broadcast is free, but the exponential would be computed once for each row.
// CHECK-LABEL: @transposed_constant
// CHECK-NEXT: arith.constant dense<{{\[\[\[}}1, 3, 5]], {{\[\[}}2, 4, 6]]]>
// CHECK-NEXT: return
func.func @transposed_constant(%t: tensor<2x1x3xi16>) -> tensor<2x1x3xi16> {
  %c = arith.constant dense<[[[1], [2]], [[3], [4]], [[5], [6]]]> : tensor<3x2x1xi16>
  %0 = linalg.transpose ins(%c : tensor<3x2x1xi16>) outs(%t : tensor<2x1x3xi16>) permutation = [1, 2, 0]
  return %0 : tensor<2x1x3xi16>
}

// RECOMPUTE-LABEL: @no_repeated_work
// RECOMPUTE-NEXT: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<4x4xf32>, tensor<4xf32>)
// CHECK-LABEL: @no_repeated_work
// CHECK-NEXT: %0 = linalg.exp
// CHECK-NEXT: linalg.generic {{.*}} ins(%arg0, %0 : tensor<4x4xf32>, tensor<4xf32>)
func.func @no_repeated_work(%a: !m, %v: !v) -> !m {
  %0 = linalg.exp ins(%v : !v) outs(%v : !v) -> !v
  %1 = linalg.broadcast ins(%0 : !v) outs(%a : !m) dimensions = [0]
  %2 = linalg.add ins(%a, %1 : !m, !m) outs(%a : !m) -> !m
  return %2 : !m
}

// CHECK-LABEL: @not_into_loops
// CHECK: linalg.exp
// CHECK: scf.for
func.func @not_into_loops(%a: !v, %n: index) -> !v {
  %0 = linalg.exp ins(%a : !v) outs(%a : !v) -> !v
  %1 = scf.for %i = %n to %n step %n iter_args(%sum = %a) -> !v {
    %2 = linalg.add ins(%sum, %0 : !v, !v) outs(%sum : !v) -> !v
    scf.yield %2 : !v
  }
  return %1 : !v
}

// CHECK-LABEL: @contraction
// CHECK: linalg.fill
// CHECK: linalg.transpose
// CHECK: linalg.matmul
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK: linalg.abs {{.*}} outs(%[[EMPTY]] :
func.func @contraction(%a: !m, %x: f32) -> !m {
  %0 = linalg.fill ins(%x : f32) outs(%a : !m) -> !m
  %1 = linalg.transpose ins(%a : !m) outs(%a : !m) permutation = [1, 0]
  %2 = linalg.matmul ins(%0, %1 : !m, !m) outs(%0 : !m) -> !m
  %3 = linalg.abs ins(%2 : !m) outs(%2 : !m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @lost_extent
// CHECK: %[[COUNT:.*]] = tensor.empty() : tensor<7xf32>
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[COUNT]] :
func.func @lost_extent(%v: !v, %wide: tensor<4x7xf32>) -> !v {
  %0 = linalg.broadcast ins(%v : !v) outs(%wide : tensor<4x7xf32>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%0 : tensor<4x7xf32>) outs(%v : !v) dimensions = [1]
  return %1 : !v
}

// CHECK-LABEL: @indices
// CHECK: %[[COLUMN:.*]] = linalg.index 1
// CHECK-NEXT: linalg.yield %[[COLUMN]]
// CHECK-NOT: linalg.transpose
!i = tensor<4x4xindex>
func.func @indices(%a: !i) -> !i {
  %0 = linalg.map outs(%a : !i) (%old: index) {
    %row = linalg.index 0 : index
    linalg.yield %row : index
  }
  %1 = linalg.transpose ins(%0 : !i) outs(%a : !i) permutation = [1, 0]
  return %1 : !i
}
