// Partial conversions compose in any order, and mlir-opt accepts what each leaves.
// REQUIRES: mlir-opt
// RUN: pyopt %s -convert-vector-to-scf | %mlir-opt \
// RUN:   | pyopt -convert-vector-to-llvm -finalize-memref-to-llvm -convert-math-to-llvm | %mlir-opt \
// RUN:   | pyopt -convert-arith-to-llvm -convert-scf-to-cf -convert-cf-to-llvm | %mlir-opt \
// RUN:   | pyopt -convert-func-to-llvm -convert-arith-to-llvm -reconcile-unrealized-casts -check-lowered \
// RUN:   | %mlir-opt | pyopt-run | FileCheck %s
// RUN: pyopt %s -convert-func-to-llvm=use-bare-ptr-memref-call-conv | %mlir-opt \
// RUN:   | pyopt -convert-scf-to-cf -convert-to-llvm="filter-dialects=cf,arith" | %mlir-opt | pyopt-run | FileCheck %s

// Lowering vector.print needs this very function, which may or may not be lowered by then.
func.func private @printNewline()

func.func @larger(%a: memref<f32>, %b: memref<f32>) -> (memref<f32>, index) {
  %x = memref.load %a[] : memref<f32>
  %y = memref.load %b[] : memref<f32>
  %is_first = arith.cmpf ogt, %x, %y : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m, %which = scf.if %is_first -> (memref<f32>, index) {
    scf.yield %a, %c0 : memref<f32>, index
  } else {
    scf.yield %b, %c1 : memref<f32>, index
  }
  return %m, %which : memref<f32>, index
}

// CHECK: 16
// CHECK-NEXT: 1
func.func @main() {
  %a = memref.alloca() : memref<f32>
  %b = memref.alloca() : memref<f32>
  %four = arith.constant 4.0 : f32
  %sixteen = math.exp2 %four : f32
  memref.store %four, %a[] : memref<f32>
  memref.store %sixteen, %b[] : memref<f32>
  %m, %which = call @larger(%a, %b) : (memref<f32>, memref<f32>) -> (memref<f32>, index)
  %x = memref.load %m[] : memref<f32>
  vector.print %x : f32
  vector.print %which : index
  call @printNewline() : () -> ()
  return
}

// Its lowering must not end in a bare vector.print, which mlir-opt cannot read before an op that has a result.
func.func @print_and_go_on(%v: vector<2xi32>) -> vector<2xi32> {
  vector.print %v : vector<2xi32>
  %0 = arith.addi %v, %v : vector<2xi32>
  return %0 : vector<2xi32>
}
