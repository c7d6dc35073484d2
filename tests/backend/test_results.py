"""A memref result is viewed where it lies, whatever its strides."""

import numpy as np
import pytest

import pyopt

TEXT = """!any = memref<?x?xi16, strided<[?, ?], offset: ?>>
func.func @same(%m: !any) -> !any { return %m : !any }
func.func @shared() -> (memref<4xi8>, memref<2xi8, strided<[2], offset: 1>>) {
  %new = memref.alloc() : memref<4xi8>
  %odd = memref.subview %new[1] [2] [2] : memref<4xi8> to memref<2xi8, strided<[2], offset: 1>>
  return %new, %odd : memref<4xi8>, memref<2xi8, strided<[2], offset: 1>>
}"""
MATRIX = np.arange(30, dtype=np.int16).reshape(5, 6)


@pytest.fixture(scope="module")
def program():
    return pyopt.compile(TEXT)


def test_any_strides_come_back(program):
    for view in MATRIX, MATRIX.T, MATRIX[::-1, 4::-2], MATRIX[2:2, ::-1], np.broadcast_to(MATRIX[1], (3, 6)):
        result = program.same(view)
        assert result.tolist() == view.tolist() and result.flags.writeable == view.flags.writeable


def test_two_results_may_share_a_new_buffer(program):
    whole, odd = program.shared()
    whole[:] = 1, 2, 3, 4
    del whole
    program.shared()[0][:] = 0
    assert odd.tolist() == [2, 4]
