// Each op prints as it is written.
// RUN: pyopt %s --keep-names | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic --keep-names | pyopt --keep-names | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 64 : i64}
// CHECK: memref.global @scratch : memref<4xf32> = uninitialized
memref.global @scratch : memref<4xf32> = uninitialized
// CHECK: memref.global "private" @elsewhere : memref<f32>
memref.global "private" @elsewhere : memref<f32>

func.func @memory(%n: index, %x: f32) {
  // CHECK: %heap = memref.alloc(%n)[%n] {alignment = 16 : i64} : memref<?xf32, strided<[1], offset: ?>>
  %heap = memref.alloc(%n)[%n] {alignment = 16 : i64} : memref<?xf32, strided<[1], offset: ?>>
  // CHECK: %stack = memref.alloca() : memref<4xf32>
  %stack = memref.alloca() : memref<4xf32>
  // CHECK: %g = memref.get_global @scratch : memref<4xf32>
  %g = memref.get_global @scratch : memref<4xf32>
  // CHECK: memref.store %x, %stack[%n] {nontemporal = true} : memref<4xf32>
  memref.store %x, %stack[%n] {nontemporal = true} : memref<4xf32>
  // CHECK: %y = memref.load %stack[%n] : memref<4xf32>
  %y = memref.load %stack[%n] : memref<4xf32>
  // CHECK: memref.prefetch %stack[%n], write, locality<2>, data : memref<4xf32>
  memref.prefetch %stack[%n], write, locality<2>, data : memref<4xf32>
  // CHECK: memref.copy %stack, %g : memref<4xf32> to memref<4xf32>
  memref.copy %stack, %g : memref<4xf32> to memref<4xf32>
  // CHECK: memref.dealloc %heap : memref<?xf32, strided<[1], offset: ?>>
  memref.dealloc %heap : memref<?xf32, strided<[1], offset: ?>>
  // CHECK: %z = memref.alloca_scope -> (f32) {
  %z = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %y : f32
  }
  return
}

func.func @views(%m: memref<4x6xf32>, %bytes: memref<64xi8>, %shape: memref<1xindex>, %n: index) {
  // CHECK: %any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  %any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  // CHECK: %d = memref.dim %any, %n : memref<*xf32>
  %d = memref.dim %any, %n : memref<*xf32>
  // CHECK: %r = memref.rank %any : memref<*xf32>
  %r = memref.rank %any : memref<*xf32>
  // CHECK: %row = memref.subview %m[2, 0] [1, %n] [1, 2] : memref<4x6xf32> to memref<?xf32, strided<[2], offset: 12>>
  %row = memref.subview %m[2, 0] [1, %n] [1, 2] : memref<4x6xf32> to memref<?xf32, strided<[2], offset: 12>>
  // CHECK: %t = memref.transpose %m (d0, d1) -> (d1, d0) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  %t = memref.transpose %m (d0, d1) -> (d1, d0) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  // CHECK: %flat = memref.collapse_shape %m {{\[\[}}0, 1]] : memref<4x6xf32> into memref<24xf32>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  // CHECK: %rows = memref.expand_shape %flat {{\[\[}}0, 1]] output_shape [3, 8] : memref<24xf32> into memref<3x8xf32>
  %rows = memref.expand_shape %flat [[0, 1]] output_shape [3, 8] : memref<24xf32> into memref<3x8xf32>
  // CHECK: %other = memref.reshape %m(%shape) : (memref<4x6xf32>, memref<1xindex>) -> memref<?xf32>
  %other = memref.reshape %m(%shape) : (memref<4x6xf32>, memref<1xindex>) -> memref<?xf32>
  // CHECK: %raw = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<4x6xf32> to memref<?xf32>
  %raw = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<4x6xf32> to memref<?xf32>
  // CHECK: %v = memref.view %bytes[%n][%n] : memref<64xi8> to memref<?xf32>
  %v = memref.view %bytes[%n][%n] : memref<64xi8> to memref<?xf32>
  // CHECK: %aligned = memref.assume_alignment %m, 16 : memref<4x6xf32>
  %aligned = memref.assume_alignment %m, 16 : memref<4x6xf32>
  // CHECK: %p = memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  %p = memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  // CHECK: %base, %o, %size, %step = memref.extract_strided_metadata %v : memref<?xf32> -> memref<f32>, index, index, index
  %base, %o, %size, %step = memref.extract_strided_metadata %v : memref<?xf32> -> memref<f32>, index, index, index
  return
}

// CHECK: memref.global @shared : memref<4xf32, #gpu.address_space<workgroup>>
memref.global @shared : memref<4xf32, #gpu.address_space<workgroup>>
