"""Comparing and choosing."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from pyopt.dialects.arith.elementwise import (
    BOOL_LIKE,
    FASTMATH_FLAGS,
    FLOAT_LIKE,
    INTEGER_LIKE,
    Elementwise,
    FastMath,
    constant_bits,
    is_constant,
)
from pyopt.ir import (
    Attribute,
    Directive,
    Error,
    Folded,
    Operand,
    Property,
    Result,
    Type,
    Value,
    element_of,
    i1,
    with_element,
)
from pyopt.ir.codecs import numbered_enum

INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


NEGATED = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


class Comparison(Elementwise):
    result = Result(BOOL_LIKE.derived("lhs", lambda type: with_element(type, i1)))

    def infer_types(self) -> Sequence[Type]:
        return [with_element(self.operands[0].type, i1)]

    def verify(self) -> None:
        self.require(self.operands[0].type is self.operands[1].type, "requires all operands to have the same type")


class CmpI(Comparison, name="arith.cmpi"):
    """Compares two integers. The predicates that start with `s` read them as signed, and those with `u` as unsigned.

    %less = arith.cmpi slt, %a, %b : i32
    """

    predicate = Property(numbered_enum(INTEGER_PREDICATES))
    lhs = Operand(INTEGER_LIKE)
    rhs = Operand(INTEGER_LIKE)
    format = "$predicate , operands attrs : one_type(operands)"

    @property
    def negated_predicate(self) -> str:
        """The one that holds where this does not: sge for slt."""
        return self.predicate[:-2] + NEGATED[self.predicate[-2:]]

    @property
    def mirrored_predicate(self) -> str:
        """The one that says the same of swapped operands: sgt for slt."""
        return self.predicate[:-2] + MIRRORED[self.predicate[-2:]]

    def evaluate(self, *numbers: Any) -> Any:
        if self.predicate.startswith("u"):
            numbers = tuple(number % (1 << element_of(self.lhs.type).width) for number in numbers)
        return getattr(operator, self.predicate[-2:])(*numbers)

    def fold_identities(self) -> Folded:
        if self.lhs is self.rhs:
            return self.splat(self.evaluate(0, 0))
        if self.predicate in ("eq", "ne") and element_of(self.lhs.type) is i1:
            return self.other_operand(self.predicate == "eq")
        return None


class CmpF(Comparison, FastMath, name="arith.cmpf"):
    """Compares two floats.

    With a NaN operand, the `o` (ordered) predicates are false and the `u` (unordered) ones true.

    %less = arith.cmpf olt, %x, %y : f32
    """

    predicate = Property(numbered_enum(FLOAT_PREDICATES))
    lhs = Operand(FLOAT_LIKE)
    rhs = Operand(FLOAT_LIKE)
    format = f"$predicate , operands {FASTMATH_FLAGS} attrs : one_type(operands)"

    def evaluate(self, *numbers: Any) -> Any:
        if any(map(math.isnan, numbers)):
            return self.predicate == "true" or self.predicate.startswith("u")
        if self.predicate in ("false", "uno", "ord", "true"):
            return self.predicate in ("ord", "true")
        return getattr(operator, self.predicate[1:])(*numbers)

    def fold_identities(self) -> Folded:
        """One NaN operand decides the result, whatever the other is."""
        is_decided = self.predicate in ("false", "true") or any(map(_is_nan, self.operands))
        return self.splat(self.evaluate(math.nan, math.nan)) if is_decided else None


def _is_nan(value: Value) -> bool:
    bits = constant_bits(value) or []
    return len(bits) == 1 and math.isnan(element_of(value.type).format.decode(bits[0]))


def _read_select_types(types: list[Type]) -> tuple[Type, Type]:
    if len(types) > 2:
        raise Error("expected the result's type, or the condition's and the result's")
    return types[0] if len(types) == 2 else i1, types[-1]


class Select(Elementwise, name="arith.select"):
    """One of two values, as a condition chooses.

    An i1 chooses between whole values of any type. A vector or tensor of i1 chooses element by element.

    %r = arith.select %condition, %x, %y : f32
    """

    condition = Operand(BOOL_LIKE)
    true_value = Operand()
    false_value = Operand()
    result = Result()
    format = "operands attrs : select_types(type($condition), one_type($true_value, $false_value, $result))"
    select_types = Directive(
        "types", _read_select_types, lambda p, test, type: p.list([type] if test is i1 else [test, type])
    )

    def verify(self) -> None:
        type = self.result.type
        self.require(self.true_value.type is self.false_value.type is type, "requires one type for choices and result")
        if self.condition.type not in (i1, with_element(type, i1)):
            raise self.error(f"condition must be i1, or have the shape of '{type}', but is '{self.condition.type}'")

    def evaluate_bits(self, *patterns: int) -> Sequence[int]:
        return [patterns[1] if patterns[0] else patterns[2]]

    def fold_constants(self) -> list[Attribute] | None:
        return None if self.condition.type is i1 else super().fold_constants()

    def fold_identities(self) -> Folded:
        condition, yes, no = self.operands
        if yes is no or is_constant(condition, 1):
            return yes
        if is_constant(condition, 0):
            return no
        if condition.type is yes.type and is_constant(yes, 1) and is_constant(no, 0):
            return condition
        if isinstance(test := condition.owner, CmpI) and {test.lhs, test.rhs} == {yes, no}:
            return {"eq": no, "ne": yes}.get(test.predicate)
        return None
