// RUN: pyopt %s -convert-linalg-to-affine-loops -affine-scalrep -affine-loop-unroll=unroll-factor=2 \
// RUN:   -mlir-print-local-scope | FileCheck %s

// Each pass puts a loop's variable where a symbol stood. It has to become a dimension.
// CHECK-LABEL: @index
// CHECK-NOT: s0
// CHECK: affine.apply affine_map<(d0) -> (d0 * 3)>
func.func @index(%a: memref<8xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : memref<8xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    %new = affine.apply affine_map<()[s] -> (s * 3)>()[%i]
    linalg.yield %new : index
  }
  return
}

// CHECK-LABEL: @forwarded_and_carried
// CHECK-DAG: affine.apply affine_map<(d0) -> (d0 * 5)>
// CHECK-DAG: affine.apply affine_map<(d0) -> (d0 * 7)>
func.func @forwarded_and_carried(%a: memref<8xindex>, %first: index) {
  affine.for %i = 0 to 8 iter_args(%before = %first) -> index {
    affine.store %i, %a[%i] : memref<8xindex>
    %loaded = affine.load %a[%i] : memref<8xindex>
    %x = affine.apply affine_map<()[s] -> (s * 5)>()[%loaded]
    %y = affine.apply affine_map<()[s] -> (s * 7)>()[%before]
    vector.print %x : index
    vector.print %y : index
    affine.yield %i : index
  }
  return
}
