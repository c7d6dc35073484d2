// RUN: pyopt %s > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

// CHECK: llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @printf(!llvm.ptr<i8>, ...) -> i32
// CHECK: llvm.func @list(!llvm.struct<"node", (i32, ptr)>, !llvm.ptr<3>)
llvm.func @list(!llvm.struct<"node", (i32, ptr<struct<"node">>)>, !llvm.ptr<f32, 3>)

!pair = !llvm.struct<(i32, ptr<f32>)>

// CHECK-LABEL: @memory
llvm.func @memory(%text: !llvm.ptr<i8>, %f: !llvm.ptr<func<void (f32)>>, %x: f32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  // CHECK: %[[SLOT:.*]] = llvm.alloca %{{.*}} x !llvm.struct<(i32, ptr)> : (i32) -> !llvm.ptr
  %slot = llvm.alloca %one x !pair : (i32) -> !llvm.ptr<!pair>
  // CHECK: %[[AT:.*]] = llvm.getelementptr %[[SLOT]][%{{.*}}, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32, ptr)>
  %at = llvm.getelementptr %slot[%one, %one] : (!llvm.ptr<!pair>, i32, i32) -> !llvm.ptr<ptr<f32>>
  // CHECK: %[[NULL:.*]] = llvm.mlir.zero : !llvm.ptr
  %null = llvm.mlir.null : !llvm.ptr<f32>
  // CHECK: llvm.store %[[NULL]], %[[AT]] : !llvm.ptr, !llvm.ptr
  llvm.store %null, %at : !llvm.ptr<ptr<f32>>
  // CHECK: llvm.load %[[SLOT]] {alignment = 8 : i64} : !llvm.ptr -> !llvm.struct<(i32, ptr)>
  %pair = llvm.load %slot {alignment = 8 : i64} : !llvm.ptr<!pair>
  // CHECK: llvm.extractvalue %{{.*}}[1]
  %p = llvm.extractvalue %pair[1 : index] : !pair
  // CHECK: llvm.atomicrmw fadd %{{.*}}, %arg2 monotonic : !llvm.ptr, f32
  %old = llvm.atomicrmw fadd %p, %x monotonic : f32
  // CHECK: llvm.call %arg1(%{{.*}}) : !llvm.ptr, (f32) -> ()
  llvm.call %f(%old) : (f32) -> ()
  // CHECK: llvm.call @printf({{.*}}) vararg(!llvm.func<i32 (ptr, ...)>)
  %n = llvm.call @printf(%text, %one) : (!llvm.ptr<i8>, i32) -> i32
  // CHECK: "llvm.intr.memcpy"(%arg0, %arg0, %{{.*}}) <{isVolatile = true}>
  %true = llvm.mlir.constant(true) : i1
  "llvm.intr.memcpy"(%text, %text, %one, %true) : (!llvm.ptr<i8>, !llvm.ptr<i8>, i32, i1) -> ()
  llvm.return
}
