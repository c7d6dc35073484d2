// RUN: pyopt %s -mlir-print-local-scope > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

// CHECK: func.func private @external(memref<?xf32, strided<[2], offset: ?>>)
func @external(memref<?xf32, offset: ?, strides: [2]>)

// CHECK-LABEL: @scalars
// CHECK-NEXT: arith.constant 7 : i32
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: arith.xori
// CHECK-NEXT: arith.cmpi ult
// CHECK-NEXT: arith.select
// CHECK-NEXT: arith.extui
// CHECK-NEXT: math.ceil
// CHECK-NEXT: constant @external
// CHECK-NEXT: cf.br ^bb1
func @scalars(%a: i32, %x: f32) {
  %0 = "std.constant"() {value = 7 : i32} : () -> i32
  %1 = divis %a, %0 : i32
  %2 = "std.xor"(%1, %a) : (i32, i32) -> i32
  %3 = cmpi "ult", %1, %2 : i32
  %4 = std.select %3, %1, %2 : i32
  %5 = zexti %4 : i32 to i64
  %6 = ceilf %x : f32
  %7 = constant @external : (memref<?xf32, offset: ?, strides: [2]>) -> ()
  br ^end
^end:
  "std.return"() : () -> ()
}

// CHECK-LABEL: @containers
// CHECK:      tensor.dim %arg0, %c0
// CHECK-NEXT: tensor.extract %arg0[%arg2]
// CHECK-NEXT: vector.broadcast %extracted : f32 to vector<4xf32>
// CHECK-NEXT: vector.extract %0[%arg2] : f32 from vector<4xf32>
// CHECK-NEXT: vector.extract %0[3] : f32 from vector<4xf32>
// CHECK-NEXT: arith.cmpf olt
// CHECK-NEXT: arith.select {{.*}} : vector<4xi1>, vector<4xf32>
// CHECK-NEXT: materialize_in_destination %arg0 in writable %arg1
// CHECK-NEXT: %[[CONTENTS:.*]] = bufferization.to_tensor %arg1
// CHECK-NEXT: bufferization.alloc_tensor() copy(%[[CONTENTS]])
func @containers(%t: tensor<?xf32>, %m: memref<?xf32>, %i: index) {
  %n = dim %t, 0 : tensor<?xf32>
  %x = extract_element %t[%i] : tensor<?xf32>
  %v = splat %x : vector<4xf32>
  %y = extract_element %v[%i] : vector<4xf32>
  %z = vector.extract %v[3 : i32] : vector<4xf32>
  %less = cmpf "olt", %v, %v : vector<4xf32>
  %least = select %less, %v, %v : vector<4xf32>
  tensor_store %t, %m : memref<?xf32>
  %copy = tensor_load %m : memref<?xf32>
  return
}

// CHECK-LABEL: @generic_forms
// CHECK-NEXT: tensor.rank
// CHECK-NEXT: tensor.cast %arg0 : tensor<*xf32> to tensor<?xf32>
// CHECK-NEXT: tensor.extract %cast[%rank]
// CHECK-NEXT: vector.broadcast
// CHECK-NEXT: vector.insert %extracted, %0 [1] : f32 into vector<2xf32>
func @generic_forms(%t: tensor<*xf32>) {
  %0 = "std.rank"(%t) : (tensor<*xf32>) -> index
  %1 = "std.extract_element"(%t, %0) : (tensor<*xf32>, index) -> f32
  %2 = "std.splat"(%1) : (f32) -> vector<2xf32>
  %3 = vector.insert %1, %2[1 : i32] : f32 into vector<2xf32>
  return
}

#lower = ()[s0] -> (0, s0)
// CHECK-LABEL: @loops
// CHECK-NEXT: affine.for %{{.*}} = max affine_map<()[s0] -> (0, s0)>()[%arg0] to 9
// CHECK-NEXT: affine.apply affine_map<(d0) -> (d0 * 2)>
// CHECK-NEXT: affine.if affine_set<(d0) : (d0 - 2 >= 0)>
// CHECK:      scf.for
// CHECK-NEXT: scf.if
func @loops(%n: index, %c: i1) {
  affine.for %i = max #lower()[%n] to () -> (9)() {
    %twice = affine.apply (i) -> (2 * i) (%i)
    affine.if (i) : (i - 2 >= 0) (%twice) {
    }
    "affine.terminator"() : () -> ()
  }
  loop.for %i = %n to %n step %n {
    loop.if %c {
      "loop.terminator"() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @views
func @views(%bytes: memref<?xi8>, %m: memref<8x8xf32>, %i: index) {
  // Without a dynamic offset in the layout, the first operand is a size.
  // CHECK: memref.view %arg0[%c0][%arg2] : memref<?xi8> to memref<?xf32>
  %0 = view %bytes[%i][] : memref<?xi8> to memref<?xf32>
  // CHECK:      %[[SHIFT:.*]] = affine.apply affine_map<{{.*}}0 * 8)>
  // CHECK-NEXT: memref.view %arg0[%[[SHIFT]]][] : memref<?xi8> to memref<4xf64>
  // CHECK-NEXT: memref.cast
  %1 = view %bytes[%i][] : memref<?xi8> to memref<4xf64, offset: ?, strides: [1]>
  // CHECK: memref.reinterpret_cast %{{.*}} to offset: [3], sizes: [2, 2], strides: [5, 1]
  %2 = view %bytes[][] : memref<?xi8> to memref<2x2xf32, offset: 3, strides: [5, 1]>
  // CHECK: memref.subview %arg1[1, 2] [3, 2] [2, 3]
  %3 = subview %m[][][] : memref<8x8xf32> to memref<3x2xf32, offset: 10, strides: [16, 3]>
  // CHECK: memref.subview %arg1[%arg2, %arg2] [%arg2, %arg2] [1, 1]
  %4 = std.subview %m[%i, %i][%i, %i][] : memref<8x8xf32> to memref<?x?xf32, (d0, d1)[s0] -> (d0 * 8 + d1 + s0)>
  return
}
