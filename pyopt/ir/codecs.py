"""How an op's properties, which passes see as plain Python values, are written as attributes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from pyopt.ir import notations
from pyopt.ir.affine import AffineMap
from pyopt.ir.attributes import (
    ArrayAttr,
    DenseArray,
    DictionaryAttr,
    IntegerAttr,
    StringAttr,
    SymbolRef,
    UnitAttr,
    from_bits,
    scalar,
    to_bits,
)
from pyopt.ir.custom import CustomAttribute, EnumAttribute, FlagsAttribute
from pyopt.ir.diagnostics import Error
from pyopt.ir.formats import Notation
from pyopt.ir.interned import Attribute, Type
from pyopt.ir.notations import one_of as one_of
from pyopt.ir.types import Extent, IndexType, IntegerType, i1, i32, i64

V = TypeVar("V")
A = TypeVar("A", bound=Attribute)
DYNAMIC = -(2**63)  # how the generic form writes `?` in a list of static sizes
# Any attribute may end in `: type`, so a format can go on with a colon only after one of these.
NARROWER_NOTATIONS: dict[type[Attribute], Notation] = {
    Type: notations.TYPE,
    CustomAttribute: notations.NAMED,
    ArrayAttr: notations.ARRAY,
    DictionaryAttr: notations.DICTIONARY,
    AffineMap: notations.MAP,
}


class Codec(Generic[V]):
    """`decode` answers None for an attribute of the wrong kind. Decoded values are hashable.

    The notation is how a format writes the value. Without one, it is written as its attribute.
    """

    def __init__(
        self,
        summary: str,
        decode: Callable[[Any], V | None],
        encode: Callable[[V], Attribute],
        notation: Notation | None = None,
    ) -> None:
        self.summary, self.decode, self.encode = summary, decode, encode
        self.notation = notation or _through(notations.ATTRIBUTE, summary, decode, encode)

    def written(self, notation: Notation) -> Codec[V]:
        """A copy of this codec, whose value a format writes in another notation."""
        return Codec(self.summary, self.decode, self.encode, notation)

    def written_as_attribute(self, notation: Notation = notations.ATTRIBUTE) -> Codec[V]:
        """A copy of this codec, whose value a format writes as the attribute: `1 : i32` and not `1`."""
        return self.written(_through(notation, self.summary, self.decode, self.encode))


def _through(inner: Notation, summary: str, decode: Callable[[Any], Any], encode: Callable[[Any], Any]) -> Notation:
    def read(parsed: Any) -> Any:
        if (value := decode(found := inner.read(parsed))) is None:
            raise Error(f"expected {summary}, found '{found}'")
        return value

    return Notation(inner.rule, read, lambda value, show: inner.show(encode(value), show))


def attribute(kind: type[A], summary: str) -> Codec[A]:
    """A property that stays an attribute."""
    codec: Codec[A] = Codec(summary, lambda a: a if isinstance(a, kind) else None, lambda a: a)
    narrower = (notation for base, notation in NARROWER_NOTATIONS.items() if issubclass(kind, base))
    return codec.written_as_attribute(next(narrower, notations.ATTRIBUTE))


def integer(type: IntegerType | IndexType) -> Codec[int]:
    def fitting(number: int) -> int | None:
        return number if from_bits(to_bits(number, type), type) == number else None

    summary = f"an integer of type {type}"
    return Codec(
        summary,
        lambda a: a.value if isinstance(a, IntegerAttr) and a.type is type else None,
        lambda number: scalar(number, type),
        _through(notations.INTEGER, summary, fitting, int),
    )


def dense_array(type: IntegerType) -> Codec[tuple[int, ...]]:
    def decode(a: Attribute) -> tuple[int, ...] | None:
        return tuple(from_bits(b, type) for b in a.bits) if isinstance(a, DenseArray) and a.element is type else None

    def encode(numbers: tuple[int, ...]) -> Attribute:
        return DenseArray(type, tuple(to_bits(number, type) for number in numbers))

    return Codec(f"array<{type}: ...>", decode, encode, notations.bracketed(integer(type).notation))


def array_of(item: Codec[V]) -> Codec[tuple[V, ...]]:
    def decode(a: Attribute) -> Any:
        items = tuple(map(item.decode, a.items)) if isinstance(a, ArrayAttr) else (None,)
        return None if None in items else items

    codec = Codec(f"an array, each item {item.summary}", decode, lambda all: ArrayAttr(tuple(map(item.encode, all))))
    return codec.written_as_attribute(notations.ARRAY)


def converted(
    codec: Codec[Any], summary: str, decode: Callable[[Any], V | None], encode: Callable[[V], Any]
) -> Codec[V]:
    """A codec for the same attributes as `codec`, whose values are converted by `decode` and `encode`."""
    return Codec(
        summary,
        lambda a: None if (inner := codec.decode(a)) is None else decode(inner),
        lambda value: codec.encode(encode(value)),
        _through(codec.notation, summary, decode, encode),
    )


def numbered_enum(cases: Sequence[str], type: IntegerType = i64) -> Codec[str]:
    """A keyword that the generic form writes as its position among `cases`."""
    codec = converted(integer(type), f"a number below {len(cases)}", dict(enumerate(cases)).get, cases.index)
    return codec.written(notations.keyword(cases))


def value_of(kind: type[EnumAttribute]) -> Codec[str]:
    """A property that is the value of such an attribute. A format writes only `<value>`."""

    def read(written: list[str] | Attribute) -> str:
        found = kind.of(*written) if isinstance(written, list) else written
        if not isinstance(found, kind):
            raise Error(f"expected {kind.full_name}<...>, found '{found}'")
        return found.value

    return Codec(
        f"{kind.full_name}<...>",
        lambda a: a.value if isinstance(a, kind) else None,
        kind,
        Notation("angled_words", read, lambda value, _: f"<{value}>"),
    )


def enum(name: str, cases: Sequence[str]) -> Codec[str]:
    """Define an EnumAttribute, and give its `value_of`."""
    return value_of(_define(EnumAttribute, name, cases=cases))


def flags(name: str, cases: Sequence[str], separator: str, groups: Mapping[str, Sequence[str]] = {}) -> Codec[str]:
    """Define a FlagsAttribute, and give its `value_of`."""
    return value_of(_define(FlagsAttribute, name, cases=cases, separator=separator, groups=groups))


def _define(family: type[EnumAttribute], name: str, **facts: object) -> Any:
    module = sys._getframe(2).f_globals["__name__"]  # as for a named tuple, the class belongs to whoever asks for it
    return type(name, (family,), {**facts, "__module__": module}, name=name)


ATTRIBUTE = attribute(Attribute, "an attribute")
MAP = attribute(AffineMap, "an affine map")
I32, I64 = integer(i32), integer(i64)
BOOL: Codec[bool] = converted(integer(i1), "true or false", bool, int).written(notations.BOOLEAN)
UNIT: Codec[bool] = Codec("a unit attribute", lambda a: isinstance(a, UnitAttr) or None, lambda _: UnitAttr())
STRING: Codec[str] = Codec(
    "a string", lambda a: a.value if isinstance(a, StringAttr) else None, StringAttr, notations.STRING
)
SYMBOL: Codec[str] = Codec(
    "a flat symbol reference",
    lambda a: a.name if isinstance(a, SymbolRef) and not a.nested else None,
    SymbolRef,
    notations.SYMBOL,
)
I32_ARRAY, I64_ARRAY = dense_array(i32), dense_array(i64)
EXTENTS: Codec[tuple[Extent, ...]] = converted(
    I64_ARRAY,
    I64_ARRAY.summary,
    lambda numbers: tuple(None if n == DYNAMIC else n for n in numbers),
    lambda extents: tuple(DYNAMIC if n is None else n for n in extents),
)
