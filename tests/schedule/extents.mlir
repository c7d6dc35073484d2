// RUN: pyopt %s -unify-extents --keep-names | FileCheck %s

// The reshape keeps the number of elements, so %rows is %x's extent, and the gather broadcasts nothing.
// CHECK-LABEL: @free_length
// CHECK:      %[[N:.*]] = tensor.dim %x, %c0
// CHECK:      %[[SPLIT:.*]] = tensor.expand_shape {{.*}} output_shape [%[[N]], 2, 4]
// CHECK:      linalg.generic {{.*}} ins(%[[SPLIT]] :
// CHECK-NOT:  tensor.extract
func.func @free_length(%x: tensor<?x8xf32>, %rows: i64) -> tensor<?x2x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = arith.constant 2 : i64
  %four = arith.constant 4 : i64
  %shape = tensor.from_elements %rows, %two, %four : tensor<3xi64>
  %split = tensor.reshape %x(%shape) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x2x4xf32>
  %extent = arith.index_cast %rows : i64 to index
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %empty = tensor.empty(%n) : tensor<?x2x4xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>], iterator_types = ["parallel", "parallel", "parallel"]}
      outs(%empty : tensor<?x2x4xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %is_one = arith.cmpi eq, %extent, %c1 : index
    %row = arith.select %is_one, %c0, %i : index
    %element = tensor.extract %split[%row, %j, %k] : tensor<?x2x4xf32>
    linalg.yield %element : f32
  } -> tensor<?x2x4xf32>
  return %y : tensor<?x2x4xf32>
}

// The addition shows that the extents agree, but the assertion comes first and must still be able to fail.
// CHECK-LABEL: @checked_first
// CHECK-DAG: %m = tensor.dim %x
// CHECK-DAG: %n = tensor.dim %y
// CHECK:     arith.cmpi eq, %m, %n
// CHECK:     cf.assert
func.func @checked_first(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?xf32>
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %agree = arith.cmpi eq, %m, %n : index
  cf.assert %agree, "mismatched sizes"
  %sum = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}
