// This is valid MLIR 22, so it is printed as it is. It still runs with the helpers' old names.
// RUN: pyopt %s | grep @print_f32
// RUN: pyopt-run %s -entry-point-result=void | FileCheck %s
// RUN: pyopt-run %s -entry-point-result=void --interpret | FileCheck %s

func.func private @print_f32(f32)
func.func private @print_memref_i32(memref<*xi32>) attributes {llvm.emit_c_interface}
memref.global @numbers : memref<2xi32> = dense<[4, 5]>

// CHECK: [4, 5]
// CHECK-NEXT: 1.5
func.func @main() {
  %m = memref.get_global @numbers : memref<2xi32>
  %any = memref.cast %m : memref<2xi32> to memref<*xi32>
  call @print_memref_i32(%any) : (memref<*xi32>) -> ()
  %x = arith.constant 1.5 : f32
  call @print_f32(%x) : (f32) -> ()
  return
}
