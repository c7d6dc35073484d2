// RUN: pyopt %s -affine-loop-unroll --keep-names -mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s -affine-loop-unroll-jam=unroll-jam-factor=2 --keep-names -verify-diagnostics | FileCheck %s --check-prefix=JAM

// CHECK-LABEL: @remainders
// CHECK: affine.for %i = 0 to 8 step 4
// CHECK-COUNT-4: affine.store
// CHECK-NEXT: }
// CHECK-NEXT: affine.store %x, %a[%c8]
// CHECK-NEXT: affine.for {{.*}} = 0 to affine_map<()[s0] -> ((s0 floordiv 4) * 4)>()[%n] step 4
// CHECK: affine.for {{.*}} = max affine_map<()[s0] -> ((s0 floordiv 4) * 4, 0)>()[%n] to %n {
func.func @remainders(%a: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to 9 {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  affine.for %j = 0 to %n {
    affine.store %x, %a[%j] : memref<?xf32>
  }
  return
}

// JAM-LABEL: @row_sums
// JAM-NEXT: affine.for %i = 0 to 6 step 2
// JAM: :2 = affine.for %j = 0 to 7 iter_args
// JAM-COUNT-2: arith.addf
// JAM-COUNT-2: affine.store
func.func @row_sums(%a: memref<6x7xf32>, %sums: memref<6xf32>, %zero: f32) {
  affine.for %i = 0 to 6 {
    %sum = affine.for %j = 0 to 7 iter_args(%so_far = %zero) -> f32 {
      %x = affine.load %a[%i, %j] : memref<6x7xf32>
      %next = arith.addf %so_far, %x : f32
      affine.yield %next : f32
    }
    affine.store %sum, %sums[%i] : memref<6xf32>
  }
  return
}

func.func @skewed(%a: memref<9x9xf32>) {
  // expected-warning @+1 {{cannot be unrolled and jammed: the affine.store of %a on line 43 and the affine.load}}
  affine.for %i = 1 to 9 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<9x9xf32>
      affine.store %x, %a[%i, %j] : memref<9x9xf32>
    }
  }
  return
}
