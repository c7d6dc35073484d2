"""Intrinsics that compute on a number, or on each lane of a vector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.llvm.arithmetic import Binary, Cast, FastMath, FPTrunc, SameType, Unary
from pyopt.dialects.llvm.attributes import EXCEPTION_BEHAVIORS, ROUNDING_MODES
from pyopt.dialects.llvm.intrinsics.base import LIKE_A_CALL, Argument, Intrinsic, Pure, define
from pyopt.dialects.llvm.types import FLOATS, INTEGERS, StructType
from pyopt.ir import Operand, Property, Result, Type, i1, scalar, with_element
from pyopt.ir.codecs import BOOL, numbered_enum
from pyopt.ir.constraints import SIGNLESS


class Elementwise(Intrinsic, SameType):
    format: ClassVar[str | None] = LIKE_A_CALL


class FloatUnary(Elementwise, Unary, FastMath):
    """LLVM's intrinsic `{short_name}`, on a float or on each lane of a vector.

    %r = {name}(%a) : (f32) -> f32
    """

    accepts = FLOATS


class FloatBinary(Elementwise, Binary, FastMath):
    """LLVM's intrinsic `{short_name}`, on two floats or on the lanes of two vectors.

    %r = {name}(%a, %b) : (f32, f32) -> f32
    """

    accepts = FLOATS


class FloatTernary(Elementwise, FastMath):
    """LLVM's intrinsic `{short_name}`: a * b + c, rounded once for fma, and once or twice for fmuladd.

    %r = {name}(%a, %b, %c) : (f32, f32, f32) -> f32
    """

    accepts = FLOATS
    a = Operand()
    b = Operand()
    c = Operand()
    res = Result()


class IntegerUnary(Elementwise, Unary):
    """LLVM's intrinsic `{short_name}`, on an integer or on each lane of a vector.

    %r = {name}(%a) : (i32) -> i32
    """

    accepts = INTEGERS


class IntegerBinary(Elementwise, Binary):
    """LLVM's intrinsic `{short_name}`, on two integers or on the lanes of two vectors.

    %r = {name}(%a, %b) : (i32, i32) -> i32
    """

    accepts = INTEGERS


class CountZeros(IntegerUnary):
    """LLVM's intrinsic `{short_name}`, which counts the zeros at one end of an integer.

    %r = "{name}"(%a) : (i32) -> i32
    """

    is_zero_poison = Property(BOOL, default=False, always=True)
    format = None

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_zero_poison, i1)]


class Abs(IntegerUnary, name="llvm.intr.abs"):
    """The absolute value of a signed integer.

    %r = "llvm.intr.abs"(%a) : (i32) -> i32
    """

    is_int_min_poison = Property(BOOL, default=False, always=True)
    format = None

    def call_arguments(self) -> Sequence[Argument]:
        return [self.value, scalar(self.is_int_min_poison, i1)]


class PowI(Pure, FastMath, name="llvm.intr.powi"):
    """A float to the power of a signed integer.

    %r = llvm.intr.powi(%a, %b) : (f32, i32) -> f32
    """

    overloaded = (0, 2)
    val = Operand(FLOATS)
    power = Operand(SIGNLESS)
    res = Result()
    format = LIKE_A_CALL

    def infer_types(self) -> Sequence[Type]:
        return [self.val.type]


class WithOverflow(Pure):
    """LLVM's intrinsic `{short_name}`, which gives a struct of the wrapped result and whether it overflowed.

    %r = "{name}"(%a, %b) : (i32, i32) -> !llvm.struct<(i32, i1)>
    """

    overloaded = (1,)
    lhs = Operand(INTEGERS)
    rhs = Operand(INTEGERS)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [StructType((self.lhs.type, with_element(self.rhs.type, i1)))]


class ConstrainedFPTrunc(Pure, Cast, name="llvm.intr.experimental.constrained.fptrunc"):
    """Rounds a float to a narrower type in a given direction.

    %r = llvm.intr.experimental.constrained.fptrunc %x downward ignore : f64 to f32
    """

    overloaded, between, widths = (0, 1), FPTrunc.between, FPTrunc.widths
    roundingmode = Property(numbered_enum(ROUNDING_MODES))
    exception_behavior = Property(numbered_enum(EXCEPTION_BEHAVIORS), key="fpExceptionBehavior")
    format = "$arg $roundingmode $exception_behavior attrs : type($arg) to type($res)"

    def call_arguments(self) -> Sequence[Argument]:
        return [self.arg, f"round.{self.roundingmode}", f"fpexcept.{self.exception_behavior}"]


define(FloatUnary, "fabs ceil floor trunc round roundeven rint nearbyint sqrt exp exp2 exp10 log log2 log10")
define(FloatUnary, "sin cos tan asin acos atan sinh cosh tanh")
define(FloatBinary, "pow atan2 copysign maximum minimum maxnum minnum")
define(FloatTernary, "fma fmuladd")
define(IntegerUnary, "ctpop bitreverse bswap")
define(IntegerBinary, "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat")
define(CountZeros, "ctlz cttz")
define(WithOverflow, "sadd.with.overflow ssub.with.overflow smul.with.overflow")
define(WithOverflow, "uadd.with.overflow usub.with.overflow umul.with.overflow")
