// RUN: pyopt %s -convert-scf-to-threads | FileCheck %s

// The captures keep their types, constants are cloned, and an allocation that nothing else views is noalias.
// CHECK-LABEL: func.func private @static.range(%arg0: index, %arg1: index, %arg2: memref<4x8xf32>, %arg3: memref<4x8xf32> {llvm.noalias})
// CHECK: arith.constant 2.0
// CHECK: scf.for
// CHECK: scf.for
// CHECK: scf.forall
// CHECK: func.func private @static.worker(%arg0: !llvm.ptr)
// CHECK: llvm.call @omp_get_thread_num
// CHECK: call @static.range
// CHECK: func.func @static(
// CHECK-NOT: scf.if
// CHECK: llvm.call @GOMP_parallel
func.func @static(%in: memref<4x8xf32>) {
  %out = memref.alloc() : memref<4x8xf32>
  %two = arith.constant 2.0 : f32
  scf.forall (%i, %j) in (4, 2) {
    scf.forall (%k) in (4) {
      %x = memref.load %in[%i, %k] : memref<4x8xf32>
      %y = arith.mulf %x, %two : f32
      memref.store %y, %out[%i, %k] : memref<4x8xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func private @dynamic.range(%arg0: index, %arg1: index, %arg2: memref<8xf32>, %arg3: memref<?xf32>)
// CHECK: func.func @dynamic(
// CHECK: scf.if
// CHECK: llvm.call @GOMP_parallel
// CHECK: else
// CHECK: func.call @dynamic.range
func.func @dynamic(%n: index) {
  %m = memref.alloc() : memref<8xf32>
  %alias = memref.cast %m : memref<8xf32> to memref<?xf32>
  scf.forall (%i) in (%n) {
    %x = memref.load %m[%i] : memref<8xf32>
    memref.store %x, %alias[%i] : memref<?xf32>
  }
  return
}

func.func private @printNewline()
func.func @reports() {
  call @printNewline() : () -> ()
  return
}

// CHECK-LABEL: func.func @stays_serial
// CHECK-COUNT-3: scf.forall
// CHECK-NOT: GOMP_parallel
func.func @stays_serial(%t: tensor<4xf32>) {
  scf.forall (%i) in (4) {
    func.call @reports() : () -> ()
  }
  scf.forall (%i) in (1) {
  }
  scf.forall (%i) in (4) {
    %x = tensor.extract %t[%i] : tensor<4xf32>
  }
  return
}
