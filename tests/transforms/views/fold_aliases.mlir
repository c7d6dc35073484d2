// RUN: pyopt %s -fold-memref-alias-ops --keep-names -mlir-print-local-scope | FileCheck %s

!row = memref<4xf32, strided<[1], offset: ?>>
!spaced = memref<4xf32, strided<[2], offset: ?>>

// CHECK-LABEL: @subview
// CHECK: %[[AT:.*]] = affine.apply affine_map<(d0) -> (d0 * 2 + 3)>(%j)
// CHECK: memref.load %m[%i, %[[AT]]]
// CHECK: affine.store %x, %m[%i, %j * 2 + 5]
func.func @subview(%m: memref<8x16xf32>, %i: index, %j: index) {
  %view = memref.subview %m[%i, 3] [1, 4] [1, 2] : memref<8x16xf32> to !spaced
  %x = memref.load %view[%j] : !spaced
  affine.store %x, %view[%j + 1] : !spaced
  return
}

// CHECK-LABEL: @regrouped
// CHECK: %[[ROW:.*]] = affine.apply affine_map<(d0) -> (d0 floordiv 6)>(%i)
// CHECK: %[[COLUMN:.*]] = affine.apply affine_map<(d0) -> (d0 mod 6)>(%i)
// CHECK: memref.load %grid[%[[ROW]], %[[COLUMN]]]
// CHECK: %[[AT:.*]] = affine.apply affine_map<(d0, d1) -> (d0 * 6 + d1)>(%i, %j)
// CHECK: memref.store %x, %line[%[[AT]]]
func.func @regrouped(%grid: memref<2x6xf32>, %line: memref<12xf32>, %i: index, %j: index) {
  %flat = memref.collapse_shape %grid [[0, 1]] : memref<2x6xf32> into memref<12xf32>
  %folded = memref.expand_shape %line [[0, 1]] output_shape [2, 6] : memref<12xf32> into memref<2x6xf32>
  %x = memref.load %flat[%i] : memref<12xf32>
  memref.store %x, %folded[%i, %j] : memref<2x6xf32>
  return
}

// CHECK-LABEL: @subview_of_subview
// CHECK-NEXT: memref.subview %m[%i, 5] [1, 2] [1, 4]
func.func @subview_of_subview(%m: memref<8x16xf32>, %i: index) -> memref<2xf32, strided<[4], offset: ?>> {
  %view = memref.subview %m[%i, 3] [1, 4] [1, 2] : memref<8x16xf32> to !spaced
  %part = memref.subview %view[1] [2] [2] : !spaced to memref<2xf32, strided<[4], offset: ?>>
  return %part : memref<2xf32, strided<[4], offset: ?>>
}

// A transfer that may overrun the view, or whose elements are spaced out, would touch others in the source.
// CHECK-LABEL: @vectors
// CHECK: vector.load %m[%i, %j]
// CHECK: vector.transfer_write %a, %m[%i, %j]
// CHECK: vector.transfer_write %a, %row[%j]
// CHECK: vector.transfer_write %a, %spaced[%j]
func.func @vectors(%m: memref<8x16xf32>, %i: index, %j: index) {
  %row = memref.subview %m[%i, 0] [1, 4] [1, 1] : memref<8x16xf32> to !row
  %spaced = memref.subview %m[%i, 0] [1, 4] [1, 2] : memref<8x16xf32> to !spaced
  %a = vector.load %row[%j] : !row, vector<2xf32>
  vector.transfer_write %a, %row[%j] {in_bounds = [true]} : vector<2xf32>, !row
  vector.transfer_write %a, %row[%j] : vector<2xf32>, !row
  vector.transfer_write %a, %spaced[%j] {in_bounds = [true]} : vector<2xf32>, !spaced
  return
}

// The offset is no affine dimension.
// CHECK-LABEL: @not_affine
// CHECK: affine.store %x, %row[0]
func.func @not_affine(%m: memref<8x16xf32>, %x: f32) {
  scf.forall (%i) in (8) {
    %row = memref.subview %m[%i, 0] [1, 4] [1, 1] : memref<8x16xf32> to !row
    affine.store %x, %row[0] : !row
  }
  return
}
