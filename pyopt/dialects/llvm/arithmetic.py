"""Instructions that compute with numbers: arithmetic, comparisons and casts."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from pyopt.dialects.common.formats import ONE_TYPE
from pyopt.dialects.llvm.attributes import FASTMATH, FLOAT_PREDICATES, HINT, INTEGER_PREDICATES, OVERFLOW
from pyopt.dialects.llvm.types import AGGREGATE, BOOLS, FLOATS, INTEGERS, POINTERS, VALUE, lanes
from pyopt.ir import (
    Flag,
    Operand,
    Operation,
    Property,
    Result,
    Type,
    Value,
    VectorType,
    element_of,
    i1,
    notations,
    with_element,
)
from pyopt.ir.attributes import quote
from pyopt.ir.codecs import numbered_enum
from pyopt.ir.constraints import Constraint

# Pieces of formats.
FROM_TO = "attrs : type($arg) to type($res)"
WITH_OVERFLOW = f"operands (overflow ~ $overflow_flags)? {ONE_TYPE}"
WITH_EXACT = f"(exact $is_exact)? operands {ONE_TYPE}"
WITH_NNEG = f"(nneg $non_neg)? $arg {FROM_TO}"


class FastMath(Operation):
    fastmath_flags = Property(FASTMATH, default="none", key="fastmathFlags", always=True)


class Overflow(Operation):
    overflow_flags = Property(OVERFLOW, default="none", key="overflowFlags", always=True)


class Exact(Operation):
    is_exact = Flag("isExact")


class NonNegative(Operation):
    non_neg = Flag("nonNeg")


class SameType(Operation):
    """Its operands and its result have one type, which meets `accepts`."""

    is_pure = True
    accepts: ClassVar[Constraint[Any]] = VALUE
    format: ClassVar[str | None] = f"operands {ONE_TYPE}"

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[0].type]

    def verify(self) -> None:
        type = self.result.type
        if not self.accepts.accepts(type):
            raise self.error(f"expects {self.accepts.summary}, but got '{type}'")
        self.require(all(v.type is type for v in self.operands), "requires the same type for all operands and results")


class Unary(SameType):
    value = Operand()
    res = Result()


class Binary(SameType):
    lhs = Operand()
    rhs = Operand()
    res = Result()


class IntegerBinary(Binary):
    """An instruction on two integers, or on the lanes of two vectors.

    %r = {name} %a, %b : i32
    """

    accepts = INTEGERS


class Division(IntegerBinary):
    def can_trap(self) -> bool:
        return True


class FloatBinary(Binary, FastMath):
    """An instruction on two floats, or on the lanes of two vectors.

    %r = {name} %x, %y : f32
    """

    accepts = FLOATS


# fmt: off
class Add(IntegerBinary, Overflow, name="llvm.add"):
    """The sum of two integers."""

    format = WITH_OVERFLOW
class Sub(IntegerBinary, Overflow, name="llvm.sub"):
    """The difference of two integers."""

    format = WITH_OVERFLOW
class Mul(IntegerBinary, Overflow, name="llvm.mul"):
    """The product of two integers."""

    format = WITH_OVERFLOW
class Shl(IntegerBinary, Overflow, name="llvm.shl"):
    """Shifts an integer's bits to the left."""

    format = WITH_OVERFLOW
class LShr(IntegerBinary, Exact, name="llvm.lshr"):
    """Shifts an integer's bits to the right, and fills with zeros."""

    format = WITH_EXACT
class AShr(IntegerBinary, Exact, name="llvm.ashr"):
    """Shifts an integer's bits to the right, and fills with its sign."""

    format = WITH_EXACT
class SDiv(Division, Exact, name="llvm.sdiv"):
    """The quotient of two signed integers, rounded toward zero."""

    format = WITH_EXACT
class UDiv(Division, Exact, name="llvm.udiv"):
    """The quotient of two unsigned integers."""

    format = WITH_EXACT
class SRem(Division, name="llvm.srem"):
    """The remainder of a signed division."""

class URem(Division, name="llvm.urem"):
    """The remainder of an unsigned division."""

class And(IntegerBinary, name="llvm.and"):
    """The bits that are set in both integers."""

class XOr(IntegerBinary, name="llvm.xor"):
    """The bits that are set in just one of two integers."""

class FAdd(FloatBinary, name="llvm.fadd"):
    """The sum of two floats."""

class FSub(FloatBinary, name="llvm.fsub"):
    """The difference of two floats."""

class FMul(FloatBinary, name="llvm.fmul"):
    """The product of two floats."""

class FDiv(FloatBinary, name="llvm.fdiv"):
    """The quotient of two floats."""

class FRem(FloatBinary, name="llvm.frem"):
    """The remainder of a division of floats."""

class Freeze(Unary, name="llvm.freeze"):
    """The same value, or some fixed one if it is poison or undefined.

    %r = llvm.freeze %a : i32
    """

# fmt: on


class Or(IntegerBinary, name="llvm.or"):
    """The bits that are set in either integer."""

    is_disjoint = Flag("isDisjoint")
    format = f"(disjoint $is_disjoint)? operands {ONE_TYPE}"


class FNeg(Unary, FastMath, name="llvm.fneg"):
    """A float with its sign flipped.

    %r = llvm.fneg %x : f32
    """

    accepts = FLOATS


class Comparison(Operation):
    is_pure = True
    predicate: Property[str]
    lhs = Operand(INTEGERS | POINTERS)
    rhs = Operand()
    res = Result()
    format = "$predicate operands attrs : one_type(operands)"

    def infer_types(self) -> Sequence[Type]:
        return [with_element(self.lhs.type, i1)]

    def verify(self) -> None:
        self.require(self.lhs.type is self.rhs.type, "requires all operands to have the same type")
        self.require([self.res.type] == self.infer_types(), "must give one i1 for each element of its operands")


class ICmp(Comparison, name="llvm.icmp"):
    """Compares two integers or two pointers.

    %less = llvm.icmp "slt" %a, %b : i32
    """

    predicate = Property(numbered_enum(INTEGER_PREDICATES).written(notations.keyword(INTEGER_PREDICATES, quote)))


class FCmp(Comparison, FastMath, name="llvm.fcmp"):
    """Compares two floats.

    %less = llvm.fcmp "olt" %x, %y : f32
    """

    predicate = Property(numbered_enum(FLOAT_PREDICATES).written(notations.keyword(FLOAT_PREDICATES, quote)))
    lhs = Operand(FLOATS)


class Select(FastMath, name="llvm.select"):
    """One of two values, as a condition chooses.

    %r = llvm.select %condition, %x, %y : i1, f32
    """

    is_pure = True
    condition = Operand(BOOLS)
    true_value = Operand(VALUE)
    false_value = Operand()
    res = Result()
    format = "operands attrs : type($condition) , one_type($true_value, $false_value, $res)"

    def infer_types(self) -> Sequence[Type]:
        return [self.true_value.type]

    def verify(self) -> None:
        type = self.res.type
        self.require(self.true_value.type is self.false_value.type is type, "requires both values of the result's type")
        self.require(self.condition.type in (i1, lanes(type)), "needs one condition, or one for each element")


class Cast(Operation):
    """Converts element by element. `widths` compares the width of the source with that of the result."""

    is_pure = True
    between: ClassVar[tuple[Constraint[Any], Constraint[Any]]]
    widths: ClassVar[Callable[[int, int], bool] | None] = None
    arg = Operand(VALUE)
    res = Result(VALUE)
    format = f"$arg {FROM_TO}"

    def verify(self) -> None:
        if not self.can_cast(self.arg.type, self.res.type):
            raise self.error(f"cannot cast '{self.arg.type}' to '{self.res.type}'")

    @classmethod
    def can_cast(cls, source: Type, result: Type) -> bool:
        fits = cls.between[0].accepts(source) and cls.between[1].accepts(result) and lanes(source) is lanes(result)
        return fits and (cls.widths is None or cls.widths(element_of(source).width, element_of(result).width))


class Trunc(Cast, Overflow, name="llvm.trunc"):
    """Narrows an integer to its low bits.

    %r = llvm.trunc %a : i32 to i8
    """

    between, widths = (INTEGERS, INTEGERS), operator.gt
    format = f"$arg (overflow ~ $overflow_flags)? {FROM_TO}"


class SExt(Cast, name="llvm.sext"):
    """Widens a signed integer, by repeating its sign bit.

    %r = llvm.sext %a : i8 to i32
    """

    between, widths = (INTEGERS, INTEGERS), operator.lt


class ZExt(Cast, NonNegative, name="llvm.zext"):
    """Widens an unsigned integer, by adding zero bits.

    %r = llvm.zext %a : i8 to i32
    """

    between, widths = (INTEGERS, INTEGERS), operator.lt
    format = WITH_NNEG


class FPTrunc(Cast, name="llvm.fptrunc"):
    """Rounds a float to a narrower type.

    %r = llvm.fptrunc %a : f64 to f32
    """

    between, widths = (FLOATS, FLOATS), operator.gt


class FPExt(Cast, name="llvm.fpext"):
    """The same number in a wider float type.

    %r = llvm.fpext %a : f32 to f64
    """

    between, widths = (FLOATS, FLOATS), operator.lt


class SIToFP(Cast, name="llvm.sitofp"):
    """The float nearest to a signed integer.

    %r = llvm.sitofp %a : i32 to f32
    """

    between = INTEGERS, FLOATS


class UIToFP(Cast, NonNegative, name="llvm.uitofp"):
    """The float nearest to an unsigned integer.

    %r = llvm.uitofp %a : i32 to f32
    """

    between = INTEGERS, FLOATS
    format = WITH_NNEG


class FPToSI(Cast, name="llvm.fptosi"):
    """A float as a signed integer, rounded toward zero.

    %r = llvm.fptosi %a : f32 to i32
    """

    between = FLOATS, INTEGERS


class FPToUI(Cast, name="llvm.fptoui"):
    """A float as an unsigned integer, rounded toward zero.

    %r = llvm.fptoui %a : f32 to i32
    """

    between = FLOATS, INTEGERS


class PtrToInt(Cast, name="llvm.ptrtoint"):
    """A pointer's address.

    %r = llvm.ptrtoint %a : !llvm.ptr to i64
    """

    between = POINTERS, INTEGERS


class IntToPtr(Cast, name="llvm.inttoptr"):
    """The pointer with this address.

    %r = llvm.inttoptr %a : i64 to !llvm.ptr
    """

    between = INTEGERS, POINTERS
    dereferenceable = HINT


class AddrSpaceCast(Cast, name="llvm.addrspacecast"):
    """A pointer to the same place, in another address space.

    %r = llvm.addrspacecast %a : !llvm.ptr<1> to !llvm.ptr
    """

    between = POINTERS, POINTERS


class Bitcast(Cast, name="llvm.bitcast"):
    """The same bits as another type of the same size.

    %r = llvm.bitcast %a : f32 to i32
    """

    @classmethod
    def can_cast(cls, source: Type, result: Type) -> bool:
        if any(POINTERS.accepts(type) or AGGREGATE.accepts(type) for type in (source, result)):
            return source is result and POINTERS.accepts(source)
        return _size_in_bits(source) == _size_in_bits(result)

    def fold(self) -> Value | None:
        return self.arg if self.arg.type is self.res.type else None


def _size_in_bits(type: Any) -> tuple[int, bool]:
    """The number of bits, and whether that is multiplied by vscale."""
    if isinstance(type, VectorType):
        return type.size * type.element.width, bool(type.scalable)
    return type.width, False
