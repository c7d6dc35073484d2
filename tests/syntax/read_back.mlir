// What we print, and what MLIR prints, is read again with the same meaning.
// RUN: pyopt %s -mlir-print-debuginfo -mlir-print-local-scope | pyopt -mlir-print-local-scope | FileCheck %s
// RUN: %if mlir-opt %{ pyopt %s | %mlir-opt -o /dev/null %}

// CHECK-LABEL: @cases
//       CHECK:   -2: ^bb1,
//  CHECK-NEXT:   -3: ^bb1
//       CHECK:   "cf.switch"(%arg1){{.*}}dense<18446744073709551616>
func.func @cases(%k: i64, %wide: i128) {
  cf.switch %k : i64, [default: ^next, -2: ^next, 18446744073709551613: ^next]
^next:
  cf.switch %wide : i128, [default: ^end, 18446744073709551616: ^end]
^end:
  return
}

// CHECK-LABEL: @extremes
//       CHECK:   affine.for %arg0 = 0 to 4
//       CHECK:   (d0 + (-9223372036854775807 - 1))
//       CHECK:   (d0 + 9223372036854775807 + 2)
//       CHECK:   ((d0 * 4611686018427387904) * 4)
func.func @extremes() {
  affine.for %i loc("counter") = 0 to 4 {
    %least = affine.apply affine_map<(d) -> (d - 9223372036854775807 - 1)>(%i)
    %sum = affine.apply affine_map<(d) -> (d + 9223372036854775807 + 2)>(%i)
    %product = affine.apply affine_map<(d) -> (d * 4611686018427387904 * 4)>(%i)
  }
  return
}

// CHECK-LABEL: @properties
//       CHECK:   linalg.conv_1d_nwc_wcf {dilations = dense<1> : tensor<1xi64>, mine, strides = dense<2> : tensor<1xi64>}
//       CHECK:   linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
func.func @properties(%in: memref<1x5x1xf32>, %filter: memref<1x1x1xf32>, %out: memref<1x3x1xf32>,
                      %a: memref<2x2xi8>, %c: memref<2x2xi32>) {
  linalg.conv_1d_nwc_wcf <{dilations = dense<1> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>}> {mine}
    ins(%in, %filter : memref<1x5x1xf32>, memref<1x1x1xf32>) outs(%out : memref<1x3x1xf32>)
  linalg.matmul <{cast = #linalg.type_fn<cast_unsigned>}>
    ins(%a, %a : memref<2x2xi8>, memref<2x2xi8>) outs(%c : memref<2x2xi32>)
  return
}
