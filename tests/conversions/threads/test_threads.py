"""Parallel loops, called from Python."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import pyopt

SUM = """func.func @sum(%m: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %m, %c0 : memref<?xf32>
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init(%zero) -> f32 {
    %x = memref.load %m[%i] : memref<?xf32>
    scf.reduce(%x : f32) {
    ^bb0(%a: f32, %b: f32):
      %s = arith.addf %a, %b : f32
      scf.reduce.return %s : f32
    }
  }
  return %sum : f32
}"""


def test_a_reduction_rounds_as_256_chunks_do_whoever_else_calls_it():
    arrays = list(np.random.default_rng(0).normal(size=(32, 256 * 40)).astype(np.float32))
    in_order = [np.cumsum(np.cumsum(array.reshape(256, -1), axis=1)[:, -1])[-1] for array in arrays]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pyopt.compile(SUM).sum, arrays)) == in_order
