// DEFINE: %{poly} = --load-plugin=%S/poly.py %s
// RUN: pyopt %{poly} -canonicalize | FileCheck %s
// RUN: pyopt %{poly} --verify-semantics -canonicalize -lower-plugin-ops | FileCheck %s --check-prefix=LOOPS
// RUN: pyopt-run %{poly} | FileCheck %s --check-prefix=RUNS

// CHECK-LABEL: @square_of_constant
// CHECK-NEXT: poly.constant #poly.coefficients<2, 0, 0, 2>
func.func @square_of_constant() -> !poly.poly<4> {
  %p = poly.constant #poly.coefficients<0, 1, 1, 0> : !poly.poly<4>
  %square = poly.mul %p, %p : !poly.poly<4>
  %rest = poly.constant #poly.coefficients<1, 0, -1, 0> : !poly.poly<4>
  %sum = poly.add %square, %rest : !poly.poly<4>
  return %sum : !poly.poly<4>
}

// CHECK-LABEL: @two_products
// CHECK-NEXT: %[[SUM:.*]] = poly.add %arg1, %arg2
// CHECK-NEXT: poly.mul %arg0, %[[SUM]]
func.func @two_products(%p: !poly.poly<4>, %q: !poly.poly<4>, %r: !poly.poly<4>) -> !poly.poly<4> {
  %pq = poly.mul %p, %q : !poly.poly<4>
  %pr = poly.mul %p, %r : !poly.poly<4>
  %sum = poly.add %pq, %pr : !poly.poly<4>
  return %sum : !poly.poly<4>
}

// LOOPS-LABEL: @fifth_power(%arg0: tensor<4xi32>) -> tensor<4xi32>
// LOOPS: scf.for {{.*}} -> (tensor<4xi32>)
// LOOPS-NOT: poly
func.func @fifth_power(%p: !poly.poly<4>) -> !poly.poly<4> {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %power = scf.for %i = %c1 to %c5 step %c1 iter_args(%product = %p) -> (!poly.poly<4>) {
    %next = poly.mul %product, %p : !poly.poly<4>
    scf.yield %next : !poly.poly<4>
  }
  return %power : !poly.poly<4>
}

// (1 + x)^5 is 6 + 6x + 10x^2 + 10x^3 once x^4 is 1.
// RUNS: 138
func.func @main() {
  %p = poly.constant #poly.coefficients<1, 1, 0, 0> : !poly.poly<4>
  %power = call @fifth_power(%p) : (!poly.poly<4>) -> !poly.poly<4>
  %two = arith.constant 2 : i32
  %y = poly.eval %power at %two : !poly.poly<4>
  vector.print %y : i32
  return
}
