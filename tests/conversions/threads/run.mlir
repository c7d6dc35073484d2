// RUN: env OMP_NUM_THREADS=1 pyopt-run %s | FileCheck %s
// RUN: env OMP_NUM_THREADS=3 pyopt-run %s | FileCheck %s

// Each point of a strided 3-D space is visited once, wherever the shares begin and end.
func.func @visit(%rows: index) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %visits = memref.alloc() : memref<4x9x7xi32>
  linalg.fill ins(%zero : i32) outs(%visits : memref<4x9x7xi32>)
  scf.forall (%i, %j, %k) = (0, 1, 2) to (%rows, 9, 7) step (1, 2, 1) {
    %old = memref.load %visits[%i, %j, %k] : memref<4x9x7xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %visits[%i, %j, %k] : memref<4x9x7xi32>
  }
  %sum, %most = affine.parallel (%i, %j, %k) = (0, 0, 0) to (4, 9, 7) reduce ("addi", "ori") -> (i32, i32) {
    %count = affine.load %visits[%i, %j, %k] : memref<4x9x7xi32>
    affine.yield %count, %count : i32, i32
  }
  %both = vector.from_elements %sum, %most : vector<2xi32>
  vector.print %both : vector<2xi32>
  memref.dealloc %visits : memref<4x9x7xi32>
  return
}

// Keeping the later of two values is associative but not commutative, so this shows the order of combination.
func.func @last(%rows: index, %columns: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant -1 : index
  %last, %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) init(%none, %c0) -> (index, index) {
    %number = affine.apply affine_map<(i, j)[n] -> (i * n + j)>(%i, %j)[%columns]
    scf.reduce(%number, %number : index, index) {
    ^bb0(%earlier: index, %later: index):
      scf.reduce.return %later : index
    }, {
    ^bb0(%a: index, %b: index):
      %total = arith.addi %a, %b : index
      scf.reduce.return %total : index
    }
  }
  %both = vector.from_elements %last, %sum : vector<2xindex>
  vector.print %both : vector<2xindex>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c250 = arith.constant 250 : index
  // CHECK: ( 80, 1 )
  // CHECK-NEXT: ( 0, 0 )
  call @visit(%c4) : (index) -> ()
  call @visit(%c0) : (index) -> ()
  // CHECK-NEXT: ( 999, 499500 )
  // CHECK-NEXT: ( 0, 0 )
  // CHECK-NEXT: ( 18446744073709551615, 0 )
  call @last(%c4, %c250) : (index, index) -> ()
  call @last(%c1, %c1) : (index, index) -> ()
  call @last(%c4, %c0) : (index, index) -> ()
  return
}
