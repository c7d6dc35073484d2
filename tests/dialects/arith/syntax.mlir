// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s

func.func @forms(%i: i32, %x: f32, %m: vector<4xi1>, %v: vector<4xf32>) {
  // CHECK: %true = arith.constant true
  // CHECK: %c-1_i8 = arith.constant {note} -1 : i8
  // CHECK: %c4 = arith.constant 4 : index
  // CHECK: %cst = arith.constant dense<1.500000e+00> : vector<[4]xf16>
  %a = arith.constant true
  %b = arith.constant {note} 255 : i8
  %c = arith.constant 4 : index
  %d = arith.constant dense<1.5> : vector<[4]xf16>
  // CHECK: %c4_vscale = arith.muli %vscale, %c4 : index
  %scale = vector.vscale
  %lanes = arith.muli %scale, %c : index
  // CHECK: arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
  %0 = arith.addi %i, %i overflow<nuw, nsw> : i32
  // CHECK: arith.shrui %arg0, %arg0 exact : i32
  %1 = arith.shrui %i, %i exact : i32
  // CHECK: arith.truncf %arg1 upward fastmath<fast> : f32 to bf16
  %2 = arith.truncf %x upward fastmath<fast> : f32 to bf16
  // CHECK: arith.cmpf une, %arg1, %arg1 fastmath<nnan,nsz> : f32
  %3 = arith.cmpf "une", %x, %x fastmath<nsz, nnan> : f32
  // CHECK: arith.select %arg2, %arg3, %arg3 : vector<4xi1>, vector<4xf32>
  %4 = arith.select %m, %v, %v : vector<4xi1>, vector<4xf32>
  // CHECK: %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
  %5:2 = arith.addui_extended %i, %i : i32, i1
  // CHECK: %low, %high = arith.mulsi_extended %arg0, %arg0 : i32
  %6:2 = arith.mulsi_extended %i, %i : i32
  // CHECK: math.fma %arg1, %arg1, %arg1 : f32
  %7 = math.fma %x, %x, %x fastmath<none> : f32
  // CHECK: math.fpowi %arg1, %arg0 : f32, i32
  %8 = math.fpowi %x, %i : f32, i32
  // CHECK: ub.poison : vector<2xi8>
  %9 = ub.poison <#ub.poison> : vector<2xi8>
  return
}
