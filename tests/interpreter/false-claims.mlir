// A false claim about a shape is a warning while every access stays within its buffer, and an error once one does not.
// RUN: pyopt-run %s --interpret -e cast 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: pyopt-run %s --interpret -e past_the_view 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: not pyopt-run %s --interpret -e past_the_buffer 2>&1 | FileCheck %s --check-prefix=BUFFER

// CAST-DAG: warning: 'tensor.cast' op is undefined here: the source has the shape [3], but needs [2]
// CAST-DAG: {{^}}6
func.func @cast() -> i32 {
  %three = arith.constant dense<[5, 6, 7]> : tensor<3xi32>
  %some = tensor.cast %three : tensor<3xi32> to tensor<?xi32>
  %two = tensor.cast %some : tensor<?xi32> to tensor<2xi32>
  %c1 = arith.constant 1 : index
  %x = tensor.extract %two[%c1] : tensor<2xi32>
  return %x : i32
}

memref.global "private" @data : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @read(%start: index) {
  %all = memref.get_global @data : memref<4xi32>
  %half = memref.subview %all[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %half[%start], %zero {in_bounds = [true]} : memref<2xi32, strided<[1]>>, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

// VIEW-DAG: warning: 'vector.transfer_read' op is undefined here: out of bounds: dimension 0 has size 2
// VIEW-DAG: ( 2, 3 )
func.func @past_the_view() {
  %c1 = arith.constant 1 : index
  call @read(%c1) : (index) -> ()
  return
}

// BUFFER: false-claims.mlir:23:8: error: out of bounds: dimension 0 has size 2, but is accessed at 3
func.func @past_the_buffer() {
  %c3 = arith.constant 3 : index
  call @read(%c3) : (index) -> ()
  return
}
