// RUN: pyopt %s -canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: @constants
//   CHECK-DAG: arith.constant -128 : i8
//   CHECK-DAG: arith.constant dense<[-3, 3]> : vector<2xi8>
//   CHECK-DAG: arith.constant 2.048000e+03 : f16
//  CHECK-NEXT: return
func.func @constants() -> (i8, vector<2xi8>, f16) {
  %most = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %wrapped = arith.addi %most, %one : i8
  %sevens = arith.constant dense<[-7, 7]> : vector<2xi8>
  %twos = arith.constant dense<2> : vector<2xi8>
  %halves = arith.divsi %sevens, %twos : vector<2xi8>
  %big = arith.constant 2048.0 : f16
  %little = arith.constant 1.0 : f16
  %rounded = arith.addf %big, %little : f16
  return %wrapped, %halves, %rounded : i8, vector<2xi8>, f16
}

// CHECK-LABEL: @undefined_stays
//       CHECK: arith.divsi
//       CHECK: arith.remui
//       CHECK: arith.shli
func.func @undefined_stays() -> (i8, i8, i8) {
  %least = arith.constant -128 : i8
  %minus_one = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %0 = arith.divsi %least, %minus_one : i8
  %1 = arith.remui %least, %zero : i8
  %2 = arith.shli %minus_one, %least : i8
  return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: @nan_and_negative_zero
//       CHECK: %0 = arith.addf %arg0
//       CHECK: %1 = arith.mulf %arg0
//       CHECK: %2 = arith.maxnumf %arg0
//       CHECK: %3 = arith.cmpf oeq
//  CHECK-NEXT: return %0, %1, %2, %3, %arg0, %arg0
func.func @nan_and_negative_zero(%x: f32) -> (f32, f32, f32, i1, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %0 = arith.addf %zero, %x : f32
  %1 = arith.mulf %x, %zero : f32
  %2 = arith.maxnumf %x, %lowest : f32
  %3 = arith.cmpf oeq, %x, %x : f32
  %4 = arith.subf %x, %zero : f32
  %5 = arith.maximumf %x, %lowest : f32
  return %0, %1, %2, %3, %4, %5 : f32, f32, f32, i1, f32, f32
}

// CHECK-LABEL: @round_trips
//       CHECK: %0 = arith.index_cast %arg0 : index to i16
//       CHECK: %1 = arith.index_cast %0 : i16 to index
//       CHECK: %2 = arith.extui %arg1 : i8 to i64
//  CHECK-NEXT: return %1, %arg1, %2
func.func @round_trips(%n: index, %byte: i8) -> (index, i8, i64) {
  %narrow = arith.index_cast %n : index to i16
  %0 = arith.index_cast %narrow : i16 to index
  %wide = arith.extui %byte : i8 to i32
  %1 = arith.trunci %wide : i32 to i8
  %2 = arith.extsi %wide : i32 to i64
  return %0, %1, %2 : index, i8, i64
}

// CHECK-LABEL: @offsets
//       CHECK: %0 = arith.subi %c-3_i32, %arg0 : i32
//  CHECK-NEXT: return %0, %arg0
func.func @offsets(%x: i32, %y: i32) -> (i32, i32) {
  %three = arith.constant 3 : i32
  %0 = arith.addi %three, %x : i32
  %1 = arith.addi %0, %three : i32
  %2 = arith.subi %three, %1 : i32
  %3 = arith.addi %x, %y : i32
  %4 = arith.subi %3, %y : i32
  return %2, %4 : i32, i32
}

// CHECK-LABEL: @conditions
//       CHECK: %0 = arith.cmpi sle, %arg0, %c1_i32
//  CHECK-NEXT: %1 = arith.extui %0 : i1 to i32
//  CHECK-NEXT: return %1
func.func @conditions(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %less = arith.cmpi slt, %one, %x : i32
  %r = arith.select %less, %zero, %one : i32
  return %r : i32
}

// CHECK-LABEL: @elided_weights
//       CHECK: arith.addf %cst, %arg0
func.func @elided_weights(%x: tensor<4xf32>) -> tensor<4xf32> {
  %weights = arith.constant dense_resource<__elided__> : tensor<4xf32>
  %r = arith.addf %weights, %x : tensor<4xf32>
  return %r : tensor<4xf32>
}
