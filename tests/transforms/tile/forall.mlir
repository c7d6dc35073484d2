// RUN: pyopt %s -tile="num-threads=16,16,0,9 mapping=#gpu.block<y>,#gpu.block<x>" -mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=COUNT
// RUN: pyopt %s -tile="sizes=8,4,2 loop=forall" | FileCheck %s --check-prefix=SIZE
// RUN: not pyopt %s -tile="sizes=8 loop=parallel" 2>&1 | FileCheck %s --check-prefix=PARALLEL
// RUN: not pyopt %s -tile="sizes=8,4 mapping=block<x>" 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not pyopt %s -tile="sizes=8 num-threads=2" 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: not pyopt %s -tile=op=linalg.matmull 2>&1 | FileCheck %s --check-prefix=TYPO

// No static offset is in bounds of an empty tensor.
// SIZE-LABEL: @nothing_to_insert
// SIZE: tensor.parallel_insert_slice {{.*}}, %c0] [8, 0]
func.func @nothing_to_insert(%a: tensor<8x0xi32>, %x: i32) -> tensor<8x0xi32> {
  %r = linalg.fill ins(%x : i32) outs(%a : tensor<8x0xi32>) -> tensor<8x0xi32>
  return %r : tensor<8x0xi32>
}

// COUNT:      scf.forall (%[[I:.*]], %[[J:.*]]) in (16, 16) shared_outs(%[[OUT:.*]] = %arg2)
// COUNT-NEXT:   %[[ROW:.*]] = affine.apply affine_map<(d0) -> (d0 * 8)>(%[[I]])
// COUNT-NEXT:   %[[COLUMN:.*]] = affine.apply affine_map<(d0) -> (d0 * 4)>(%[[J]])
// COUNT:        tensor.extract_slice %[[OUT]][%[[ROW]], %[[COLUMN]]] [8, 4]
// COUNT:        tensor.parallel_insert_slice {{.*}} into %[[OUT]][%[[ROW]], %[[COLUMN]]] [8, 4]
// COUNT:      {mapping = [#gpu.block<y>, #gpu.block<x>]}

// The reduction is never spread over threads.
// SIZE: scf.forall (%{{.*}}, %{{.*}}) = (0, 0) to (128, 64) step (8, 4)
// SIZE:   scf.for {{.*}} to %c16 step %c2 iter_args

// PARALLEL: forall.mlir:{{[0-9]+}}:8: error: 'linalg.matmul' op works on tensors, which scf.parallel cannot carry
// SHORT: error: 'linalg.matmul' op gets a forall of 2 loops, but the mapping has 1
// BOTH: error: -tile: give only one of sizes, num-threads and auto
// TYPO: error: -tile: there is no op 'linalg.matmull'; did you mean 'linalg.matmul'?
func.func @matmul(%a: tensor<128x16xf32>, %b: tensor<16x64xf32>, %c: tensor<128x64xf32>) -> tensor<128x64xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x16xf32>, tensor<16x64xf32>) outs(%c : tensor<128x64xf32>) -> tensor<128x64xf32>
  return %r : tensor<128x64xf32>
}
