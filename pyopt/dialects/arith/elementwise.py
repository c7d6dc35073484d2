"""Constants, and what all elementwise ops share: their type rule, their flags and the folding of constants."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from pyopt.dialects.common.formats import ONE_TYPE
from pyopt.ir import (
    Attribute,
    DenseElements,
    Directive,
    Error,
    FloatType,
    Folded,
    IntegerAttr,
    IntegerType,
    Operation,
    Property,
    Result,
    ScalarAttr,
    ScalarType,
    ShapedType,
    Type,
    Value,
    VectorType,
    constant_attribute,
    element_of,
    i1,
    index,
    types_of,
)
from pyopt.ir.attributes import scalar_from_bits, to_bits, to_signed
from pyopt.ir.codecs import Codec, flags
from pyopt.ir.constraints import BOOL, FLOAT, INDEX, SIGNLESS, like
from pyopt.ir.elements import DenseResource

INTEGER_LIKE, FLOAT_LIKE, BOOL_LIKE = like(SIGNLESS | INDEX), like(FLOAT), like(BOOL)
FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
FASTMATH = flags("arith.fastmath", FAST, ",", {"fast": FAST})
OVERFLOW = flags("arith.overflow", ("nsw", "nuw"), ", ")
SCALAR = SIGNLESS | INDEX | FLOAT  # the types that a scalar constant may have
NUMBERS: Codec[Any] = Codec(
    "an integer, a float or an elements attribute",
    lambda a: a if isinstance(a, ScalarAttr) or isinstance(getattr(a, "type", None), ShapedType) else None,
    lambda a: a,
)
# Pieces of formats.
FASTMATH_FLAGS = "(fastmath ~ $fastmath)?"
OVERFLOW_FLAGS = "(overflow ~ $overflow_flags)?"
MOST_FOLDED_ELEMENTS = 4096  # beyond this, a new literal costs more than the op that it would save


def _read_literal(value: Any) -> tuple[Attribute, Type]:
    if not (isinstance(value, ScalarAttr) or NUMBERS.decode(value)):
        raise Error(f"the value of a constant must be {NUMBERS.summary}")
    return value, value.type


@lru_cache(4096)
def _name_of_integer(value: IntegerAttr) -> str:
    if value.type is i1:
        return "true" if value.bits else "false"
    return f"c{value.value}" if value.type is index else f"c{value.value}_{value.type}"


class Constant(Operation, name="arith.constant"):
    """A number, or a vector or tensor of numbers, that is known at compile time.

    %half = arith.constant 0.5 : f32
    """

    is_pure = True
    value = Property(NUMBERS)
    result = Result()
    literal = Directive("arith_literal", _read_literal, lambda p, value, _: p[value])
    format = "attrs literal($value, type($result))"

    def result_names(self) -> str:
        value = self.properties["value"]
        return _name_of_integer(value) if isinstance(value, IntegerAttr) else "cst"

    def infer_types(self) -> Sequence[Type]:
        return [self.value.type]

    def constant_value(self) -> Attribute | None:
        """Unknown if the file has left the data out, as files often do with a model's weights."""
        value: Attribute = self.value
        return None if isinstance(value, DenseResource) and not value.has_data else value

    def verify(self) -> None:
        type, value = self.results[0].type, self.value
        if not (isinstance(value, ScalarAttr) or NUMBERS.decode(value)):
            raise self.error(f"value must be {NUMBERS.summary}")
        if value.type is not type:
            raise self.error("requires its value and its result to have the same type")
        if isinstance(type, IntegerType) and type.sign:
            raise self.error("integer return type must be signless")
        if isinstance(type, VectorType) and type.scalable:
            self.require(isinstance(value, DenseElements) and value.is_splat, "a scalable vector must be a splat")


def constant_bits(value: Value) -> list[int] | None:
    """The bit pattern of each element of a small constant; only one for a scalar or a splat."""
    constant = value.constant
    if isinstance(constant, ScalarAttr):
        return [constant.bits]
    if isinstance(constant, DenseElements) and isinstance(constant.type.element, ScalarType):
        return constant.bits if constant.is_splat or 0 < constant.type.size <= MOST_FOLDED_ELEMENTS else None
    return None


def is_constant(value: Value, number: float) -> bool:
    """Whether every element is known to have exactly the bits of `number`: so -1 is all ones, and -0.0 is not 0.0."""
    bits = constant_bits(value)
    return bits is not None and bits == [to_bits(number, element_of(value.type))]


def container_of(type: Type) -> object:
    """A type without its element type: equal for two types that differ only in that, and so for all scalars."""
    if element_of(type) is type:
        return None
    return type.__class__, getattr(type, "shape", None), getattr(type, "scalable", None)


def _attribute(bits: Sequence[int], type: Any) -> Attribute:
    return DenseElements.from_bits(type, bits) if isinstance(type, ShapedType) else scalar_from_bits(bits[0], type)


class Elementwise(Operation):
    """A family gives the fields, and a member says what it computes on the numbers of one element."""

    is_pure = is_elementwise = True
    is_unsigned: ClassVar[bool] = False  # how it reads its integer operands
    compute: ClassVar[Callable[..., Any]]
    format = f"operands {ONE_TYPE}"

    def infer_types(self) -> Sequence[Type]:
        return [self.operands[-1].type] * len(self.result_fields)

    def verify(self) -> None:
        type = self.results[0].type
        for value in self.operands + self.results:
            if value.type is not type:
                raise self.error("requires the same type for all operands and results")

    def require_same_shape(self, *values: Value) -> None:
        containers = {container_of(value.type) for value in values}
        self.require(len(containers) == 1, "requires the same shape for operands and results")

    def evaluate(self, *numbers: Any) -> Any:
        """The exact result, before it is wrapped or rounded. None, or a Python error, where it is undefined."""
        return type(self).compute(*numbers)

    def evaluate_bits(self, *patterns: int) -> Sequence[int] | None:
        """`evaluate`, from the operands' bits to the results'."""
        types = [element_of(value.type) for value in self.operands + self.results]
        if any(isinstance(type, FloatType) and type.width > 64 for type in types):
            return None  # a Python float would lose some of it
        try:
            outcome = self.evaluate(*map(self._decode, patterns, types))
        except (ArithmeticError, ValueError):
            return None
        if outcome is None:
            return None
        return list(map(to_bits, outcome if isinstance(outcome, tuple) else [outcome], types[len(patterns) :]))

    def _decode(self, bits: int, type: ScalarType) -> float:
        if not isinstance(type, FloatType):
            return bits if self.is_unsigned else to_signed(bits, type.width)
        if math.isnan(number := type.format.decode(bits)) and to_bits(number, type) != bits:
            raise ValueError("a Python float would lose this NaN's payload")
        return number

    def fold(self) -> Folded:
        return self.fold_constants() or self.fold_identities()

    def fold_identities(self) -> Folded:
        """What it folds to when not all of its operands are known."""
        return None

    def fold_constants(self) -> list[Attribute] | None:
        """Its results, if all its operands are known."""
        operands = []  # the bits of each: one pattern for a scalar or a splat, and else one for each element
        for operand in self.operands:
            if (bits := constant_bits(operand)) is None:
                return None
            operands.append(bits)
        elements = []  # for each position, the bits of every result there
        for at in range(max(map(len, operands))):
            if (results := self.evaluate_bits(*(bits[at % len(bits)] for bits in operands))) is None:
                return None
            elements.append(results)
        return list(map(_attribute, zip(*elements, strict=True), types_of(self.results)))

    def splat(self, number: float) -> Attribute | None:
        """The number as a constant of the result's type, unless that has a dynamic shape."""
        type = self.result.type
        is_static = type.is_static if isinstance(type, ShapedType) else isinstance(type, ScalarType)
        return constant_attribute(number, type) if is_static else None

    def other_operand(self, number: float | None) -> Value | None:
        """The `x` of `x op number`, and of `number op x` too if the op commutes. None if it has no such form."""
        lhs, rhs = self.operands
        if number is None:
            return None
        if is_constant(rhs, number):
            return lhs
        return rhs if self.is_commutative and is_constant(lhs, number) else None


class FastMath(Elementwise):
    """Float ops, which may be allowed to ignore the rules of IEEE 754."""

    fastmath = Property(FASTMATH, default="none", always=True)
    format = f"operands {FASTMATH_FLAGS} {ONE_TYPE}"

    def allows(self, *wanted: str) -> bool:
        return self.fastmath == "fast" or set(wanted) <= set(self.fastmath.split(","))


class Overflowing(Elementwise):
    """Integer ops that may promise not to wrap around."""

    overflow_flags = Property(OVERFLOW, default="none", key="overflowFlags", always=True)
    format = f"operands {OVERFLOW_FLAGS} {ONE_TYPE}"
