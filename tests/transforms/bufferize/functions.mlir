// RUN: pyopt %s -split-input-file -verify-diagnostics -bufferize-module -mlir-print-local-scope | FileCheck %s
// RUN: %if mlir-opt %{ pyopt %s -split-input-file -verify-diagnostics -bufferize-module | %mlir-opt -split-input-file -o /dev/null %}

func.func private @unknown(tensor<4xf32>)
func.func private @reads(tensor<4xf32> {bufferization.access = "read"})

// An external function gets a copy of what is still needed, and of what is not the caller's to overwrite.
// CHECK-LABEL: @external
//       CHECK:   %[[A:.*]] = memref.alloc
//  CHECK-NEXT:   memref.copy %arg0, %[[A]]
//  CHECK-NEXT:   call @unknown(%[[A]])
//       CHECK:   call @reads(%arg0)
//       CHECK:   linalg.fill {{.*}} outs(%[[T:.*]] :
//       CHECK:   memref.copy %[[T]], %[[B:.*]] :
//  CHECK-NEXT:   call_indirect %f(%[[B]])
//   CHECK-NOT:   memref.copy
//       CHECK:   call @unknown(%[[T]])
func.func @external(%lent: tensor<4xf32>, %x: f32) {
  call @unknown(%lent) : (tensor<4xf32>) -> ()
  call @reads(%lent) : (tensor<4xf32>) -> ()
  %t = tensor.splat %x : tensor<4xf32>
  %f = func.constant @unknown : (tensor<4xf32>) -> ()
  func.call_indirect %f(%t) : (tensor<4xf32>) -> ()
  call @unknown(%t) : (tensor<4xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @writable(%arg0: memref<4xf32>, %arg1: f32, %arg2: index)
//  CHECK-NEXT:   memref.store %arg1, %arg0
func.func @writable(%t: tensor<4xf32> {bufferization.writable = true}, %x: f32, %i: index) -> f32 {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  %first = arith.constant 0 : index
  %y = tensor.extract %u[%first] : tensor<4xf32>
  return %y : f32
}

// CHECK-LABEL: @lends_a_copy
//       CHECK:   memref.copy %arg0, %[[COPY:.*]] :
//  CHECK-NEXT:   call @writable(%[[COPY]],
func.func @lends_a_copy(%t: tensor<4xf32>, %x: f32, %i: index) -> f32 {
  %y = call @writable(%t, %x, %i) : (tensor<4xf32>, f32, index) -> f32
  return %y : f32
}

// -----

// CHECK-LABEL: @laid_out(%arg0: memref<4xf32, affine_map<(d0) -> (d0 * 2)>>,
func.func @laid_out(%t: tensor<4xf32> {bufferization.buffer_layout = affine_map<(i) -> (i * 2)>}, %i: index) -> f32 {
  %x = tensor.extract %t[%i] : tensor<4xf32>
  return %x : f32
}

// CHECK-LABEL: @lays_out
//       CHECK:   %[[SPREAD:.*]] = memref.alloc() {{.*}}(d0 * 2)
//  CHECK-NEXT:   memref.copy %arg0, %[[SPREAD]]
//  CHECK-NEXT:   call @laid_out(%[[SPREAD]],
//  CHECK-NEXT:   memref.dealloc %[[SPREAD]]
func.func @lays_out(%t: tensor<4xf32>, %i: index) -> f32 {
  %x = call @laid_out(%t, %i) : (tensor<4xf32>, index) -> f32
  return %x : f32
}

// CHECK-LABEL: @without_strides
//       CHECK:   memref.copy %arg0, %[[PLAIN:.*]] :
//       CHECK:   memref.subview %[[PLAIN]]
func.func @without_strides(%t: tensor<4xf32> {bufferization.buffer_layout = affine_map<(i) -> (i mod 2, i floordiv 2)>})
    -> tensor<2xf32> {
  %half = tensor.extract_slice %t[1] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %half : tensor<2xf32>
}

// -----

func.func private @laid_out(tensor<4xf32> {bufferization.buffer_layout = affine_map<(i) -> (i * 2)>})
func.func @address() {
  // expected-error @+1 {{a call through it would not follow the function's bufferization.buffer_layout}}
  %f = func.constant @laid_out : (tensor<4xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @pointers
//       CHECK:   memref.alloc() {{.*}} : memref<4xi64>
//       CHECK:   %[[ADDRESS:.*]] = llvm.ptrtoint %arg1
//  CHECK-NEXT:   memref.store %[[ADDRESS]]
//       CHECK:   %[[LOADED:.*]] = memref.load
//       CHECK:   llvm.inttoptr %[[LOADED]] : i64 to !llvm.ptr
func.func @pointers(%p: !llvm.ptr, %q: !llvm.ptr, %i: index) -> !llvm.ptr {
  %all = tensor.splat %p : tensor<4x!llvm.ptr>
  %one = tensor.insert %q into %all[%i] : tensor<4x!llvm.ptr>
  %empty = tensor.empty() : tensor<4x!llvm.ptr>
  %copy = linalg.copy ins(%one : tensor<4x!llvm.ptr>) outs(%empty : tensor<4x!llvm.ptr>) -> tensor<4x!llvm.ptr>
  %next = linalg.map ins(%copy : tensor<4x!llvm.ptr>) outs(%empty : tensor<4x!llvm.ptr>) (%in: !llvm.ptr, %out: !llvm.ptr) {
    %moved = llvm.getelementptr %in[1] : (!llvm.ptr) -> !llvm.ptr, f32
    linalg.yield %moved : !llvm.ptr
  }
  %r = tensor.extract %next[%i] : tensor<4x!llvm.ptr>
  return %r : !llvm.ptr
}
