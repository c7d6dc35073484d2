"""Casts from one element type to another."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from pyopt.dialects.arith.elementwise import (
    FASTMATH,
    FASTMATH_FLAGS,
    FLOAT_LIKE,
    INTEGER_LIKE,
    OVERFLOW_FLAGS,
    Elementwise,
    Overflowing,
)
from pyopt.ir import (
    Attribute,
    Builder,
    Error,
    FloatType,
    Folded,
    IndexType,
    IntegerType,
    MemRefType,
    Operand,
    Property,
    Result,
    ScalarType,
    TensorType,
    Type,
    UnrankedTensorType,
    Value,
    element_of,
    f32,
    i32,
    i64,
    index,
    with_element,
)
from pyopt.ir.attributes import from_bits, to_bits
from pyopt.ir.codecs import numbered_enum
from pyopt.ir.constraints import FLOAT, INDEX, MEMREF, SIGNLESS, like

FIXED_WIDTH_LIKE = like(SIGNLESS)
INTEGERS = INTEGER_LIKE | MEMREF.of(SIGNLESS | INDEX)
BIT_PATTERNS = like(SIGNLESS | FLOAT) | MEMREF.of(SIGNLESS | FLOAT)
FROM_TO = "attrs : type($source) to type($result)"
ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


class Cast(Elementwise):
    """Make one with `ExtSI(value, result=type)`, or let `convert` choose."""

    result_width: ClassVar[str] = ""  # "wider than", "narrower than" or "as wide as" the operand; "" allows any
    source = Operand()
    result = Result()
    format = f"$source {FROM_TO}"

    @property
    def from_element(self) -> Any:
        return element_of(self.source.type)

    @property
    def to_element(self) -> Any:
        return element_of(self.result.type)

    def verify(self) -> None:
        self.require_same_shape(self.source, self.result)
        self.require(not isinstance(self.source.type, UnrankedTensorType), "cannot cast an unranked tensor")
        if isinstance(source := self.source.type, TensorType):
            self.require(source.encoding is self.result.type.encoding, "cannot change the encoding of a tensor")
        growth = self.to_element.width - self.from_element.width
        actual = "as wide as" if growth == 0 else "wider than" if growth > 0 else "narrower than"
        if self.result_width and self.result_width != actual:
            raise self.error(f"result type '{self.result.type}' must be {self.result_width} '{self.source.type}'")

    def evaluate(self, *numbers: Any) -> Any:
        return numbers[0]

    def fold_constants(self) -> list[Attribute] | None:
        return None if isinstance(self.result.type, MemRefType) else super().fold_constants()

    def undoing(self, *kinds: type[Cast]) -> Value | None:
        """x, if this op is `cast (inner x)` for an inner cast of one of these kinds, and gives the type of x again."""
        inner = self.source.owner
        return inner.source if isinstance(inner, kinds) and inner.source.type is self.result.type else None


class IntegerCast(Cast):
    source = Operand(FIXED_WIDTH_LIKE)
    result = Result(FIXED_WIDTH_LIKE)


class ExtSI(IntegerCast, name="arith.extsi"):
    """Widens a signed integer, by repeating its sign bit.

    %r = arith.extsi %a : i8 to i32
    """

    result_width = "wider than"


class ExtUI(IntegerCast, name="arith.extui"):
    """Widens an unsigned integer, by adding zero bits.

    %r = arith.extui %a : i8 to i32
    """

    result_width, is_unsigned = "wider than", True


class TruncI(IntegerCast, Overflowing, name="arith.trunci"):
    """Narrows an integer to its low bits.

    %r = arith.trunci %a : i32 to i8
    """

    result_width = "narrower than"
    format = f"$source {OVERFLOW_FLAGS} {FROM_TO}"

    def fold_identities(self) -> Folded:
        return self.undoing(ExtSI, ExtUI)


class FloatCast(Cast):
    source = Operand(FLOAT_LIKE)
    result = Result(FLOAT_LIKE)
    fastmath = Property(FASTMATH, default=None)

    def evaluate(self, *numbers: Any) -> Any:
        """Only a number that needs no rounding folds, whatever the rounding mode."""
        kept = from_bits(to_bits(numbers[0], self.to_element), self.to_element)
        return kept if repr(kept) == repr(numbers[0]) else None  # unlike ==, this tells -0.0 from 0.0 and matches NaN


class ExtF(FloatCast, name="arith.extf"):
    """The same number in a wider float type.

    %r = arith.extf %x : f16 to f32
    """

    result_width = "wider than"
    format = f"$source {FASTMATH_FLAGS} {FROM_TO}"


class TruncF(FloatCast, name="arith.truncf"):
    """Rounds a float to a narrower type: to the nearest number, unless a rounding mode is given.

    %r = arith.truncf %x : f32 to f16
    """

    result_width = "narrower than"
    roundingmode = Property(numbered_enum(ROUNDING_MODES, i32), default=None)
    format = f"$source ($roundingmode)? {FASTMATH_FLAGS} {FROM_TO}"

    def fold_identities(self) -> Folded:
        return self.undoing(ExtF) if self.from_element.width >= 32 else None


class Scaling(Elementwise):
    """A cast of numbers that are stored with a scale, as in the microscaling formats."""

    source = Operand(FLOAT_LIKE)
    scale = Operand(FLOAT_LIKE)
    fastmath = Property(FASTMATH, default=None)
    result = Result(FLOAT_LIKE)

    @property
    def growth(self) -> int:
        return int(element_of(self.result.type).width - element_of(self.source.type).width)

    def verify(self) -> None:
        self.require_same_shape(self.source, self.scale, self.result)

    def fold(self) -> Folded:
        return None


SCALED_TO = f"{FASTMATH_FLAGS} attrs : type($source) , type($scale) to type($result)"


class ScalingExtF(Scaling, name="arith.scaling_extf"):
    """Widens a float, and multiplies it by a scale. Of a scale of 16 bits or more, only the exponent counts.

    %r = arith.scaling_extf %x, %scale : f4E2M1FN, f8E8M0FNU to f32
    """

    format = f"operands {SCALED_TO}"

    def verify(self) -> None:
        super().verify()
        self.require(self.growth > 0, "needs a result that is wider than its operand")


class ScalingTruncF(Scaling, name="arith.scaling_truncf"):
    """Divides a float by a scale, and narrows it. Of a scale of 16 bits or more, only the exponent counts.

    %r = arith.scaling_truncf %x, %scale : f32, f8E8M0FNU to f4E2M1FN
    """

    roundingmode = Property(numbered_enum(ROUNDING_MODES, i32), default=None)
    format = f"operands ($roundingmode)? {SCALED_TO}"

    def verify(self) -> None:
        super().verify()
        self.require(self.growth < 0, "needs a result that is narrower than its operand")


class IntToFloat(Cast):
    """An integer as a float.

    %r = {name} %a : i32 to f32
    """

    source = Operand(FIXED_WIDTH_LIKE)
    result = Result(FLOAT_LIKE)


class SIToFP(IntToFloat, name="arith.sitofp"):
    """The float nearest to a signed integer."""


class UIToFP(IntToFloat, name="arith.uitofp"):
    """The float nearest to an unsigned integer."""

    is_unsigned = True


class FloatToInt(Cast):
    """A float as an integer.

    %r = {name} %x : f32 to i32
    """

    source = Operand(FLOAT_LIKE)
    result = Result(FIXED_WIDTH_LIKE)

    def evaluate(self, *numbers: Any) -> Any:
        number, span = math.trunc(numbers[0]), 1 << self.to_element.width
        lowest = 0 if self.is_unsigned else -span // 2
        return number if lowest <= number < lowest + span else None


class FPToSI(FloatToInt, name="arith.fptosi"):
    """A float as a signed integer, rounded toward zero. The result is poison if it does not fit."""


class FPToUI(FloatToInt, name="arith.fptoui"):
    """A float as an unsigned integer, rounded toward zero. The result is poison if it does not fit."""

    is_unsigned = True


class AnyIndexCast(Cast):
    source = Operand(INTEGERS)
    result = Result(INTEGERS)

    def verify(self) -> None:
        super().verify()
        self.require((self.from_element is index) != (self.to_element is index), "must cast to or from index")

    def fold_identities(self) -> Folded:
        """A cast and its inverse cancel, unless the first has dropped bits."""
        return self.undoing(type(self)) if self.from_element.width >= self.to_element.width else None


class IndexCast(AnyIndexCast, name="arith.index_cast"):
    """A signed integer as an index, or an index as one.

    %r = arith.index_cast %a : i32 to index
    """


class IndexCastUI(AnyIndexCast, name="arith.index_castui"):
    """An unsigned integer as an index, or an index as one.

    %r = arith.index_castui %a : i32 to index
    """

    is_unsigned = True


class Bitcast(Cast, name="arith.bitcast"):
    """The same bits as another type of the same width.

    %r = arith.bitcast %x : f32 to i32
    """

    result_width = "as wide as"
    source = Operand(BIT_PATTERNS)
    result = Result(BIT_PATTERNS)

    def evaluate_bits(self, *patterns: int) -> Sequence[int]:
        return patterns

    def fold_identities(self) -> Folded:
        return self.source if self.source.type is self.result.type else self.undoing(Bitcast)


def convert(b: Builder, value: Value, to_type: Type, unsigned: bool = False) -> Value:
    """The nearest number of another type. For a vector or tensor, `to_type` may be just the new element type."""
    source, target = element_of(value.type), element_of(to_type)
    if source is target:
        return value
    if not all(isinstance(type, ScalarType) and not getattr(type, "sign", "") for type in (source, target)):
        raise Error(f"cannot cast '{source}' to '{target}'", b.location)
    kind = cast_between(source, target, unsigned)
    if kind is None:  # index to float, say, or f16 to bf16: go by way of a third type
        return convert(b, convert(b, value, i64 if index in (source, target) else f32, unsigned), target, unsigned)
    return b(kind(value, result=with_element(value.type, target)))


def cast_between(source: Type, target: Type, unsigned: bool) -> type[Cast] | None:
    """The op that converts numbers from one scalar type to another, if one op does."""
    match source, target:
        case (IndexType(), IntegerType()) | (IntegerType(), IndexType()):
            return IndexCastUI if unsigned else IndexCast
        case IntegerType(), FloatType():
            return UIToFP if unsigned else SIToFP
        case FloatType(), IntegerType():
            return FPToUI if unsigned else FPToSI
        case IntegerType(width=old), IntegerType(width=new) if old != new:
            return TruncI if new < old else ExtUI if unsigned else ExtSI
        case FloatType(width=old), FloatType(width=new) if old != new:
            return TruncF if new < old else ExtF
    return None
