// Numbers at the ends of their types' ranges, and types whose ranges end early.
// RUN: pyopt-run %s -entry-point-result=void | FileCheck %s --match-full-lines
// RUN: pyopt-run %s -entry-point-result=void --interpret | FileCheck %s --match-full-lines

func.func @divide(%x: index) {
  %quarter = affine.apply affine_map<(d) -> (d ceildiv 4)>(%x)
  %seventh = affine.apply affine_map<(d) -> (d ceildiv 7)>(%x)
  %a = arith.index_cast %quarter : index to i64
  %b = arith.index_cast %seventh : index to i64
  vector.print %a : i64
  vector.print %b : i64
  return
}

// Masked lanes take a neutral element, and these types have no infinity to serve as one.
func.func @reduce(%bytes: vector<2xf8E4M3FN>, %nibbles: vector<2xf4E2M1FN>, %mask: vector<2xi1>) {
  %max = vector.mask %mask { vector.reduction <maximumf>, %bytes : vector<2xf8E4M3FN> into f8E4M3FN }
    : vector<2xi1> -> f8E4M3FN
  %a = arith.extf %max : f8E4M3FN to f32
  vector.print %a : f32
  %maxnum = vector.mask %mask { vector.reduction <maxnumf>, %nibbles : vector<2xf4E2M1FN> into f4E2M1FN }
    : vector<2xi1> -> f4E2M1FN
  %b = arith.extf %maxnum : f4E2M1FN to f32
  vector.print %b : f32
  return
}

func.func @softmax(%x: tensor<2xf8E4M3FNUZ>) {
  %shares = linalg.softmax dimension(0) ins(%x : tensor<2xf8E4M3FNUZ>) outs(%x : tensor<2xf8E4M3FNUZ>)
    -> tensor<2xf8E4M3FNUZ>
  affine.for %i = 0 to 2 {
    %share = tensor.extract %shares[%i] : tensor<2xf8E4M3FNUZ>
    %wide = arith.extf %share : f8E4M3FNUZ to f32
    vector.print %wide : f32
  }
  return
}

// Each is just above a tie, which a first rounding would land on.
func.func @round(%double: f64, %integer: i32) {
  %a = arith.truncf %double : f64 to bf16
  %b = arith.sitofp %integer : i32 to bf16
  %c = arith.bitcast %a : bf16 to i16
  %d = arith.bitcast %b : bf16 to i16
  vector.print %c : i16
  vector.print %d : i16
  return
}

func.func @halve(%bytes: tensor<?xui8>) {
  %signless = builtin.unrealized_conversion_cast %bytes : tensor<?xui8> to tensor<?xi8>
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i8
  %first = tensor.extract %signless[%c0] : tensor<?xi8>
  %half = arith.divui %first, %two : i8
  vector.print %half : i8
  return
}

func.func @main() {
  //      CHECK: -2305843009213693952
  // CHECK-NEXT: -1317624576693539401
  %least = arith.constant -9223372036854775808 : index
  call @divide(%least) : (index) -> ()
  // CHECK-NEXT: 2305843009213693952
  // CHECK-NEXT: 1317624576693539401
  %most = arith.constant 9223372036854775807 : index
  call @divide(%most) : (index) -> ()

  // CHECK-NEXT: -448
  // CHECK-NEXT: -4
  %bytes = arith.constant dense<[-448.0, 1.0]> : vector<2xf8E4M3FN>
  %nibbles = arith.constant dense<[-4.0, 1.0]> : vector<2xf4E2M1FN>
  %first = vector.constant_mask [1] : vector<2xi1>
  call @reduce(%bytes, %nibbles, %first) : (vector<2xf8E4M3FN>, vector<2xf4E2M1FN>, vector<2xi1>) -> ()

  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  %far_apart = arith.constant dense<[-240.0, 240.0]> : tensor<2xf8E4M3FNUZ>
  call @softmax(%far_apart) : (tensor<2xf8E4M3FNUZ>) -> ()

  // CHECK-NEXT: 16257
  // CHECK-NEXT: 20097
  %double = arith.constant 1.00390625001 : f64
  %integer = arith.constant 1077936129 : i32
  call @round(%double, %integer) : (f64, i32) -> ()

  // CHECK-NEXT: 127
  %unsigned = arith.constant dense<[254, 1]> : tensor<2xui8>
  %some = tensor.cast %unsigned : tensor<2xui8> to tensor<?xui8>
  call @halve(%some) : (tensor<?xui8>) -> ()
  return
}
