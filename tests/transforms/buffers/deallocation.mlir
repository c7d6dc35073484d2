// RUN: pyopt %s -split-input-file -verify-diagnostics -buffer-deallocation-pipeline | FileCheck %s

func.func private @use(memref<2xf32>)

// CHECK-LABEL: @after_last_use
// CHECK-NEXT: %[[A:.*]] = memref.alloc
// CHECK-NEXT: call @use
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: call @use
// CHECK-NEXT: return
func.func @after_last_use(%m: memref<2xf32>) {
  %a = memref.alloc() : memref<2xf32>
  call @use(%a) : (memref<2xf32>) -> ()
  call @use(%m) : (memref<2xf32>) -> ()
  return
}

// CHECK-LABEL: @freed_already
// CHECK: memref.dealloc
// CHECK-NEXT: return
func.func @freed_already() {
  %a = memref.alloc() : memref<2xf32>
  call @use(%a) : (memref<2xf32>) -> ()
  memref.dealloc %a : memref<2xf32>
  return
}

// CHECK-LABEL: @freed_on_one_path
// CHECK-NOT: scf.if
// CHECK: memref.dealloc
// CHECK-NEXT: return
func.func @freed_on_one_path(%c: i1) {
  %a = memref.alloc() : memref<2xf32>
  call @use(%a) : (memref<2xf32>) -> ()
  scf.if %c {
    memref.dealloc %a : memref<2xf32>
  }
  return
}

// The flag is just the branch's condition.
// CHECK-LABEL: @new_or_borrowed
// CHECK: call @use(%[[R:.*]]) :
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: memref.dealloc %[[R]]
func.func @new_or_borrowed(%c: i1, %m: memref<2xf32>) {
  %r = scf.if %c -> memref<2xf32> {
    %a = memref.alloc() : memref<2xf32>
    scf.yield %a : memref<2xf32>
  } else {
    scf.yield %m : memref<2xf32>
  }
  call @use(%r) : (memref<2xf32>) -> ()
  return
}

// CHECK-LABEL: @while_loop
// CHECK: scf.while {{.*}} : (memref<2xf32>, i1) -> (memref<2xf32>, i1)
// CHECK: } do {
// CHECK: memref.dealloc
// CHECK: scf.yield %{{.*}}, %true
// CHECK: memref.dealloc
func.func @while_loop(%c: i1, %m: memref<2xf32>) {
  %r = scf.while (%x = %m) : (memref<2xf32>) -> memref<2xf32> {
    scf.condition(%c) %x : memref<2xf32>
  } do {
  ^bb0(%x: memref<2xf32>):
    %next = bufferization.clone %x : memref<2xf32> to memref<2xf32>
    scf.yield %next : memref<2xf32>
  }
  call @use(%r) : (memref<2xf32>) -> ()
  return
}

// -----

// A caller outside the module gets a copy that it can free. One inside keeps the alias, and frees nothing.
// CHECK-LABEL: @identity
// CHECK-NEXT: return %arg0
// CHECK-LABEL: @entry
// CHECK-NEXT: call @identity
// CHECK-NEXT: bufferization.clone
// CHECK-NEXT: return
func.func private @identity(%m: memref<2xf32>) -> memref<2xf32> {
  return %m : memref<2xf32>
}
func.func @entry(%m: memref<2xf32>) -> memref<2xf32> {
  %r = call @identity(%m) : (memref<2xf32>) -> memref<2xf32>
  return %r : memref<2xf32>
}

// -----

// CHECK-LABEL: @escapes
// CHECK-NOT: dealloc
// CHECK: return
func.func @escapes(%list: memref<memref<2xf32>>) {
  // expected-warning @below {{is left unfreed: it cannot be followed through 'memref.store'}}
  %a = memref.alloc() : memref<2xf32>
  memref.store %a, %list[] : memref<memref<2xf32>>
  return
}
