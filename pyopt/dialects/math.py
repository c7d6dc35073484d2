"""The math dialect: the functions of a C math library, and a few on integers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects.arith import FLOAT_LIKE, INTEGER_LIKE, Elementwise, FastMath, FloatBinary, FloatUnary, IntBinary
from pyopt.ir import Folded, Operand, Result, Type, element_of
from pyopt.ir.attributes import from_bits, to_bits


class AbsF(FloatUnary, name="math.absf"):
    compute = math.fabs


class Acos(FloatUnary, name="math.acos"):
    compute = math.acos


class Acosh(FloatUnary, name="math.acosh"):
    compute = math.acosh


class Asin(FloatUnary, name="math.asin"):
    compute = math.asin


class Asinh(FloatUnary, name="math.asinh"):
    compute = math.asinh


class Atan(FloatUnary, name="math.atan"):
    compute = math.atan


class Atanh(FloatUnary, name="math.atanh"):
    compute = math.atanh


class Cbrt(FloatUnary, name="math.cbrt"):
    compute = math.cbrt


class Cos(FloatUnary, name="math.cos"):
    compute = math.cos


class Cosh(FloatUnary, name="math.cosh"):
    compute = math.cosh


class Erf(FloatUnary, name="math.erf"):
    compute = math.erf


class Erfc(FloatUnary, name="math.erfc"):
    compute = math.erfc


class Exp(FloatUnary, name="math.exp"):
    compute = math.exp


class Exp2(FloatUnary, name="math.exp2"):
    compute = math.exp2


class ExpM1(FloatUnary, name="math.expm1"):
    compute = math.expm1


class Log(FloatUnary, name="math.log"):
    compute = math.log


class Log10(FloatUnary, name="math.log10"):
    compute = math.log10


class Log1p(FloatUnary, name="math.log1p"):
    compute = math.log1p


class Log2(FloatUnary, name="math.log2"):
    compute = math.log2


class Sin(FloatUnary, name="math.sin"):
    compute = math.sin


class Sinh(FloatUnary, name="math.sinh"):
    compute = math.sinh


class Sqrt(FloatUnary, name="math.sqrt"):
    compute = math.sqrt


class Tan(FloatUnary, name="math.tan"):
    compute = math.tan


class Tanh(FloatUnary, name="math.tanh"):
    compute = math.tanh


class Rsqrt(FloatUnary, name="math.rsqrt"):
    def evaluate(self, *numbers: Any) -> Any:
        """The root is rounded before the division, as it is when lowered."""
        type = element_of(self.result.type)
        return 1 / from_bits(to_bits(math.sqrt(*numbers), type), type)


class Rounding(FloatUnary):
    """To a whole number, with the operand's sign even if that is zero."""

    def evaluate(self, *numbers: Any) -> Any:
        return math.copysign(super().evaluate(*numbers), numbers[0])

    def fold_identities(self) -> Folded:
        return self.operand if isinstance(self.operand.owner, Rounding) else None


def _round_half_away(number: float) -> float:
    fraction, whole = math.modf(abs(number))
    return whole + (fraction >= 0.5)


class Ceil(Rounding, name="math.ceil"):
    compute = math.ceil


class Floor(Rounding, name="math.floor"):
    compute = math.floor


class Round(Rounding, name="math.round"):
    compute = _round_half_away


class RoundEven(Rounding, name="math.roundeven"):
    compute = round


class Trunc(Rounding, name="math.trunc"):
    compute = math.trunc


class Atan2(FloatBinary, name="math.atan2"):
    compute = math.atan2


class CopySign(FloatBinary, name="math.copysign"):
    compute = math.copysign


class PowF(FloatBinary, name="math.powf"):
    compute = math.pow


class Fma(FastMath, name="math.fma"):
    """a * b + c, rounded once."""

    a = Operand(FLOAT_LIKE)
    b = Operand(FLOAT_LIKE)
    c = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)

    def fold(self) -> Folded:
        return None


class FPowI(FastMath, name="math.fpowi"):
    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(INTEGER_LIKE)
    result = Result(FLOAT_LIKE)

    def infer_types(self) -> Sequence[Type]:
        return [self.lhs.type]

    def verify(self) -> None:
        self.require(self.lhs.type is self.result.type, "requires the same type for its base and its result")
        self.require_same_shape(self.lhs, self.rhs)

    def fold(self) -> Folded:
        return self.beside(1)


class IPowI(IntBinary, name="math.ipowi"):
    identity = 1

    def evaluate(self, *numbers: Any) -> Any:
        """A negative power is a division of 1, which rounds toward zero."""
        base, power = numbers
        if power < 0 and abs(base) != 1:
            return 0 if base else None
        return pow(base, abs(power), 1 << self.width)

    def can_trap(self) -> bool:
        return True


class IntUnary(Elementwise):
    operand = Operand(INTEGER_LIKE)
    result = Result(INTEGER_LIKE)


class AbsI(IntUnary, name="math.absi"):
    compute = abs


class CtPop(IntUnary, name="math.ctpop"):
    compute, is_unsigned = int.bit_count, True


class CountLeadingZeros(IntUnary, name="math.ctlz"):
    is_unsigned = True

    def evaluate(self, *numbers: Any) -> Any:
        return element_of(self.result.type).width - numbers[0].bit_length()


class CountTrailingZeros(IntUnary, name="math.cttz"):
    def evaluate(self, *numbers: Any) -> Any:
        (number,) = numbers
        return (number & -number).bit_length() - 1 if number else element_of(self.result.type).width
