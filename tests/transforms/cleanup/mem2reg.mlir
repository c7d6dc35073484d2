// RUN: pyopt %s -split-input-file -mem2reg | FileCheck %s

// CHECK-LABEL: @blocks
// CHECK-NEXT: cf.cond_br %{{.*}}, ^[[SET:.*]], ^[[END:.*]](%[[A:.*]] : i32)
// CHECK: ^[[END]](%[[X:.*]]: i32):
// CHECK-NEXT: return %[[X]]
func.func @blocks(%c: i1, %a: i32, %b: i32) -> i32 {
  %x = memref.alloca() : memref<i32>
  %never_read = memref.alloca() : memref<1xi32>
  memref.store %a, %x[] : memref<i32>
  cf.cond_br %c, ^set, ^end
^set:
  memref.store %b, %x[] : memref<i32>
  affine.store %b, %never_read[0] : memref<1xi32>
  cf.br ^end
^end:
  %r = memref.load %x[] : memref<i32>
  return %r : i32
}

// -----

// CHECK-LABEL: @regions
// CHECK-NEXT: %[[R:.*]] = affine.for {{.*}} iter_args(%[[OLD:.*]] = %{{.*}})
// CHECK: %[[NEW:.*]] = scf.if
// CHECK: } else {
// CHECK-NEXT: scf.yield %[[OLD]]
// CHECK: affine.yield %[[NEW]]
// CHECK: return %[[R]]
func.func @regions(%c: i1, %a: f32) -> f32 {
  %x = memref.alloca() : memref<f32>
  affine.store %a, %x[] : memref<f32>
  affine.for %i = 0 to 8 {
    scf.if %c {
      %old = memref.load %x[] : memref<f32>
      %new = arith.addf %old, %a : f32
      memref.store %new, %x[] : memref<f32>
    }
  }
  %r = memref.load %x[] : memref<f32>
  return %r : f32
}

// -----

// CHECK-LABEL: @address_in_a_slot
// CHECK-NEXT: llvm.mlir.constant
// CHECK-NEXT: llvm.return %arg0
llvm.func @address_in_a_slot(%a: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %x = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  %p = llvm.alloca %one x !llvm.ptr : (i64) -> !llvm.ptr
  llvm.store %x, %p : !llvm.ptr, !llvm.ptr
  %q = llvm.load %p : !llvm.ptr -> !llvm.ptr
  llvm.store %a, %q : i32, !llvm.ptr
  %r = llvm.load %x : !llvm.ptr -> i32
  llvm.return %r : i32
}

// -----

// CHECK-LABEL: @left_in_memory
// CHECK-COUNT-3: memref.alloca
func.func @left_in_memory(%a: i32, %i: index) {
  %passed = memref.alloca() : memref<i32>
  %raced = memref.alloca() : memref<i32>
  %array = memref.alloca() : memref<2xi32>
  call @use(%passed) : (memref<i32>) -> ()
  scf.forall (%j) in (4) {
    memref.store %a, %raced[] : memref<i32>
  }
  memref.store %a, %array[%i] : memref<2xi32>
  return
}
func.func private @use(memref<i32>)
