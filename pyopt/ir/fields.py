"""The named fields that an op class declares: operands, results, properties, regions and successors.

Each is a descriptor, so `op.lhs` reads the op's flat list of operands, and `op.lhs = value` writes it.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar, overload

from pyopt.ir.codecs import UNIT, Codec
from pyopt.ir.constraints import ANY, Constraint
from pyopt.ir.diagnostics import Error
from pyopt.ir.graph import Block, Region, T_co, Value

if TYPE_CHECKING:
    from pyopt.ir.operation import Operation

V = TypeVar("V")
REQUIRED: Any = object()
Span: TypeAlias = "slice[int, int | None, None]"


class Effect(Enum):
    """What an op does to the buffer in an operand or result. UNKNOWN is anything at all, printing included.

    PREFETCH only warms the cache. It neither sees nor changes the buffer, but the op is not dead for that.
    """

    READ, WRITE, ALLOCATE, FREE, UNKNOWN, PREFETCH = range(6)


class Field:
    """Among the fields of its kind in one op class, it is number `index`."""

    is_variadic: ClassVar[bool] = False
    is_optional: ClassVar[bool] = False
    name: str
    index: int
    # Where it lies in the op's flat list, if that follows from the class alone (at most one field is variadic).
    span: Span | None


class ValueField(Field, Generic[T_co]):
    def __init__(self, constraint: Constraint[T_co] = ANY, *effects: Effect) -> None:
        if not isinstance(constraint, Constraint):
            advice = "such as exactly(i32), or instance(Ring, 'a ring') for any type of a class"
            raise Error(f"{type(self).__name__} takes a constraint from pyopt.ir.constraints, {advice}")
        self.constraint, self.effects = constraint, effects

    def values(self, op: Operation) -> list[Value[T_co]]:
        raise NotImplementedError


@cache
def _spans(segments: tuple[int, ...]) -> list[Span]:
    """Where each operand field lies, in an op with several variadic ones."""
    return [slice(end - length, end) for length, end in zip(segments, accumulate(segments), strict=True)]


class OperandField(ValueField[T_co]):
    def span_in(self, op: Operation) -> Span:
        return self.span or _spans(op.segments)[self.index]

    def values(self, op: Operation) -> list[Value[T_co]]:
        return op.operands[self.span or _spans(op.segments)[self.index]]

    def assign(self, op: Operation, values: Sequence[Value]) -> None:
        operands = list(op.operands)
        operands[self.span_in(op)] = values
        if op.segments:
            op.segments = (*op.segments[: self.index], len(values), *op.segments[self.index + 1 :])
        op.set_operands(operands)


class Operand(OperandField[T_co]):
    def __get__(self, op: Operation, owner: object = None) -> Value[T_co]:
        return op.operands[(self.span or _spans(op.segments)[self.index]).start]

    def __set__(self, op: Operation, value: Value) -> None:
        self.assign(op, [value])


class Operands(OperandField[T_co]):
    is_variadic = True

    def __get__(self, op: Operation, owner: object = None) -> list[Value[T_co]]:
        return op.operands[self.span or _spans(op.segments)[self.index]]

    def __set__(self, op: Operation, values: Sequence[Value]) -> None:
        self.assign(op, values)


class OptionalOperand(OperandField[T_co]):
    is_variadic = is_optional = True

    def __get__(self, op: Operation, owner: object = None) -> Value[T_co] | None:
        return next(iter(self.values(op)), None)

    def __set__(self, op: Operation, value: Value | None) -> None:
        self.assign(op, [value] if value else [])


class ResultField(ValueField[T_co]):
    """An op has at most one variadic result field."""

    span: Span

    def values(self, op: Operation) -> list[Value[T_co]]:
        return op.results[self.span]


class Result(ResultField[T_co]):
    def __get__(self, op: Operation, owner: object = None) -> Value[T_co]:
        return op.results[self.span.start]


class Results(ResultField[T_co]):
    is_variadic = True

    def __get__(self, op: Operation, owner: object = None) -> list[Value[T_co]]:
        return op.results[self.span]


class OptionalResult(ResultField[T_co]):
    is_variadic = is_optional = True

    def __get__(self, op: Operation, owner: object = None) -> Value[T_co] | None:
        return next(iter(self.values(op)), None)


class Property(Field, Generic[V]):
    """Compile-time data, held as a plain value. `key` is MLIR's name for it, where that is not the field's.

    With `always`, the generic form writes the default too.
    """

    @overload
    def __init__(self: Property[V | None], codec: Codec[V], *, default: None, key: str = "") -> None: ...
    @overload
    def __init__(self, codec: Codec[V], *, default: V = ..., key: str = "", always: bool = False) -> None: ...
    def __init__(self, codec: Codec[Any], *, default: Any = REQUIRED, key: str = "", always: bool = False) -> None:
        if not isinstance(codec, Codec):
            advice = "such as I64, or attribute(Unit, 'a unit') for an attribute of a class"
            raise Error(f"Property takes a codec from pyopt.ir.codecs, {advice}")
        self.codec, self.default, self.key, self.always = codec, default, key, always

    def __get__(self, op: Operation, owner: object = None) -> V:
        value: V = op.properties.get(self.name, self.default)
        return value

    def __set__(self, op: Operation, value: V) -> None:
        if value is None or (value is False and self.codec is UNIT):
            op.properties.pop(self.name, None)
        else:
            op.properties[self.name] = tuple(value) if isinstance(value, list) else value


class Flag(Property[bool]):
    """A unit attribute: there or not."""

    def __init__(self, key: str = "") -> None:
        super().__init__(UNIT, default=False, key=key)


class RegionField(Field):
    span: Span
    block_counts: ClassVar[tuple[int, ...]] = ()  # how many blocks it may have, if not any number


class AnyRegion(RegionField):
    """A region of any number of blocks."""

    def __get__(self, op: Operation, owner: object = None) -> Region:
        return op.regions[self.span.start]


class Regions(RegionField):
    is_variadic = True

    def __get__(self, op: Operation, owner: object = None) -> list[Region]:
        return op.regions[self.span]


class Body(RegionField):
    """A region of exactly one block, read as that block."""

    block_counts = (1,)

    def __get__(self, op: Operation, owner: object = None) -> Block:
        return op.regions[self.span.start].blocks[0]


class OptionalBody(RegionField):
    """A region of at most one block."""

    block_counts = (0, 1)

    def __get__(self, op: Operation, owner: object = None) -> Block | None:
        return next(iter(op.regions[self.span.start].blocks), None)


class SuccessorField(Field):
    span: Span


class Successor(SuccessorField):
    def __get__(self, op: Operation, owner: object = None) -> Block:
        return op.successors[self.span.start]


class Successors(SuccessorField):
    is_variadic = True

    def __get__(self, op: Operation, owner: object = None) -> list[Block]:
        return op.successors[self.span]


def lay_out(fields: Sequence[Field]) -> None:
    """Give fields of one kind their places. Those after the variadic one count from the end."""
    variadic = [at for at, field in enumerate(fields) if field.is_variadic]
    for at, field in enumerate(fields):
        field.index, from_end = at, at - len(fields)
        if not variadic or at < variadic[0]:
            field.span = slice(at, at + 1)
        elif len(variadic) == 1:
            field.span = slice(at if field.is_variadic else from_end, from_end + 1 or None)
        else:
            field.span = None


def take_named(fields: Sequence[Field], named: dict[str, Any]) -> list[Any]:
    """Take the given fields out of `named`, as one flat list."""
    flat: list[Any] = []
    for field in fields:
        given = named.pop(field.name, None)
        flat += (given or ()) if field.is_variadic and not field.is_optional else (given,)
    return flat
