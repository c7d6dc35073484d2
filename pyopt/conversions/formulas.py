"""Writing arith and math ops as formulas. With x a Term, `x * x + 1` inserts a multiplication and an addition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyopt.dialects import arith, math, tensor
from pyopt.ir import Builder, FloatType, Operation, Type, Value, element_of, with_element


def _operator(
    on_floats: type[Operation] | None, on_integers: type[Operation] | None
) -> Callable[[Term, Term | float], Term]:
    def operate(self: Term, other: Term | float) -> Term:
        kind = on_floats if self.is_float else on_integers
        assert kind, f"there is no such operator on '{self.value.type}'"
        return self.apply(kind, other)

    return operate


def _reflected(operate: Callable[[Term, Term], Term]) -> Callable[[Term, float], Term]:
    return lambda self, number: operate(self.like(number), self)


def _comparison(relation: str) -> Callable[[Term, Term | float], Term]:
    return lambda self, other: self.compare(("o" if self.is_float else "s") + relation, other)


class Term:
    """A scalar, vector or tensor value, with the builder that computes on it. A Python number becomes a constant.

    Integers are signed, and a comparison with NaN is false.
    """

    def __init__(self, b: Builder, value: Value) -> None:
        self.b, self.value = b, value

    @property
    def element(self) -> Any:
        return element_of(self.value.type)

    @property
    def is_float(self) -> bool:
        return isinstance(self.element, FloatType)

    def like(self, other: Term | float) -> Term:
        """A number as a constant of this term's type. A term stays as it is."""
        return other if isinstance(other, Term) else Term(self.b, self.b.constant(other, self.value.type))

    def apply(self, kind: type[Operation], *others: Term | float, **fields: Any) -> Term:
        """The op whose first operand is this term."""
        return Term(self.b, self.b(kind(self.value, *(self.like(other).value for other in others), **fields)))

    def compare(self, predicate: str, other: Term | float) -> Term:
        return self.apply(arith.CmpF if self.is_float else arith.CmpI, other, predicate=predicate)

    def equals(self, other: Term | float) -> Term:
        return self.compare("oeq" if self.is_float else "eq", other)

    def is_nan(self) -> Term:
        return self.compare("uno", self)

    def to(self, element: Type, unsigned: bool = False) -> Term:
        """The nearest number of another type."""
        return Term(self.b, arith.convert(self.b, self.value, element, unsigned))

    def narrowed(self, element: Type, rounding: str | None) -> Term:
        return self.apply(arith.TruncF, result=with_element(self.value.type, element), roundingmode=rounding)

    def bitcast(self, element: Type) -> Term:
        return self.apply(arith.Bitcast, result=with_element(self.value.type, element))

    def replaced(self, condition: Term, other: Term | float) -> Term:
        """This, but `other` where the condition holds."""
        return condition.apply(arith.Select, self.like(other), self)

    def at_most(self, limit: Term | float) -> Term:
        """The minimum with a limit; NaN stays NaN. On x86 it is one instruction, and arith.minimumf is several."""
        limit = self.like(limit)
        return self.replaced(self > limit, limit)

    def at_least(self, limit: Term | float) -> Term:
        limit = self.like(limit)
        return self.replaced(self < limit, limit)

    def fma(self, factor: Term | float, addend: Term | float) -> Term:
        return self.apply(math.Fma, factor, addend)

    def polynomial(self, coefficients: Sequence[float]) -> Term:
        """By Horner's rule. The constant term comes first."""
        total = self.like(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = total.fma(self, coefficient)
        return total

    def with_sign_of(self, other: Term) -> Term:
        return self.apply(math.CopySign, other)

    def __getitem__(self, point: Sequence[Term]) -> Term:
        """An element of a tensor."""
        return Term(self.b, self.b(tensor.Extract(self.value, [position.value for position in point])))

    def updated(self, point: Sequence[Term], element: Term) -> Term:
        """A tensor with one element replaced."""
        return Term(self.b, self.b(tensor.Insert(element.value, self.value, [position.value for position in point])))

    def __invert__(self) -> Term:
        return self.apply(arith.XOrI, -1)

    def __neg__(self) -> Term:
        return self.apply(arith.NegF) if self.is_float else 0 - self

    def __abs__(self) -> Term:
        return self.apply(math.AbsF if self.is_float else math.AbsI)

    __add__, __sub__ = _operator(arith.AddF, arith.AddI), _operator(arith.SubF, arith.SubI)
    __mul__, __truediv__ = _operator(arith.MulF, arith.MulI), _operator(arith.DivF, None)
    __radd__, __rsub__ = _reflected(__add__), _reflected(__sub__)
    __rmul__, __rtruediv__ = _reflected(__mul__), _reflected(__truediv__)
    __and__, __or__ = _operator(None, arith.AndI), _operator(None, arith.OrI)
    __lshift__, __rshift__ = _operator(None, arith.ShLI), _operator(None, arith.ShRSI)
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")


def can_have_constants(op: arith.Elementwise) -> bool:
    if (zero := op.splat(0)) is None:
        op.remark("is left alone: its expansion needs constants, which cannot have a dynamic shape")
    return zero is not None
