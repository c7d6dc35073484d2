// RUN: pyopt %s -convert-elementwise-to-linalg | FileCheck %s

// CHECK-LABEL: @tensors
// CHECK: tensor.empty(%dim) : tensor<?xi1>
// CHECK: arith.cmpf olt, %in, %in_{{.*}} : f32
// CHECK: ins(%arg2, %arg0, %arg1 : i1, tensor<?xf32>, tensor<?xf32>)
// CHECK: arith.select
// CHECK: arith.addf %arg3, %arg3 : vector<4xf32>
func.func @tensors(%a: tensor<?xf32>, %b: tensor<?xf32>, %which: i1, %v: vector<4xf32>) {
  %0 = arith.cmpf olt, %a, %b : tensor<?xf32>
  %1 = arith.select %which, %a, %b : tensor<?xf32>
  %2 = arith.addf %v, %v : vector<4xf32>
  return
}
