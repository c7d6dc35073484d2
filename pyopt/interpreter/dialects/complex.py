"""The complex dialect. Functions are worked out in double precision, and then rounded to the type."""

from __future__ import annotations

import operator

import numpy as np

from pyopt.dialects import complex as ops
from pyopt.interpreter.dialects.arith import literal
from pyopt.interpreter.machine import Interpreter, Kernel, computes
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Operation


def _log_of_one_more(z: Data) -> Data:
    """NumPy's log1p rounds 1 + z first. The factor here makes up for that."""
    total = 1 + z
    return np.where(total == 1, z, np.where(abs(z) < 0.5, np.log(total) * (z / (total - 1)), np.log(total)))


FUNCTIONS: dict[type[Operation], Kernel] = {
    ops.Re: np.real,
    ops.Im: np.imag,
    ops.Abs: np.abs,
    ops.Angle: np.angle,
    ops.Neg: np.negative,
    ops.Conj: np.conj,
    ops.Sign: np.sign,
    ops.Exp: np.exp,
    ops.ExpM1: np.expm1,
    ops.Log: np.log,
    ops.Log1p: _log_of_one_more,
    ops.Sqrt: np.sqrt,
    ops.Rsqrt: lambda z: 1 / np.sqrt(z),
    ops.Sin: np.sin,
    ops.Cos: np.cos,
    ops.Tan: np.tan,
    ops.Tanh: np.tanh,
    ops.Add: np.add,
    ops.Sub: np.subtract,
    ops.Div: np.divide,
    ops.Pow: np.power,
    ops.Atan2: lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
    ops.Equal: operator.eq,
    ops.NotEqual: operator.ne,
}


@computes(*FUNCTIONS)
def function(op: Operation, interpreter: Interpreter) -> Kernel:
    exact, held = FUNCTIONS[type(op)], numbers(op.result.type)
    return lambda *zs: held.fit(exact(*(z.astype(np.complex128) for z in zs)))


@computes(ops.PowI)
def integer_power(op: ops.PowI, interpreter: Interpreter) -> Kernel:
    held, integers = numbers(op.result.type), numbers(op.rhs.type)
    return lambda z, n: held.fit(np.power(z.astype(np.complex128), integers.signed(n).astype(np.float64)))


@computes(ops.Mul)
def multiply(op: ops.Mul, interpreter: Interpreter) -> Kernel:
    """Each of the four products is rounded, which NumPy's own multiplication does only on some CPUs."""
    held = numbers(op.result.type)
    fit = held.parts.fit
    return lambda z, w: held.join(
        fit(z.real * w.real) - fit(z.imag * w.imag), fit(z.real * w.imag) + fit(z.imag * w.real)
    )


@computes(ops.Create)
def create(op: ops.Create, interpreter: Interpreter) -> Kernel:
    join: Kernel = numbers(op.result.type).join
    return join


@computes(ops.Constant)
def constant(op: ops.Constant, interpreter: Interpreter) -> Kernel:
    value = numbers(op.result.type).join(*(literal(part, interpreter) for part in op.value.items))
    return lambda: value


@computes(ops.Bitcast)
def bitcast(op: ops.Bitcast, interpreter: Interpreter) -> Kernel:
    given, made = numbers(op.operand.type), numbers(op.result.type)
    return lambda x: x if given is made else made.from_bits(given.to_bits(x))
