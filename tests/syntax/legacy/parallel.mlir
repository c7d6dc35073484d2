// RUN: pyopt %s > %t
// RUN: FileCheck %s < %t
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

// CHECK-LABEL: @renamed
// CHECK:      scf.forall (%{{.*}}) in (%arg2) shared_outs
// CHECK-NEXT:   scf.forall.in_parallel
// CHECK:      scf.forall (%{{.*}}) = (%arg2) to (%arg2) step (%arg2) shared_outs
// CHECK-NEXT:   scf.forall.in_parallel
// CHECK-NEXT:     tensor.parallel_insert_slice
func.func @renamed(%part: tensor<1xf32>, %init: tensor<8xf32>, %n: index) {
  %0 = scf.foreach_thread (%i) in (%n) shared_outs(%out = %init) -> (tensor<8xf32>) {
    scf.foreach_thread.perform_concurrently {
      tensor.parallel_insert_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  %1 = scf.foreach (%i) = (%n) to (%n) step (%n) shared_outs(%out = %init) -> (tensor<8xf32>) {
    scf.foreach_yield {
      tensor.update_slice %part into %out[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return
}

// CHECK-LABEL: @tiles
// CHECK-NEXT: scf.forall (%[[I:.*]], %[[J:.*]]) =
// CHECK-NEXT:   scf.forall.in_parallel
// CHECK-NEXT:     tensor.parallel_insert_slice %arg0 into %{{.*}}[%[[I]], %[[J]]] [2, 3] [1, 1]
// CHECK:      } {mapping = [#gpu.block<y>, #gpu.block<x>]}
func.func @tiles(%part: tensor<2x3xf32>, %init: tensor<8x9xf32>, %n: index) {
  %0 = gml_st.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n)
      outs (%out = %init: tensor<8x9xf32>) distribution ("block") {
    %tile = gml_st.tile [%i, %j] [2, 3] [1, 1] : !gml_st.tile<2x3>
    gml_st.set_yield %part into %out[%tile] : tensor<2x3xf32> into tensor<8x9xf32>[!gml_st.tile<2x3>]
  } : tensor<8x9xf32>
  return
}
