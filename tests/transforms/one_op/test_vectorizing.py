"""Vectorization of one op."""

import numpy as np
import pytest
from one_op import (
    convolution,
    find,
    function,
    matmul,
    on_buffers,
    pack,
    pad,
    refused,
    row_maximum,
    transformed,
    unpack,
    weighted_sum,
)

import pyopt
from pyopt.transforms.tile import tile
from pyopt.transforms.vectorize import hoist_redundant_transfers, vectorize, vectorize_with_sizes, vectorize_within


@pytest.mark.parametrize(
    ("program", "name", "sizes"),
    [
        (matmul(), "matmul", []),
        (matmul(), "matmul", [8, 8, 8]),
        (matmul(True), "matmul", [8, 8, 8]),
        (row_maximum(True), "generic", [8, 8]),
        (weighted_sum(True), "generic", [8, 16]),
        (convolution(), "conv_1d_nwc_wcf", []),
        (convolution(True), "conv_1d_nwc_wcf", [2, 8, 4, 3, 4]),
        (function("a:5 b:5 c:", "%r = linalg.dot ins($a, $b) outs($c) -> @c"), "dot", [8]),
        (pack(), "pack", []),
        (pack(), "pack", [4, 4]),
        (unpack(), "unpack", []),
        (unpack(), "unpack", [4, 4, 3, 4]),
        (pad(), "tensor.pad", []),
        (pad("0, 0", "3, 3", dynamic=True), "tensor.pad", [8, 8]),
        (pad(dynamic=True), "tensor.pad", [8, 8]),
    ],
)
def test_given_sizes(program, name, sizes):
    counts = transformed(program, lambda m: vectorize_with_sizes(find(m, name), sizes))
    assert counts["vector.transfer_write"] and not counts[name]


@pytest.mark.parametrize("scalable", [[0], [1], [0, 1]])
@pytest.mark.parametrize("make", [row_maximum, weighted_sum])
def test_scalable_sizes(make, scalable):
    transformed(make(True), lambda m: vectorize_with_sizes(find(m, "generic"), [8, 16], scalable))


def test_partial_tiles_need_no_check_at_run_time():
    def transform(module):
        vectorize_with_sizes(tile(find(module, "generic"), [4, 2]).ops[0], [4, 2])

    assert not transformed(row_maximum(True), transform)["cf.assert"]


def test_vectors_that_are_too_short_stop_the_program():
    text, arguments = matmul(True)
    module = pyopt.parse(text)
    vectorize_with_sizes(find(module, "matmul"), [4, 8, 8])
    with pytest.raises(pyopt.Error, match="dimension 0 is longer"):
        pyopt.interpret(str(module)).f(*map(np.copy, arguments))


def test_everything_static_is_vectorized():
    def transform(module):
        tile(find(module, "matmul"), [0, 3])
        assert len(vectorize_within(module)) == 1
        vectorize_with_sizes(find(module, "tensor.insert_slice"))

    assert not transformed(matmul(), transform)["matmul"]


def test_refusals_change_nothing():
    refused(matmul(True), lambda m: vectorize(find(m, "matmul"), scalable=True), "no known bound")
    refused(matmul(True), lambda m: vectorize_with_sizes(find(m, "matmul")), "no vector sizes")
    refused(matmul(), lambda m: vectorize_with_sizes(find(m, "matmul"), [4, 8, 8]), "cannot hold loop 0")
    refused(unpack(), lambda m: vectorize_with_sizes(find(m, "unpack"), [2, 3, 4, 4]), "its tile sizes")


def test_an_accumulator_leaves_its_loop():
    def transform(module):
        vectorize_with_sizes(tile(find(module, "matmul"), [0, 0, 2]).ops[0])
        assert len(hoist_redundant_transfers(module)) == 1
        assert find(module, "scf.for").results

    transformed(on_buffers(matmul(k=6)), transform)


@pytest.mark.parametrize(("other", "is_hoisted"), [(2, False), (4, True)])
def test_lanes_past_the_edge_are_not_carried(other, is_hoisted):
    text = f"""func.func @f(%m: memref<7xf32>) -> memref<7xf32> {{
      %one = arith.constant 1.0 : f32
      %c0 = arith.constant 0 : index
      %at = arith.constant {other} : index
      affine.for %i = 0 to 3 {{
        %v = vector.transfer_read %m[%at], %one : memref<7xf32>, vector<4xf32>
        %w = vector.transfer_read %m[%c0], %one : memref<7xf32>, vector<4xf32>
        %turned = vector.shuffle %v, %v [3, 0, 1, 2] : vector<4xf32>, vector<4xf32>
        %sum = arith.addf %turned, %w : vector<4xf32>
        vector.transfer_write %sum, %m[%at] : vector<4xf32>, memref<7xf32>
      }}
      return %m : memref<7xf32>
    }}"""

    def transform(module):
        assert len(hoist_redundant_transfers(module)) == 2 * is_hoisted

    transformed((text, [np.arange(7, dtype=np.float32)]), transform)
