"""How an op's properties, which passes see as plain Python values, are written as attributes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from pyopt.ir.affine import AffineMap
from pyopt.ir.attributes import (
    DIALECT_ATTRIBUTES,
    ArrayAttr,
    DenseArray,
    DialectAttr,
    IntegerAttr,
    StringAttr,
    SymbolRef,
    UnitAttr,
    from_bits,
    scalar,
    to_bits,
)
from pyopt.ir.diagnostics import Error, did_you_mean
from pyopt.ir.interned import Attribute
from pyopt.ir.types import Extent, IndexType, IntegerType, i1, i32, i64

V = TypeVar("V")
A = TypeVar("A", bound=Attribute)
DYNAMIC = -(2**63)  # how the generic form writes `?` in a list of static sizes


class Codec(Generic[V]):
    """`decode` answers None for an attribute of the wrong kind. Decoded values are hashable."""

    def __init__(self, summary: str, decode: Callable[[Any], V | None], encode: Callable[[V], Attribute]) -> None:
        self.summary, self.decode, self.encode = summary, decode, encode


def attribute(kind: type[A], summary: str) -> Codec[A]:
    """A property that stays an attribute."""
    return Codec(summary, lambda a: a if isinstance(a, kind) else None, lambda a: a)


def integer(type: IntegerType | IndexType) -> Codec[int]:
    return Codec(
        f"an integer of type {type}",
        lambda a: a.value if isinstance(a, IntegerAttr) and a.type is type else None,
        lambda number: scalar(number, type),
    )


def dense_array(type: IntegerType) -> Codec[tuple[int, ...]]:
    def decode(a: Attribute) -> tuple[int, ...] | None:
        return tuple(from_bits(b, type) for b in a.bits) if isinstance(a, DenseArray) and a.element is type else None

    return Codec(
        f"array<{type}: ...>", decode, lambda numbers: DenseArray(type, tuple(to_bits(n, type) for n in numbers))
    )


def array_of(item: Codec[V]) -> Codec[tuple[V, ...]]:
    def decode(a: Attribute) -> Any:
        items = tuple(map(item.decode, a.items)) if isinstance(a, ArrayAttr) else (None,)
        return None if None in items else items

    return Codec(f"an array, each item {item.summary}", decode, lambda items: ArrayAttr(tuple(map(item.encode, items))))


def converted(
    codec: Codec[Any], summary: str, decode: Callable[[Any], V | None], encode: Callable[[V], Any]
) -> Codec[V]:
    """Another view of what `codec` decodes."""
    return Codec(
        summary,
        lambda a: None if (inner := codec.decode(a)) is None else decode(inner),
        lambda value: codec.encode(encode(value)),
    )


def numbered_enum(cases: Sequence[str], type: IntegerType = i64) -> Codec[str]:
    """A keyword that the generic form writes as its position among `cases`."""
    return converted(integer(type), f"a number below {len(cases)}", dict(enumerate(cases)).get, cases.index)


def one_of(word: str, cases: Sequence[str]) -> str:
    if word not in cases:
        raise Error(f"expected one of {', '.join(cases)}, found '{word}'{did_you_mean(word, cases)}")
    return word


def dialect_attribute(name: str, normalize: Callable[[str], str]) -> Codec[str]:
    """Register #name<body>; the property's value is the body."""
    DIALECT_ATTRIBUTES[name] = normalize
    return Codec(
        f"#{name}<...>",
        lambda a: a.body if isinstance(a, DialectAttr) and a.name == name else None,
        lambda body: DialectAttr(name, body),
    )


def enum(name: str, cases: Sequence[str]) -> Codec[str]:
    """#vector.kind<add>"""
    return dialect_attribute(name, lambda body: one_of(body.strip(), cases))


def flags(name: str, cases: Sequence[str], separator: str, groups: Mapping[str, Sequence[str]] = {}) -> Codec[str]:
    """#arith.fastmath<nnan,ninf>: a set of flags, as its text in MLIR's order, or "none"."""

    def normalize(body: str) -> str:
        words = [one_of(word.strip(), ["none", *cases, *groups]) for word in body.split(",")]
        chosen = {flag for word in words for flag in groups.get(word, [word])} - {"none"}
        whole = [group for group, members in groups.items() if chosen == set(members)]
        return separator.join(whole or [case for case in cases if case in chosen]) or "none"

    return dialect_attribute(name, normalize)


ATTRIBUTE = attribute(Attribute, "an attribute")
MAP = attribute(AffineMap, "an affine map")
I32, I64 = integer(i32), integer(i64)
BOOL: Codec[bool] = converted(integer(i1), "true or false", bool, int)
UNIT: Codec[bool] = Codec("a unit attribute", lambda a: isinstance(a, UnitAttr) or None, lambda _: UnitAttr())
STRING: Codec[str] = Codec("a string", lambda a: a.value if isinstance(a, StringAttr) else None, StringAttr)
SYMBOL: Codec[str] = Codec(
    "a flat symbol reference", lambda a: a.name if isinstance(a, SymbolRef) and not a.nested else None, SymbolRef
)
I32_ARRAY, I64_ARRAY = dense_array(i32), dense_array(i64)
EXTENTS: Codec[tuple[Extent, ...]] = converted(
    I64_ARRAY,
    I64_ARRAY.summary,
    lambda numbers: tuple(None if n == DYNAMIC else n for n in numbers),
    lambda extents: tuple(DYNAMIC if n is None else n for n in extents),
)
