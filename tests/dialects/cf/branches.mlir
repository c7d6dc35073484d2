// RUN: pyopt %s -mlir-print-op-generic | pyopt | FileCheck %s
// RUN: pyopt %s -canonicalize | FileCheck %s --check-prefix=SIMPLE

// CHECK-LABEL: @known
//       CHECK: cf.assert %true, "a \22quoted\22 word"
//       CHECK: cf.switch %c-1_i8 : i8, [
//  CHECK-NEXT:   default: ^bb1(%arg0 : i32),
//  CHECK-NEXT:   255: ^bb2
//       CHECK: cf.cond_br %arg2 weights([9, 1]), ^bb1(%arg0 : i32), ^bb1(%arg1 : i32)
// SIMPLE-LABEL: @known
//   SIMPLE-NOT: cf.{{assert|switch|cond_br}}
//       SIMPLE: arith.select %arg2, %arg0, %arg1
func.func @known(%x: i32, %y: i32, %c: i1) -> i32 {
  %true = arith.constant true
  %flag = arith.constant -1 : i8
  cf.assert %true, "a \"quoted\" word"
  cf.switch %flag : i8, [default: ^end(%x : i32), 255: ^choose]
^end(%r: i32):
  return %r : i32
^choose:
  cf.cond_br %c weights([9, 1]), ^end(%x : i32), ^end(%y : i32)
}
