// Each op prints as it is written.
// RUN: pyopt %s --keep-names -mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic --keep-names | pyopt --keep-names -mlir-print-local-scope | FileCheck %s

// CHECK: func.func @f
func.func @f(
    %ix: vector<4xi32>,
    %b8: vector<16xi8>,
    %h8: vector<8xi8>,
    %sb: vector<[16]xi8>,
    %si: vector<[4]xi32>,
    %q: vector<4x4xi8>) {
  // CHECK-NEXT: %mull = arm_neon.intr.smull %h8, %h8 : vector<8xi8> to vector<8xi16>
  %mull = arm_neon.intr.smull %h8, %h8 : vector<8xi8> to vector<8xi16>
  // CHECK-NEXT: %dot = arm_neon.intr.sdot %ix, %b8, %b8 : vector<16xi8>, vector<16xi8> to vector<4xi32>
  %dot = arm_neon.intr.sdot %ix, %b8, %b8 : vector<16xi8>, vector<16xi8> to vector<4xi32>
  // CHECK-NEXT: %rows = arm_neon.2d.sdot %ix, %q, %q : vector<4x4xi8>, vector<4x4xi8> to vector<4xi32>
  %rows = arm_neon.2d.sdot %ix, %q, %q : vector<4x4xi8>, vector<4x4xi8> to vector<4xi32>
  // CHECK-NEXT: %mmla = arm_neon.intr.usmmla %ix, %b8, %b8 : vector<16xi8> to vector<4xi32>
  %mmla = arm_neon.intr.usmmla %ix, %b8, %b8 : vector<16xi8> to vector<4xi32>
  // CHECK-NEXT: %udot = arm_sve.udot %si, %sb, %sb : vector<[16]xi8> to vector<[4]xi32>
  %udot = arm_sve.udot %si, %sb, %sb : vector<[16]xi8> to vector<[4]xi32>
  // CHECK-NEXT: %intr = "arm_sve.intr.smmla"(%si, %sb, %sb) : (vector<[4]xi32>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[4]xi32>
  %intr = "arm_sve.intr.smmla"(%si, %sb, %sb) : (vector<[4]xi32>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[4]xi32>
  return
}
