// REQUIRES: qemu, aarch64-gcc
// RUN: pyopt-run %s --interpret --vscale=2 | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: pyopt-run %s -mtriple=aarch64-linux-gnu --vscale=2 | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: pyopt-run %s -mtriple=aarch64-linux-gnu --vscale=16 | FileCheck %s

// The sum of the squares of 0 to 36, in a loop that suits every vector length.
func.func @predicated_tail() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = arith.constant 37 : index
  %zero = arith.constant 0 : i32
  %vscale = vector.vscale
  %width = arith.muli %vscale, %c4 : index
  %buffer = memref.alloc() : memref<37xi32>
  %sum = scf.for %i = %c0 to %n step %width iter_args(%total = %zero) -> i32 {
    %left = arith.subi %n, %i : index
    %mask = vector.create_mask %left : vector<[4]xi1>
    %lanes = vector.step : vector<[4]xindex>
    %start = vector.broadcast %i : index to vector<[4]xindex>
    %indices = arith.addi %start, %lanes : vector<[4]xindex>
    %numbers = arith.index_cast %indices : vector<[4]xindex> to vector<[4]xi32>
    vector.maskedstore %buffer[%i], %mask, %numbers : memref<37xi32>, vector<[4]xi1>, vector<[4]xi32>
    %read = vector.transfer_read %buffer[%i], %zero : memref<37xi32>, vector<[4]xi32>
    %squares = arith.muli %read, %numbers : vector<[4]xi32>
    %next = vector.mask %mask {
      vector.reduction <add>, %squares, %total : vector<[4]xi32> into i32
    } : vector<[4]xi1> -> i32
    scf.yield %next : i32
  }
  // CHECK: 16206
  vector.print %sum : i32
  memref.dealloc %buffer : memref<37xi32>
  return
}

func.func @rows() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %lanes = vector.step : vector<[4]xindex>
  %row = arith.index_cast %lanes : vector<[4]xindex> to vector<[4]xi32>
  // TWO-NEXT: ( ( 0, 1, 2, 3 ), ( 4, 5, 6, 7 ) )
  %halves = vector.shape_cast %row : vector<[4]xi32> to vector<2x[2]xi32>
  vector.print %halves : vector<2x[2]xi32>

  // The mask has its scalable dimension in the middle, which LLVM has no type for.
  // TWO-NEXT: ( ( 0, 2, 4, 3, 4, 5, 6, 7 ), ( 0, 2, 4, 3, 4, 5, 6, 7 ) )
  %mask = vector.create_mask %c2, %c3, %c1 : vector<2x[4]x2xi1>
  %ones = arith.constant dense<1> : vector<2x2xi32>
  %b = vector.broadcast %row : vector<[4]xi32> to vector<2x[4]xi32>
  %product = vector.mask %mask {
    vector.contract {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]
    } %ones, %b, %b : vector<2x2xi32>, vector<2x[4]xi32> into vector<2x[4]xi32>
  } : vector<2x[4]x2xi1> -> vector<2x[4]xi32>
  vector.print %product : vector<2x[4]xi32>

  // TWO-NEXT: ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %zipped = vector.interleave %row, %row : vector<[4]xi32> -> vector<[8]xi32>
  %even, %odd = vector.deinterleave %zipped : vector<[8]xi32> -> vector<[4]xi32>
  vector.print %odd : vector<[4]xi32>
  return
}

// SVE has no instruction for any of these.
func.func @lane_by_lane() {
  %lanes = vector.step : vector<[2]xindex>
  %from_zero = arith.index_cast %lanes : vector<[2]xindex> to vector<[2]xi64>
  %x = arith.sitofp %from_zero : vector<[2]xi64> to vector<[2]xf64>
  %two = arith.constant dense<2.0> : vector<[2]xf64>
  // TWO-NEXT: ( 0, 0.761594, 0.964028, 0.995055 )
  %tanh = math.tanh %x : vector<[2]xf64>
  vector.print %tanh : vector<[2]xf64>
  // TWO-NEXT: ( 0, 1, 0, 1 )
  %odd = arith.remf %x, %two : vector<[2]xf64>
  vector.print %odd : vector<[2]xf64>
  // TWO-NEXT: 64
  %powers = math.powf %two, %x : vector<[2]xf64>
  %product = vector.reduction <mul>, %powers : vector<[2]xf64> into f64
  vector.print %product : f64
  return
}

func.func @neon() {
  // CHECK: ( -511, 27 )
  %acc = arith.constant dense<1> : vector<2xi32>
  %a = arith.constant dense<[[-128, -128, -128, -128], [5, 6, 7, 8]]> : vector<2x4xi8>
  %b = arith.constant dense<1> : vector<2x4xi8>
  %dot = arm_neon.2d.sdot %acc, %a, %b : vector<2x4xi8>, vector<2x4xi8> to vector<2xi32>
  vector.print %dot : vector<2xi32>
  return
}

func.func @main() {
  call @predicated_tail() : () -> ()
  call @rows() : () -> ()
  call @lane_by_lane() : () -> ()
  call @neon() : () -> ()
  return
}
