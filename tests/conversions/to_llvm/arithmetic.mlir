// RUN: pyopt %s -lower-to-llvm | FileCheck %s
// RUN: pyopt %s -convert-math-to-libm | FileCheck %s --check-prefix=LIBM

// CHECK-LABEL: llvm.func @flags
// CHECK-NEXT: llvm.add %arg0, %arg0 overflow<nsw, nuw> : i64
// CHECK-NEXT: llvm.sdiv exact
// CHECK-NEXT: llvm.fmul %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, reassoc>}
// CHECK-NEXT: llvm.fcmp "_true"
func.func @flags(%i: index, %x: f32) {
  %0 = arith.addi %i, %i overflow<nsw, nuw> : index
  %1 = arith.divsi %i, %i exact : index
  %2 = arith.mulf %x, %x fastmath<reassoc,nnan> : f32
  %3 = arith.cmpf true, %x, %x : f32
  return
}

// CHECK-LABEL: llvm.func @constants_are_shared
// CHECK-NEXT: %[[SEVEN:.*]] = llvm.mlir.constant(7 : i64)
// CHECK-NEXT: llvm.mul %[[SEVEN]], %[[SEVEN]]
func.func @constants_are_shared() -> i64 {
  %a = arith.constant 7 : index
  %b = arith.constant 7 : i64
  %c = arith.index_cast %a : index to i64
  %product = arith.muli %b, %c : i64
  return %product : i64
}

// The rows are put together only at the end.
// CHECK-LABEL: llvm.func @rows
// CHECK-COUNT-2: llvm.extractvalue
// CHECK-NEXT: llvm.fneg
// CHECK-NEXT: llvm.fneg
// CHECK-NEXT: llvm.intr.sqrt
// CHECK-NEXT: llvm.intr.sqrt
// CHECK-NEXT: llvm.mlir.poison
func.func @rows(%v: vector<2x4xf32>) -> vector<2x4xf32> {
  %0 = arith.negf %v : vector<2x4xf32>
  %1 = math.sqrt %0 : vector<2x4xf32>
  return %1 : vector<2x4xf32>
}

// CHECK-LABEL: llvm.func @functions
// CHECK: llvm.intr.exp(%arg0)
// CHECK: llvm.fpext %arg1 : bf16 to f32
// CHECK: llvm.call @tanhf
// CHECK: llvm.fptrunc
// CHECK: llvm.mlir.poison : i64
// LIBM: llvm.call @exp(%arg0)
func.func @functions(%x: f64, %h: bf16) {
  %0 = math.exp %x : f64
  %1 = math.tanh %h : bf16
  %2 = ub.poison : index
  return
}
