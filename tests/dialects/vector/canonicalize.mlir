// RUN: pyopt %s -canonicalize --keep-names | FileCheck %s

// CHECK-LABEL: @extract_what_was_put_in
// CHECK-NEXT: return %x, %y, %row, %y
func.func @extract_what_was_put_in(%x: f32, %y: f32, %row: vector<2xf32>) -> (f32, f32, vector<2xf32>, f32) {
  %c1 = arith.constant 1 : index
  %splat = vector.broadcast %x : f32 to vector<3x2xf32>
  %pair = vector.from_elements %x, %y : vector<2xf32>
  %one = vector.insert %pair, %splat[1] : vector<2xf32> into vector<3x2xf32>
  %two = vector.insert %row, %one[2] : vector<2xf32> into vector<3x2xf32>
  %flat = vector.shape_cast %two : vector<3x2xf32> to vector<6xf32>
  %0 = vector.extract %two[0, 1] : f32 from vector<3x2xf32>
  %1 = vector.extract %two[%c1, 1] : f32 from vector<3x2xf32>
  %2 = vector.extract %two[2] : vector<2xf32> from vector<3x2xf32>
  %3 = vector.extract %flat[3] : f32 from vector<6xf32>
  return %0, %1, %2, %3 : f32, f32, vector<2xf32>, f32
}

// CHECK-LABEL: @constants
// CHECK-DAG: arith.constant dense<[3, 4]> : vector<2xi8>
// CHECK-DAG: arith.constant dense<false> : vector<[4]xi1>
// CHECK: vector.constant_mask [2, 3] : vector<2x4xi1>
// CHECK-NEXT: vector.create_mask %c9 : vector<[4]xi1>
func.func @constants() -> (vector<2xi8>, vector<2x4xi1>, vector<[4]xi1>, vector<[4]xi1>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %matrix = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi8>
  %0 = vector.extract %matrix[1] : vector<2xi8> from vector<2x2xi8>
  %1 = vector.create_mask %c9, %c3 : vector<2x4xi1>
  %2 = vector.create_mask %c0 : vector<[4]xi1>
  %3 = vector.create_mask %c9 : vector<[4]xi1>
  return %0, %1, %2, %3 : vector<2xi8>, vector<2x4xi1>, vector<[4]xi1>, vector<[4]xi1>
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %v
func.func @there_and_back(%v: vector<2x3xf32>) -> vector<2x3xf32> {
  %0 = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %1 = vector.shape_cast %0 : vector<3x2xf32> to vector<6xf32>
  %2 = vector.shape_cast %1 : vector<6xf32> to vector<3x2xf32>
  %3 = vector.transpose %2, [1, 0] : vector<3x2xf32> to vector<2x3xf32>
  return %3 : vector<2x3xf32>
}

// CHECK-LABEL: @full_masks
// CHECK: = vector.transfer_read %m[%c0], %pad {in_bounds = [true]}
// CHECK-NEXT: vector.store
func.func @full_masks(%m: memref<8xf32>, %pad: f32) {
  %c0 = arith.constant 0 : index
  %all = vector.constant_mask [4] : vector<4xi1>
  %v = vector.mask %all { vector.transfer_read %m[%c0], %pad : memref<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  vector.maskedstore %m[%c0], %all, %v : memref<8xf32>, vector<4xi1>, vector<4xf32>
  return
}

// The second read may run past the edge, where it gives the padding instead.
// CHECK-LABEL: @read_back
// CHECK: return %v, %padded
func.func @read_back(%t: tensor<?xf32>, %v: vector<4xf32>, %i: index, %pad: f32) -> (vector<4xf32>, vector<4xf32>) {
  %inside = vector.transfer_write %v, %t[%i] {in_bounds = [true]} : vector<4xf32>, tensor<?xf32>
  %same = vector.transfer_read %inside[%i], %pad {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>
  %anywhere = vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<?xf32>
  %padded = vector.transfer_read %anywhere[%i], %pad : tensor<?xf32>, vector<4xf32>
  return %same, %padded : vector<4xf32>, vector<4xf32>
}

// CHECK-LABEL: @start_before_the_buffer
// CHECK: vector.transfer_read %m[%before], %pad : memref<8xf32>
func.func @start_before_the_buffer(%m: memref<8xf32>, %pad: f32) -> vector<4xf32> {
  %before = arith.constant -1 : index
  %v = vector.transfer_read %m[%before], %pad : memref<8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// arith.constant has no unsigned scalars.
// CHECK-LABEL: @unsigned_elements
// CHECK: vector.extract %v[0]
// CHECK-NEXT: tensor.extract %t[]
func.func @unsigned_elements() -> (ui8, ui8) {
  %v = arith.constant dense<[200, 3]> : vector<2xui8>
  %t = arith.constant dense<200> : tensor<ui8>
  %0 = vector.extract %v[0] : ui8 from vector<2xui8>
  %1 = tensor.extract %t[] : tensor<ui8>
  return %0, %1 : ui8, ui8
}
