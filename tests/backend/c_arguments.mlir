// What C expects of the arguments that it is given.
// RUN: pyopt %s -lower-to-llvm | pyopt-translate -mlir-to-llvmir | FileCheck %s

// CHECK-DAG: declare i32 @printf(ptr, ...)
// CHECK-DAG: declare void @_mlir_ciface_narrow(i8 signext, i16 zeroext, i32)
// CHECK-DAG: call i32 (ptr, ...) @printf(ptr %0)
// CHECK-DAG: call void @flag(i1 zeroext %1)
// CHECK-DAG: call void %2(i1 zeroext %1)
func.func private @printf(!llvm.ptr) -> i32 attributes {func.varargs = true}
func.func private @narrow(i8, ui16, i32) attributes {llvm.emit_c_interface}
func.func private @flag(i1)
func.func @calls(%text: !llvm.ptr, %bit: i1, %unknown: (i1) -> ()) {
  %count = call @printf(%text) : (!llvm.ptr) -> i32
  call @flag(%bit) : (i1) -> ()
  func.call_indirect %unknown(%bit) : (i1) -> ()
  return
}
