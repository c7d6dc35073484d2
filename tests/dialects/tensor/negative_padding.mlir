// The two must not cancel, since the first would drop an element, and neither may write out of bounds.
// RUN: pyopt %s -canonicalize -one-shot-bufferize -verify-diagnostics

func.func @crop_and_pad(%t: tensor<4xi32>, %zero: i32) -> tensor<4xi32> {
  // expected-error @+1 {{cannot pad by a negative amount}}
  %cropped = tensor.pad %t low[-1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<4xi32> to tensor<3xi32>
  %padded = tensor.pad %cropped low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<3xi32> to tensor<4xi32>
  return %padded : tensor<4xi32>
}
