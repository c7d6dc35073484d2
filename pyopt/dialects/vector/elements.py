"""Ops that make vectors from their parts, and take the parts out again."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Self

from pyopt.dialects.arith.elementwise import SCALAR
from pyopt.dialects.common.checks import check_dynamic_count, check_same_elements, check_type
from pyopt.dialects.common.formats import CAST
from pyopt.dialects.vector.axes import FIXED, ROW, UNIT, axes_of, part_type
from pyopt.ir import (
    DenseElements,
    Folded,
    Index,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    Property,
    Result,
    Results,
    ScalarAttr,
    Type,
    Value,
    VectorType,
    join_indices,
    split_indices,
    types_of,
)
from pyopt.ir.codecs import EXTENTS, STRING, enum
from pyopt.ir.constraints import FLOAT, INDEX, INTEGER, VECTOR, element_type_of
from pyopt.ir.interfaces.effects import Printing

POISON_INDEX = -1
MAX_STEPS = 256  # how many ops to follow a part back through, which keeps long chains linear
CONSTANT = SCALAR | VECTOR
PUNCTUATIONS = ("no_punctuation", "newline", "comma", "open", "close")
PUNCTUATION = enum("vector.punctuation", PUNCTUATIONS)


def splat_of(source: Value, type: VectorType) -> DenseElements | None:
    """The constant of this type that repeats `source`, if that is one number."""
    match source.constant:
        case ScalarAttr(bits):
            return DenseElements.from_bits(type, [bits])
        case DenseElements() as dense if dense.is_splat:
            return DenseElements(type, dense.data)
    return None


class Broadcast(Operation, name="vector.broadcast"):
    """Repeats a scalar or a vector to fill a larger shape.

    %r = vector.broadcast %x : f32 to vector<4x8xf32>
    """

    is_pure = True
    source = Operand()
    result = Result(VECTOR)
    format = CAST

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        if not isinstance(source, VectorType):
            check_type(self, "source", self.source, result.element)
            return
        check_same_elements(self, self.source, self.result)
        self.require(source.rank <= result.rank, "source rank is higher than destination rank")
        aligned = zip(axes_of(source)[::-1], axes_of(result)[::-1], strict=False)
        if any(old not in (new, UNIT) for old, new in aligned):
            raise self.error(f"cannot stretch '{source}' to '{result}': only a fixed dimension of 1 stretches")

    def fold(self) -> Folded:
        return self.source if self.source.type is self.result.type else splat_of(self.source, self.result.type)


class Positioned(Operation):
    """An op on the part of a vector that some leading indices select. Its operands end with the vector, then those."""

    is_pure = True
    static_position = Property(EXTENTS)

    @property
    def whole_type(self) -> VectorType:
        type: VectorType = self.operands[len(self.operand_fields) - 2].type
        return type

    @property
    def position(self) -> list[Index]:
        return join_indices(self.static_position, self.operands[len(self.operand_fields) - 1 :])

    @property
    def is_static(self) -> bool:
        """Whether each index is known, and none is the poison index."""
        return None not in self.static_position and POISON_INDEX not in self.static_position

    @property
    def known_position(self) -> tuple[int, ...]:
        """The indices that are known now."""
        return tuple(at for at in self.static_position if at is not None)

    def verify_position(self, part: Type, dynamic: Sequence[Value]) -> None:
        whole, position = self.whole_type, self.static_position
        check_dynamic_count(self, "indices", position, dynamic)
        self.require(len(position) <= whole.rank, "has more indices than the vector has dimensions")
        self.require(not isinstance(part, VectorType) or part.rank, "expects a scalar instead of a 0-D vector")
        for at, extent in zip(position, whole.shape, strict=False):
            if at is not None and not POISON_INDEX <= at < extent:
                raise self.error(f"has index {at} in a dimension of size {extent}")


class Extract(Positioned, name="vector.extract"):
    """The element or the smaller vector that some leading indices select.

    %row = vector.extract %v[2] : vector<8xf32> from vector<4x8xf32>
    """

    source = Operand(VECTOR)
    dynamic_position = Operands(INDEX)
    result = Result()
    format = "$source ~ mixed($dynamic_position, $static_position) attrs : type($result) from type($source)"

    @classmethod
    def at(cls, source: Value, position: Sequence[Index]) -> Self:
        static, dynamic = split_indices(position)
        return cls(source, dynamic, static_position=static)

    def infer_types(self) -> Sequence[Type]:
        return [part_type(self.source.type, len(self.static_position))]

    @property
    def is_exact(self) -> bool:
        """Whether its result has the inferred type. MLIR also allows vector<1xf32> for f32, and the reverse."""
        return self.result.type is self.infer_types()[0]

    def verify(self) -> None:
        whole = self.source.type
        self.verify_position(self.result.type, self.dynamic_position)
        if {self.result.type, *self.infer_types()} != {whole.element, VectorType((1,), whole.element)}:
            check_type(self, "result", self.result, self.infer_types()[0])

    def fold(self) -> Folded:
        if not (self.is_static and self.is_exact):
            return None
        source, position = origin_of_part(self.source, self.known_position)
        if source.type is self.result.type:
            return source
        if isinstance(dense := source.constant, DenseElements) and CONSTANT.accepts(self.result.type):
            return dense.part(flat_position(position, source.type.shape), self.result.type)
        return None


def origin_of_part(value: Value, position: tuple[int, ...]) -> tuple[Value, tuple[int, ...]]:
    """Follow the part at a position back through the ops that only moved it. Gives where it came from."""
    start = value, position
    for _ in range(MAX_STEPS):
        if not isinstance(value.type, VectorType):
            break
        depth, rank = len(position), value.type.rank
        match value.owner:
            case Insert() as insert if insert.is_static and len(written := insert.static_position) <= depth:
                if position[: len(written)] == written:
                    value, position = insert.value_to_store, position[len(written) :]
                else:
                    value = insert.dest
            case Insert() as insert if insert.is_static and insert.static_position[:depth] != position:
                value = insert.dest
            case Extract() as extract if extract.is_static and extract.is_exact:
                value, position = extract.source, extract.known_position + position
            case Broadcast(source=source) if _keeps_trailing_axes(source.type, value.type, rank - depth):
                axes = axes_of(source.type)
                kept = zip(position[rank - len(axes) :], axes, strict=False)
                value, position = source, tuple(0 if axis == UNIT else at for at, axis in kept)
            case FromElements(elements=elements) if depth == rank:
                return elements[flat_position(position, value.type.shape)], ()
            case _:
                break
        if not position and axes_of(value.type):
            break
    else:
        return start
    return value, position


def _keeps_trailing_axes(source: Type, result: Type, count: int) -> bool:
    return not count or axes_of(source)[-count:] == axes_of(result)[-count:]


def flat_position(position: Sequence[int], shape: Sequence[int]) -> int:
    """Where the part at a position starts, in row-major order."""
    return sum(at * math.prod(shape[dim + 1 :]) for dim, at in enumerate(position))


class Insert(Positioned, name="vector.insert"):
    """A copy of a vector with the part that some leading indices select replaced.

    %r = vector.insert %row, %v [2] : vector<8xf32> into vector<4x8xf32>
    """

    value_to_store = Operand()
    dest = Operand(VECTOR)
    dynamic_position = Operands(INDEX)
    result = Result(VECTOR.same_as("dest"))
    format = """
        $value_to_store , $dest mixed($dynamic_position, $static_position) attrs
        : type($value_to_store) into type($dest)
    """

    @classmethod
    def at(cls, part: Value, dest: Value, position: Sequence[Index]) -> Self:
        static, dynamic = split_indices(position)
        return cls(part, dest, dynamic, static_position=static)

    def verify(self) -> None:
        whole, part = self.dest.type, self.value_to_store
        self.verify_position(part.type, self.dynamic_position)
        check_type(self, "value", part, part_type(whole, len(self.static_position)))

    def fold(self) -> Folded:
        part = self.value_to_store
        if part.type is self.result.type:
            return part
        if isinstance(read := part.owner, Extract) and read.source is self.dest and read.position == self.position:
            return self.dest
        splat = splat_of(part, self.result.type)
        return self.dest if splat and splat is self.dest.constant else None


def _verify_elements(op: Operation, whole: VectorType, elements: Sequence[Value]) -> None:
    if len(elements) != whole.size or set(types_of(elements)) != {whole.element}:
        raise op.error(f"needs {whole.size} elements of type '{whole.element}' for '{whole}'")


class FromElements(Operation, name="vector.from_elements"):
    """A vector of the given elements, in row-major order.

    %v = vector.from_elements %x, %y : vector<2xf32>
    """

    is_pure = True
    elements = Operands(element_type_of("result"))
    result = Result(FIXED)
    format = "$elements attrs : type($result)"

    def infer_types(self) -> Sequence[Type]:
        return [VectorType((len(self.elements),), self.elements[0].type)]

    def verify(self) -> None:
        _verify_elements(self, self.result.type, self.elements)

    def fold(self) -> Folded:
        first = self.elements[0].owner
        if isinstance(first, ToElements) and first.elements == self.elements and first.source.type is self.result.type:
            return first.source
        bits = [number.bits for element in self.elements if isinstance(number := element.constant, ScalarAttr)]
        return DenseElements.from_bits(self.result.type, bits) if len(bits) == len(self.elements) else None


class ToElements(Operation, name="vector.to_elements"):
    """Each element of a vector, in row-major order.

    %x, %y = vector.to_elements %v : vector<2xf32>
    """

    is_pure = True
    source = Operand(VECTOR)
    elements = Results()
    format = "$source attrs : type($source)"

    def infer_types(self) -> Sequence[Type]:
        return [self.source.type.element] * self.source.type.size

    def verify(self) -> None:
        _verify_elements(self, self.source.type, self.elements)

    def fold(self) -> Folded:
        return made.elements if isinstance(made := self.source.owner, FromElements) else None


class Step(Operation, name="vector.step"):
    """The indices 0, 1, 2 and so on, one in each lane.

    %v = vector.step : vector<8xindex>
    """

    is_pure = True
    result = Result(ROW.of(INDEX))
    format = "attrs : type($result)"


class VectorScale(Operation, name="vector.vscale"):
    """The factor by which this machine multiplies each scalable dimension.

    %vscale = vector.vscale
    """

    is_pure = True
    result = Result(INDEX)
    format = "attrs"
    result_name = "vscale"


class Print(Printing, name="vector.print"):
    """Prints a number, a vector, a string or a punctuation mark.

    vector.print %v : vector<8xf32>
    """

    source = OptionalOperand(VECTOR | INTEGER | INDEX | FLOAT)
    punctuation = Property(PUNCTUATION, default="newline", always=True)
    string_literal = Property(STRING, default=None, key="stringLiteral")

    def verify(self) -> None:
        if self.string_literal is not None:
            self.require(not self.source and self.punctuation == "newline", "prints a string with nothing else")
