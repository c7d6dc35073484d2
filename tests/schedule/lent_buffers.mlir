// A tensor that has only borrowed its buffer must be read before that is changed or freed.
// RUN: pyopt-run %s -optimize --interpret | FileCheck %s
// CHECK: 5.000000e+00
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %buffer = memref.alloc() : memref<2x2xf32>
  linalg.fill ins(%one : f32) outs(%buffer : memref<2x2xf32>)
  %x = bufferization.to_tensor %buffer restrict : memref<2x2xf32> to tensor<2x2xf32>
  %empty = tensor.empty() : tensor<2x2xf32>
  %transposed = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%empty : tensor<2x2xf32>) permutation = [1, 0]
  %doubled = arith.addf %x, %x : tensor<2x2xf32>
  %squared = linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  memref.dealloc %buffer : memref<2x2xf32>
  %some = arith.addf %transposed, %doubled : tensor<2x2xf32>
  %all = arith.addf %some, %squared : tensor<2x2xf32>
  %first = tensor.extract %all[%c0, %c0] : tensor<2x2xf32>
  return %first : f32
}
