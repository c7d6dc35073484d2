// RUN: pyopt %s -buffer-hoisting -buffer-loop-hoisting | FileCheck %s --check-prefix=HOIST
// RUN: pyopt %s -promote-buffers-to-stack=max-alloc-size-in-bytes=8 | FileCheck %s --check-prefix=STACK

func.func private @use(memref<?xf32>)
func.func private @use2(memref<2xf32>)

// HOIST-LABEL: @temporaries
// HOIST-NEXT: arith.constant 0
// HOIST-NEXT: %[[SIZE:.*]] = arith.maxsi
// HOIST-NEXT: %[[A:.*]] = memref.alloc(%[[SIZE]])
// HOIST-NEXT: %[[B:.*]] = memref.alloc()
// HOIST-NEXT: affine.for
// HOIST-NEXT: affine.for
// HOIST: }
// HOIST-NEXT: }
// HOIST-NEXT: memref.dealloc %[[B]]
// HOIST-NEXT: memref.dealloc %[[A]]
// STACK-LABEL: @temporaries
// STACK-NEXT: memref.alloca() : memref<2xf32>
// STACK: memref.alloc(%
// STACK-NOT: memref.dealloc {{.*}}2xf32
func.func @temporaries(%n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %a = memref.alloc(%n) : memref<?xf32>
      %b = memref.alloc() : memref<2xf32>
      func.call @use(%a) : (memref<?xf32>) -> ()
      func.call @use2(%b) : (memref<2xf32>) -> ()
      memref.dealloc %a : memref<?xf32>
      memref.dealloc %b : memref<2xf32>
    }
  }
  return
}

// HOIST-LABEL: @carried_or_parallel
// HOIST-NEXT: affine.for
// HOIST-NEXT: memref.alloc()
// HOIST: scf.forall
// HOIST-NEXT: memref.alloc()
// STACK-LABEL: @carried_or_parallel
// STACK-NEXT: affine.for
// STACK-NEXT: memref.alloc()
// STACK: scf.forall
// STACK-NEXT: memref.alloca()
func.func @carried_or_parallel(%m: memref<2xf32>) {
  %r = affine.for %i = 0 to 4 iter_args(%old = %m) -> memref<2xf32> {
    %new = memref.alloc() : memref<2xf32>
    memref.copy %old, %new : memref<2xf32> to memref<2xf32>
    affine.yield %new : memref<2xf32>
  }
  scf.forall (%i) in (4) {
    %own = memref.alloc() : memref<2xf32>
    func.call @use2(%own) : (memref<2xf32>) -> ()
  }
  return
}

// HOIST-LABEL: @branches
// HOIST-NEXT: memref.alloc()
// HOIST-NEXT: scf.if
// HOIST: memref.alloc()
// HOIST-NEXT: cf.cond_br
func.func @branches(%c: i1, %m: memref<2xf32>) {
  %r = scf.if %c -> memref<2xf32> {
    %a = memref.alloc() : memref<2xf32>
    scf.yield %a : memref<2xf32>
  } else {
    scf.yield %m : memref<2xf32>
  }
  cf.cond_br %c, ^new, ^end(%r : memref<2xf32>)
^new:
  %b = memref.alloc() : memref<2xf32>
  cf.br ^end(%b : memref<2xf32>)
^end(%x: memref<2xf32>):
  call @use2(%x) : (memref<2xf32>) -> ()
  return
}

// STACK-LABEL: @returned
// STACK-NEXT: memref.alloc()
func.func @returned() -> memref<2xf32> {
  %a = memref.alloc() : memref<2xf32>
  return %a : memref<2xf32>
}
