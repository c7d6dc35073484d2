// RUN: pyopt-run %s | FileCheck %s
// RUN: pyopt-run %s --interpret | FileCheck %s

memref.global @z : memref<2xcomplex<f32>> = dense<[(1.5, -2.0), (0.0, 3.0)]>
func.func private @printMemrefC32(memref<*xcomplex<f32>>) attributes {llvm.emit_c_interface}

// CHECK: [(1.5,-2),  (0,3)]
func.func @main() {
  %z = memref.get_global @z : memref<2xcomplex<f32>>
  %any = memref.cast %z : memref<2xcomplex<f32>> to memref<*xcomplex<f32>>
  call @printMemrefC32(%any) : (memref<*xcomplex<f32>>) -> ()
  return
}
