// RUN: pyopt-run %s --interpret | FileCheck %s
// RUN: pyopt-run %s | FileCheck %s

func.func private @pick(%fine: i1, %x: tensor<3x2xi32>) -> tensor<3x2xi32> {
  cf.cond_br %fine, ^go_on, ^never
^never:
  ub.unreachable
^go_on:
  return %x : tensor<3x2xi32>
}

func.func private @show(%t: tensor<3x2xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0, %c0], %pad : tensor<3x2xi32>, vector<3x2xi32>
  vector.print %v : vector<3x2xi32>
  return
}

func.func private @indexing(%table: tensor<?x2xi32>, %at: tensor<?x1xi32>) {
  // CHECK: ( ( 5, 6 ), ( 1, 2 ), ( 3, 4 ) )
  %rows = tensor.gather %table[%at] gather_dims([0]) : (tensor<?x2xi32>, tensor<?x1xi32>) -> tensor<?x2xi32>
  %fixed = tensor.cast %rows : tensor<?x2xi32> to tensor<3x2xi32>
  %true = arith.constant true
  %same = call @pick(%true, %fixed) : (i1, tensor<3x2xi32>) -> tensor<3x2xi32>
  call @show(%same) : (tensor<3x2xi32>) -> ()

  // CHECK-NEXT: ( ( 5, 7 ), ( 1, 8 ), ( 3, 9 ) )
  %column = arith.constant dense<[[[7], [8], [9]]]> : tensor<1x3x1xi32>
  %one = arith.constant dense<1> : tensor<1x1xindex>
  %changed = tensor.scatter %column into %same[%one] scatter_dims([1]) unique
    : (tensor<1x3x1xi32>, tensor<3x2xi32>, tensor<1x1xindex>) -> tensor<3x2xi32>
  call @show(%changed) : (tensor<3x2xi32>) -> ()
  return
}

func.func private @lanes() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %mask = arith.constant dense<[[true, false, true], [false, true, false]]> : vector<2x3xi1>
  %short = memref.alloc() : memref<3xi32>
  vector.compressstore %short[%c0], %mask, %v : memref<3xi32>, vector<2x3xi1>, vector<2x3xi32>
  %long = memref.realloc %short {alignment = 64} : memref<3xi32> to memref<9xi32>
  %far = memref.memory_space_cast %long : memref<9xi32> to memref<9xi32, 1>
  affine.prefetch %far[%c2 + 1], read, locality<3>, data : memref<9xi32, 1>
  // CHECK-NEXT: ( ( 1, 0, 3 ), ( 0, 5, 0 ) )
  %zeros = arith.constant dense<0> : vector<2x3xi32>
  %back = vector.expandload %far[%c0], %mask, %zeros
    : memref<9xi32, 1>, vector<2x3xi1>, vector<2x3xi32> into vector<2x3xi32>
  vector.print %back : vector<2x3xi32>
  // CHECK-NEXT: ( 1, 3 )
  %cut = memref.realloc %long(%c2) : memref<9xi32> to memref<?xi32>
  %kept = vector.load %cut[%c0] : memref<?xi32>, vector<2xi32>
  vector.print %kept : vector<2xi32>
  memref.dealloc %cut : memref<?xi32>

  // CHECK-NEXT: ( ( 1, 1, 2 ), ( 3, 12, 60 ) )
  // CHECK-NEXT: ( 2, 60 )
  %products, %last = vector.scan <mul>, %v, %kept {inclusive = false, reduction_dim = 1} : vector<2x3xi32>, vector<2xi32>
  vector.print %products : vector<2x3xi32>
  vector.print %last : vector<2xi32>
  // CHECK-NEXT: ( 1, 4 )
  %start = arith.constant dense<9> : vector<i32>
  %sums, %sum = vector.scan <add>, %kept, %start {inclusive = true, reduction_dim = 0} : vector<2xi32>, vector<i32>
  vector.print %sums : vector<2xi32>
  return
}

// Threads would lose updates if these were not atomic.
func.func private @atomics(%step: i32) {
  %zero = arith.constant 0 : i32
  %low = arith.constant -1.0 : f32
  %a = memref.alloca() : memref<2xi32>
  %b = memref.alloca() : memref<f32>
  %counts, %peak = memref.distinct_objects %a, %b : memref<2xi32>, memref<f32>
  linalg.fill ins(%zero : i32) outs(%counts : memref<2xi32>)
  memref.store %low, %peak[] : memref<f32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.forall (%i) in (2000) {
    %0 = memref.atomic_rmw addi %step, %counts[%c0] : (i32, memref<2xi32>) -> i32
    %1 = memref.generic_atomic_rmw %counts[%c1] : memref<2xi32> {
    ^bb0(%old: i32):
      %new = arith.subi %old, %step : i32
      memref.atomic_yield %new : i32
    }
    %x = arith.sitofp %0 : i32 to f32
    %2 = memref.atomic_rmw maximumf %x, %peak[] : (f32, memref<f32>) -> f32
  }
  // CHECK-NEXT: ( 6000, -6000 )
  // CHECK-NEXT: 5997
  %both = vector.load %counts[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %both : vector<2xi32>
  %before = memref.atomic_rmw assign %low, %peak[] : (f32, memref<f32>) -> f32
  vector.print %before : f32
  return
}

func.func @main() {
  %table = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %at = arith.constant dense<[[2], [0], [1]]> : tensor<3x1xi32>
  %any_table = tensor.cast %table : tensor<3x2xi32> to tensor<?x2xi32>
  %any_at = tensor.cast %at : tensor<3x1xi32> to tensor<?x1xi32>
  call @indexing(%any_table, %any_at) : (tensor<?x2xi32>, tensor<?x1xi32>) -> ()
  call @lanes() : () -> ()
  %three = arith.constant 3 : i32
  call @atomics(%three) : (i32) -> ()
  return
}
