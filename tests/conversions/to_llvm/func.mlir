// RUN: pyopt %s -convert-func-to-llvm | FileCheck %s
// RUN: pyopt %s -llvm-request-c-wrappers -convert-func-to-llvm | FileCheck %s --check-prefix=WRAPPED

// CHECK-LABEL: llvm.func @expanded(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr {llvm.noalias}, %arg2: i64, %arg3: i64, %arg4: i64, %arg5: i64, %arg6: !llvm.ptr)
// CHECK-NEXT: llvm.call @expanded(%arg0, %arg1, %arg2, %arg3, %arg4, %arg5, %arg6)
// WRAPPED: llvm.func @_mlir_ciface_expanded(%arg0: !llvm.ptr, %arg1: !llvm.ptr)
func.func @expanded(%ranked: memref<?xf32> {llvm.noalias}, %unranked: memref<*xf32>) {
  call @expanded(%ranked, %unranked) : (memref<?xf32>, memref<*xf32>) -> ()
  return
}

// CHECK-LABEL: llvm.func @several_results(%arg0: i64, %arg1: i8) -> !llvm.struct<(i64, i8)>
// CHECK-NEXT: llvm.mlir.undef
// CHECK-NEXT: llvm.insertvalue %arg0, %{{.*}}[0]
// CHECK-NEXT: llvm.insertvalue %arg1, %{{.*}}[1]
func.func @several_results(%a: index, %b: ui8) -> (index, ui8) {
  return %a, %b : index, ui8
}

// CHECK-LABEL: llvm.func @for_c
// CHECK: llvm.func @_mlir_ciface_for_c(%arg0: !llvm.ptr, %arg1: !llvm.ptr)
// CHECK-NEXT: llvm.load %arg1
// CHECK: %[[RESULT:.*]] = llvm.call @for_c(
// CHECK-NEXT: llvm.store %[[RESULT]], %arg0
func.func @for_c(%m: memref<f32>) -> memref<f32> attributes {llvm.emit_c_interface} {
  return %m : memref<f32>
}

// CHECK-LABEL: llvm.func private @from_c
// CHECK: %[[SLOT:.*]] = llvm.alloca
// CHECK: llvm.call @_mlir_ciface_from_c(%[[SLOT]])
// CHECK: llvm.func @_mlir_ciface_from_c(!llvm.ptr) -> f32
func.func private @from_c(memref<f32>) -> f32 attributes {llvm.emit_c_interface}

// CHECK-LABEL: llvm.func @kernel(!llvm.ptr)
func.func private @kernel(memref<4xf32>) attributes {pyopt.descriptors_by_pointer}

// A descriptor that is passed by pointer has one slot, however often the call is made.
// CHECK-LABEL: llvm.func @calls_kernel
// CHECK: %[[SLOT:.*]] = llvm.alloca
// CHECK: scf.for
// CHECK-NOT: llvm.alloca
// CHECK: llvm.call @kernel(%[[SLOT]])
func.func @calls_kernel(%m: memref<4xf32>, %n: index) {
  scf.for %i = %n to %n step %n {
    func.call @kernel(%m) : (memref<4xf32>) -> ()
  }
  return
}

// CHECK-LABEL: llvm.func @bare(%arg0: !llvm.ptr) -> !llvm.ptr
// CHECK-NEXT: llvm.return %arg0
func.func @bare(%m: memref<4xf32>) -> memref<4xf32> attributes {llvm.bareptr} {
  return %m : memref<4xf32>
}

// CHECK-LABEL: llvm.func internal @indirect
// CHECK-NEXT: %[[ADDRESS:.*]] = llvm.mlir.addressof @indirect
// CHECK-NEXT: llvm.call %[[ADDRESS]]()
func.func @indirect() attributes {llvm.linkage = #llvm.linkage<internal>} {
  %f = constant @indirect : () -> ()
  call_indirect %f() : () -> ()
  return
}

// CHECK-LABEL: func.func @tensors_are_left_alone
// CHECK-NEXT: return
func.func @tensors_are_left_alone(%t: tensor<4xf32>) {
  return
}
