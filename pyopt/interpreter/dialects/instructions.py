"""Machine instructions: the Arm dialects' ops, and the intrinsics that passes call by name."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial

import numpy as np

from pyopt.dialects import llvm
from pyopt.dialects.common import arm
from pyopt.interpreter.dialects.math import add_rounding_to_odd
from pyopt.interpreter.errors import Unsupported
from pyopt.interpreter.machine import Interpreter, Kernel, computes
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Error, FloatType, Type


def _widen(x: Data, is_signed: bool) -> Data:
    return (x if is_signed else x.view(f"u{x.itemsize}")).astype(np.int64).ravel()


def _dot(a: Data, b: Data, lanes: int) -> Data:
    """Each lane sums the products of one group of neighbours."""
    return (a * b).reshape(lanes, -1).sum(axis=1)


def _matrix_factors(a: Data, b: Data, lanes: int) -> tuple[Data, Data]:
    """For each lane of the 2x2 matrices, the row of each factor that goes into it."""
    rows, columns = np.broadcast_arrays(a.reshape(lanes // 4, 2, 1, -1), b.reshape(lanes // 4, 1, 2, -1))
    return rows.reshape(lanes, -1), columns.reshape(lanes, -1)


def _integer_kernel(instruction: arm.Instruction, result: Type) -> Kernel:
    def kernel(*operands: Data) -> Data:
        a, b = map(_widen, operands[-2:], instruction.signed)
        if instruction.form == "mull":
            return numbers(result).fit(a * b)
        acc = operands[0]
        if instruction.form == "mmla":
            a, b = _matrix_factors(a, b, acc.size)
        return numbers(result).fit(acc + _dot(a, b, acc.size))

    return kernel


def _flush(x: Data) -> Data:
    return (x * (abs(x) >= 2.0**-126)).astype(np.float64)


def _round_to_odd(x: Data) -> Data:
    """BFloat16 instructions round to f32 by setting the last bit of an inexact result, and have no subnormals."""
    bits, dropped = _flush(x).view(np.uint64), (1 << 29) - 1
    odd = ((bits | ((bits & dropped) + dropped)) >> 29 << 29).view(np.float64)
    return np.where(np.isnan(x), np.nan, odd).astype(np.float32).astype(np.float64)


def _bfmmla(acc: Data, a: Data, b: Data) -> Data:
    rows, columns = _matrix_factors(_flush(a), _flush(b), acc.size)
    total, products = _flush(acc), _round_to_odd(rows * columns).T
    for first, second in products[:2], products[2:]:
        total = _round_to_odd(add_rounding_to_odd(total, _round_to_odd(add_rounding_to_odd(first, second))))
    return total.astype(np.float32)


@computes(arm.ArmOp)
def arm_instruction(op: arm.ArmOp, interpreter: Interpreter) -> Kernel:
    return _bfmmla if isinstance(op.result.type.element, FloatType) else _integer_kernel(op.instruction, op.result.type)


def _dot_bytes(signed: tuple[bool, bool], acc: Data, *factors: Data) -> Data:
    """x86 may spell the factors as vectors of i32."""
    a, b = (_widen(np.ascontiguousarray(x).view(np.int8), sign) for x, sign in zip(factors, signed, strict=True))
    return (acc + _dot(a, b, acc.size)).astype(np.int32)


def _dot_pairs(a: Data, b: Data) -> Data:
    return _dot(_widen(a, True), _widen(b, True), a.size // 2).astype(np.int32)


def _repeat_segment(x: Data, segment: Data) -> Data:
    """One 128-bit part of a register, all across it; zero if there is no such part."""
    segments = x.reshape(-1, 16 // x.itemsize)
    return np.tile(segments[segment], len(segments)) if 0 <= segment < len(segments) else np.zeros_like(x)


# By name, without the suffix of types that an overloaded one may have.
INTRINSICS: dict[str, Kernel] = {
    **{f"llvm.x86.avx512.vpdpbusd.{bits}": partial(_dot_bytes, (False, True)) for bits in (128, 256, 512)},
    "llvm.x86.sse2.pmadd.wd": _dot_pairs,
    "llvm.x86.avx2.pmadd.wd": _dot_pairs,
    "llvm.x86.avx512.pmaddw.d.512": _dot_pairs,
    "llvm.aarch64.neon.sdot": partial(_dot_bytes, (True, True)),
    "llvm.aarch64.neon.udot": partial(_dot_bytes, (False, False)),
    "llvm.aarch64.neon.usdot": partial(_dot_bytes, (False, True)),
    "llvm.aarch64.sve.dupq.lane": _repeat_segment,
}


@computes(llvm.CallIntrinsic)
def intrinsic(op: llvm.CallIntrinsic, interpreter: Interpreter) -> Kernel:
    kernel = INTRINSICS.get(re.sub(r"(\.(nx)?v\d+\w+)+$", "", op.intrin))
    if kernel is None or len(op.results) != 1:
        raise Unsupported(f"the interpreter does not know the intrinsic '{op.intrin}'")

    def checked(*operands: Data) -> Data:
        """Run the kernel and check its result's type, since no verifier knows an intrinsic's signature."""
        with suppress(TypeError, ValueError):
            result = kernel(*operands)
            if (result.shape, result.dtype) == (interpreter.lanes(op.result.type), numbers(op.result.type).dtype):
                return result
        raise Error(f"the operands or the result do not suit '{op.intrin}'")

    return checked
