// RUN: pyopt %s -canonicalize --keep-names -mlir-print-local-scope | FileCheck %s

func.func private @use(index)

// CHECK-LABEL: @negative_constants
// CHECK-DAG: %[[MOD:.*]] = arith.constant 1 :
// CHECK-DAG: %[[FLOOR:.*]] = arith.constant -2 :
// CHECK-DAG: %[[CEIL:.*]] = arith.constant -1 :
// CHECK: return %[[MOD]], %[[FLOOR]], %[[CEIL]], %[[FLOOR]], %[[MOD]]
func.func @negative_constants() -> (index, index, index, index, index) {
  %x = arith.constant -7 : index
  %mod = affine.apply affine_map<(d0) -> (d0 mod 4)>(%x)
  %floor = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%x)
  %ceil = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%x)
  %digits:2 = affine.delinearize_index %x into (4) : index, index
  return %mod, %floor, %ceil, %digits#0, %digits#1 : index, index, index, index, index
}

// CHECK-LABEL: @division_by_zero
// CHECK: affine.apply affine_map<() -> (5 mod 0)>()
func.func @division_by_zero() -> index {
  %zero = arith.constant 0 : index
  %r = affine.apply affine_map<()[s0] -> (5 mod s0)>()[%zero]
  return %r : index
}

// CHECK-LABEL: @compose
// CHECK-NEXT: affine.for %i = 0 to affine_map<()[s0] -> (s0 * 2)>()[%n] {
// CHECK-NEXT: affine.store %f, %m[%i * 3 + symbol(%n) * 2 + 1]
func.func @compose(%n: index, %m: memref<?xf32>, %f: f32) {
  %twice = affine.apply affine_map<(d0) -> (d0 * 2)>(%n)
  affine.for %i = 0 to %twice {
    %a = affine.apply affine_map<(d0, d1) -> (d0 + d1 * 2)>(%i, %i)
    %b = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%a)[%twice]
    affine.store %f, %m[%b + 1] : memref<?xf32>
  }
  return
}

// The first loop has only full tiles, and the second has a partial one.
// CHECK-LABEL: @tile_sizes
// CHECK: %[[EIGHT:.*]] = arith.constant 8
// CHECK: call @use(%[[EIGHT]])
// CHECK: affine.min affine_map<(d0) -> (8, -d0 + 60)>(%j)
func.func @tile_sizes() {
  affine.for %i = 0 to 64 step 8 {
    %size = affine.min affine_map<(d0) -> (8, 64 - d0)>(%i)
    func.call @use(%size) : (index) -> ()
  }
  affine.for %j = 0 to 60 step 8 {
    %size = affine.min affine_map<(d0) -> (8, 60 - d0, 61 - d0)>(%j)
    func.call @use(%size) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @nested_extrema
// CHECK-NEXT: affine.max affine_map<(d0, d1) -> (d0, d1, 4)>(%y, %x)
func.func @nested_extrema(%x: index, %y: index) -> index {
  %inner = affine.max affine_map<(d0) -> (d0, 4)>(%x)
  %outer = affine.max affine_map<(d0, d1) -> (d0, d1, 2)>(%y, %inner)
  return %outer : index
}

// affine.apply would refuse %i as a symbol.
// CHECK-LABEL: @loop_variable_as_symbol
// CHECK: affine.min affine_map<(d0)[s0] -> (d0 * s0)>(%n)[%i]
func.func @loop_variable_as_symbol(%n: index) {
  affine.for %i = 0 to 4 {
    %product = affine.min affine_map<(d0)[s0] -> (d0 * s0)>(%n)[%i]
    func.call @use(%product) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @decided_conditions
// CHECK: %[[TWO:.*]] = arith.constant 2
// CHECK: affine.for
// CHECK-NEXT: call @use(%i)
// CHECK-NEXT: affine.if affine_set<(d0) : (d0 == 0)>(%i)
// CHECK: call @use(%[[TWO]])
func.func @decided_conditions() {
  affine.for %i = 0 to 4 {
    affine.if affine_set<(d0) : (3 - d0 >= 0)>(%i) { func.call @use(%i) : (index) -> () }
    affine.if affine_set<(d0) : (d0 - 4 >= 0)>(%i) { func.call @use(%i) : (index) -> () }
    affine.if affine_set<(d0) : (d0 == 0)>(%i) { func.call @use(%i) : (index) -> () }
  }
  affine.for %i = 2 to 4 step 2 { func.call @use(%i) : (index) -> () }
  return
}

// Without `disjoint`, %j may be 4 or more, and then the digits do not come back.
// CHECK-LABEL: @mixed_radix
// CHECK: %[[LOOSE:.*]]:2 = affine.delinearize_index %{{.*}} into (4)
// CHECK: return %i, %j, %[[LOOSE]]#1
func.func @mixed_radix(%i: index, %j: index) -> (index, index, index) {
  %four = arith.constant 4 : index
  %a:2 = affine.delinearize_index %i into (%four) : index, index
  %same = affine.linearize_index [%a#0, %a#1] by (4) : index
  %tight = affine.linearize_index disjoint [%same, %j] by (4) : index
  %b:2 = affine.delinearize_index %tight into (4) : index, index
  %loose = affine.linearize_index [%i, %j] by (4) : index
  %c:2 = affine.delinearize_index %loose into (4) : index, index
  return %b#0, %b#1, %c#1 : index, index, index
}

// The product of these factors does not fit in 64 bits.
// CHECK-LABEL: @huge_factors
// CHECK: affine.apply affine_map<(d0) -> ((d0 * 4294967296) * 4294967296)>
func.func @huge_factors(%x: index) -> index {
  %y = affine.apply affine_map<(d0) -> (d0 * 4294967296)>(%x)
  %z = affine.apply affine_map<(d0) -> (d0 * 4294967296)>(%y)
  return %z : index
}
