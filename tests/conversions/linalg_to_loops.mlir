// RUN: pyopt %s -convert-linalg-to-loops -verify-diagnostics -mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @matvec
// CHECK-DAG: %[[ROWS:.*]] = memref.dim %arg0
// CHECK-DAG: %c8 = arith.constant 8
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[ROWS]]
// CHECK-NEXT: scf.for %[[K:.*]] = %{{.*}} to %c8
// CHECK-NEXT: memref.load %arg0[%[[I]], %[[K]]]
// CHECK-NEXT: memref.load %arg1[%[[K]]]
// CHECK-NEXT: memref.load %arg2[%[[I]]]
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: memref.store %[[SUM]], %arg2[%[[I]]]
func.func @matvec(%a: memref<?x?xf32>, %x: memref<8xf32>, %y: memref<?xf32>) {
  linalg.matvec ins(%a, %x : memref<?x?xf32>, memref<8xf32>) outs(%y : memref<?xf32>)
  return
}

// Only what the body reads is loaded.
// CHECK-LABEL: @scalars_indices_and_two_outputs
// CHECK: scf.for %[[I:.*]] =
// CHECK-NEXT: %[[BACK:.*]] = affine.apply
// CHECK-NEXT: %[[X:.*]] = memref.load %arg0[%[[BACK]]]
// CHECK-NEXT: %[[Y:.*]] = arith.addi %[[X]], %arg1
// CHECK-NEXT: memref.store %[[Y]], %arg2[%[[I]]]
// CHECK-NEXT: memref.store %[[I]], %arg3[%[[I]]]
!m = memref<4xindex>
#same = affine_map<(i) -> (i)>
func.func @scalars_indices_and_two_outputs(%a: !m, %s: index, %b: !m, %c: !m) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> ()>, #same, #same],
                  iterator_types = ["parallel"]} ins(%a, %s : !m, index) outs(%b, %c : !m, !m) {
  ^bb0(%x: index, %shift: index, %old_b: index, %old_c: index):
    %i = linalg.index 0 : index
    %y = arith.addi %x, %shift : index
    linalg.yield %y, %i : index, index
  }
  return
}

// CHECK-LABEL: @rank_0
// CHECK-NEXT: memref.store %arg0, %arg1[]
func.func @rank_0(%v: vector<2xf32>, %m: memref<vector<2xf32>>) {
  linalg.fill ins(%v : vector<2xf32>) outs(%m : memref<vector<2xf32>>)
  return
}

// CHECK-LABEL: @softmax
// CHECK: memref.alloc
// CHECK-NOT: linalg.
// CHECK: memref.dealloc
func.func @softmax(%m: memref<2x?xf32>) {
  linalg.softmax dimension(1) ins(%m : memref<2x?xf32>) outs(%m : memref<2x?xf32>)
  return
}

// CHECK-LABEL: @tensors
// CHECK-NEXT: linalg.exp
func.func @tensors(%a: tensor<f32>) -> tensor<f32> {
  // expected-warning@+1 {{needs bufferizing first}}
  %0 = linalg.exp ins(%a : tensor<f32>) outs(%a : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
