// The flags of MLIR 14, as a tutorial gives them.
// RUN: pyopt %s -linalg-tile=tile-sizes=2 -linalg-bufferize -std-bufferize -tensor-bufferize -func-bufferize \
// RUN:   -finalizing-bufferize -buffer-deallocation -convert-linalg-to-loops -lower-affine -convert-scf-to-std \
// RUN:   -convert-vector-to-llvm=enable-index-optimizations -convert-memref-to-llvm \
// RUN:   -convert-std-to-llvm=emit-c-wrappers -reconcile-unrealized-casts -check-lowered -o %t
// RUN: grep _mlir_ciface_twice %t
// RUN: pyopt-run %t -entry-point-result=void | FileCheck %s

// RUN: pyopt --dump-pass-pipeline -convert-scf-to-std -linalg-tile="tile-sizes=2,3 loop-type=parallel" \
// RUN:   -one-shot-bufferize=allow-return-allocs -affine-loop-fusion=fusion-maximal | FileCheck %s --check-prefix=FLAGS
// FLAGS: -convert-scf-to-cf -tile='sizes=2,3 loop=parallel' -one-shot-bufferize

// Beside an older flag, -convert-func-to-llvm also lowers branches and arithmetic, as it did then.
// RUN: pyopt --dump-pass-pipeline -convert-memref-to-llvm -convert-func-to-llvm | grep -e -convert-to-llvm

func @twice(%t: tensor<4xf32>) -> tensor<4xf32> {
  %empty = linalg.init_tensor [4] : tensor<4xf32>
  %r = linalg.elemwise_binary ins(%t, %t : tensor<4xf32>, tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK: ( 2, 4, 6, 8 )
func @main() {
  %t = constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %r = call @twice(%t) : (tensor<4xf32>) -> tensor<4xf32>
  %c0 = constant 0 : index
  %pad = constant 0.0 : f32
  %v = vector.transfer_read %r[%c0], %pad : tensor<4xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}
