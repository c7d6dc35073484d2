// RUN: pyopt %s -canonicalize --keep-names | FileCheck %s

// CHECK-LABEL: @dim_through_producers
// CHECK-NEXT: return %n, %n, %n
func.func @dim_through_producers(%m: memref<8x8xf32>, %n: index, %x: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %row = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<8x8xf32> to memref<?xf32, strided<[1]>>
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %f) -> tensor<?xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<?xf32>
    scf.yield %u : tensor<?xf32>
  }
  %a = memref.dim %row, %c0 : memref<?xf32, strided<[1]>>
  %b = tensor.dim %f, %c0 : tensor<?xf32>
  %c = tensor.dim %r, %c0 : tensor<?xf32>
  return %a, %b, %c : index, index, index
}

// CHECK-LABEL: @dim_of_a_growing_tensor
// CHECK: tensor.dim %r
func.func @dim_of_a_growing_tensor(%init: tensor<?xf32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %init) -> tensor<?xf32> {
    %u = tensor.concat dim(0) %t, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %u : tensor<?xf32>
  }
  %d = tensor.dim %r, %c0 : tensor<?xf32>
  return %d : index
}

// CHECK-LABEL: @constants_become_static
// CHECK: %[[A:.*]] = memref.alloc() : memref<4xf32>
// CHECK: %[[V:.*]] = memref.subview %[[A]][1] [3] [1]
// CHECK: memref.load %[[V]]
func.func @constants_become_static(%i: index) -> f32 {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %m = memref.alloc(%c4) : memref<?xf32>
  %v = memref.subview %m[%c1] [%c3] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %x = memref.load %v[%i] : memref<?xf32, strided<[1], offset: ?>>
  return %x : f32
}

// Static numbers like these would not verify.
// CHECK-LABEL: @bad_constants_stay_dynamic
// CHECK: tensor.empty(%negative)
// CHECK: tensor.extract_slice %t[%far]
func.func @bad_constants_stay_dynamic(%t: tensor<4xf32>) -> (tensor<?xf32>, tensor<2xf32>) {
  %negative = arith.constant -1 : index
  %far = arith.constant 3 : index
  %e = tensor.empty(%negative) : tensor<?xf32>
  %s = tensor.extract_slice %t[%far] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %e, %s : tensor<?xf32>, tensor<2xf32>
}

// CHECK-LABEL: @casts_move_past_insertions
// CHECK-NEXT: %[[R:.*]] = tensor.insert_slice %s into %t[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
// CHECK-NEXT: tensor.cast %[[R]]
func.func @casts_move_past_insertions(%s: tensor<2xf32>, %t: tensor<4xf32>, %n: index) -> tensor<?xf32> {
  %a = tensor.cast %s : tensor<2xf32> to tensor<?xf32>
  %b = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %r = tensor.insert_slice %a into %b[0] [%n] [1] : tensor<?xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @static_padding
// CHECK: tensor.pad %t low[1] high[1]
// CHECK: tensor<2xf32> to tensor<4xf32>
func.func @static_padding(%t: tensor<2xf32>, %x: f32) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %r = tensor.pad %t low[%c1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @elements
// CHECK-NEXT: %[[K:.*]] = arith.constant 3 : index
// CHECK-NEXT: return %x, %i, %[[K]], %x
func.func @elements(%t: tensor<4xindex>, %i: index, %x: index) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %u = tensor.insert %x into %t[%i] : tensor<4xindex>
  %g = tensor.generate {
  ^bb0(%j: index):
    tensor.yield %j : index
  } : tensor<4xindex>
  %k = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xindex>
  %f = tensor.from_elements %i, %x : tensor<2xindex>
  %a = tensor.extract %u[%i] : tensor<4xindex>
  %b = tensor.extract %g[%i] : tensor<4xindex>
  %c = tensor.extract %k[%c1, %c0] : tensor<2x2xindex>
  %d = tensor.extract %f[%c1] : tensor<2xindex>
  return %a, %b, %c, %d : index, index, index, index
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: return %t, %s, %t
func.func @round_trips(%t: tensor<4xf32>, %s: tensor<2xf32>, %i: index) -> (tensor<4xf32>, tensor<2xf32>, tensor<4xf32>) {
  %part = tensor.extract_slice %t[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %a = tensor.insert_slice %part into %t[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>
  %whole = tensor.insert_slice %s into %t[%i] [2] [1] : tensor<2xf32> into tensor<4xf32>
  %b = tensor.extract_slice %whole[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %rows = tensor.expand_shape %t [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %c = tensor.collapse_shape %rows [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  return %a, %b, %c : tensor<4xf32>, tensor<2xf32>, tensor<4xf32>
}

// CHECK-LABEL: @another_split_is_no_round_trip
// CHECK: tensor.expand_shape
func.func @another_split_is_no_round_trip(%t: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [%m, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @flat_stays_flat
// CHECK-NEXT: return %t
func.func @flat_stays_flat(%t: tensor<?xf32>, %shape: tensor<1xindex>) -> tensor<?xf32> {
  %r = tensor.reshape %t(%shape) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @idle_memory
// CHECK-NEXT: %[[S:.*]] = arith.constant 2 : index
// CHECK-NEXT: return %[[S]]
func.func @idle_memory(%m: memref<4xf32, strided<[2]>>, %x: f32) -> index {
  %unread = memref.alloc() : memref<f32>
  memref.store %x, %unread[] : memref<f32>
  memref.dealloc %unread : memref<f32>
  memref.copy %m, %m : memref<4xf32, strided<[2]>> to memref<4xf32, strided<[2]>>
  %0:4 = memref.extract_strided_metadata %m : memref<4xf32, strided<[2]>> -> memref<f32>, index, index, index
  return %0#3 : index
}

// No elements may be split in any way.
// CHECK-LABEL: @regrouping_an_empty_tensor
// CHECK: tensor.expand_shape %flat {{.*}} output_shape [0, %n]
func.func @regrouping_an_empty_tensor(%t: tensor<0x?xf32>, %n: index) -> tensor<0x?xf32> {
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<0x?xf32> into tensor<?xf32>
  %split = tensor.expand_shape %flat [[0, 1]] output_shape [0, %n] : tensor<?xf32> into tensor<0x?xf32>
  return %split : tensor<0x?xf32>
}

// CHECK-LABEL: @weights_left_out
// CHECK: tensor.collapse_shape %weights
// CHECK-NEXT: tensor.extract %weights
func.func @weights_left_out() -> (tensor<4xf32>, f32) {
  %c1 = arith.constant 1 : index
  %weights = arith.constant dense_resource<__elided__> : tensor<2x2xf32>
  %flat = tensor.collapse_shape %weights [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %last = tensor.extract %weights[%c1, %c1] : tensor<2x2xf32>
  return %flat, %last : tensor<4xf32>, f32
}
