// What C expects of the arguments that it is given.
// RUN: pyopt %s -lower-to-llvm | pyopt-translate -mlir-to-llvmir | FileCheck %s

// CHECK-DAG: declare i32 @printf(ptr, ...)
// CHECK-DAG: declare void @_mlir_ciface_narrow(i8 signext, i16 zeroext, i32)
// CHECK-DAG: call i32 (ptr, ...) @printf(ptr %0)
// CHECK-DAG: call void @flag(i1 zeroext %1)
// CHECK-DAG: call void %2(i1 zeroext %1)
// CHECK-DAG: call void %0(ptr byval(i64) %1)
// CHECK-DAG: call void %0(ptr byref(i32) %1)
// CHECK-DAG: call fastcc void @quick()
llvm.func @by_value(%unknown: !llvm.ptr, %p: !llvm.ptr) {
  llvm.call %unknown(%p) {arg_attrs = [{llvm.byval = i64}]} : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.call %unknown(%p) {arg_attrs = [{llvm.byref = i32}]} : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.return
}
func.func private @quick() attributes {CConv = #llvm.cconv<fastcc>}
func.func private @printf(!llvm.ptr) -> i32 attributes {func.varargs = true}
func.func private @narrow(i8, ui16, i32) attributes {llvm.emit_c_interface}
func.func private @flag(i1)
func.func @calls(%text: !llvm.ptr, %bit: i1, %unknown: (i1) -> ()) {
  %count = call @printf(%text) : (!llvm.ptr) -> i32
  call @quick() : () -> ()
  call @flag(%bit) : (i1) -> ()
  func.call_indirect %unknown(%bit) : (i1) -> ()
  return
}
