// RUN: pyopt %s -convert-scf-to-cf --keep-names -verify-diagnostics | FileCheck %s

func.func private @use(memref<?xf32>)

// CHECK-LABEL: @for
// CHECK: cf.br ^bb1(%lower, %x : index, f32)
// CHECK: ^bb1(%i: index, %sum: f32):
// CHECK: %[[MORE:.*]] = arith.cmpi slt, %i, %upper
// CHECK: cf.cond_br %[[MORE]], ^bb2, ^bb3
// CHECK: %[[NEXT:.*]] = arith.addi %i, %step overflow<nsw>
// CHECK: cf.br ^bb1(%[[NEXT]], %twice : index, f32)
// CHECK: return %sum
func.func @for(%lower: index, %upper: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %lower to %upper step %step iter_args(%sum = %x) -> f32 {
    %twice = arith.addf %sum, %sum : f32
    scf.yield %twice : f32
  }
  return %r : f32
}

// A case that does not fit in 32 bits is not cut short.
// CHECK-LABEL: @switch
// CHECK: cf.switch %{{.*}} : i64
// CHECK: 4294967296: ^bb2
func.func @switch(%n: index) {
  scf.index_switch %n case 4294967296 { scf.yield } default {}
  return
}

// CHECK-LABEL: @temporaries
// CHECK-NEXT: %small = memref.alloca()
// CHECK: %[[TOP:.*]] = llvm.intr.stacksave
// CHECK: %dynamic = memref.alloca(%n)
// CHECK: llvm.intr.stackrestore %[[TOP]]
func.func @temporaries(%n: index) {
  scf.forall (%i) in (%n) {
    %small = memref.alloca() : memref<4xf32>
    %dynamic = memref.alloca(%n) : memref<?xf32>
    func.call @use(%dynamic) : (memref<?xf32>) -> ()
  }
  return
}

// Each iteration can still read the buffer of the one before.
// CHECK-LABEL: @survivor
// CHECK-NOT: stacksave
// CHECK: ^bb2:
// CHECK-NEXT: memref.alloca()
func.func @survivor(%n: index, %m: memref<?xf32>) {
  %r = scf.for %i = %n to %n step %n iter_args(%last = %m) -> memref<?xf32> {
    %new = memref.alloca() : memref<4xf32>
    %view = memref.cast %new : memref<4xf32> to memref<?xf32>
    scf.yield %view : memref<?xf32>
  }
  return
}

func.func @left_alone(%c: i1, %t: tensor<4xf32>) {
  // expected-warning @+1 {{run -one-shot-bufferize first}}
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {}
  affine.for %i = 0 to 4 {
    // expected-warning @+1 {{'affine.for' cannot hold branches}}
    scf.if %c {}
  }
  return
}
