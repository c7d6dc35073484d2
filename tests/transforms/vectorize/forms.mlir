// RUN: pyopt %s -vectorize --remarks -split-input-file -verify-diagnostics -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @broadcast_and_transpose
// CHECK-DAG: vector.transfer_read %arg0{{.*}} permutation_map = affine_map<(d0, d1) -> (d1, d0)>{{.*}} vector<4x8xf32>
// CHECK-DAG: vector.transfer_read %arg1{{.*}} permutation_map = affine_map<(d0) -> (0, d0)>{{.*}} vector<4x8xf32>
// CHECK:     arith.addf {{.*}} : vector<4x8xf32>
// CHECK:     vector.transfer_write
func.func @broadcast_and_transpose(%a: tensor<8x4xf32>, %b: tensor<8xf32>, %c: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %r = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]}
      ins(%a, %b : tensor<8x4xf32>, tensor<8xf32>) outs(%c : tensor<4x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %sum = arith.addf %x, %y : f32
    linalg.yield %sum : f32
  } -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}

// -----

// Lanes past the end divide by 1, and are neutral in the reduction.
// CHECK-LABEL: @masked
// CHECK-DAG: %[[ONES:.*]] = arith.constant dense<1> : vector<8xi32>
// CHECK-DAG: %[[LEAST:.*]] = arith.constant dense<-2147483648> : vector<8xi32>
// CHECK:     %[[MASK:.*]] = vector.create_mask %{{.*}} : vector<8xi1>
// CHECK:     %[[SAFE:.*]] = arith.select %[[MASK]], %{{.*}}, %[[ONES]]
// CHECK:     %[[QUOTIENT:.*]] = arith.divsi %{{.*}}, %[[SAFE]]
// CHECK:     arith.select %[[MASK]], %[[QUOTIENT]], %[[LEAST]]
// CHECK:     vector.multi_reduction <maxsi>
func.func @masked(%whole: memref<?xi32>, %n: index, %x: i32, %best: memref<i32>) {
  %size = affine.min affine_map<(n) -> (8, n)>(%n)
  %part = memref.subview %whole[0] [%size] [1] : memref<?xi32> to memref<?xi32, strided<[1]>>
  linalg.reduce ins(%part : memref<?xi32, strided<[1]>>) outs(%best : memref<i32>) dimensions = [0]
    (%y: i32, %old: i32) {
      %quotient = arith.divsi %x, %y : i32
      %new = arith.maxsi %old, %quotient : i32
      linalg.yield %new : i32
    }
  return
}

// -----

// CHECK-LABEL: @accumulator_stays_in_registers
// CHECK:      %[[OLD:.*]] = vector.transfer_read %arg2
// CHECK-NEXT: %[[NEW:.*]] = scf.for {{.*}} iter_args(%[[ACC:.*]] = %[[OLD]]) -> (vector<4x8xi32>)
// CHECK:        arith.extsi {{.*}} vector<4x2xi8> to vector<4x2xi32>
// CHECK:        vector.contract {{.*}}, %[[ACC]] :
// CHECK:      vector.transfer_write %[[NEW]], %arg2
func.func @accumulator_stays_in_registers(%a: tensor<4x64xi8>, %b: tensor<64x8xi8>, %c: tensor<4x8xi32>) -> tensor<4x8xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c64 = arith.constant 64 : index
  %r = scf.for %k = %c0 to %c64 step %c2 iter_args(%acc = %c) -> tensor<4x8xi32> {
    %x = tensor.extract_slice %a[0, %k] [4, 2] [1, 1] : tensor<4x64xi8> to tensor<4x2xi8>
    %y = tensor.extract_slice %b[%k, 0] [2, 8] [1, 1] : tensor<64x8xi8> to tensor<2x8xi8>
    %new = linalg.matmul ins(%x, %y : tensor<4x2xi8>, tensor<2x8xi8>) outs(%acc : tensor<4x8xi32>) -> tensor<4x8xi32>
    scf.yield %new : tensor<4x8xi32>
  }
  return %r : tensor<4x8xi32>
}

// -----

// %x may be %sum itself, so each iteration must see what the last one wrote.
// CHECK-LABEL: @accumulator_may_be_the_input
// CHECK:     scf.for
// CHECK-NOT: iter_args
// CHECK:       vector.transfer_read %arg1
func.func @accumulator_may_be_the_input(%x: memref<8xi32>, %sum: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %t = %c0 to %c4 step %c1 {
    linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}
        ins(%x : memref<8xi32>) outs(%sum : memref<8xi32>) {
    ^bb0(%a: i32, %old: i32):
      %new = arith.addi %old, %a : i32
      linalg.yield %new : i32
    }
  }
  return
}

// -----

// The window stays a loop, and the outputs fill the lanes.
// CHECK-LABEL: @convolution
// CHECK: scf.for {{.*}} to %c3 step %c1 iter_args({{.*}}) -> (vector<8xf32>)
func.func @convolution(%x: memref<10xf32>, %w: memref<3xf32>, %y: memref<8xf32>) {
  linalg.conv_1d ins(%x, %w : memref<10xf32>, memref<3xf32>) outs(%y : memref<8xf32>)
  return
}

// -----

// CHECK-LABEL: @left
// CHECK-COUNT-4: linalg.{{fill|generic}}
func.func @left(%x: f32, %large: memref<128x128xf32>, %any: memref<?xf32>, %v: vector<4xf32>,
                %vectors: memref<2xvector<4xf32>>, %small: memref<4xf32>) {
  // expected-remark @below {{is not vectorized: 128 x 128 iterations are too many; tile it first}}
  linalg.fill ins(%x : f32) outs(%large : memref<128x128xf32>)
  // expected-remark @below {{is not vectorized: the extent of loop d0 has no known bound; tile it first}}
  linalg.fill ins(%x : f32) outs(%any : memref<?xf32>)
  // expected-remark @below {{is not vectorized: its elements are 'vector<4xf32>', which no vector holds}}
  linalg.fill ins(%v : vector<4xf32>) outs(%vectors : memref<2xvector<4xf32>>)
  // expected-remark @below {{is not vectorized: 'vector.print' in its body has no vector form}}
  linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (i)>]} outs(%small : memref<4xf32>) {
  ^bb0(%old: f32):
    vector.print %old : f32
    linalg.yield %old : f32
  }
  return
}
