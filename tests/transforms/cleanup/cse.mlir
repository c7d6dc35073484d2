// RUN: pyopt %s -cse --keep-names | FileCheck %s

func.func private @use(f32)

// CHECK-LABEL: @pure
// CHECK: return %a, %a, %c, %d, %fast
func.func @pure(%x: f32, %y: f32) -> (f32, f32, f32, f32, f32) {
  %a = arith.addf %x, %y : f32
  %b = arith.addf %y, %x : f32
  %c = arith.subf %x, %y : f32
  %d = arith.subf %y, %x : f32
  %fast = arith.addf %x, %y fastmath<fast> : f32
  return %a, %b, %c, %d, %fast : f32, f32, f32, f32, f32
}

// CHECK-LABEL: @signed_zeros_and_buffers
// CHECK: return %plus, %minus, %m, %n
func.func @signed_zeros_and_buffers() -> (f32, f32, memref<f32>, memref<f32>) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %m = memref.alloc() : memref<f32>
  %n = memref.alloc() : memref<f32>
  return %plus, %minus, %m, %n : f32, f32, memref<f32>, memref<f32>
}

// CHECK-LABEL: @reads
// CHECK: memref.store %first, %other
// CHECK: return %first, %first, %after
func.func @reads(%m: memref<f32>, %other: memref<f32>, %c: i1) -> (f32, f32, f32) {
  %first = memref.load %m[] : memref<f32>
  %second = memref.load %m[] : memref<f32>
  scf.if %c {
    %inside = memref.load %m[] : memref<f32>
    memref.store %inside, %other[] : memref<f32>
  }
  %after = memref.load %m[] : memref<f32>
  return %first, %second, %after : f32, f32, f32
}

// The store comes before the load of the next iteration.
// CHECK-LABEL: @read_in_loop
// CHECK: arith.addf %inside, %before
func.func @read_in_loop(%m: memref<f32>) {
  %before = memref.load %m[] : memref<f32>
  affine.for %i = 0 to 4 {
    %inside = memref.load %m[] : memref<f32>
    %sum = arith.addf %inside, %before : f32
    memref.store %sum, %m[] : memref<f32>
  }
  return
}

// CHECK-LABEL: @regions
// CHECK: return %a, %a, %c
func.func @regions(%x: f32) -> (f32, f32, f32) {
  %a = affine.for %i = 0 to 4 iter_args(%s = %x) -> f32 {
    %t = arith.subf %s, %x : f32
    affine.yield %t : f32
  }
  %b = affine.for %i = 0 to 4 iter_args(%s = %x) -> f32 {
    %t = arith.subf %s, %x : f32
    affine.yield %t : f32
  }
  %c = affine.for %i = 0 to 4 iter_args(%s = %x) -> f32 {
    %t = arith.subf %x, %s : f32
    affine.yield %t : f32
  }
  return %a, %b, %c : f32, f32, f32
}

// CHECK-LABEL: @dominance
// CHECK: call @use(%left)
// CHECK: return %entry, %joined
func.func @dominance(%c: i1, %x: f32) -> (f32, f32) {
  %entry = arith.negf %x : f32
  func.call @use(%entry) : (f32) -> ()
  cf.cond_br %c, ^left, ^join
^left:
  %left = arith.mulf %x, %x : f32
  func.call @use(%left) : (f32) -> ()
  cf.br ^join
^join:
  %again = arith.negf %x : f32
  %joined = arith.mulf %x, %x : f32
  return %again, %joined : f32, f32
}
