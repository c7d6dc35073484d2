// Each of these passes lowers its own ops, and leaves the others.
// RUN: pyopt %s -convert-vector-to-scf -lower-vector-multi-reduction -convert-memref-copy-to-loops \
// RUN:   -convert-math-to-funcs -convert-ub-to-llvm -convert-index-to-llvm | FileCheck %s
// RUN: pyopt %s -lower-vector-mask -bufferize-module | FileCheck %s --check-prefix=MASK

// CHECK-LABEL: @transfer
// CHECK-COUNT-2: vector.maskedload
// CHECK: vector.mask %{{.*}} { vector.outerproduct
// MASK-LABEL: @transfer
// MASK-NOT: vector.mask
// MASK: vector.transfer_read
// MASK-COUNT-2: vector.fma
func.func @transfer(%m: memref<?x?xf32>, %i: index, %pad: f32, %mask: vector<2x2xi1>, %v: vector<2xf32>) -> vector<2x2xf32> {
  %0 = vector.mask %mask { vector.transfer_read %m[%i, %i], %pad : memref<?x?xf32>, vector<2x2xf32> } : vector<2x2xi1> -> vector<2x2xf32>
  %1 = vector.mask %mask { vector.outerproduct %v, %v, %0 : vector<2xf32>, vector<2xf32> } : vector<2x2xi1> -> vector<2x2xf32>
  return %1 : vector<2x2xf32>
}

// CHECK-LABEL: @reduction
// CHECK-COUNT-2: vector.reduction <add>
func.func @reduction(%v: vector<2x4xf32>, %acc: f32) -> f32 {
  %0 = vector.multi_reduction <add>, %v, %acc [0, 1] : vector<2x4xf32> to f32
  return %0 : f32
}

// CHECK-LABEL: @copies
// CHECK-NEXT: memref.copy
// CHECK: scf.for
// CHECK-NEXT: memref.load
func.func @copies(%a: memref<4xf32>, %b: memref<4xf32>, %c: memref<4xf32, strided<[2]>>) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  memref.copy %a, %c : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// CHECK-LABEL: @scalars
// CHECK: llvm.mlir.poison : i32
// CHECK: llvm.call @pyopt.power.i32.i32
// CHECK: math.absi
func.func @scalars(%n: i32) -> i32 {
  %0 = ub.poison : i32
  %1 = math.ipowi %0, %n : i32
  %2 = math.absi %1 : i32
  return %2 : i32
}

// MASK: @tensors(%{{.*}}: memref<4xf32
func.func @tensors(%t: tensor<4xf32>, %i: index) -> f32 {
  %0 = tensor.extract %t[%i] : tensor<4xf32>
  return %0 : f32
}
