"""The math dialect: the functions of a C math library, and a few on integers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from pyopt.dialects.arith import FLOAT_LIKE, INTEGER_LIKE, Elementwise, FastMath, FloatBinary, FloatUnary, IntBinary
from pyopt.dialects.arith.elementwise import BOOL_LIKE, FASTMATH_FLAGS, ONE_TYPE
from pyopt.ir import Folded, Operand, Result, Type, element_of, i1, with_element
from pyopt.ir.attributes import from_bits, to_bits


class AbsF(FloatUnary, name="math.absf"):
    """A float without its sign."""

    compute = math.fabs


class Acos(FloatUnary, name="math.acos"):
    """The angle in radians whose cosine is x."""

    compute = math.acos


class Acosh(FloatUnary, name="math.acosh"):
    """The inverse of the hyperbolic cosine."""

    compute = math.acosh


class Asin(FloatUnary, name="math.asin"):
    """The angle in radians whose sine is x."""

    compute = math.asin


class Asinh(FloatUnary, name="math.asinh"):
    """The inverse of the hyperbolic sine."""

    compute = math.asinh


class Atan(FloatUnary, name="math.atan"):
    """The angle in radians whose tangent is x."""

    compute = math.atan


class Atanh(FloatUnary, name="math.atanh"):
    """The inverse of the hyperbolic tangent."""

    compute = math.atanh


class Cbrt(FloatUnary, name="math.cbrt"):
    """The cube root."""

    compute = math.cbrt


class Cos(FloatUnary, name="math.cos"):
    """The cosine of an angle in radians."""

    compute = math.cos


class Cosh(FloatUnary, name="math.cosh"):
    """The hyperbolic cosine."""

    compute = math.cosh


class Erf(FloatUnary, name="math.erf"):
    """The error function."""

    compute = math.erf


class Erfc(FloatUnary, name="math.erfc"):
    """1 - erf(x), which stays accurate for large x."""

    compute = math.erfc


class Exp(FloatUnary, name="math.exp"):
    """e to the power x."""

    compute = math.exp


class Exp2(FloatUnary, name="math.exp2"):
    """2 to the power x."""

    compute = math.exp2


class ExpM1(FloatUnary, name="math.expm1"):
    """exp(x) - 1, which stays accurate near zero."""

    compute = math.expm1


class Log(FloatUnary, name="math.log"):
    """The natural logarithm."""

    compute = math.log


class Log10(FloatUnary, name="math.log10"):
    """The logarithm to base 10."""

    compute = math.log10


class Log1p(FloatUnary, name="math.log1p"):
    """log(1 + x), which stays accurate near zero."""

    compute = math.log1p


class Log2(FloatUnary, name="math.log2"):
    """The logarithm to base 2."""

    compute = math.log2


class Sin(FloatUnary, name="math.sin"):
    """The sine of an angle in radians."""

    compute = math.sin


class Sinh(FloatUnary, name="math.sinh"):
    """The hyperbolic sine."""

    compute = math.sinh


class Sqrt(FloatUnary, name="math.sqrt"):
    """The square root."""

    compute = math.sqrt


class Tan(FloatUnary, name="math.tan"):
    """The tangent of an angle in radians."""

    compute = math.tan


class Tanh(FloatUnary, name="math.tanh"):
    """The hyperbolic tangent."""

    compute = math.tanh


class Rsqrt(FloatUnary, name="math.rsqrt"):
    """1 over the square root."""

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
    """Rounds up to a whole number."""

    compute = math.ceil


class Floor(Rounding, name="math.floor"):
    """Rounds down to a whole number."""

    compute = math.floor


class Round(Rounding, name="math.round"):
    """Rounds to the nearest whole number, and halves away from zero."""

    compute = _round_half_away


class RoundEven(Rounding, name="math.roundeven"):
    """Rounds to the nearest whole number, and halves to the even one."""

    compute = round


class Trunc(Rounding, name="math.trunc"):
    """Rounds toward zero to a whole number."""

    compute = math.trunc


class Atan2(FloatBinary, name="math.atan2"):
    """The angle in radians of the point whose y and x are the two operands."""

    compute = math.atan2


class CopySign(FloatBinary, name="math.copysign"):
    """The size of the first float with the sign of the second."""

    compute = math.copysign


class PowF(FloatBinary, name="math.powf"):
    """A float to the power of a float."""

    compute = math.pow


class Fma(FastMath, name="math.fma"):
    """a * b + c, rounded once.

    %r = math.fma %a, %b, %c : f32
    """

    a = Operand(FLOAT_LIKE)
    b = Operand(FLOAT_LIKE)
    c = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)

    def fold(self) -> Folded:
        return None


class Clamp(FastMath, name="math.clampf"):
    """The nearest number between two limits. NaN stays NaN.

    %r = math.clampf %x to [%low, %high] : f32
    """

    value = Operand(FLOAT_LIKE)
    min = Operand(FLOAT_LIKE)
    max = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)
    format = f"$value to _ [ $min , $max ] {FASTMATH_FLAGS} {ONE_TYPE}"

    def evaluate(self, *numbers: Any) -> Any:
        value, low, high = numbers
        if low < value < high:
            return value
        if not low < high:  # the limits may be zeros of two signs, which `<` cannot tell apart
            return None
        return low if value < low else high if high < value else None


class SinCos(FastMath, name="math.sincos"):
    """The sine and the cosine of one angle.

    %sin, %cos = math.sincos %x : f32
    """

    operand = Operand(FLOAT_LIKE)
    sin = Result(FLOAT_LIKE)
    cos = Result(FLOAT_LIKE)

    def result_names(self) -> Sequence[str]:
        return ["sin", "cos"]

    def evaluate(self, *numbers: Any) -> Any:
        return math.sin(*numbers), math.cos(*numbers)


class Classification(FastMath):
    """Asks what kind of number a float is.

    %r = {name} %x : f32
    """

    operand = Operand(FLOAT_LIKE)
    result = Result(BOOL_LIKE)
    format = "$operand attrs : type($operand)"

    def infer_types(self) -> Sequence[Type]:
        return [with_element(self.operand.type, i1)]

    def verify(self) -> None:
        self.require([self.result.type] == self.infer_types(), "requires a result of i1 in the shape of its operand")


class IsFinite(Classification, name="math.isfinite"):
    """Whether a float is neither infinite nor NaN."""

    compute = math.isfinite


class IsInf(Classification, name="math.isinf"):
    """Whether a float is infinite."""

    compute = math.isinf


class IsNaN(Classification, name="math.isnan"):
    """Whether a float is NaN."""

    compute = math.isnan


class IsNormal(Classification, name="math.isnormal"):
    """Whether a float is finite, and neither zero nor subnormal."""

    @property
    def least_normal(self) -> float:
        format = element_of(self.operand.type).format
        return float(format.decode(1 << format.fraction_bits if format.fraction_bits else 0))

    def evaluate(self, *numbers: Any) -> Any:
        return self.least_normal <= abs(numbers[0]) < math.inf


class FPowI(FastMath, name="math.fpowi"):
    """A float to the power of a signed integer.

    %r = math.fpowi %x, %n : f32, i32
    """

    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(INTEGER_LIKE)
    result = Result(FLOAT_LIKE)
    format = f"operands {FASTMATH_FLAGS} attrs : one_type($lhs, $result) , type($rhs)"

    def infer_types(self) -> Sequence[Type]:
        return [self.lhs.type]

    def verify(self) -> None:
        self.require(self.lhs.type is self.result.type, "requires the same type for its base and its result")
        self.require_same_shape(self.lhs, self.rhs)

    def fold(self) -> Folded:
        return self.other_operand(1)


class IPowI(IntBinary, name="math.ipowi"):
    """An integer to the power of a signed integer."""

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
    """An op on an integer, or on each element of a vector or tensor.

    %r = {name} %a : i32
    """

    operand = Operand(INTEGER_LIKE)
    result = Result(INTEGER_LIKE)


class AbsI(IntUnary, name="math.absi"):
    """The size of a signed integer."""

    compute = abs


class CtPop(IntUnary, name="math.ctpop"):
    """The number of bits that are set."""

    compute, is_unsigned = int.bit_count, True


class CountLeadingZeros(IntUnary, name="math.ctlz"):
    """The number of zeros above the highest bit that is set."""

    is_unsigned = True

    def evaluate(self, *numbers: Any) -> Any:
        return element_of(self.result.type).width - numbers[0].bit_length()


class CountTrailingZeros(IntUnary, name="math.cttz"):
    """The number of zeros below the lowest bit that is set."""

    def evaluate(self, *numbers: Any) -> Any:
        (number,) = numbers
        return (number & -number).bit_length() - 1 if number else element_of(self.result.type).width
