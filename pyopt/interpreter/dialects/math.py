"""The math dialect. Functions are worked out in double precision, and then rounded to the type."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from pyopt.dialects import arith
from pyopt.dialects import math as ops
from pyopt.interpreter.dialects.arith import binary_kernel, same_shapes
from pyopt.interpreter.errors import Trap
from pyopt.interpreter.machine import Interpreter, Kernel, computes
from pyopt.interpreter.numbers import Data, Floats, each, numbers
from pyopt.ir import Operation


def _libm(function: Kernel, at_the_edges: Kernel) -> Kernel:
    """NumPy's last bit depends on the CPU, so ask the C library. Where Python raises instead, NumPy has the answer."""

    def one(*xs: float) -> Data:
        try:
            return function(*xs)
        except (OverflowError, ValueError):
            return at_the_edges(*xs)

    return each(one, np.float64)


def _round_half_away(x: Data) -> Data:
    fraction, whole = np.modf(abs(x))
    return np.copysign(whole + (fraction >= 0.5), x)


FUNCTIONS: dict[type[Operation], Kernel] = {
    ops.Acos: _libm(math.acos, np.arccos),
    ops.Acosh: _libm(math.acosh, np.arccosh),
    ops.Asin: _libm(math.asin, np.arcsin),
    ops.Asinh: _libm(math.asinh, np.arcsinh),
    ops.Atan: _libm(math.atan, np.arctan),
    ops.Atan2: _libm(math.atan2, np.arctan2),
    ops.Atanh: _libm(math.atanh, np.arctanh),
    ops.Cbrt: _libm(math.cbrt, np.cbrt),
    ops.Cos: _libm(math.cos, np.cos),
    ops.Cosh: _libm(math.cosh, np.cosh),
    ops.Erf: each(math.erf, np.float64),
    ops.Erfc: each(math.erfc, np.float64),
    ops.Exp: _libm(math.exp, np.exp),
    ops.Exp2: _libm(math.exp2, np.exp2),
    ops.ExpM1: _libm(math.expm1, np.expm1),
    ops.Log: _libm(math.log, np.log),
    ops.Log10: _libm(math.log10, np.log10),
    ops.Log1p: _libm(math.log1p, np.log1p),
    ops.Log2: _libm(math.log2, np.log2),
    ops.PowF: _libm(math.pow, np.power),
    ops.Sin: _libm(math.sin, np.sin),
    ops.Sinh: _libm(math.sinh, np.sinh),
    ops.Tan: _libm(math.tan, np.tan),
    ops.Tanh: _libm(math.tanh, np.tanh),
    ops.AbsF: np.abs,
    ops.Ceil: np.ceil,
    ops.CopySign: np.copysign,
    ops.Floor: np.floor,
    ops.Round: _round_half_away,
    ops.RoundEven: np.rint,
    ops.Sqrt: np.sqrt,
    ops.Trunc: np.trunc,
}


def function_kernel(kind: type[Operation], floats: Floats) -> Kernel:
    function = FUNCTIONS[kind]
    return lambda *xs: floats.fit(function(*(x.astype(np.float64) for x in xs)))


@computes(*FUNCTIONS)
def function(op: arith.Elementwise, interpreter: Interpreter) -> Kernel:
    return same_shapes(op, function_kernel(type(op), numbers(op.result.type)))


@computes(ops.Rsqrt)
def reciprocal_root(op: ops.Rsqrt, interpreter: Interpreter) -> Kernel:
    floats = numbers(op.result.type)
    return lambda x: floats.fit(1 / floats.fit(np.sqrt(x)))


@computes(ops.SinCos)
def sine_and_cosine(op: ops.SinCos, interpreter: Interpreter) -> Kernel:
    kernels = [function_kernel(kind, numbers(op.operand.type)) for kind in (ops.Sin, ops.Cos)]
    return lambda x: [kernel(x) for kernel in kernels]


@computes(ops.Clamp)
def clamp(op: ops.Clamp, interpreter: Interpreter) -> Kernel:
    lesser, greater = (binary_kernel(kind, op.result.type) for kind in (arith.MinimumF, arith.MaximumF))
    return same_shapes(op, lambda x, low, high: greater(lesser(x, high), low))


@computes(ops.Classification)
def classify(op: ops.Classification, interpreter: Interpreter) -> Kernel:
    if isinstance(op, ops.IsNormal):
        return lambda x: np.isfinite(x) & (abs(x) >= op.least_normal)
    test: Kernel = getattr(np, op.name.removeprefix("math."))
    return test


def add_rounding_to_odd(a: Data, b: Data) -> Data:
    """A sum whose last bit is set if it is inexact. Rounding that to fewer digits is as good as rounding only once."""
    total = a + b
    error = (a - (total - (total - a))) + (b - (total - a))
    is_even = total.view(f"u{total.itemsize}") & 1 == 0
    return np.where(is_even & (abs(error) > 0), np.nextafter(total, np.copysign(np.inf, error)), total)[()]


def fma_kernel(floats: Floats) -> Kernel:
    """a * b + c, rounded once."""

    def of_doubles(a: float, b: float, c: float) -> float:
        if not (math.isfinite(a) and math.isfinite(b)):
            return a * b + c
        if not math.isfinite(c):
            return c
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        return floats.format.decode(floats.format.encode(exact)) if exact else a * b + c  # type: ignore[arg-type]

    if floats.dtype == np.float64:
        exactly = each(of_doubles, np.float64)
        return lambda a, b, c: exactly(a, b, c)[()]
    return lambda a, b, c: floats.fit(add_rounding_to_odd(a.astype(np.float64) * b, c.astype(np.float64)))


@computes(ops.Fma)
def fused_multiply_add(op: ops.Fma, interpreter: Interpreter) -> Kernel:
    return same_shapes(op, fma_kernel(numbers(op.result.type)))


@computes(ops.FPowI)
def power_by_squaring(op: ops.FPowI, interpreter: Interpreter) -> Kernel:
    floats, integers = numbers(op.lhs.type), numbers(op.rhs.type)

    def kernel(base: Data, power: Data) -> Data:
        result, power = np.ones_like(base), integers.signed(power)
        left = integers.unsigned(integers.fit(abs(power)))
        while np.any(left):
            result = np.where(left & 1, floats.fit(result * base), result)
            base, left = floats.fit(base * base), left >> 1
        return floats.fit(np.where(power < 0, 1 / result, result))

    return same_shapes(op, kernel)


def _integer_power(width: int, base: int, power: int) -> int:
    if power < 0 and base == 0:
        raise Trap("division by zero: a negative power of 0")
    return pow(base, abs(power), 1 << width) if power >= 0 or abs(base) == 1 else 0


# Each takes the width and then the signed numbers of one element.
INTEGER_FUNCTIONS: dict[type[Operation], Kernel] = {
    ops.AbsI: lambda width, n: abs(n),
    ops.CtPop: lambda width, n: (n % (1 << width)).bit_count(),
    ops.CountLeadingZeros: lambda width, n: 0 if n < 0 else width - n.bit_length(),
    ops.CountTrailingZeros: lambda width, n: (n ^ (n - 1)).bit_length() - 1 if n else width,
    ops.IPowI: _integer_power,
}


@computes(*INTEGER_FUNCTIONS)
def integer_function(op: arith.Elementwise, interpreter: Interpreter) -> Kernel:
    integers, exact = numbers(op.result.type), each(INTEGER_FUNCTIONS[type(op)])
    return same_shapes(op, lambda *xs: integers.fit(exact(integers.width, *map(integers.signed, xs))))
