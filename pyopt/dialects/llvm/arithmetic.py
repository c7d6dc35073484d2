"""Instructions that compute with numbers: arithmetic, comparisons and casts."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from pyopt.dialects.llvm.attributes import FASTMATH, FLOAT_PREDICATES, INTEGER_PREDICATES, OVERFLOW
from pyopt.dialects.llvm.types import AGGREGATE, BOOLS, FLOATS, INTEGERS, POINTERS, VALUE, lanes
from pyopt.ir import Flag, Operand, Operation, Property, Result, Type, Value, VectorType, element_of, i1, with_element
from pyopt.ir.codecs import numbered_enum
from pyopt.ir.constraints import Constraint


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
    accepts = INTEGERS


class Division(IntegerBinary):
    def can_trap(self) -> bool:
        return True


class FloatBinary(Binary, FastMath):
    accepts = FLOATS


# fmt: off
class Add(IntegerBinary, Overflow, name="llvm.add"): ...
class Sub(IntegerBinary, Overflow, name="llvm.sub"): ...
class Mul(IntegerBinary, Overflow, name="llvm.mul"): ...
class Shl(IntegerBinary, Overflow, name="llvm.shl"): ...
class LShr(IntegerBinary, Exact, name="llvm.lshr"): ...
class AShr(IntegerBinary, Exact, name="llvm.ashr"): ...
class SDiv(Division, Exact, name="llvm.sdiv"): ...
class UDiv(Division, Exact, name="llvm.udiv"): ...
class SRem(Division, name="llvm.srem"): ...
class URem(Division, name="llvm.urem"): ...
class And(IntegerBinary, name="llvm.and"): ...
class XOr(IntegerBinary, name="llvm.xor"): ...
class FAdd(FloatBinary, name="llvm.fadd"): ...
class FSub(FloatBinary, name="llvm.fsub"): ...
class FMul(FloatBinary, name="llvm.fmul"): ...
class FDiv(FloatBinary, name="llvm.fdiv"): ...
class FRem(FloatBinary, name="llvm.frem"): ...
class Freeze(Unary, name="llvm.freeze"): ...
# fmt: on


class Or(IntegerBinary, name="llvm.or"):
    is_disjoint = Flag("isDisjoint")


class FNeg(Unary, FastMath, name="llvm.fneg"):
    accepts = FLOATS


class Comparison(Operation):
    is_pure = True
    predicate: Property[str]
    lhs = Operand(INTEGERS | POINTERS)
    rhs = Operand()
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [with_element(self.lhs.type, i1)]

    def verify(self) -> None:
        self.require(self.lhs.type is self.rhs.type, "requires all operands to have the same type")
        self.require([self.res.type] == self.infer_types(), "must give one i1 for each element of its operands")


class ICmp(Comparison, name="llvm.icmp"):
    predicate = Property(numbered_enum(INTEGER_PREDICATES))


class FCmp(Comparison, FastMath, name="llvm.fcmp"):
    predicate = Property(numbered_enum(FLOAT_PREDICATES))
    lhs = Operand(FLOATS)


class Select(FastMath, name="llvm.select"):
    is_pure = True
    condition = Operand(BOOLS)
    true_value = Operand(VALUE)
    false_value = Operand()
    res = Result()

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

    def verify(self) -> None:
        if not self.can_cast(self.arg.type, self.res.type):
            raise self.error(f"cannot cast '{self.arg.type}' to '{self.res.type}'")

    @classmethod
    def can_cast(cls, source: Type, result: Type) -> bool:
        fits = cls.between[0].accepts(source) and cls.between[1].accepts(result) and lanes(source) is lanes(result)
        return fits and (cls.widths is None or cls.widths(element_of(source).width, element_of(result).width))


class Trunc(Cast, Overflow, name="llvm.trunc"):
    between, widths = (INTEGERS, INTEGERS), operator.gt


class SExt(Cast, name="llvm.sext"):
    between, widths = (INTEGERS, INTEGERS), operator.lt


class ZExt(Cast, NonNegative, name="llvm.zext"):
    between, widths = (INTEGERS, INTEGERS), operator.lt


class FPTrunc(Cast, name="llvm.fptrunc"):
    between, widths = (FLOATS, FLOATS), operator.gt


class FPExt(Cast, name="llvm.fpext"):
    between, widths = (FLOATS, FLOATS), operator.lt


class SIToFP(Cast, name="llvm.sitofp"):
    between = INTEGERS, FLOATS


class UIToFP(Cast, NonNegative, name="llvm.uitofp"):
    between = INTEGERS, FLOATS


class FPToSI(Cast, name="llvm.fptosi"):
    between = FLOATS, INTEGERS


class FPToUI(Cast, name="llvm.fptoui"):
    between = FLOATS, INTEGERS


class PtrToInt(Cast, name="llvm.ptrtoint"):
    between = POINTERS, INTEGERS


class IntToPtr(Cast, name="llvm.inttoptr"):
    between = INTEGERS, POINTERS


class AddrSpaceCast(Cast, name="llvm.addrspacecast"):
    between = POINTERS, POINTERS


class Bitcast(Cast, name="llvm.bitcast"):
    @classmethod
    def can_cast(cls, source: Type, result: Type) -> bool:
        if any(POINTERS.accepts(type) or AGGREGATE.accepts(type) for type in (source, result)):
            return source is result and POINTERS.accepts(source)
        return _size_in_bits(source) == _size_in_bits(result)

    def fold(self) -> Value | None:
        return self.arg if self.arg.type is self.res.type else None


def _size_in_bits(type: Any) -> tuple[int, bool]:
    """With whether it is a multiple of vscale."""
    return (
        (type.size * type.element.width, bool(type.scalable)) if isinstance(type, VectorType) else (type.width, False)
    )
