// RUN: pyopt %s -transform-preload-library=transform-library-paths=%S/Inputs -transform-interpreter \
// RUN:   -transform-interpreter="entry-point=mark debug-payload-root-tag=here debug-bind-trailing-args=#7" \
// RUN:   -test-transform-dialect-erase-schedule | FileCheck %s

// CHECK:      func.func @main() attributes {marked = 7 : i64, transform.target_tag = "here"}
// CHECK:        scf.for {{.*}} step %c3
// CHECK:          linalg.fill
// CHECK:      module attributes {transform.with_named_sequence} {
// CHECK-NEXT: }

// RUN: not pyopt %s -transform-interpreter 2>&1 | FileCheck %s --check-prefix=UNRESOLVED
// UNRESOLVED: error: 'transform.named_sequence' op is an unresolved external named sequence

// A script that is left in the module is dropped. A remark that it asks for needs no --remarks.
// RUN: pyopt-run %s -transform-preload-library=transform-library-paths=%S/Inputs/library.mlir -transform-interpreter \
// RUN:   -e main -entry-point-result=void 2>&1 | FileCheck %s --check-prefix=OUTPUT
// OUTPUT: remark: found it
// OUTPUT: 42

func.func @main() attributes {transform.target_tag = "here"} {
  %c = arith.constant 42 : i32
  %c6 = arith.constant 6 : index
  %empty = tensor.empty() : tensor<7xi32>
  %t = linalg.fill ins(%c : i32) outs(%empty : tensor<7xi32>) -> tensor<7xi32>
  %last = tensor.extract %t[%c6] : tensor<7xi32>
  vector.print %last : i32
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence private @by_rows(!transform.any_op {transform.consumed})
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %fill, "found it" : !transform.any_op
    transform.include @by_rows failures(propagate) (%fill) : (!transform.any_op) -> ()
    transform.yield
  }
}
