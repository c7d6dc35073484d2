"""Integer arithmetic. Integers have no sign of their own: each op says how it reads them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.dialects.arith.elementwise import BOOL_LIKE, INTEGER_LIKE, Elementwise, Overflowing, constant_bits
from pyopt.dialects.common.formats import ONE_TYPE
from pyopt.ir import Flag, Folded, IntegerAttr, Operand, Operation, Result, Type, Value, element_of, i1, with_element


class IntOperands(Elementwise):
    """An op on two integers, or on the elements of two vectors or tensors.

    %r = {name} %a, %b : i32
    """

    lhs = Operand(INTEGER_LIKE)
    rhs = Operand(INTEGER_LIKE)

    @property
    def width(self) -> int:
        return int(element_of(self.lhs.type).width)


class IntBinary(IntOperands):
    identity: ClassVar[int | None] = None  # x op identity = x
    absorbing: ClassVar[int | None] = None  # x op absorbing = absorbing
    is_idempotent: ClassVar[bool] = False  # x op x = x
    result = Result(INTEGER_LIKE)

    def fold_identities(self) -> Folded:
        if self.is_idempotent and self.lhs is self.rhs:
            return self.lhs
        if other := self.other_operand(self.absorbing):
            return self.rhs if other is self.lhs else self.lhs
        return self.other_operand(self.identity)


class Exact(IntBinary):
    """Divisions and right shifts, which may promise that they leave no remainder."""

    is_exact = Flag("isExact")
    format = f"operands (exact $is_exact)? {ONE_TYPE}"


def _left_of(value: Value, kind: type[IntBinary], known: Value) -> Value | None:
    """x, if the value is `x op known`."""
    if isinstance(op := value.owner, kind):
        return op.lhs if op.rhs is known else op.rhs if op.lhs is known and op.is_commutative else None
    return None


class AddI(IntBinary, Overflowing, name="arith.addi"):
    """The sum of two integers, which wraps around."""

    compute, identity, is_commutative = operator.add, 0, True

    def fold_identities(self) -> Folded:
        """(a - b) + b  →  a"""
        return super().fold_identities() or _left_of(self.lhs, SubI, self.rhs) or _left_of(self.rhs, SubI, self.lhs)


class SubI(IntBinary, Overflowing, name="arith.subi"):
    """The difference of two integers, which wraps around."""

    compute, identity = operator.sub, 0

    def fold_identities(self) -> Folded:
        """a - a  →  0,  (a + b) - b  →  a,  a - (a - b)  →  b"""
        if self.lhs is self.rhs:
            return self.splat(0)
        if isinstance(inner := self.rhs.owner, SubI) and inner.lhs is self.lhs:
            return inner.rhs
        return super().fold_identities() or _left_of(self.lhs, AddI, self.rhs)


class MulI(IntBinary, Overflowing, name="arith.muli"):
    """The product of two integers, which wraps around."""

    compute, identity, absorbing, is_commutative = operator.mul, 1, 0, True

    def result_names(self) -> str:
        """4 * vscale is called %c4_vscale."""
        for factor, other in (self.operands, self.operands[::-1]):
            is_vscale = isinstance(other.owner, Operation) and other.owner.name == "vector.vscale"
            if is_vscale and isinstance(count := factor.constant, IntegerAttr):
                return f"c{count.value}_vscale"
        return ""


class AndI(IntBinary, name="arith.andi"):
    """The bits that are set in both integers."""

    compute, identity, absorbing = operator.and_, -1, 0
    is_commutative = is_idempotent = True


class OrI(IntBinary, name="arith.ori"):
    """The bits that are set in either integer."""

    compute, identity, absorbing = operator.or_, 0, -1
    is_commutative = is_idempotent = True


class XOrI(IntBinary, name="arith.xori"):
    """The bits that are set in just one of two integers."""

    compute, identity, is_commutative = operator.xor, 0, True

    def fold_identities(self) -> Folded:
        """a ^ a  →  0,  (a ^ b) ^ b  →  a"""
        if self.lhs is self.rhs:
            return self.splat(0)
        return super().fold_identities() or _left_of(self.lhs, XOrI, self.rhs) or _left_of(self.rhs, XOrI, self.lhs)


class Extremum(IntBinary):
    is_commutative = is_idempotent = True

    def fold_identities(self) -> Folded:
        """max(x, highest)  →  highest,  max(x, lowest)  →  x,  and the reverse for min"""
        half = (1 << self.width) // 2
        ends = (0, 2 * half - 1) if self.is_unsigned else (-half, half - 1)
        for end in ends:
            if other := self.other_operand(end):
                return self.splat(end) if end == self.evaluate(*ends) else other
        return super().fold_identities()


class MaxSI(Extremum, name="arith.maxsi"):
    """The greater of two signed integers."""

    compute = max


class MaxUI(Extremum, name="arith.maxui"):
    """The greater of two unsigned integers."""

    compute, is_unsigned = max, True


class MinSI(Extremum, name="arith.minsi"):
    """The lesser of two signed integers."""

    compute = min


class MinUI(Extremum, name="arith.minui"):
    """The lesser of two unsigned integers."""

    compute, is_unsigned = min, True


class Shift(IntBinary):
    identity = 0

    def evaluate(self, *numbers: Any) -> Any:
        return super().evaluate(*numbers) if 0 <= numbers[1] < self.width else None


class ShLI(Shift, Overflowing, name="arith.shli"):
    """Shifts an integer's bits to the left, and fills with zeros."""

    compute = operator.lshift


class ShRSI(Shift, Exact, name="arith.shrsi"):
    """Shifts an integer's bits to the right, and fills with its sign."""

    compute = operator.rshift


class ShRUI(Shift, Exact, name="arith.shrui"):
    """Shifts an integer's bits to the right, and fills with zeros."""

    compute, is_unsigned = operator.rshift, True


def _divide_toward_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _divide_upward(a: int, b: int) -> int:
    return -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _divide_toward_zero(a, b)


class Division(IntBinary):
    """Undefined for a divisor of zero, and for the least signed number over -1."""

    identity = 1

    def evaluate(self, *numbers: Any) -> Any:
        return None if numbers == (-(1 << self.width) // 2, -1) else super().evaluate(*numbers)

    def can_trap(self) -> bool:
        divisors = constant_bits(self.rhs)
        minus_one = (1 << self.width) - 1
        return not divisors or 0 in divisors or (not self.is_unsigned and minus_one in divisors)

    def fold_identities(self) -> Folded:
        """(a * b) / b  →  a, if the product is promised not to wrap"""
        promise = "nuw" if self.is_unsigned else "nsw"
        cancels = isinstance(product := self.lhs.owner, MulI) and promise in product.overflow_flags
        return super().fold_identities() or (_left_of(self.lhs, MulI, self.rhs) if cancels else None)


class DivSI(Division, Exact, name="arith.divsi"):
    """The quotient of two signed integers, rounded toward zero."""

    compute = _divide_toward_zero


class DivUI(Division, Exact, name="arith.divui"):
    """The quotient of two unsigned integers, rounded down."""

    compute, is_unsigned = operator.floordiv, True


class CeilDivSI(Division, name="arith.ceildivsi"):
    """The quotient of two signed integers, rounded up."""

    compute = _divide_upward


class CeilDivUI(Division, name="arith.ceildivui"):
    """The quotient of two unsigned integers, rounded up."""

    compute, is_unsigned = _divide_upward, True


class FloorDivSI(Division, name="arith.floordivsi"):
    """The quotient of two signed integers, rounded down."""

    compute = operator.floordiv


class Remainder(Division):
    compute = _remainder

    def fold_identities(self) -> Folded:
        return self.splat(0) if self.other_operand(1) else None


class RemSI(Remainder, name="arith.remsi"):
    """The remainder of a signed division, which has the sign of the dividend."""


class RemUI(Remainder, name="arith.remui"):
    """The remainder of an unsigned division."""

    is_unsigned = True


class AddUIExtended(IntOperands, name="arith.addui_extended"):
    """The sum of two unsigned integers, and whether it has wrapped around.

    %sum, %carry = arith.addui_extended %a, %b : i32, i1
    """

    is_commutative = is_unsigned = True
    sum = Result(INTEGER_LIKE)
    overflow = Result(BOOL_LIKE)
    format = "operands attrs : one_type(operands, $sum) , type($overflow)"

    def result_names(self) -> Sequence[str]:
        return ["sum", "overflow"]

    def infer_types(self) -> Sequence[Type]:
        return [self.lhs.type, with_element(self.lhs.type, i1)]

    def verify(self) -> None:
        self.require(self.lhs.type is self.rhs.type is self.sum.type, "requires one type for its operands and sum")
        self.require_same_shape(self.sum, self.overflow)

    def evaluate(self, *numbers: Any) -> Any:
        return sum(numbers), sum(numbers) >> self.width


class MulExtended(IntOperands):
    """The whole product, in two halves.

    %low, %high = {name} %a, %b : i32
    """

    is_commutative = True
    low = Result(INTEGER_LIKE)
    high = Result(INTEGER_LIKE)

    def result_names(self) -> Sequence[str]:
        return ["low", "high"]

    def evaluate(self, *numbers: Any) -> Any:
        product = numbers[0] * numbers[1]
        return product, product >> self.width

    def fold_identities(self) -> Folded:
        if zero := self.splat(0):
            if self.other_operand(0):
                return [zero, zero]
            if self.is_unsigned and (other := self.other_operand(1)):
                return [other, zero]
        return None


class MulSIExtended(MulExtended, name="arith.mulsi_extended"):
    """The whole product of two signed integers, as its low and high halves."""


class MulUIExtended(MulExtended, name="arith.mului_extended"):
    """The whole product of two unsigned integers, as its low and high halves."""

    is_unsigned = True
