"""Float arithmetic. A rule of algebra, such as x + 0 = x, is used only if it holds for NaN and -0.0 too."""

from __future__ import annotations

import math
import operator
from typing import Any, ClassVar

from pyopt.dialects.arith.elementwise import FLOAT_LIKE, FastMath
from pyopt.ir import Folded, Operand, Result, element_of


class FloatUnary(FastMath):
    """An op on a float, or on each element of a vector or tensor.

    %r = {name} %x : f32
    """

    operand = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)


class NegF(FloatUnary, name="arith.negf"):
    """A float with its sign flipped."""

    compute = operator.neg

    def fold_identities(self) -> Folded:
        return inner.operand if isinstance(inner := self.operand.owner, NegF) else None


class FloatBinary(FastMath):
    """An op on two floats, or on the elements of two vectors or tensors.

    %r = {name} %x, %y : f32
    """

    identity: ClassVar[float | None] = None  # x op identity = x
    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)

    def fold_identities(self) -> Folded:
        if element_of(self.result.type).format.specials != "ieee":
            return None  # it may have no -0.0, infinity or NaN
        return self.other_operand(self.identity)


class Arithmetic(FloatBinary):
    """Folded in f64 and then rounded. That equals rounding once, since f64 has over twice the digits of f32."""

    def evaluate(self, *numbers: Any) -> Any:
        result = super().evaluate(*numbers)
        return math.nan if math.isnan(result) else result  # the sign of a computed NaN depends on the machine


class AddF(Arithmetic, name="arith.addf"):
    """The sum of two floats."""

    compute, identity, is_commutative = operator.add, -0.0, True

    def fold_identities(self) -> Folded:
        return super().fold_identities() or (self.other_operand(0.0) if self.allows("nsz") else None)


class SubF(Arithmetic, name="arith.subf"):
    """The difference of two floats."""

    compute, identity = operator.sub, 0.0


class MulF(Arithmetic, name="arith.mulf"):
    """The product of two floats."""

    compute, identity, is_commutative = operator.mul, 1.0, True

    def fold_identities(self) -> Folded:
        is_zero = self.allows("nnan", "nsz") and (self.other_operand(0.0) or self.other_operand(-0.0))
        return self.splat(0.0) if is_zero else super().fold_identities()


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


class DivF(Arithmetic, name="arith.divf"):
    """The quotient of two floats."""

    compute, identity = _divide, 1.0


class RemF(Arithmetic, name="arith.remf"):
    """The remainder of a division of floats, which has the sign of the dividend."""

    compute = math.fmod


class Extremum(FloatBinary):
    """A maximum or a minimum, for which -0.0 is less than 0.0. If its identity is NaN, it ignores a NaN operand."""

    is_commutative = True

    def evaluate(self, *numbers: Any) -> Any:
        ordered = [number for number in numbers if not math.isnan(number)]
        ignores_nan = math.isnan(self.identity or 0)
        if not ordered or (len(ordered) == 1 and not ignores_nan):
            return math.nan
        return type(self).compute(ordered, key=lambda number: (number, math.copysign(1, number)))

    def fold_identities(self) -> Folded:
        return self.lhs if self.lhs is self.rhs else super().fold_identities()


class MaximumF(Extremum, name="arith.maximumf"):
    """The greater of two floats, or NaN if either is NaN."""

    compute, identity = max, -math.inf


class MinimumF(Extremum, name="arith.minimumf"):
    """The lesser of two floats, or NaN if either is NaN."""

    compute, identity = min, math.inf


class MaxNumF(Extremum, name="arith.maxnumf"):
    """The greater of two floats. If one is NaN, it is the other."""

    compute, identity = max, math.nan


class MinNumF(Extremum, name="arith.minnumf"):
    """The lesser of two floats. If one is NaN, it is the other."""

    compute, identity = min, math.nan
