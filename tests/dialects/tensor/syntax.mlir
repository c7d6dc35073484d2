// Each op prints as it is written.
// RUN: pyopt %s --keep-names | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic --keep-names | pyopt --keep-names | FileCheck %s

func.func @f(%t: tensor<4x6xf32>, %shape: tensor<1xi32>, %n: index, %x: f32) {
  // CHECK: %e = tensor.empty(%n) : tensor<?xf32>
  %e = tensor.empty(%n) : tensor<?xf32>
  // CHECK: %s = tensor.splat %x[%n] : tensor<?xf32>
  %s = tensor.splat %x[%n] : tensor<?xf32>
  // CHECK: %two = tensor.from_elements %x, %x : tensor<2xf32>
  %two = tensor.from_elements %x, %x : tensor<2xf32>
  // CHECK: %y = tensor.extract %t[%n, %n] : tensor<4x6xf32>
  %y = tensor.extract %t[%n, %n] : tensor<4x6xf32>
  // CHECK: %u = tensor.insert %y into %e[%n] : tensor<?xf32>
  %u = tensor.insert %y into %e[%n] : tensor<?xf32>
  // CHECK: %any = tensor.cast %t : tensor<4x6xf32> to tensor<*xf32>
  %any = tensor.cast %t : tensor<4x6xf32> to tensor<*xf32>
  // CHECK: %bits = tensor.bitcast %two : tensor<2xf32> to tensor<2xui32>
  %bits = tensor.bitcast %two : tensor<2xf32> to tensor<2xui32>
  // CHECK: %d = tensor.dim %e, %n : tensor<?xf32>
  %d = tensor.dim %e, %n : tensor<?xf32>
  // CHECK: %r = tensor.rank %any : tensor<*xf32>
  %r = tensor.rank %any : tensor<*xf32>
  // CHECK: %row = tensor.extract_slice %t[%n, 0] [1, 2] [1, 3] : tensor<4x6xf32> to tensor<2xf32>
  %row = tensor.extract_slice %t[%n, 0] [1, 2] [1, 3] : tensor<4x6xf32> to tensor<2xf32>
  // CHECK: %put = tensor.insert_slice %two into %t[0, %n] [2, 1] [1, 1] : tensor<2xf32> into tensor<4x6xf32>
  %put = tensor.insert_slice %two into %t[0, %n] [2, 1] [1, 1] : tensor<2xf32> into tensor<4x6xf32>
  // CHECK: %flat = tensor.collapse_shape %t {{\[\[}}0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<4x6xf32> into tensor<24xf32>
  // CHECK: %rows = tensor.expand_shape %e {{\[\[}}0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %rows = tensor.expand_shape %e [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  // CHECK: %other = tensor.reshape %t(%shape) : (tensor<4x6xf32>, tensor<1xi32>) -> tensor<24xf32>
  %other = tensor.reshape %t(%shape) : (tensor<4x6xf32>, tensor<1xi32>) -> tensor<24xf32>
  // CHECK: %both = tensor.concat dim(0) %two, %e : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  %both = tensor.concat dim(0) %two, %e : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  // CHECK: %made = tensor.generate %n {
  %made = tensor.generate %n {
  ^bb0(%i: index):
    // CHECK: tensor.yield %x : f32
    tensor.yield %x : f32
  // CHECK: } : tensor<?xf32>
  } : tensor<?xf32>
  // CHECK: %padded = tensor.pad %two nofold low[1] high[%n] {
  %padded = tensor.pad %two nofold low[1] high[%n] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  // CHECK: } : tensor<2xf32> to tensor<?xf32>
  } : tensor<2xf32> to tensor<?xf32>
  return
}
