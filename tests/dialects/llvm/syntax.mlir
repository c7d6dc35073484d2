// RUN: pyopt %s | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s

// CHECK: llvm.mlir.global private constant @table(dense<[1, 2]> : tensor<2xi32>) {addr_space = 0 : i32, alignment = 64 : i64} : !llvm.array<2 x i32>
llvm.mlir.global private constant @table(dense<[1, 2]> : tensor<2xi32>) {alignment = 64} : !llvm.array<2xi32>
// CHECK: llvm.mlir.global external @text("a\00") {addr_space = 0 : i32}
llvm.mlir.global @text("a\00")
// CHECK: llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @printf(!llvm.ptr, ...) -> i32
// CHECK: @erff(f32) -> f32 attributes {memory_effects = #llvm.memory_effects<other = none,
llvm.func @erff(f32) -> f32 attributes {memory_effects = #llvm.memory_effects<other = none, argMem = none,
    inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>}
// CHECK: llvm.func @types(!llvm.struct<packed (ptr<1>, array<2 x struct<"pair", (f32, i8)>>)>, vector<2x!llvm.ptr>)
llvm.func @types(!llvm.struct<packed (!llvm.ptr<1>, array<2 x struct<"pair", (f32, i8)>>)>, vector<2x!llvm.ptr>)

// CHECK-LABEL: llvm.func internal fastcc @arithmetic(%arg0: i64, %arg1: f32)
llvm.func internal fastcc @arithmetic(%i: i64, %x: f32) {
  // CHECK: llvm.add %arg0, %arg0 overflow<nsw, nuw> : i64
  %0 = llvm.add %i, %i overflow<nuw, nsw> : i64
  // CHECK: llvm.sdiv exact %arg0, %arg0 : i64
  %1 = llvm.sdiv exact %i, %i : i64
  // CHECK: llvm.fcmp "olt" %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, ninf>} : f32
  %2 = llvm.fcmp "olt" %x, %x {fastmathFlags = #llvm.fastmath<ninf,nnan>} : f32
  // CHECK: llvm.uitofp nneg %arg0 : i64 to f32
  %3 = llvm.uitofp nneg %i : i64 to f32
  // CHECK: llvm.intr.pow(%arg1, %arg1) : (f32, f32) -> f32
  %4 = "llvm.intr.pow"(%x, %x) : (f32, f32) -> f32
  // CHECK: "llvm.intr.ctlz"(%arg0) <{is_zero_poison = false}> : (i64) -> i64
  %5 = "llvm.intr.ctlz"(%i) <{is_zero_poison = false}> : (i64) -> i64
  llvm.return
}

// CHECK-LABEL: @memory
llvm.func @memory(%p: !llvm.ptr {llvm.noalias}, %i: i64) {
  // CHECK: llvm.alloca %arg1 x f32 {alignment = 16 : i64} : (i64) -> !llvm.ptr
  %0 = llvm.alloca %i x f32 {alignment = 16} : (i64) -> !llvm.ptr
  // CHECK: llvm.alloca %arg1 x i8 : (i64) -> !llvm.ptr
  %unaligned = llvm.alloca %i x i8 {alignment = 0} : (i64) -> !llvm.ptr
  // CHECK: llvm.getelementptr inbounds|nuw %arg0[%arg1, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x f32>
  %1 = llvm.getelementptr inbounds|nuw %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x f32>
  // CHECK: llvm.load volatile %arg0 atomic acquire {alignment = 8 : i64} : !llvm.ptr -> i64
  %2 = llvm.load volatile %p atomic acquire {alignment = 8} : !llvm.ptr -> i64
  // CHECK: llvm.atomicrmw _and %arg0, %arg1 monotonic : !llvm.ptr, i64
  %3 = llvm.atomicrmw _and %p, %i monotonic : !llvm.ptr, i64
  // CHECK: llvm.cmpxchg weak %arg0, %arg1, %arg1 acq_rel monotonic : !llvm.ptr, i64
  %4 = llvm.cmpxchg weak %p, %i, %i acq_rel monotonic : !llvm.ptr, i64
  // CHECK: llvm.call @printf(%arg0, %arg1) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  %5 = llvm.call @printf(%p, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  // CHECK: llvm.call tail %arg0(%arg1) : !llvm.ptr, (i64) -> ()
  llvm.call tail %p(%i) : !llvm.ptr, (i64) -> ()
  // CHECK: llvm.switch %arg1 : i64, ^bb1 [
  // CHECK-NEXT: -2: ^bb2(%arg1 : i64)
  llvm.switch %i : i64, ^never [-2: ^done(%i : i64)]
^never:
  llvm.unreachable
^done(%unused: i64):
  llvm.return
}
