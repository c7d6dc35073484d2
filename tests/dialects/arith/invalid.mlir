// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must be signless}}
  %0 = arith.constant 1 : ui8
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{value and its result to have the same type}}
  %0 = "arith.constant"() {value = 1 : i8} : () -> i32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must be a signless integer}}
  %0 = arith.addi %x, %x : f32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{expected ',', found ':'}}
  %0 = arith.addi %i : i32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{same type for all operands and results}}
  %0 = "arith.addi"(%i, %i) : (i32, i32) -> i64
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{expected ':' or '{', found 'overflow'}}
  %0 = arith.andi %i, %i overflow<nsw> : i32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{did you mean 'nnan'}}
  %0 = arith.addf %x, %x fastmath<nan> : f32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{found 'olt'}}
  %0 = arith.cmpi olt, %i, %i : i32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{result 'result' must have type 'i1' to match 'lhs'}}
  %0 = "arith.cmpi"(%i, %i) {predicate = 0} : (i32, i32) -> vector<2xi1>
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must be wider than}}
  %0 = arith.extsi %i : i32 to i32
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must be narrower than}}
  %0 = arith.truncf %x : f32 to f64
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must be as wide as}}
  %0 = arith.bitcast %x : f32 to i64
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{same shape}}
  %0 = arith.sitofp %i : i32 to vector<1xf32>
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{must cast to or from index}}
  %0 = arith.index_cast %i : i32 to i64
  return
}

// -----

func.func @f(%i: i32, %x: f32, %m: vector<2xi1>) {
  // expected-error @+1 {{condition must be i1}}
  %0 = arith.select %m, %x, %x : vector<2xi1>, f32
  return
}

// -----

func.func @f(%t: tensor<4xi8, "sparse">) {
  // expected-error @below {{cannot change the encoding of a tensor}}
  %0 = arith.extsi %t : tensor<4xi8, "sparse"> to tensor<4xi32>
  return
}

// -----

func.func @f(%t: tensor<*xi8>) {
  // expected-error @below {{cannot cast an unranked tensor}}
  %0 = arith.extsi %t : tensor<*xi8> to tensor<*xi32>
  return
}
