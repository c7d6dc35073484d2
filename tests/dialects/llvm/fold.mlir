// RUN: pyopt %s -canonicalize | FileCheck %s

!pair = !llvm.struct<(i32, array<2 x i32>)>

// CHECK-LABEL: @through_insertions
// CHECK-NEXT: llvm.return %arg1
llvm.func @through_insertions(%pair: !pair, %a: i32, %b: i32) -> i32 {
  %0 = llvm.insertvalue %a, %pair[1, 0] : !pair
  %1 = llvm.insertvalue %b, %0[1, 1] : !pair
  %2 = llvm.extractvalue %1[1, 0] : !pair
  llvm.return %2 : i32
}

// CHECK-LABEL: @partly_overwritten
// CHECK: %[[LAST:.*]] = llvm.insertvalue %arg2
// CHECK: llvm.extractvalue %[[LAST]][1]
llvm.func @partly_overwritten(%pair: !pair, %row: !llvm.array<2 x i32>, %a: i32) -> !llvm.array<2 x i32> {
  %0 = llvm.insertvalue %row, %pair[1] : !pair
  %1 = llvm.insertvalue %a, %0[1, 1] : !pair
  %2 = llvm.extractvalue %1[1] : !pair
  llvm.return %2 : !llvm.array<2 x i32>
}
