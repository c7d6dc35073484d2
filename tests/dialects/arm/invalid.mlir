// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%b8: vector<16xi8>) {
  // expected-error @below {{multiplies vector<8xi8> or vector<4xi16> or vector<2xi32>, but got 'vector<16xi8>'}}
  arm_neon.intr.smull %b8, %b8 : vector<16xi8> to vector<16xi16>
  return
}

// -----

func.func @f(%h8: vector<8xi8>) {
  // expected-error @below {{gives 'vector<8xi16>' for factors of type 'vector<8xi8>'}}
  arm_neon.intr.smull %h8, %h8 : vector<8xi8> to vector<8xi32>
  return
}

// -----

func.func @f(%ix: vector<4xi32>, %b8: vector<16xi8>, %h8: vector<8xi8>) {
  // expected-error @below {{needs two factors of the same type}}
  arm_neon.intr.sdot %ix, %b8, %h8 : vector<16xi8>, vector<8xi8> to vector<4xi32>
  return
}

// -----

func.func @f(%ix: vector<4xi32>, %b8: vector<16xi8>) {
  // expected-error @below {{expected ',', found 'to'}}
  arm_neon.intr.sdot %ix, %b8, %b8 : vector<16xi8> to vector<4xi32>
  return
}

// -----

func.func @f(%ix: vector<4xi32>, %b8: vector<16xi8>) {
  // expected-error @below {{multiplies vector<[16]xi8>, but got 'vector<16xi8>'}}
  arm_sve.smmla %ix, %b8, %b8 : vector<16xi8> to vector<4xi32>
  return
}
