// RUN: pyopt %s --verify-semantics -vectorize 2>&1 | FileCheck %s
// RUN: pyopt %s --verify-semantics -tile=2,4 -vectorize 2>&1 | FileCheck %s
// RUN: pyopt %s -vectorize=scalable -lower-to-llvm -mtriple=aarch64-linux-gnu -mattr=+sve -o %t

// CHECK: not checked: 0
// CHECK-NOT: linalg.

#same = affine_map<(i, j) -> (i, j)>

// The write sees a strided slice, which has to go back into the tensor.
func.func @strided_output(%a: tensor<5x3xi32>, %to: tensor<11x3xi32>) -> tensor<11x3xi32> {
  %r = linalg.generic {iterator_types = ["parallel", "parallel"],
                       indexing_maps = [#same, affine_map<(i, j) -> (2 * i + 1, 2 - j)>]}
      ins(%a : tensor<5x3xi32>) outs(%to : tensor<11x3xi32>) {
  ^bb0(%x: i32, %old: i32):
    %sum = arith.addi %x, %old : i32
    linalg.yield %sum : i32
  } -> tensor<11x3xi32>
  return %r : tensor<11x3xi32>
}

// Lanes past the end of a partial tile would read out of bounds.
// CHECK-LABEL: @gathers
// CHECK:     vector.gather %arg0[
// CHECK:     %[[FLAT:.*]] = tensor.collapse_shape %arg0
// CHECK:     vector.gather %[[FLAT]][
// CHECK-NOT: linalg.
func.func @gathers(%table: tensor<3x7xi32>) -> tensor<3x7xi32> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [#same]} outs(%table : tensor<3x7xi32>) {
  ^bb0(%old: i32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %mirrored = arith.subi %c6, %j : index
    %x = tensor.extract %table[%c1, %j] : tensor<3x7xi32>
    %y = tensor.extract %table[%i, %mirrored] : tensor<3x7xi32>
    %difference = arith.subi %x, %y : i32
    linalg.yield %difference : i32
  } -> tensor<3x7xi32>
  return %r : tensor<3x7xi32>
}

func.func @known_start(%a: tensor<5xindex>, %x: index) -> tensor<index> {
  %start = tensor.from_elements %x : tensor<index>
  %r = linalg.reduce {arith.minsi} ins(%a : tensor<5xindex>) outs(%start : tensor<index>) dimensions = [0]
  return %r : tensor<index>
}

func.func @booleans(%a: tensor<3x7xi1>, %all: tensor<3xi1>) -> tensor<3xi1> {
  %r = linalg.reduce {arith.andi} ins(%a : tensor<3x7xi1>) outs(%all : tensor<3xi1>) dimensions = [1]
  return %r : tensor<3xi1>
}
