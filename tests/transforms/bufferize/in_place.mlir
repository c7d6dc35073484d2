// RUN: pyopt %s -one-shot-bufferize=bufferize-function-boundaries --keep-names | FileCheck %s

// The argument is copied once, into the result. The loops only take views.
// CHECK-LABEL: @tiled_matmul(%a: memref<?x8xf32>, %b: memref<8x8xf32>, %c: memref<?x8xf32>, %n: index) -> memref<?x8xf32>
// CHECK: %[[R:.*]] = memref.alloc(%{{.*}}) {alignment = 64 : i64}
// CHECK: memref.copy %c, %[[R]]
// CHECK: scf.forall
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: %[[ROWS:.*]] = memref.subview %[[R]]
// CHECK: linalg.fill ins(%zero : f32) outs(%[[ROWS]]
// CHECK: scf.for
// CHECK: memref.subview %[[ROWS]]
// CHECK: linalg.matmul
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: return %[[R]]
func.func @tiled_matmul(%a: tensor<?x8xf32>, %b: tensor<8x8xf32>, %c: tensor<?x8xf32>, %n: index) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %r = scf.forall (%i) = (0) to (%n) step (4) shared_outs(%out = %c) -> tensor<?x8xf32> {
    %h = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
    %lhs = tensor.extract_slice %a[%i, 0] [%h, 8] [1, 1] : tensor<?x8xf32> to tensor<?x8xf32>
    %empty = tensor.empty(%h) : tensor<?x8xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x8xf32>) -> tensor<?x8xf32>
    %rows = scf.for %j = %c0 to %c8 step %c4 iter_args(%acc = %zeros) -> tensor<?x8xf32> {
      %rhs = tensor.extract_slice %b[0, %j] [8, 4] [1, 1] : tensor<8x8xf32> to tensor<8x4xf32>
      %old = tensor.extract_slice %acc[0, %j] [%h, 4] [1, 1] : tensor<?x8xf32> to tensor<?x4xf32>
      %new = linalg.matmul ins(%lhs, %rhs : tensor<?x8xf32>, tensor<8x4xf32>) outs(%old : tensor<?x4xf32>) -> tensor<?x4xf32>
      %next = tensor.insert_slice %new into %acc[0, %j] [%h, 4] [1, 1] : tensor<?x4xf32> into tensor<?x8xf32>
      scf.yield %next : tensor<?x8xf32>
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %rows into %out[%i, 0] [%h, 8] [1, 1] : tensor<?x8xf32> into tensor<?x8xf32>
    }
  }
  return %r : tensor<?x8xf32>
}

// CHECK-LABEL: @overwritten_and_elementwise
// CHECK: %[[R:.*]] = memref.alloc()
// CHECK-NEXT: linalg.fill ins(%x : f32) outs(%[[R]] :
// CHECK: linalg.exp ins(%[[R]] : memref<4xf32>) outs(%[[R]] :
func.func @overwritten_and_elementwise(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %f = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %r = linalg.exp ins(%f : tensor<4xf32>) outs(%f : tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// The temporary is computed in the window that the last op writes.
// CHECK-LABEL: @fused_tile
// CHECK: %[[TILE:.*]] = memref.subview
// CHECK-NEXT: linalg.fill ins(%x : f32) outs(%[[TILE]] :
// CHECK-NEXT: linalg.add ins(%[[TILE]], %bias : {{.*}}) outs(%[[TILE]] :
// CHECK-NEXT: return
func.func @fused_tile(%m: memref<8xf32>, %bias: tensor<4xf32>, %x: f32, %i: index) {
  %t = bufferization.to_tensor %m restrict writable : memref<8xf32> to tensor<8xf32>
  %temporary = tensor.splat %x : tensor<4xf32>
  %old = tensor.extract_slice %t[%i] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %new = linalg.add ins(%temporary, %bias : tensor<4xf32>, tensor<4xf32>) outs(%old : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %new into %t[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return
}

// CHECK-LABEL: @old_value_read_later
// CHECK: %[[OLD:.*]] = memref.alloc()
// CHECK: %[[NEW:.*]] = memref.alloc()
// CHECK: memref.copy %[[OLD]], %[[NEW]]
// CHECK: memref.store %y, %[[NEW]]
// CHECK: memref.load %[[OLD]]
// CHECK-NEXT: memref.dealloc %[[OLD]]
func.func @old_value_read_later(%x: f32, %y: f32, %i: index) -> (tensor<4xf32>, f32) {
  %old = tensor.splat %x : tensor<4xf32>
  %new = tensor.insert %y into %old[%i] : tensor<4xf32>
  %z = tensor.extract %old[%i] : tensor<4xf32>
  return %new, %z : tensor<4xf32>, f32
}

// Only the rows are copied, and not the whole.
// CHECK-LABEL: @swap_rows
// CHECK: memref.alloc() {{.*}} memref<8x8xf32>
// CHECK-NOT: memref.alloc() {{.*}} memref<8x8xf32>
// CHECK: return
func.func @swap_rows(%x: f32, %i: index, %j: index) -> tensor<8x8xf32> {
  %t = tensor.splat %x : tensor<8x8xf32>
  %a = tensor.extract_slice %t[%i, 0] [1, 8] [1, 1] : tensor<8x8xf32> to tensor<8xf32>
  %b = tensor.extract_slice %t[%j, 0] [1, 8] [1, 1] : tensor<8x8xf32> to tensor<8xf32>
  %u = tensor.insert_slice %a into %t[%j, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<8x8xf32>
  %r = tensor.insert_slice %b into %u[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @either_branch
// CHECK: %[[R:.*]] = memref.alloc()
// CHECK: scf.if %c {
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: return %[[R]]
func.func @either_branch(%c: i1, %x: f32, %v: vector<2xf32>, %mask: vector<2xi1>, %i: index) -> tensor<4xf32> {
  %t = tensor.splat %x : tensor<4xf32>
  %r = scf.if %c -> tensor<4xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<4xf32>
    scf.yield %u : tensor<4xf32>
  } else {
    %u = vector.mask %mask { vector.transfer_write %v, %t[%i] : vector<2xf32>, tensor<4xf32> } : vector<2xi1> -> tensor<4xf32>
    scf.yield %u : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// Two buffers take turns, and the one that is not returned is freed.
// CHECK-LABEL: @ping_pong
// CHECK: memref.alloc()
// CHECK: memref.copy %t
// CHECK: memref.alloc()
// CHECK: %r:2 = scf.for
// CHECK-NOT: memref.{{alloc|copy}}
// CHECK: scf.yield %spare, %now
// CHECK: memref.dealloc %r#1
func.func @ping_pong(%t: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %r:2 = scf.for %i = %n to %n step %n iter_args(%now = %t, %spare = %e) -> (tensor<4xf32>, tensor<4xf32>) {
    %next = linalg.exp ins(%now : tensor<4xf32>) outs(%spare : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %next, %now : tensor<4xf32>, tensor<4xf32>
  }
  return %r#0 : tensor<4xf32>
}

// CHECK-LABEL: @results_are_distinct
// CHECK: %[[K:.*]] = memref.get_global @__constant_2xi32
// CHECK: %[[A:.*]] = memref.alloc()
// CHECK: memref.copy %[[K]], %[[A]]
// CHECK: %[[B:.*]] = memref.alloc()
// CHECK: memref.copy %[[K]], %[[B]]
func.func @results_are_distinct() -> (tensor<2xi32>, tensor<2xi32>) {
  %k = arith.constant dense<[1, 2]> : tensor<2xi32>
  return %k, %k : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: @outside(memref<2xf32>) -> memref<2xf32>
func.func private @outside(tensor<2xf32>) -> tensor<2xf32>

// CHECK-LABEL: @calls_pass_contiguous_buffers
// CHECK: %[[A:.*]] = memref.alloc()
// CHECK: memref.copy
// CHECK: %r = call_indirect %f(%[[A]])
// CHECK-DAG: memref.dealloc %[[A]]
// CHECK-DAG: memref.dealloc %r
func.func @calls_pass_contiguous_buffers(%t: tensor<4xf32>) {
  %f = func.constant @outside : (tensor<2xf32>) -> tensor<2xf32>
  %s = tensor.extract_slice %t[0] [2] [2] : tensor<4xf32> to tensor<2xf32>
  %r = func.call_indirect %f(%s) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// CHECK-LABEL: @into_the_callers_buffer
// CHECK-NEXT: linalg.exp ins(%m : memref<4xf32>) outs(%m :
func.func @into_the_callers_buffer(%m: memref<4xf32>) {
  %t = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %r = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %r in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}
