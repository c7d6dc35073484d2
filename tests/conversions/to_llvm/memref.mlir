// RUN: pyopt %s -lower-to-llvm | FileCheck %s
// RUN: pyopt %s -finalize-memref-to-llvm="use-aligned-alloc use-generic-functions" | FileCheck %s --check-prefix=OPTIONS

// CHECK: llvm.mlir.global private constant @table(dense<[1, 2, 3, 4]> : tensor<4xi64>) {{.*}}alignment = 32
memref.global "private" constant @table : memref<2x2xindex> = dense<[[1, 2], [3, 4]]> {alignment = 32}
// CHECK: llvm.mlir.global external @elsewhere() {{.*}} : !llvm.array<3 x f32>{{$}}
memref.global "private" @elsewhere : memref<3xf32>

// A view costs only its offset: no descriptor is built, and the strides come from the type.
// CHECK-LABEL: llvm.func @view
// CHECK-NEXT: %[[STRIDE:.*]] = llvm.mlir.constant(8 : i64)
// CHECK-NEXT: %[[OFFSET:.*]] = llvm.mul %arg7, %[[STRIDE]] overflow<nsw>
// CHECK-NEXT: %[[AT:.*]] = llvm.add %[[OFFSET]], %arg7 overflow<nsw>
// CHECK-NEXT: llvm.getelementptr inbounds %arg1[%[[AT]]]
// CHECK-NEXT: llvm.load
func.func @view(%m: memref<?x8xf32>, %i: index) -> f32 {
  %row = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<?x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %x = memref.load %row[%i] : memref<8xf32, strided<[1], offset: ?>>
  return %x : f32
}

// The aligned pointer is derived from malloc's, so LLVM knows that it aliases nothing else.
// CHECK-LABEL: llvm.func @aligned
// CHECK: %[[SIZE:.*]] = llvm.mlir.constant(104 : i64)
// CHECK: %[[RAW:.*]] = llvm.call @malloc(%[[SIZE]])
// CHECK-NOT: inttoptr
// CHECK: llvm.getelementptr inbounds %[[RAW]]
// CHECK: llvm.call @free(%[[RAW]])
// OPTIONS-LABEL: @aligned(
// OPTIONS: llvm.call @_mlir_memref_to_llvm_aligned_alloc
// OPTIONS: llvm.call @_mlir_memref_to_llvm_free
func.func @aligned(%x: f32, %i: index) {
  %m = memref.alloc() {alignment = 64} : memref<10xf32>
  memref.store %x, %m[%i] : memref<10xf32>
  memref.dealloc %m : memref<10xf32>
  return
}

// CHECK-LABEL: llvm.func @copies
// CHECK: llvm.intr.memmove
// CHECK: llvm.load
// CHECK: llvm.call @memrefCopy
func.func @copies(%a: memref<4xf32>, %b: memref<4xf32, strided<[2]>>, %c: memref<*xf32>) {
  %run = memref.alloca() : memref<4xf32>
  memref.copy %a, %run : memref<4xf32> to memref<4xf32>
  memref.copy %a, %b : memref<4xf32> to memref<4xf32, strided<[2]>>
  memref.copy %a, %c : memref<4xf32> to memref<*xf32>
  return
}

// CHECK-LABEL: llvm.func @hints
// CHECK: llvm.intr.assume %{{.*}} ["align"(%arg1,
// CHECK: llvm.getelementptr %arg1
// CHECK: "llvm.intr.prefetch"(%{{.*}}) <{cache = 1 : i32, hint = 3 : i32, rw = 0 : i32}>
// CHECK: llvm.load %{{.*}} {alignment = 4 : i64, nontemporal}
func.func @hints(%m: memref<?xvector<8xf32>, 1>, %i: index) -> vector<8xf32> {
  %a = memref.assume_alignment %m, 64 : memref<?xvector<8xf32>, 1>
  memref.prefetch %a[%i], read, locality<3>, data : memref<?xvector<8xf32>, 1>
  %v = memref.load %a[%i] {nontemporal = true} : memref<?xvector<8xf32>, 1>
  return %v : vector<8xf32>
}
