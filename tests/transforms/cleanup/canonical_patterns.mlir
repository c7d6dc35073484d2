// RUN: pyopt %s -canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: @digits
// CHECK-NEXT: affine.linearize_index [%arg1, %arg0] by (9, 6)
// CHECK-NEXT: return %{{.*}}, %arg0 :
func.func @digits(%i: index, %x: index) -> (index, index) {
  %d:3 = affine.delinearize_index %i into (2, 1, 3) : index, index, index
  %joined = affine.linearize_index disjoint [%d#0, %d#1, %d#2] by (2, 1, 3) : index
  %e:2 = affine.delinearize_index %joined into (2, 3) : index, index
  %wide = affine.linearize_index [%x, %e#0, %e#1] by (9, 2, 3) : index
  %sum = affine.apply affine_map<(a, b) -> (a * 3 + b)>(%e#0, %e#1)
  return %wide, %sum : index, index
}

// CHECK-LABEL: @exact_comparison
// CHECK: arith.cmpi slt, %arg0, %c3_i8
// CHECK: arith.cmpf
func.func @exact_comparison(%small: i8, %large: i32) -> (i1, i1) {
  %bound = arith.constant 2.5 : f32
  %x = arith.sitofp %small : i8 to f32
  %y = arith.sitofp %large : i32 to f32
  %exact = arith.cmpf olt, %x, %bound : f32
  %rounded = arith.cmpf olt, %y, %bound : f32
  return %exact, %rounded : i1, i1
}

// CHECK-LABEL: @poison
// CHECK-NEXT: return %arg1
func.func @poison(%c: i1, %x: i32) -> i32 {
  %p = ub.poison : i32
  %sum = arith.addi %p, %x : i32
  %r = arith.select %c, %sum, %x : i32
  return %r : i32
}

// CHECK-LABEL: @branches
// CHECK: scf.if %arg0 {
// CHECK-NEXT: vector.print %true
// CHECK-NEXT: } else {
// CHECK-NEXT: vector.print %arg1
// CHECK-NEXT: }
// CHECK-NEXT: %[[BOTH:.*]] = arith.andi
// CHECK-NEXT: scf.if %[[BOTH]]
func.func @branches(%c: i1, %d: i1, %e: i1) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %c { vector.print %c : i1 }
  scf.if %not { vector.print %d : i1 }
  scf.if %d {
    scf.if %e { vector.print %c : i1 }
  }
  return
}

// CHECK-LABEL: @twins
// CHECK: %[[R:.*]] = affine.for
// CHECK: return %[[R]], %[[R]]
func.func @twins(%x: i32) -> (i32, i32) {
  %r:2 = affine.for %i = 0 to 3 iter_args(%a = %x, %b = %x) -> (i32, i32) {
    %sum = arith.addi %a, %b : i32
    affine.yield %sum, %sum : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @blocks
// CHECK-NOT: cf.
// CHECK: return %arg1
func.func @blocks(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^again, ^end(%x : i32)
^again:
  cf.cond_br %c, ^end(%x : i32), ^end(%y : i32)
^end(%r: i32):
  return %r : i32
}

// CHECK-LABEL: @pads
// CHECK: linalg.fill
// CHECK-NEXT: tensor.insert_slice %arg0 into %{{.*}}[4] [2] [1]
func.func @pads(%t: tensor<2xf32>, %x: f32, %dest: tensor<9xf32>) -> tensor<9xf32> {
  %once = tensor.pad %t low[1] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<3xf32>
  %twice = tensor.pad %once low[2] high[1] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<3xf32> to tensor<6xf32>
  %filled = linalg.fill ins(%x : f32) outs(%dest : tensor<9xf32>) -> tensor<9xf32>
  %r = tensor.insert_slice %twice into %filled[1] [6] [1] : tensor<6xf32> into tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: @broadcasts
// CHECK-NEXT: linalg.broadcast ins(%arg0 {{.*}} dimensions = [0]
// CHECK-NEXT: return
func.func @broadcasts(%t: tensor<2xf32>, %a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %wide = linalg.broadcast ins(%t : tensor<2xf32>) outs(%a : tensor<2x3xf32>) dimensions = [1]
  %r = linalg.transpose ins(%wide : tensor<2x3xf32>) outs(%b : tensor<3x2xf32>) permutation = [1, 0]
  return %r : tensor<3x2xf32>
}

// CHECK-LABEL: @regroups
// CHECK-NEXT: tensor.collapse_shape %arg0 {{\[\[}}0], [1, 2]]
// CHECK-NEXT: return
func.func @regroups(%t: tensor<2x3x4xf32>) -> tensor<2x12xf32> {
  %flat = tensor.collapse_shape %t [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %r = tensor.expand_shape %flat [[0, 1]] output_shape [2, 12] : tensor<24xf32> into tensor<2x12xf32>
  return %r : tensor<2x12xf32>
}

// CHECK-LABEL: @views
// CHECK-DAG: vector.extract %arg0[2] : f32
// CHECK-DAG: vector.constant_mask [1, 3]
// CHECK-NOT: vector.
// CHECK: return
func.func @views(%row: vector<4xf32>) -> (f32, vector<2x4xi1>) {
  %wide = vector.broadcast %row : vector<4xf32> to vector<3x4xf32>
  %turned = vector.transpose %wide, [1, 0] : vector<3x4xf32> to vector<4x3xf32>
  %x = vector.extract %turned[2, 1] : f32 from vector<4x3xf32>
  %mask = vector.constant_mask [2, 3] : vector<4x4xi1>
  %part = vector.extract_strided_slice %mask {offsets = [1], sizes = [2], strides = [1]} : vector<4x4xi1> to vector<2x4xi1>
  return %x, %part : f32, vector<2x4xi1>
}

// Lanes that are masked off are padding, so this is not the tensor that was read.
// CHECK-LABEL: @masked_read_is_kept
// CHECK: vector.transfer_write
func.func @masked_read_is_kept(%t: tensor<4xf32>, %x: f32, %mask: vector<4xi1>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %t[%c0], %x, %mask : tensor<4xf32>, vector<4xf32>
  %r = vector.transfer_write %v, %t[%c0] : vector<4xf32>, tensor<4xf32>
  return %r : tensor<4xf32>
}

// As a signed i1, true is -1.
// CHECK-LABEL: @power_of_true
// CHECK: math.fpowi
func.func @power_of_true(%x: f32) -> f32 {
  %true = arith.constant true
  %r = math.fpowi %x, %true : f32, i1
  return %r : f32
}

// Both conditions become the same constant at once.
// CHECK-LABEL: @nested_on_late_constants
// CHECK-NOT: scf.if
// CHECK: return
func.func @nested_on_late_constants(%m: memref<i32>, %x: i32) {
  %true = arith.constant true
  %both:2 = affine.for %i = 0 to 9 iter_args(%p = %true, %q = %true) -> (i1, i1) {
    %u = arith.ori %p, %true : i1
    %v = arith.ori %q, %true : i1
    affine.yield %u, %v : i1, i1
  }
  scf.if %both#1 {
    scf.if %both#0 { memref.store %x, %m[] : memref<i32> }
    memref.store %x, %m[] : memref<i32>
  }
  scf.if %both#0 {
    scf.if %both#1 { memref.store %x, %m[] : memref<i32> }
    memref.store %x, %m[] : memref<i32>
  }
  return
}
