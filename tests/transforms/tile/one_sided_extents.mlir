// Only one operand shows that an extent is a constant, and the other one is not sliced.
// RUN: pyopt-run %s -tile=0,2 -entry-point-result=void | FileCheck %s

func.func @sums(%rows: tensor<?x?xi32>, %start: i32) -> tensor<?xi32> {
  %two = arith.constant 2 : index
  %starts = tensor.splat %start[%two] : tensor<?xi32>
  %sums = linalg.reduce { arith.addi } ins(%rows : tensor<?x?xi32>) outs(%starts : tensor<?xi32>) dimensions = [1]
  return %sums : tensor<?xi32>
}

func.func @repeat(%column: tensor<?xi32>) -> tensor<?x3xi32> {
  %two = arith.constant 2 : index
  %empty = tensor.empty(%two) : tensor<?x3xi32>
  %rows = linalg.broadcast ins(%column : tensor<?xi32>) outs(%empty : tensor<?x3xi32>) dimensions = [1]
  return %rows : tensor<?x3xi32>
}

func.func @main() {
  %numbers = arith.constant dense<[5, 7]> : tensor<2xi32>
  %column = tensor.cast %numbers : tensor<2xi32> to tensor<?xi32>
  %repeated = call @repeat(%column) : (tensor<?xi32>) -> tensor<?x3xi32>
  %rows = tensor.cast %repeated : tensor<?x3xi32> to tensor<?x?xi32>
  %start = arith.constant 100 : i32
  %sums = call @sums(%rows, %start) : (tensor<?x?xi32>, i32) -> tensor<?xi32>
  %c0 = arith.constant 0 : index
  %both = vector.transfer_read %sums[%c0], %start : tensor<?xi32>, vector<2xi32>
  // CHECK: ( 115, 121 )
  vector.print %both : vector<2xi32>
  return
}
