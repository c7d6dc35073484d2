"""Arrays of other libraries are arguments too, and are not copied."""

import array
import ctypes

import numpy as np
import pytest

import pyopt
from pyopt.calling import foreign

TEXT = """func.func @double(%x: memref<?xT, strided<[?], offset: ?>>) {
  linalg.add ins(%x, %x : memref<?xT, strided<[?], offset: ?>>, memref<?xT, strided<[?], offset: ?>>)
    outs(%x : memref<?xT, strided<[?], offset: ?>>)
  return
}"""


class Tensor:
    """Has nothing but DLPack."""

    def __init__(self, data, device=1):
        self.data, self.device = data, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        capsule = self.data.__dlpack__(**options)
        if self.data.dtype == np.uint16:  # stands for bfloat16, which NumPy lacks
            tensor = foreign._capsule_address(capsule, b"dltensor_versioned") + 32
            ctypes.c_uint8.from_address(tensor + 20).value = 4
        return capsule


@pytest.mark.parametrize("load", [pyopt.compile, pyopt.interpret])
def test_they_are_written_in_place(load):
    double, data, numbers = load(TEXT.replace("T", "f32")).double, np.ones(4, np.float32), array.array("f", [1, 2])
    double(Tensor(data[::2]))
    double(numbers)
    assert (data.tolist(), numbers.tolist()) == ([2, 1, 2, 1], [2, 4])

    bits = np.uint16([0x3F80])
    load(TEXT.replace("T", "bf16")).double(Tensor(bits))
    assert bits[0] == 0x4000


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (Tensor(np.ones(2, np.int16), device=2), r"is on a device \(CUDA\)"),
        (Tensor(np.ones(2, np.uint16)), "has dtype bfloat16"),
        (Tensor(np.array(["a"])), "cannot be shared through DLPack"),
        (Tensor(np.broadcast_to(np.int16(1), 2)), "is read-only"),
        (memoryview(bytes(4)).cast("h"), "is read-only"),
        ([1, 2], "must be an array"),
    ],
)
def test_refusals(argument, message):
    with pytest.raises(pyopt.Error, match=message):
        pyopt.interpret(TEXT.replace("T", "i16")).double(argument)
