// RUN: pyopt-run %s | FileCheck %s
// RUN: pyopt-run %s --interpret | FileCheck %s

func.func @printing() {
  // CHECK: ( ( 1, -2 ), ( 3, 4 ) )
  %matrix = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi8>
  vector.print %matrix : vector<2x2xi8>
  // CHECK-NEXT: ( 1, 0, 1 ), ( 1.5 )
  %bits = arith.constant dense<[true, false, true]> : vector<3xi1>
  vector.print %bits : vector<3xi1> punctuation <comma>
  %single = arith.constant dense<1.5> : vector<f16>
  vector.print %single : vector<f16>
  // CHECK-NEXT: ( -1, 7 )
  %odd = arith.constant dense<[-1, 7]> : vector<2xi4>
  vector.print %odd : vector<2xi4>
  // CHECK-NEXT: 100% "text"
  vector.print str "100% \"text\"\n"
  return
}

func.func @lanes() {
  %a = arith.constant dense<[[0, 1], [2, 3]]> : vector<2x2xi16>
  %b = arith.constant dense<[[4, 5], [6, 7]]> : vector<2x2xi16>
  // CHECK-NEXT: ( ( 0, 4, 1, 5 ), ( 2, 6, 3, 7 ) )
  %zipped = vector.interleave %a, %b : vector<2x2xi16> -> vector<2x4xi16>
  vector.print %zipped : vector<2x4xi16>
  // CHECK-NEXT: ( ( 4, 5 ), ( 6, 7 ) )
  %even, %odd = vector.deinterleave %zipped : vector<2x4xi16> -> vector<2x2xi16>
  vector.print %odd : vector<2x2xi16>
  // CHECK-NEXT: ( ( 65536 ), ( 196610 ) )
  %wide = vector.bitcast %even : vector<2x2xi16> to vector<2x1xi32>
  vector.print %wide : vector<2x1xi32>
  // CHECK-NEXT: ( ( 6, 7 ), ( 0, 1 ) )
  %picked = vector.shuffle %even, %odd [3, 0] : vector<2x2xi16>, vector<2x2xi16>
  vector.print %picked : vector<2x2xi16>
  // CHECK-NEXT: ( 1, 0, 7 )
  %e:4 = vector.to_elements %picked : vector<2x2xi16>
  %row = vector.from_elements %e#3, %e#2, %e#1 : vector<3xi16>
  vector.print %row : vector<3xi16>
  // CHECK-NEXT: ( ( 1, 0, 7 ), ( 0, 0, 0 ), ( 7, 0, 49 ) )
  %outer = vector.outerproduct %row, %row : vector<3xi16>, vector<3xi16>
  vector.print %outer : vector<3x3xi16>
  return
}

func.func @memory() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %values = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %buffer = memref.alloca() : memref<2x3xi32>
  %whole = vector.type_cast %buffer : memref<2x3xi32> to memref<vector<2x3xi32>>
  memref.store %values, %whole[] : memref<vector<2x3xi32>>
  // Rows of three follow each other without padding.
  // CHECK-NEXT: 4
  %element = memref.load %buffer[%c1, %c0] : memref<2x3xi32>
  vector.print %element : i32

  // The lane that is masked off is far out of bounds.
  // CHECK-NEXT: ( 6, -1, 4 )
  %indices = arith.constant dense<[2, 1000000000, 0]> : vector<3xi32>
  %all = vector.constant_mask [3] : vector<3xi1>
  %some = arith.constant dense<[true, false, true]> : vector<3xi1>
  %rest = arith.constant dense<-1> : vector<3xi32>
  %gathered = vector.mask %some {
    vector.gather %buffer[%c1, %c0] [%indices], %all, %rest
      : memref<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  } : vector<3xi1> -> vector<3xi32>
  vector.print %gathered : vector<3xi32>

  // CHECK-NEXT: ( 1, -1, 3 )
  %passed = vector.mask %some, %rest {
    vector.transfer_read %buffer[%c0, %c0], %element : memref<2x3xi32>, vector<3xi32>
  } : vector<3xi1> -> vector<3xi32>
  vector.print %passed : vector<3xi32>

  // A memref holds each i1 in a byte of its own.
  // CHECK-NEXT: 1
  %flags = memref.alloca() : memref<3xi1>
  %c2 = arith.constant 2 : index
  vector.store %some, %flags[%c0] : memref<3xi1>, vector<3xi1>
  %flag = memref.load %flags[%c2] : memref<3xi1>
  vector.print %flag : i1

  // CHECK-NEXT: ( ( 1, 2, 3 ), ( -1, -1, -1 ) )
  %rows = memref.alloca() : memref<2xvector<3xi32>>
  vector.transfer_write %values, %rows[%c1] : vector<2x3xi32>, memref<2xvector<3xi32>>
  %padded = vector.transfer_read %rows[%c1], %rest : memref<2xvector<3xi32>>, vector<2x3xi32>
  vector.print %padded : vector<2x3xi32>

  // CHECK-NEXT: ( 5 )
  %point = vector.transfer_read %buffer[%c1, %c1], %element : memref<2x3xi32>, vector<i32>
  vector.print %point : vector<i32>
  return
}

func.func @tiny_floats() {
  // CHECK-NEXT: 8
  %v = arith.constant dense<[1.0, 2.0, -1.0]> : vector<3xf8E4M3FN>
  %fma = vector.fma %v, %v, %v : vector<3xf8E4M3FN>
  %sum = vector.reduction <add>, %fma : vector<3xf8E4M3FN> into f8E4M3FN
  %wide = arith.extf %sum : f8E4M3FN to f32
  vector.print %wide : f32
  return
}

func.func @masked_vectors() {
  // CHECK-NEXT: ( ( 1, 1 ), ( 9, 9 ) )
  %c0 = arith.constant 0 : index
  %m = memref.alloca() : memref<2xvector<2xi32>>
  %ones = arith.constant dense<1> : vector<2x2xi32>
  %pad = arith.constant dense<9> : vector<2xi32>
  vector.transfer_write %ones, %m[%c0] : vector<2x2xi32>, memref<2xvector<2xi32>>
  %first = vector.constant_mask [1] : vector<2xi1>
  %read = vector.mask %first {
    vector.transfer_read %m[%c0], %pad : memref<2xvector<2xi32>>, vector<2x2xi32>
  } : vector<2xi1> -> vector<2x2xi32>
  vector.print %read : vector<2x2xi32>
  return
}

func.func @main() {
  call @printing() : () -> ()
  call @lanes() : () -> ()
  call @memory() : () -> ()
  call @tiny_floats() : () -> ()
  call @masked_vectors() : () -> ()
  return
}
