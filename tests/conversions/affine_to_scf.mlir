// RUN: pyopt %s -lower-affine --keep-names -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: @divisions
// CHECK: arith.shrsi %x, %c2
// CHECK: arith.andi %x, %c3
// CHECK: arith.floordivsi %x, %c3
// CHECK: %[[R:.*]] = arith.remsi %x, %c3
// CHECK: arith.select %{{.*}}, %{{.*}}, %[[R]]
func.func @divisions(%x: index) {
  %a = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%x)
  %b = affine.apply affine_map<(d0) -> (d0 mod 4)>(%x)
  %c = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%x)
  %d = affine.apply affine_map<(d0) -> (d0 mod 3)>(%x)
  return
}

// %i is never negative, but %i - 1 can be.
// CHECK-LABEL: @loop
// CHECK: %[[END:.*]] = arith.minsi %n, %c9
// CHECK: scf.for %i = %c0 to %[[END]] step %c2 iter_args(%sum = %x)
// CHECK: arith.divui %i, %c3
// CHECK: arith.remsi
// CHECK: memref.load
// CHECK: scf.if %{{.*}} {
// CHECK: vector.load
// CHECK: vector.store
func.func @loop(%m: memref<?x?xf32>, %n: index, %x: f32) -> f32 {
  %r = affine.for %i = 0 to min affine_map<()[s0] -> (s0, 9)>()[%n] step 2 iter_args(%sum = %x) -> f32 {
    %item = affine.load %m[%i floordiv 3, (%i - 1) mod 3] : memref<?x?xf32>
    affine.if affine_set<(d0) : (d0 - 2 == 0)>(%i) {
      %v = affine.vector_load %m[0, 0] : memref<?x?xf32>, vector<2xf32>
      affine.vector_store %v, %m[1, 0] : memref<?x?xf32>, vector<2xf32>
    }
    affine.yield %item : f32
  }
  return %r : f32
}

// CHECK-LABEL: @reduction
// CHECK: %[[LEAST:.*]] = arith.constant 0xFF800000 : f32
// CHECK: scf.parallel (%i) = (%c0) to (%c8) step (%c2) init (%[[LEAST]])
// CHECK: arith.maximumf
func.func @reduction(%x: f32) -> f32 {
  %r = affine.parallel (%i) = (0) to (8) step (2) reduce ("maximumf") -> f32 { affine.yield %x : f32 }
  return %r : f32
}

// -----

func.func @no_identity(%x: f32) -> f32 {
  // expected-error @+1 {{cannot be lowered, because arith has no "assign" reduction}}
  %r = affine.parallel (%i) = (0) to (8) reduce ("assign") -> f32 { affine.yield %x : f32 }
  return %r : f32
}
