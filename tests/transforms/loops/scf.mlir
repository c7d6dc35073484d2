// RUN: pyopt %s -loop-invariant-subset-hoisting -scf-for-loop-canonicalization -scf-for-loop-peeling \
// RUN:   -convert-linalg-to-parallel-loops -scf-parallel-loop-fusion -scf-parallel-loop-tiling=4 \
// RUN:   --keep-names -mlir-print-local-scope | FileCheck %s

// If %n is negative, the second loop must not start below 0.
// CHECK-LABEL: @peeled
// CHECK: %[[START:.*]] = affine.max affine_map<()[s0] -> ((s0 floordiv 4) * 4, 0)>()[%n]
// CHECK: scf.for {{.*}} = %[[START]] to %n
// CHECK-NEXT: affine.apply affine_map<(d0)[s0] -> (-d0 + s0)>
// CHECK-NOT: affine.min
func.func @peeled(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %n step %c4 {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    vector.print %size : index
  }
  return
}

// CHECK-LABEL: @whole_steps
// CHECK: scf.for
// CHECK-NEXT: vector.print %{{c4|size}}
// CHECK-NOT: scf.for
func.func @whole_steps(%n: index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %end = arith.muli %n, %c4 : index
  scf.for %i = %c0 to %end step %c4 {
    %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%end]
    vector.print %size : index
  }
  return
}

// The slice may be out of bounds if the loop never runs. The vector within it is hoisted in its turn.
// CHECK-LABEL: @subsets
// CHECK: scf.if
// CHECK-NEXT: tensor.extract_slice %t[%at]
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: scf.for {{.*}} -> (vector<4xf32>) {
// CHECK-NEXT: arith.addf
// CHECK-NEXT: scf.yield
// CHECK: vector.transfer_write
// CHECK-NEXT: tensor.insert_slice {{.*}} into %t[%at]
func.func @subsets(%t: tensor<?xf32>, %at: index, %n: index, %pad: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%whole = %t) -> tensor<?xf32> {
    %part = tensor.extract_slice %whole[%at] [4] [1] : tensor<?xf32> to tensor<4xf32>
    %v = vector.transfer_read %part[%c0], %pad : tensor<4xf32>, vector<4xf32>
    %w = arith.addf %v, %v : vector<4xf32>
    %new = vector.transfer_write %w, %part[%c0] : vector<4xf32>, tensor<4xf32>
    %next = tensor.insert_slice %new into %whole[%at] [4] [1] : tensor<4xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @overlapping_subsets
// CHECK-NOT: tensor.extract_slice
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @overlapping_subsets(%t: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%whole = %t) -> tensor<8xf32> {
    %part = tensor.extract_slice %whole[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %shifted = tensor.extract_slice %whole[3] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %sum = arith.addf %part, %shifted : tensor<4xf32>
    %next = tensor.insert_slice %sum into %whole[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @parallel_loops
// CHECK: scf.parallel {{.*}} step (%c4, %c1)
// CHECK-NEXT: affine.min affine_map<(d0) -> (4, -d0 + 6)>
// CHECK-NEXT: scf.parallel
// CHECK-NOT: scf.parallel
// CHECK: arith.mulf
// CHECK-NOT: scf.parallel
// CHECK: arith.addf
// CHECK: scf.parallel
// CHECK: scf.for
func.func @parallel_loops(%a: memref<6x6xf32>, %b: memref<6x6xf32>, %x: memref<6xf32>, %y: memref<6xf32>) {
  linalg.mul ins(%a, %a : memref<6x6xf32>, memref<6x6xf32>) outs(%b : memref<6x6xf32>)
  linalg.add ins(%a, %b : memref<6x6xf32>, memref<6x6xf32>) outs(%b : memref<6x6xf32>)
  linalg.matvec ins(%b, %x : memref<6x6xf32>, memref<6xf32>) outs(%y : memref<6xf32>)
  return
}
