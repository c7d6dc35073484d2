"""The math dialect: the functions of a C math library, and a few on integers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.dialects.arith import FLOAT_LIKE, INTEGER_LIKE, Elementwise, FastMath, FloatBinary, FloatUnary, IntBinary
from pyopt.dialects.arith.elementwise import BOOL_LIKE, FASTMATH_FLAGS
from pyopt.dialects.common.formats import ONE_TYPE
from pyopt.ir import Folded, Operand, Result, Type, element_of, i1, with_element
from pyopt.ir.attributes import from_bits, to_bits


def _function(name: str, compute: Callable[[float], float], summary: str) -> type[FloatUnary]:
    """Define an op of one float that needs nothing but a way to fold it. `ExpM1` gives math.expm1."""
    members = {"__doc__": summary, "__module__": __name__, "compute": compute}
    return type(name, (FloatUnary,), members, name=f"math.{name.lower()}")


AbsF = _function("AbsF", math.fabs, "The absolute value of a float.")
Acos = _function("Acos", math.acos, "The angle in radians whose cosine is x.")
Acosh = _function("Acosh", math.acosh, "The inverse of the hyperbolic cosine.")
Asin = _function("Asin", math.asin, "The angle in radians whose sine is x.")
Asinh = _function("Asinh", math.asinh, "The inverse of the hyperbolic sine.")
Atan = _function("Atan", math.atan, "The angle in radians whose tangent is x.")
Atanh = _function("Atanh", math.atanh, "The inverse of the hyperbolic tangent.")
Cbrt = _function("Cbrt", math.cbrt, "The cube root.")
Cos = _function("Cos", math.cos, "The cosine of an angle in radians.")
Cosh = _function("Cosh", math.cosh, "The hyperbolic cosine.")
Erf = _function("Erf", math.erf, "The error function.")
Erfc = _function("Erfc", math.erfc, "1 - erf(x), which stays accurate for large x.")
Exp = _function("Exp", math.exp, "e to the power x.")
Exp2 = _function("Exp2", math.exp2, "2 to the power x.")
ExpM1 = _function("ExpM1", math.expm1, "exp(x) - 1, which stays accurate near zero.")
Log = _function("Log", math.log, "The natural logarithm.")
Log10 = _function("Log10", math.log10, "The logarithm to base 10.")
Log1p = _function("Log1p", math.log1p, "log(1 + x), which stays accurate near zero.")
Log2 = _function("Log2", math.log2, "The logarithm to base 2.")
Sin = _function("Sin", math.sin, "The sine of an angle in radians.")
Sinh = _function("Sinh", math.sinh, "The hyperbolic sine.")
Sqrt = _function("Sqrt", math.sqrt, "The square root.")
Tan = _function("Tan", math.tan, "The tangent of an angle in radians.")
Tanh = _function("Tanh", math.tanh, "The hyperbolic tangent.")


class Rsqrt(FloatUnary, name="math.rsqrt"):
    """1 over the square root."""

    def evaluate(self, *numbers: Any) -> Any:
        """The root is rounded before the division, as it is when lowered."""
        type = element_of(self.result.type)
        return 1 / from_bits(to_bits(math.sqrt(*numbers), type), type)


class Rounding(FloatUnary):
    """Rounds to a whole number. A result of zero keeps the sign of the operand."""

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
    """The magnitude of the first float with the sign of the second."""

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
    """Limits a float to the range between two others. NaN stays NaN.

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
        return None if element_of(self.rhs.type) is i1 else self.other_operand(1)  # as a signed i1, true is -1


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
    """The absolute value of a signed integer."""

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
