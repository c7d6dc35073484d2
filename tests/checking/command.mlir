// RUN: pyopt %s -canonicalize -o %t.right
// RUN: pyopt %s --check-against=%t.right 2>&1 | FileCheck %s --check-prefix=AGREE
// RUN: sed s/divsi/floordivsi/ %s > %t.wrong
// RUN: not pyopt %s --check-against=%t.wrong 2>&1 | FileCheck %s --check-prefix=DIFFER

// AGREE: warning: @opaque was not checked: 'memref<*xf32>' is not plain data
// AGREE: functions that agree: 1, on {{[0-9]+}} inputs; not checked: 1
// DIFFER: error: the two files differ in @quotients: result #0 at [{{[0-9]}}] is {{-[0-9]+}}, but was
// DIFFER: note: argument #0 = [

func.func @quotients(%x: vector<8xi32>) -> vector<8xi32> {
  %threes = arith.constant dense<3> : vector<8xi32>
  %r = arith.divsi %x, %threes : vector<8xi32>
  return %r : vector<8xi32>
}

func.func @opaque(%m: memref<*xf32>) {
  return
}
