// RUN: pyopt %s | FileCheck %s
// RUN: pyopt %s -convert-sve-to-llvm -convert-neon-to-llvm --print-syntax=2020 > %t
// RUN: FileCheck %s --check-prefix=OLD < %t
// RUN: pyopt %t | FileCheck %s --check-prefix=AGAIN
// RUN: not pyopt %s --print-syntax=2020 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: 'func.func' op is not in the llvm dialect

// CHECK: arm_neon.intr.smull %arg0, %arg0 : vector<4xi16> to vector<4xi32>
// OLD: llvm.func @neon(%arg0: !llvm.vec<4 x i16>, %arg1: !llvm.float) -> !llvm.struct<(vec<2 x i32>, f32)>
// OLD: "llvm_neon.smull"(%arg0, %arg0) : (!llvm.vec<4 x i16>, !llvm.vec<4 x i16>) -> !llvm.vec<4 x i32>
// OLD: llvm.shufflevector %0, %0 [2, 3] : !llvm.vec<4 x i32>, !llvm.vec<4 x i32>
// AGAIN: llvm.func @neon(%arg0: vector<4xi16>, %arg1: f32) -> !llvm.struct<(vector<2xi32>, f32)>
func @neon(%a: vector<4xi16>, %x: f32) -> (vector<2xi32>, f32) {
  %0 = neon.smull %a, %a : vector<4xi16> to vector<4xi32>
  %1 = vector.strided_slice %0 {offsets = [2], sizes = [2], strides = [1]} : vector<4xi32> to vector<2xi32>
  return %1, %x : vector<2xi32>, f32
}

// CHECK: arm_sve.udot %arg1, %arg0, %arg0 : vector<[16]xi8> to vector<[4]xi32>
// CHECK: vector.vscale
// OLD: "llvm_sve.udot"(%arg1, %arg0, %arg0) : (!llvm.vec<? x 4 x i32>, !llvm.vec<? x 16 x i8>,
// OLD: "llvm_sve.vscale"() : () -> !llvm.i64
// AGAIN: "arm_sve.intr.udot"(%arg1, %arg0, %arg0) : (vector<[4]xi32>, vector<[16]xi8>,
// AGAIN: "llvm.intr.vscale"() : () -> i64
func @sve(%a: !sve.vector<16xui8>, %c: !sve.vector<4xui32>) -> (!sve.vector<4xui32>, index) {
  %0 = sve.udot %c, %a, %a : !sve.vector<16xui8> -> !sve.vector<4xui32>
  %1 = sve.vscale : index
  return %0, %1 : !sve.vector<4xui32>, index
}
