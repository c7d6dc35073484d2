// A parallel loop on tensors. Each iteration computes two rows, and puts them into the shared result.
func.func @squares(%x: tensor<4x3xi32>) -> tensor<4x3xi32> {
  %empty = tensor.empty() : tensor<4x3xi32>
  %all = scf.forall (%row) = (0) to (4) step (2) shared_outs(%out = %empty) -> tensor<4x3xi32> {
    %from = tensor.extract_slice %x[%row, 0] [2, 3] [1, 1] : tensor<4x3xi32> to tensor<2x3xi32>
    %to = tensor.extract_slice %out[%row, 0] [2, 3] [1, 1] : tensor<4x3xi32> to tensor<2x3xi32>
    %part = linalg.mul ins(%from, %from : tensor<2x3xi32>, tensor<2x3xi32>) outs(%to : tensor<2x3xi32>) -> tensor<2x3xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %out[%row, 0] [2, 3] [1, 1] : tensor<2x3xi32> into tensor<4x3xi32>
    }
  }
  return %all : tensor<4x3xi32>
}

func.func @main() {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]]> : tensor<4x3xi32>
  %y = call @squares(%x) : (tensor<4x3xi32>) -> tensor<4x3xi32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %rows = vector.transfer_read %y[%c0, %c0], %zero : tensor<4x3xi32>, vector<4x3xi32>
  vector.print %rows : vector<4x3xi32>
  return
}
