// RUN: pyopt %s -scf-forall-normalize --keep-names -mlir-print-local-scope | FileCheck %s --check-prefix=NORMAL
// RUN: pyopt %s -scf-forall-to-for | FileCheck %s --check-prefix=FOR
// RUN: pyopt %s -scf-forall-to-parallel -verify-diagnostics | FileCheck %s --check-prefix=PARALLEL

func.func private @use(index, index)

// NORMAL: %[[COUNT:.*]] = affine.apply affine_map<(d0)[s0] -> ((d0 - 1) ceildiv s0)>(%n)[%step]
// NORMAL: scf.forall (%i, %j) in (3, %[[COUNT]])
// NORMAL: affine_map<(d0) -> (d0 * 3 + 2)>(%i)
// NORMAL: affine_map<(d0)[s0] -> (d0 * s0 + 1)>(%j)[%step]
// FOR: scf.for %[[I:.*]] = %c2 to %c10 step %c3
// FOR: scf.for %[[J:.*]] = %c1 to %arg0 step %arg1
// FOR-NEXT: call @use(%[[I]], %[[J]])
// PARALLEL: scf.parallel (%arg2, %arg3) = (%c2, %c1) to (%c10, %arg0) step (%c3, %arg1)
// PARALLEL: } {mapping = [#gpu.block<y>, #gpu.block<x>]}
func.func @buffers(%n: index, %step: index) {
  scf.forall (%i, %j) = (2, 1) to (10, %n) step (3, %step) {
    func.call @use(%i, %j) : (index, index) -> ()
  } {mapping = [#gpu.block<y>, #gpu.block<x>]}
  return
}

// FOR-LABEL: @tensors
// FOR: %[[R:.*]] = scf.for %[[I:.*]] = {{.*}} iter_args(%[[T:.*]] = %arg0)
// FOR-NEXT: %[[A:.*]] = tensor.insert_slice %arg1 into %[[T]][%[[I]], 0]
// FOR-NEXT: %[[B:.*]] = tensor.insert_slice %arg1 into %[[A]][%[[I]], 1]
// FOR-NEXT: scf.yield %[[B]]
// FOR: return %[[R]]
func.func @tensors(%t: tensor<4x2xf32>, %s: tensor<f32>) -> tensor<4x2xf32> {
  // expected-warning @+1 {{run -one-shot-bufferize first}}
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4x2xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i, 0] [1, 1] [1, 1] : tensor<f32> into tensor<4x2xf32>
      tensor.parallel_insert_slice %s into %o[%i, 1] [1, 1] [1, 1] : tensor<f32> into tensor<4x2xf32>
    }
  }
  return %r : tensor<4x2xf32>
}

// An iteration must not see what earlier ones have inserted.
// FOR-LABEL: @reads_elsewhere
// FOR: tensor.extract_slice %arg0[0]
func.func @reads_elsewhere(%t: tensor<4xf32>) -> tensor<4xf32> {
  // expected-warning @+1 {{run -one-shot-bufferize first}}
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    %first = tensor.extract_slice %o[0] [1] [1] : tensor<4xf32> to tensor<f32>
    %negated = arith.negf %first : tensor<f32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %negated into %o[%i] [1] [1] : tensor<f32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}
