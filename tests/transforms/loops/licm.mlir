// RUN: pyopt %s -loop-invariant-code-motion --keep-names | FileCheck %s

func.func private @use(index, index, index, index)

// CHECK-LABEL: @levels
// CHECK-NEXT: %outermost =
// CHECK-NEXT: %chosen = scf.if
// CHECK: affine.for %i
// CHECK-NEXT: %middle =
// CHECK-NEXT: scf.forall
// CHECK-NEXT: %captures = scf.if
func.func @levels(%n: index, %c: i1) {
  affine.for %i = 0 to %n {
    scf.forall (%j) in (%n) {
      %outermost = arith.muli %n, %n : index
      %middle = arith.addi %outermost, %i : index
      %chosen = scf.if %c -> index { scf.yield %n : index } else { scf.yield %outermost : index }
      %captures = scf.if %c -> index { scf.yield %n : index } else { scf.yield %j : index }
      func.call @use(%outermost, %middle, %chosen, %captures) : (index, index, index, index) -> ()
    }
  }
  return
}

// CHECK-LABEL: @never_speculates
// CHECK: %half =
// CHECK-NEXT: scf.for
// CHECK-NEXT: %quotient =
// CHECK-NEXT: %remainder =
// CHECK-NEXT: %loaded =
func.func @never_speculates(%x: index, %n: index, %m: memref<index>) {
  %c2 = arith.constant 2 : index
  scf.for %i = %c2 to %n step %c2 {
    %half = arith.divsi %x, %c2 : index
    %quotient = arith.divsi %x, %n : index
    %remainder = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%x)[%n]
    %loaded = memref.load %m[] : memref<index>
    func.call @use(%half, %quotient, %remainder, %loaded) : (index, index, index, index) -> ()
  }
  return
}

// The size may be invalid whenever the loop does not run.
// CHECK-LABEL: @dynamic_sizes
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: tensor.expand_shape
func.func @dynamic_sizes(%t: tensor<?xf32>, %zero: index, %n: index, %one: index) {
  scf.for %i = %zero to %n step %one {
    %empty = tensor.empty(%n) : tensor<?xf32>
    %pairs = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  }
  return
}
