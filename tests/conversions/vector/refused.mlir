// RUN: pyopt %s -split-input-file -verify-diagnostics -lower-to-llvm

func.func @scalar_passthru(%mask: vector<4xi1>, %x: i32) -> i32 {
  // expected-error @below {{needs its passthru value and its result to have the shape of its mask}}
  %0 = vector.mask %mask, %x { vector.yield %x : i32 } : vector<4xi1> -> i32
  return %0 : i32
}

// -----

func.func @wrong_kind(%v: vector<4xf32>, %x: f32) -> f32 {
  // expected-error @below {{cannot combine elements of type 'f32' with kind 'or'}}
  %0 = vector.multi_reduction <or>, %v, %x [0] : vector<4xf32> to f32
  return %0 : f32
}

// -----

func.func @too_wide(%x: i128) {
  // expected-error @below {{cannot print a value of type 'i128'}}
  vector.print %x : i128
  return
}

// -----

func.func @huge(%x: f32) {
  // expected-warning @below {{unrolls to some 10100 ops, which is slow to compile}}
  %0 = vector.broadcast %x : f32 to vector<100x101x2xf32>
  return
}
