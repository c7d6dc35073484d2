"""Constants, and the instructions that build and take apart aggregates and vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.llvm.types import AGGREGATE, FLAT_VECTOR, VALUE, ArrayType, StructType, member_type
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    Builder,
    DenseElements,
    FloatAttr,
    FloatType,
    IntegerAttr,
    IntegerType,
    Operand,
    Operation,
    Property,
    Result,
    StringAttr,
    Type,
    Value,
    VectorType,
    constant_attribute,
    i8,
    scalar,
)
from pyopt.ir.codecs import ATTRIBUTE, I32_ARRAY, I64_ARRAY
from pyopt.ir.constraints import SIGNLESS, element_type_of

LONGEST_CHAIN = 128  # how many insertions a fold looks through, which keeps folding linear


class Filler(Operation):
    """A constant that its type alone describes.

    %r = {name} : i32
    """

    is_pure = True
    res = Result(VALUE)
    format = "attrs : type($res)"


# fmt: off
class Undef(Filler, name="llvm.mlir.undef"):
    """A value whose bits may be anything, and may differ at each use."""

class Poison(Filler, name="llvm.mlir.poison"):
    """A value that makes whatever is computed from it poison too."""

class Zero(Filler, name="llvm.mlir.zero"):
    """The value whose bits are all zero: for a pointer, null."""

# fmt: on


class Constant(Operation, name="llvm.mlir.constant"):
    """A number, a string or an array that is known at compile time.

    The attribute keeps the type that it had before lowering: an index, say, or an n-D vector for nested arrays.

    %r = llvm.mlir.constant(42 : i32) : i32
    """

    is_pure = True
    value = Property(ATTRIBUTE)
    res = Result(VALUE)
    format = "( $value ) attrs : type($res)"

    def infer_types(self) -> Sequence[Type]:
        value: Any = self.value
        return [value.type]

    def verify(self) -> None:
        if not can_hold(self.res.type, self.value):
            raise self.error(f"has a value that does not fit its type '{self.res.type}'")

    def constant_value(self) -> Attribute | None:
        if isinstance(self.value, IntegerAttr):
            return scalar(self.value.value, self.res.type)
        return self.value if getattr(self.value, "type", None) is self.res.type else None


def flattened(type: Type) -> tuple[int, Any]:
    """How many scalars nested arrays and vectors hold, and of what type."""
    count = 1
    while isinstance(type, ArrayType | VectorType):
        count, type = count * (type.count if isinstance(type, ArrayType) else type.size), type.element
    return count, type


def can_hold(type: Type, value: Attribute) -> bool:
    """Whether the attribute describes a constant of this type."""
    match value, type:
        case IntegerAttr(), IntegerType():
            return True
        case FloatAttr(), IntegerType() | FloatType():
            return type is value.type or (isinstance(type, IntegerType) and type.width == value.type.width)
        case StringAttr(text), ArrayType(count, element):
            return element is i8 and count == len(text.encode(errors="surrogateescape"))
        case DenseElements(), ArrayType() | VectorType():
            count, element = flattened(type)
            is_number = isinstance(element, IntegerType | FloatType) and hasattr(value.type.element, "width")
            fits = value.is_splat or (count == value.type.size and not getattr(type, "scalable", False))
            return (fits or count == 0) and is_number and can_hold(element, scalar(0, value.type.element))
        case ArrayAttr(items), StructType(members):
            return len(items) == len(members) and all(map(can_hold, members, items))
        case ArrayAttr(items), ArrayType(count, element):
            return len(items) == count and all(can_hold(element, item) for item in items)
    return False


class ExtractValue(Operation, name="llvm.extractvalue"):
    """A member of a struct or an array, at any depth.

    %r = llvm.extractvalue %pair[1] : !llvm.struct<(i32, f32)>
    """

    is_pure = True
    container = Operand(AGGREGATE)
    position = Property(I64_ARRAY)
    res = Result()
    format = "$container ~ $position attrs : type($container) _"

    def infer_types(self) -> Sequence[Type]:
        return [member_type(self.container.type, self.position)]

    def verify(self) -> None:
        _check_member(self, self.res.type)

    def fold(self) -> Value | None:
        source, position = _source_of(self.container, self.position)
        return None if position else source


class InsertValue(Operation, name="llvm.insertvalue"):
    """A copy of a struct or an array with one member replaced.

    %r = llvm.insertvalue %x, %pair[1] : !llvm.struct<(i32, f32)>
    """

    is_pure = True
    container = Operand(AGGREGATE)
    value = Operand()
    position = Property(I64_ARRAY)
    res = Result()

    def infer_types(self) -> Sequence[Type]:
        return [self.container.type]

    def verify(self) -> None:
        _check_member(self, self.value.type)
        self.require(self.res.type is self.container.type, "must give the type of its container")


def _check_member(op: ExtractValue | InsertValue, type: Type) -> None:
    op.require(op.position, "needs a position")
    if (member := member_type(op.container.type, op.position)) is not type:
        raise op.error(f"has a value of type '{type}', but the container holds '{member}' there")


def _source_of(container: Value, position: tuple[int, ...]) -> tuple[Value, tuple[int, ...]]:
    """The earliest value, and the position in it, that is known to hold the same member."""
    for _ in range(LONGEST_CHAIN):
        insert = container.owner
        if not position or not isinstance(insert, InsertValue):
            break
        written = insert.position
        if position[: len(written)] == written:
            container, position = insert.value, position[len(written) :]
        elif written[: len(position)] == position:
            break
        else:
            container = insert.container
    return container, position


def extract_value(b: Builder, container: Value, *position: int) -> Value:
    """An `llvm.extractvalue`, unless insertions or a constant tell what it would give."""
    container, position = _source_of(container, position)
    if not position:
        return container
    type = member_type(container.type, position)
    match container.owner:
        case Filler() as filler:
            return b(filler.remade(types=[type]))
        case Constant(value=DenseElements() as dense) if isinstance(type, VectorType):
            return b(Constant(value=_row(dense, container.type, position, type), res=type))
    return b.insert(ExtractValue(container, position=position)).res


def _row(dense: DenseElements, array: Any, position: tuple[int, ...], row: VectorType) -> Attribute:
    """The part of a constant that fills one vector in nested arrays."""
    type = row.replace(element=dense.type.element)
    number = 0
    for index in position:
        number, array = number * array.count + index, array.element
    return dense.part(number * row.size, type)


def constant(b: Builder, number: float, type: Type) -> Value:
    """An `llvm.mlir.constant`: a scalar, or a splat of a 1-D vector type."""
    return b(Constant(value=constant_attribute(number, type)))


class ExtractElement(Operation, name="llvm.extractelement"):
    """One lane of a vector.

    %x = llvm.extractelement %v[%i : i32] : vector<4xf32>
    """

    is_pure = True
    vector = Operand(FLAT_VECTOR)
    position = Operand(SIGNLESS)
    res = Result()
    format = "$vector [ $position : type($position) ] attrs : type($vector)"

    def infer_types(self) -> Sequence[Type]:
        return [self.vector.type.element]

    def verify(self) -> None:
        self.require(self.res.type is self.vector.type.element, "must give the element type of its vector")


class InsertElement(Operation, name="llvm.insertelement"):
    """A copy of a vector with one lane replaced.

    %r = llvm.insertelement %x, %v[%i : i32] : vector<4xf32>
    """

    is_pure = True
    vector = Operand(FLAT_VECTOR)
    value = Operand(element_type_of("vector"))
    position = Operand(SIGNLESS)
    res = Result()
    format = "$value , $vector [ $position : type($position) ] attrs : one_type($vector, $res)"

    def infer_types(self) -> Sequence[Type]:
        return [self.vector.type]

    def verify(self) -> None:
        self.require(self.value.type is self.vector.type.element, "must insert the element type of its vector")
        self.require(self.res.type is self.vector.type, "must give the type of its vector")


class ShuffleVector(Operation, name="llvm.shufflevector"):
    """Picks lanes by their numbers in v1 followed by v2.

    In the mask, -1 stands for poison.

    %r = llvm.shufflevector %a, %b [0, 4, 1, 5] : vector<4xf32>
    """

    is_pure = True
    v1 = Operand(FLAT_VECTOR)
    v2 = Operand(FLAT_VECTOR)
    mask = Property(I32_ARRAY)
    res = Result(FLAT_VECTOR)
    format = "operands $mask attrs : one_type(operands) _"

    def infer_types(self) -> Sequence[Type]:
        return [self.v1.type.replace(shape=(len(self.mask),))]

    def verify(self) -> None:
        type = self.v1.type
        self.require(self.v2.type is type, "requires both vectors to have the same type")
        self.require(self.mask and [self.res.type] == self.infer_types(), "must give one element for each in its mask")
        self.require(all(-1 <= lane < 2 * type.size for lane in self.mask), "has a mask that is out of bounds")
        self.require(not (type.scalable and any(self.mask)), "expected a splat operation for scalable vectors")
