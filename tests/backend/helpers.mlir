// RUN: pyopt-run %s | FileCheck %s --strict-whitespace

memref.global constant @cube : memref<2x2x2xf32> = dense<[[[1.0, 2.5], [3.0, 4.0]], [[5.0, 6.0], [7.0, 1.0e10]]]>
memref.global constant @one : memref<i32> = dense<-7>
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}
func.func private @printMemref2dF32(memref<2x2xf32>) attributes {llvm.emit_c_interface}
func.func private @printF16(i16)
func.func private @printNewline()
func.func private @rtclock() -> f64

func.func @main() -> i1 {
  // CHECK: Unranked Memref base@ = 0x{{[0-9a-f]+}} rank = 3 offset = 0 sizes = [2, 2, 2] strides = [4, 2, 1] data =
  // CHECK-NEXT: {{^\[\[\[}}1,    2.5],
  // CHECK-NEXT: {{^}}  [3,    4]],
  // CHECK-NEXT: {{^ \[\[}}5,    6],
  // CHECK-NEXT: {{^}}  [7,    1e+10]]]
  %cube = memref.get_global @cube : memref<2x2x2xf32>
  %any = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()

  // CHECK-NEXT: rank = 0 offset = 0 sizes = [] strides = [] data =
  // CHECK-NEXT: [-7]
  %one = memref.get_global @one : memref<i32>
  %any_one = memref.cast %one : memref<i32> to memref<*xi32>
  call @printMemrefI32(%any_one) : (memref<*xi32>) -> ()

  // A strided copy.
  // CHECK-NEXT: {{^}}Memref base@
  // CHECK-NEXT: 2.5,   4],
  // CHECK-NEXT: [6,   1e+10]]
  %face = memref.subview %cube[0, 0, 1] [2, 2, 1] [1, 1, 1] : memref<2x2x2xf32> to memref<2x2xf32, strided<[4, 2], offset: 1>>
  %any_face = memref.cast %face : memref<2x2xf32, strided<[4, 2], offset: 1>> to memref<*xf32>
  %square = memref.alloca() : memref<2x2xf32>
  %any_square = memref.cast %square : memref<2x2xf32> to memref<*xf32>
  memref.copy %any_face, %any_square : memref<*xf32> to memref<*xf32>
  call @printMemref2dF32(%square) : (memref<2x2xf32>) -> ()

  // CHECK-NEXT: -1.5
  %bits = arith.constant 0xBE00 : i16
  call @printF16(%bits) : (i16) -> ()
  call @printNewline() : () -> ()

  // CHECK-NEXT: 1
  %now = call @rtclock() : () -> f64
  %year_2000 = arith.constant 946684800.0 : f64
  %is_later = arith.cmpf ogt, %now, %year_2000 : f64
  return %is_later : i1
}
