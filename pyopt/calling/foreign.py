"""NumPy views of other libraries' arrays, through DLPack or the buffer protocol. Nothing is copied."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

# From dlpack.h.
HOST_DEVICES = {1: "CPU", 3: "CUDA host", 11: "ROCm host"}
OTHER_DEVICES = {2: "CUDA", 4: "OpenCL", 7: "Vulkan", 8: "Metal", 10: "ROCm", 13: "CUDA managed", 14: "oneAPI"}
UNSIGNED, BFLOAT = 1, 4
TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}  # by the capsule's name
TYPE_CODE_OFFSET = 20  # within a DLTensor

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Mismatch(Exception):
    """Why a value does not suit its type. The signature adds which argument it is."""


def view_of(value: Any, wants_bf16: bool) -> np.ndarray[Any, np.dtype[Any]]:
    """The view keeps the value's memory alive."""
    if not hasattr(value, "__dlpack__"):
        try:
            return np.asarray(memoryview(value))
        except (TypeError, ValueError, BufferError):
            kind = type(value).__name__
            raise Mismatch(f"must be an array, from NumPy or with DLPack or the buffer protocol, not {kind}") from None
    try:
        device = int(value.__dlpack_device__()[0])
        if device not in HOST_DEVICES:
            name = OTHER_DEVICES.get(device, f"DLPack type {device}")
            raise Mismatch(f"is on a device ({name}), but must be in the CPU's memory; copy it there first")
        return np.from_dlpack(_BFloatAsBits(value, wants_bf16))
    except (BufferError, RuntimeError, TypeError, ValueError, AttributeError) as error:
        raise Mismatch(f"cannot be shared through DLPack: {error}") from None


class _BFloatAsBits:
    """NumPy refuses bf16, so this relabels such an array as its bits, which is how pyopt takes bf16 from NumPy."""

    def __init__(self, array: Any, wants_bf16: bool) -> None:
        self.array, self.wants_bf16 = array, wants_bf16

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self.array.__dlpack__(**options)
        name = _capsule_name(capsule)
        if name in TENSOR_OFFSETS:
            code = ctypes.c_uint8.from_address(
                _capsule_address(capsule, name) + TENSOR_OFFSETS[name] + TYPE_CODE_OFFSET
            )
            if code.value == BFLOAT:
                if not self.wants_bf16:
                    raise Mismatch("has dtype bfloat16, which is not its element type")
                code.value = UNSIGNED
        return capsule
