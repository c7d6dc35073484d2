// RUN: pyopt %s -tile=4,2 -split-input-file -verify-diagnostics -mlir-print-local-scope | FileCheck %s

// Four outputs at stride 2, under two taps 3 apart, span 10 inputs.
// CHECK-LABEL: @window
// CHECK: %[[START:.*]] = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1 * 3)>
// CHECK: memref.subview %arg0[%[[START]]] [10] [1]
func.func @window(%x: memref<24xi32>, %w: memref<4xi32>, %y: memref<8xi32>) {
  linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(i, k) -> (i * 2 + k * 3)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]}
      ins(%x, %w : memref<24xi32>, memref<4xi32>) outs(%y : memref<8xi32>) {
  ^bb0(%a: i32, %b: i32, %sum: i32):
    %product = arith.muli %a, %b : i32
    %new = arith.addi %sum, %product : i32
    linalg.yield %new : i32
  }
  return
}

// -----

// CHECK-LABEL: @mirrored
// CHECK: %[[START:.*]] = affine.apply affine_map<(d0) -> (-d0 + 4)>
// CHECK: memref.subview %arg0[%[[START]]] [4] [1]
// CHECK: indexing_maps = [affine_map<(d0) -> (-d0 + 3)>
func.func @mirrored(%x: memref<8xi32>, %y: memref<8xi32>) {
  linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>]}
      ins(%x : memref<8xi32>) outs(%y : memref<8xi32>) {
  ^bb0(%a: i32, %old: i32):
    linalg.yield %a : i32
  }
  return
}

// -----

// With partial tiles, the slice itself runs backwards.
// CHECK-LABEL: @mirrored_partial
// CHECK: %[[START:.*]] = affine.apply affine_map<(d0) -> (-d0 + 6)>
// CHECK: memref.subview %arg0[%[[START]]] [%{{.*}}] [-1]
func.func @mirrored_partial(%x: memref<7xi32>, %y: memref<7xi32>) {
  linalg.generic {iterator_types = ["parallel"], indexing_maps = [affine_map<(i) -> (6 - i)>, affine_map<(i) -> (i)>]}
      ins(%x : memref<7xi32>) outs(%y : memref<7xi32>) {
  ^bb0(%a: i32, %old: i32):
    linalg.yield %a : i32
  }
  return
}

// -----

// CHECK-LABEL: @periodic
// CHECK:     scf.for {{.*}} step %c2
// CHECK-NOT: scf.for
// CHECK:     %[[J:.*]] = linalg.index 1
// CHECK:     affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%[[J]], %arg2)
func.func @periodic(%x: memref<3xindex>, %y: memref<10x6xindex>) {
  // expected-warning @below {{leaves loop d0 whole: an operand is indexed by 'd0 mod 3', which no slice can follow}}
  linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [
      affine_map<(i, j) -> (i mod 3)>, affine_map<(i, j) -> (i, j)>]}
      ins(%x : memref<3xindex>) outs(%y : memref<10x6xindex>) {
  ^bb0(%a: index, %old: index):
    %j = linalg.index 1 : index
    %sum = arith.addi %a, %j : index
    linalg.yield %sum : index
  }
  return
}

// -----

func.func @horner(%x: memref<8x8xi32>, %y: memref<i32>) {
  // expected-warning @below {{leaves loop d1 whole: the result depends on the order of its iterations}}
  linalg.generic {iterator_types = ["reduction", "reduction"], indexing_maps = [
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>]} ins(%x : memref<8x8xi32>) outs(%y : memref<i32>) {
  ^bb0(%a: i32, %old: i32):
    %twice = arith.addi %old, %old : i32
    %new = arith.addi %twice, %a : i32
    linalg.yield %new : i32
  }
  return
}

// -----

func.func @prints(%y: memref<8x8xi32>) {
  // expected-warning @below {{leaves loop d1 whole: the body has side effects}}
  linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [affine_map<(i, j) -> (i, j)>]} outs(%y : memref<8x8xi32>) {
  ^bb0(%old: i32):
    vector.print %old : i32
    linalg.yield %old : i32
  }
  return
}
