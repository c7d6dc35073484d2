"""The complex dialect: arithmetic on pairs of floats.

A fold that would change a rounding, a NaN or the sign of a zero needs `fastmath<fast>`.
"""

from __future__ import annotations

from pyopt.dialects.arith.elementwise import FASTMATH, FASTMATH_FLAGS
from pyopt.dialects.common.formats import ONE_TYPE
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    ComplexType,
    Folded,
    Operand,
    Operation,
    Property,
    Result,
    ScalarAttr,
    Type,
    Value,
)
from pyopt.ir.codecs import attribute
from pyopt.ir.constraints import BOOL, FLOAT, INTEGER, SIGNLESS, instance

ANY_COMPLEX = instance(ComplexType, "a complex number")
COMPLEX = ANY_COMPLEX.of(FLOAT)


def _part_type(type: ComplexType) -> Type:
    return type.element


def _width(type: Type) -> int:
    return 2 * _width(type.element) if isinstance(type, ComplexType) else int(getattr(type, "width", 0))


def _known_parts(z: Value) -> tuple[Value | Attribute, ...] | None:
    """The real and the imaginary part, if it is a constant or the result of a complex.create."""
    if isinstance(z.owner, Create):
        return tuple(z.owner.operands)
    return z.constant.items if isinstance(z.constant, ArrayAttr) else None


def _is_constant(z: Value, real: float) -> bool:
    """Whether it is that number, with +0 as its imaginary part."""
    parts = z.constant.items if isinstance(z.constant, ArrayAttr) else ()
    return [repr(getattr(part, "value", None)) for part in parts] == [repr(real), "0.0"]


class Constant(Operation, name="complex.constant"):
    """A complex number that is known at compile time.

    %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
    """

    is_pure = True
    value = Property(attribute(ArrayAttr, "an array"))
    result = Result(ANY_COMPLEX)
    result_name = "cst"
    format = "$value attrs : type($result)"

    def infer_types(self) -> list[Type]:
        return [ComplexType(part.type) for part in self.value.items[:1] if isinstance(part, ScalarAttr)]

    def constant_value(self) -> Attribute:
        return self.value

    def verify(self) -> None:
        element = self.result.type.element
        fits = [isinstance(part, ScalarAttr) and part.type is element for part in self.value.items]
        self.require(fits == [True, True], f"needs two numbers of type '{element}'")


class Create(Operation, name="complex.create"):
    """The complex number with these real and imaginary parts.

    %z = complex.create %x, %y : complex<f32>
    """

    is_pure = True
    real = Operand(FLOAT.derived("result", _part_type))
    imaginary = Operand(FLOAT.derived("result", _part_type))
    result = Result(COMPLEX)
    format = "operands attrs : type($result)"

    def infer_types(self) -> list[Type]:
        return [ComplexType(self.real.type)]

    def fold(self) -> Folded:
        real, imaginary = self.real.owner, self.imaginary.owner
        if isinstance(real, Re) and isinstance(imaginary, Im) and real.operand is imaginary.operand:
            return real.operand
        return None


class Bitcast(Operation, name="complex.bitcast"):
    """The bits of a complex number as an integer or a float, or the reverse. The real part is the low half.

    %bits = complex.bitcast %z : complex<f32> to i64
    """

    is_pure = True
    operand = Operand()
    result = Result()
    format = "$operand attrs : type($operand) to type($result)"

    def verify(self) -> None:
        types = self.operand.type, self.result.type
        if types[0] is not types[1]:
            self.require(all(map((INTEGER | FLOAT | ANY_COMPLEX).accepts, types)), "can only cast numbers")
            self.require(sum(map(ANY_COMPLEX.accepts, types)) == 1, "needs a complex type on just one side")
            self.require(_width(types[0]) == _width(types[1]), "needs types of the same width")

    def fold(self) -> Folded:
        inner = self.operand.owner
        sources = [self.operand, inner.operand] if isinstance(inner, Bitcast) else [self.operand]
        return next((source for source in sources if source.type is self.result.type), None)


class Arithmetic(Operation):
    is_pure = True
    fastmath = Property(FASTMATH, default="none", always=True)


class Measure(Arithmetic):
    """A float that is computed from a complex number.

    %x = {name} %z : complex<f32>
    """

    operand = Operand(COMPLEX)
    result = Result(FLOAT.derived("operand", _part_type))
    format = f"$operand {FASTMATH_FLAGS} attrs : type($operand)"


class Re(Measure, name="complex.re"):
    """The real part."""

    def fold(self) -> Folded:
        return parts[0] if (parts := _known_parts(self.operand)) else None


class Im(Measure, name="complex.im"):
    """The imaginary part."""

    def fold(self) -> Folded:
        return parts[1] if (parts := _known_parts(self.operand)) else None


class Abs(Measure, name="complex.abs"):
    """The absolute value, which is the distance from zero."""


class Angle(Measure, name="complex.angle"):
    """The angle from the positive real axis, between -π and π."""


class Unary(Arithmetic):
    """A function of a complex number.

    %w = {name} %z : complex<f32>
    """

    operand = Operand(COMPLEX)
    result = Result(COMPLEX.same_as("operand"))
    format = f"$operand {FASTMATH_FLAGS} {ONE_TYPE}"


class Conj(Unary, name="complex.conj"):
    """The complex conjugate."""

    def fold(self) -> Folded:
        return inner.operand if isinstance(inner := self.operand.owner, Conj) else None


class Neg(Unary, name="complex.neg"):
    """A complex number with both signs changed."""

    def fold(self) -> Folded:
        return inner.operand if isinstance(inner := self.operand.owner, Neg) else None


class Sign(Unary, name="complex.sign"):
    """z / |z|, or zero if z is zero."""


class Exp(Unary, name="complex.exp"):
    """e to the power of z."""

    def fold(self) -> Folded:
        return inner.operand if isinstance(inner := self.operand.owner, Log) and self.fastmath == "fast" else None


class ExpM1(Unary, name="complex.expm1"):
    """exp(z) - 1, which stays accurate near zero."""


class Log(Unary, name="complex.log"):
    """The natural logarithm, whose imaginary part lies between -π and π."""


class Log1p(Unary, name="complex.log1p"):
    """log(1 + z), which stays accurate near zero."""


class Sqrt(Unary, name="complex.sqrt"):
    """The square root whose real part is not negative."""


class Rsqrt(Unary, name="complex.rsqrt"):
    """1 / sqrt(z)."""


class Sin(Unary, name="complex.sin"):
    """The sine."""


class Cos(Unary, name="complex.cos"):
    """The cosine."""


class Tan(Unary, name="complex.tan"):
    """The tangent."""


class Tanh(Unary, name="complex.tanh"):
    """The hyperbolic tangent."""


class Binary(Arithmetic):
    """A function of two complex numbers.

    %r = {name} %z, %w : complex<f32>
    """

    lhs = Operand(COMPLEX)
    rhs = Operand(COMPLEX.same_as("lhs"))
    result = Result(COMPLEX.same_as("lhs"))
    format = f"operands {FASTMATH_FLAGS} {ONE_TYPE}"


class Add(Binary, name="complex.add"):
    """The sum."""

    def fold(self) -> Folded:
        """a + 0  →  a,  (a - b) + b  →  a"""
        if self.fastmath != "fast":
            return None
        for first, second in (self.operands, self.operands[::-1]):
            if _is_constant(second, 0.0):
                return first
            if isinstance(first.owner, Sub) and first.owner.rhs is second:
                return first.owner.lhs
        return None


class Sub(Binary, name="complex.sub"):
    """The difference."""

    def fold(self) -> Folded:
        """a - 0  →  a,  (a + b) - b  →  a"""
        if isinstance(total := self.lhs.owner, Add) and total.rhs is self.rhs and self.fastmath == "fast":
            return total.lhs
        return self.lhs if _is_constant(self.rhs, 0.0) else None


class Scaling(Binary):
    def fold(self) -> Folded:
        return self.lhs if _is_constant(self.rhs, 1.0) and self.fastmath == "fast" else None


class Mul(Scaling, name="complex.mul"):
    """The product."""


class Div(Scaling, name="complex.div"):
    """The quotient."""


class Pow(Binary, name="complex.pow"):
    """z to the power of w, which is exp(w log z)."""


class Atan2(Binary, name="complex.atan2"):
    """The arc tangent of y / x, which is -i log((x + iy) / sqrt(x² + y²))."""


class PowI(Operation, name="complex.powi"):
    """A complex number to the power of a signed integer.

    %r = complex.powi %z, %n : complex<f32>, i32
    """

    is_pure = True
    lhs = Operand(COMPLEX)
    rhs = Operand(SIGNLESS)
    fastmath = Property(FASTMATH, default=None)
    result = Result(COMPLEX.same_as("lhs"))
    format = f"operands {FASTMATH_FLAGS} attrs : type($lhs) , type($rhs)"


class Comparison(Operation):
    """Compares two complex numbers.

    %r = {name} %z, %w : complex<f32>
    """

    is_pure = True
    lhs = Operand(COMPLEX)
    rhs = Operand(COMPLEX.same_as("lhs"))
    result = Result(BOOL)
    format = "operands attrs : type($lhs)"


class Equal(Comparison, name="complex.eq"):
    """Whether both parts are equal."""


class NotEqual(Comparison, name="complex.neq"):
    """Whether either part differs, or is NaN."""
