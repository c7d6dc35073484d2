// RUN: pyopt %s -inline --keep-names -split-input-file | FileCheck %s
// RUN: echo '' | pyopt -inline=default-pipeline=cse 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: warning: {{.*}} give the passes of 'cse' after -inline instead

// CHECK-NOT: private
// CHECK-LABEL: @chain
// CHECK-NEXT: arith.constant 12
func.func private @double(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func private @quadruple(%x: i32) -> i32 {
  %y = call @double(%x) : (i32) -> i32
  %z = call @double(%y) : (i32) -> i32
  return %z : i32
}
func.func @chain() -> i32 {
  %three = arith.constant 3 : i32
  %r = call @quadruple(%three) : (i32) -> i32
  return %r : i32
}

// -----

func.func private @use(i32)
func.func private @maybe_use(%c: i1, %x: i32) {
  cf.cond_br %c, ^yes, ^no
^yes:
  call @use(%x) : (i32) -> ()
  return
^no:
  return
}

// CHECK-LABEL: @several_blocks
// CHECK-NEXT: cf.cond_br %c
// CHECK: affine.for
// CHECK-NEXT: scf.execute_region
// CHECK-NEXT: cf.cond_br %c
func.func @several_blocks(%c: i1, %x: i32) {
  call @maybe_use(%c, %x) : (i1, i32) -> ()
  affine.for %i = 0 to 4 { func.call @maybe_use(%c, %x) : (i1, i32) -> () }
  return
}

// -----

// CHECK-LABEL: func.func private @even
// CHECK-NEXT: call @even
// CHECK-NOT: @odd
func.func private @even() {
  call @odd() : () -> ()
  return
}
func.func private @odd() {
  call @even() : () -> ()
  return
}
func.func private @marked() attributes {no_inline} { return }
func.func private @plain() { return }

// CHECK-LABEL: @refused
// CHECK-NEXT: call @even
// CHECK-NEXT: call @marked
// CHECK-NEXT: call @plain() {no_inline}
// CHECK-NEXT: return
func.func @refused() {
  call @even() : () -> ()
  call @marked() : () -> ()
  call @plain() {no_inline} : () -> ()
  call @plain() : () -> ()
  return
}

// -----

func.func private @fill(memref<?xf32>)
func.func private @scratch(%n: index) {
  %buffer = memref.alloca(%n) : memref<?xf32>
  call @fill(%buffer) : (memref<?xf32>) -> ()
  return
}
func.func private @clear(%m: memref<?xf32>, %n: index, %zero: f32) {
  affine.for %k = 0 to %n { affine.store %zero, %m[%k] : memref<?xf32> }
  return
}

// The stack must not grow with the loop, and %i cannot be the symbol in a bound.
// CHECK-LABEL: @in_loop
// CHECK: memref.alloca_scope
// CHECK-NEXT: memref.alloca(%i)
// CHECK: affine.for %k = 0 to %n
// CHECK: call @clear(%m, %i, %zero)
func.func @in_loop(%m: memref<?xf32>, %n: index, %zero: f32) {
  affine.for %i = 0 to %n {
    func.call @scratch(%i) : (index) -> ()
    func.call @clear(%m, %n, %zero) : (memref<?xf32>, index, f32) -> ()
    func.call @clear(%m, %i, %zero) : (memref<?xf32>, index, f32) -> ()
  }
  return
}

// -----

func.func private @put(%m: memref<?xindex>, %at: index) {
  affine.store %at, %m[%at] : memref<?xindex>
  return
}

// MLIR would take %at as a symbol, but only until its loop is simplified away.
// CHECK-LABEL: @fleeting_symbol
// CHECK: call @put
func.func @fleeting_symbol(%m: memref<?xindex>, %n: index) {
  scf.forall (%i) in (%n) {
    %at = affine.for %j = 0 to 1 iter_args(%x = %n) -> index { affine.yield %i : index }
    func.call @put(%m, %at) : (memref<?xindex>, index) -> ()
  }
  return
}
