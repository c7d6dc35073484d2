// The interpreter prints what compiled code prints.
// RUN: pyopt-run %s -e main -entry-point-result=void --interpret | FileCheck %s
// RUN: pyopt-run %s -e main -entry-point-result=void | FileCheck %s

func.func private @printMemrefF32(memref<*xf32>)
memref.global constant @table : memref<2x3xf32> = dense<[[1.0, 2.5, 3.0], [4.0, 5.0, 1.0e-7]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2x3xf32>

  // CHECK: Unranked Memref base@ = {{.*}} rank = 2 offset = 0 sizes = [2, 3] strides = [3, 1] data =
  // CHECK-NEXT: 1, 2.5, 3],
  // CHECK-NEXT: [4, 5, 1e-07]]
  %unranked = memref.cast %table : memref<2x3xf32> to memref<*xf32>
  call @printMemrefF32(%unranked) : (memref<*xf32>) -> ()

  // CHECK: ( ( 2.5, -1 ), ( 3, 1e-07 ), ( -1, -1 ) )
  %pad = arith.constant -1.0 : f32
  %mask = arith.constant dense<[[true, true, true], [false, true, true]]> : vector<2x3xi1>
  %read = vector.transfer_read %table[%c0, %c1], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
    : memref<2x3xf32>, vector<3x2xf32>
  vector.print %read : vector<3x2xf32>

  // CHECK: 18446744073709551615
  %minus_one = arith.subi %c0, %c1 : index
  vector.print %minus_one : index

  // CHECK: ( 1, -1, 2, -8 )
  %bytes = arith.constant dense<[0xF1, 0x82]> : vector<2xi8>
  %nibbles = vector.bitcast %bytes : vector<2xi8> to vector<4xi4>
  vector.print %nibbles : vector<4xi4>

  // CHECK: 0.100098
  %tenth = arith.constant 0.1 : bf16
  vector.print %tenth : bf16
  return
}
