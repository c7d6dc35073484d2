// RUN: pyopt %s -canonicalize | FileCheck %s

!t = tensor<4xf32>
!d = tensor<?xf32>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>

// CHECK-LABEL: @casts
// CHECK-NEXT: %0 = linalg.exp ins(%arg0 : tensor<4xf32>) outs(%arg0 : tensor<4xf32>)
// CHECK-NEXT: tensor.cast %0
func.func @casts(%a: !t) -> !d {
  %0 = tensor.cast %a : !t to !d
  %1 = linalg.exp ins(%0 : !d) outs(%0 : !d) -> !d
  return %1 : !d
}

// CHECK-LABEL: @cast_that_a_map_needs
// CHECK: linalg.map { math.exp } ins(%cast : tensor<?xf32>)
func.func @cast_that_a_map_needs(%a: !t, %b: !d) -> !d {
  %0 = tensor.cast %a : !t to !d
  %1 = linalg.map { math.exp } ins(%0 : !d) outs(%b : !d)
  return %1 : !d
}

// CHECK-LABEL: @identities
// CHECK-NEXT: linalg.copy ins(%arg0 :
// CHECK-NEXT: linalg.transpose ins(%arg2 : memref<4xf32>) outs(%arg3 : memref<4xf32>)
// CHECK-NEXT: return
func.func @identities(%a: !t, %b: !t, %m: memref<4xf32>, %n: memref<4xf32>) -> !t {
  %0 = linalg.transpose ins(%a : !t) outs(%b : !t) permutation = [0]
  %1 = linalg.copy ins(%0 : !t) outs(%b : !t) -> !t
  linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  linalg.transpose ins(%m : memref<4xf32>) outs(%n : memref<4xf32>) permutation = [0]
  return %1 : !t
}

// The second input is unused, but alone says how often to add.
// CHECK-LABEL: @needless_inputs
// CHECK: ins(%arg0, %arg1 : tensor<4xf32>, tensor<?xf32>)
// CHECK: arith.mulf %in, %in
func.func @needless_inputs(%a: !t, %b: !d) -> !t {
  %0 = linalg.generic {indexing_maps = [#i, #j, #i, #j, #i], iterator_types = ["parallel", "reduction"]}
      ins(%a, %b, %a, %b : !t, !d, !t, !d) outs(%a : !t) {
  ^bb0(%x: f32, %unused: f32, %y: f32, %unused_too: f32, %total: f32):
    %1 = arith.mulf %x, %y : f32
    %2 = arith.addf %total, %1 : f32
    linalg.yield %2 : f32
  } -> !t
  return %0 : !t
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: linalg.transpose ins(%arg0 : {{.*}} permutation = [2, 1, 0]
// CHECK-NEXT: return
func.func @transposes(%a: tensor<2x3x4xf32>, %b: tensor<3x4x2xf32>, %c: tensor<4x3x2xf32>) -> tensor<4x3x2xf32> {
  %0 = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%b : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x4x2xf32>) outs(%c : tensor<4x3x2xf32>) permutation = [1, 0, 2]
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: @fills
// CHECK: %[[OTHER:.*]] = linalg.pack
// CHECK: %[[SAME:.*]] = linalg.fill ins(%arg2 : f32) outs(%arg1 : tensor<2x3xf32>)
// CHECK: return %arg2, %[[OTHER]], %[[SAME]]
func.func @fills(%a: !t, %p: tensor<2x3xf32>, %x: f32, %y: f32, %i: index) -> (f32, tensor<2x3xf32>, tensor<2x3xf32>) {
  %0 = linalg.fill ins(%x : f32) outs(%a : !t) -> !t
  %1 = tensor.extract %0[%i] : !t
  %2 = linalg.pack %0 padding_value(%y : f32) inner_dims_pos = [0] inner_tiles = [3] into %p : !t -> tensor<2x3xf32>
  %3 = linalg.pack %0 padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [3] into %p : !t -> tensor<2x3xf32>
  return %1, %2, %3 : f32, tensor<2x3xf32>, tensor<2x3xf32>
}

// Packing again must write the padding, whatever was there before.
// CHECK-LABEL: @round_trips
// CHECK: %pack = linalg.pack %unpack
// CHECK: return %pack, %unpack
func.func @round_trips(%p: tensor<2x3xf32>, %a: !t, %x: f32) -> (tensor<2x3xf32>, !t) {
  %0 = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [3] into %a : tensor<2x3xf32> -> !t
  %1 = linalg.pack %0 padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [3] into %p : !t -> tensor<2x3xf32>
  %2 = linalg.unpack %1 inner_dims_pos = [0] inner_tiles = [3] into %a : tensor<2x3xf32> -> !t
  return %1, %2 : tensor<2x3xf32>, !t
}
