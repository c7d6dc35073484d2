"""Builds the builtin attributes from their rules in attributes.lark. Each attribute prints itself."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from pyopt.ir import (
    ArrayAttr,
    Attribute,
    DenseArray,
    DictionaryAttr,
    Error,
    Extent,
    FloatAttr,
    FloatType,
    IntegerType,
    ScalarType,
    StridedLayout,
    StringAttr,
    SymbolRef,
    Type,
    UnitAttr,
    f64,
    i1,
    i64,
    index,
    scalar,
)
from pyopt.ir.attributes import DistinctAttr, scalar_from_bits
from pyopt.ir.types import NoneType
from pyopt.syntax.tree import Attributes, Definitions, builds

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
MOST_DIGITS = 3000  # Python refuses to convert much more


class Hex(int):
    """An integer written in hex, which may also be the bits of a float."""


builds("FLOAT")(float)
builds("unit_attribute")(UnitAttr)
builds("dictionary_attribute")(DictionaryAttr.of)
builds("true")(lambda: True)
builds("false")(lambda: False)
builds("unknown")(lambda: None)
builds("boolean_attribute")(lambda truth: scalar(truth, i1))
builds("string_attribute")(lambda text, type: StringAttr(text, None if type is NoneType() else type))
builds("array_attribute")(lambda items: ArrayAttr(tuple(items)))
builds("symbol_attribute")(lambda name, *nested: SymbolRef(name, nested))
builds("negative_number")(lambda number: -number)


@builds("INTEGER")
@lru_cache(1024)
def parse_integer(text: str) -> int:
    if len(text) > MOST_DIGITS:
        raise Error("this integer has too many digits")
    return Hex(text, 16) if "x" in text else int(text)


@builds("signed_integer")
def _signed_integer(minus: str | None, number: int) -> int:
    if number >= 2**63 + bool(minus):
        raise Error("this integer does not fit in 64 bits")
    return -number if minus else int(number)


@builds("STRING")
def unquote(text: str) -> str:
    def unescape(escape: re.Match[bytes]) -> bytes:
        if len(escape[1]) == 1 and escape[1] not in ESCAPES:
            raise Error("unknown escape in string literal")
        return ESCAPES.get(escape[1]) or bytes.fromhex(escape[1].decode())

    if "\\" not in text:
        return text[1:-1]
    data = re.sub(rb"\\([0-9a-fA-F]{2}|.)", unescape, text[1:-1].encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


@builds("SYMBOL")
def _symbol(text: str) -> str:
    return unquote(text[1:]) if text[1] == '"' else text[1:]


def literal_bits(number: float, type: Any) -> int:
    """The bits of a number as written, if that is a way of writing a value of this type."""
    if isinstance(type, FloatType):
        if isinstance(number, float):
            return type.format.encode(number)
        if not isinstance(number, Hex):
            raise Error(f"unexpected decimal integer literal for a float; write {number}.0")
        if number >> type.width:
            raise Error(f"hexadecimal float constant out of range for '{type}'")
        return int(number)
    if isinstance(number, float) or not isinstance(type, ScalarType):
        raise Error(f"the literal {number} is not valid for type '{type}'")
    width = type.width
    if isinstance(number, bool) and width != 1:
        raise Error(f"expected i1 for 'true' or 'false', not '{type}'")
    span = 1 << width
    least = 0 if type.sign == "u" else -(span // 2)
    if not least <= number < (span // 2 if type.sign == "s" or type is index else span):
        raise Error(f"integer constant out of range for '{type}'")
    return int(number) & (span - 1)


@builds("number_attribute")
def _number(number: float, type: Any) -> Attribute:
    if isinstance(number, float):
        return FloatAttr(literal_bits(number, type or f64), type or f64)
    return _integer(number, type or i64)


@lru_cache(4096, typed=True)
def _integer(number: int, type: Any) -> Attribute:
    return scalar_from_bits(literal_bits(number, type), type)


@builds("dense_array")
def _dense_array(element: Type, numbers: list[float] | None) -> Attribute:
    if not isinstance(element, IntegerType | FloatType) or (element.width % 8 and element is not i1):
        raise Error(f"an array's elements must be i1, or numbers of whole bytes, not '{element}'")
    if element is i1 and not all(isinstance(number, bool) for number in numbers or ()):
        raise Error("expected 'true' or 'false' values for i1")
    return DenseArray(element, tuple(literal_bits(number, element) for number in numbers or ()))


@builds("strided_layout")
def _strided_layout(strides: list[Extent], offset: list[Extent] | None) -> Attribute:
    return StridedLayout(tuple(strides), offset[0] if offset else 0)


@builds("distinct_attribute", with_definitions=True)
def _distinct(definitions: Definitions, written: int, referent: Attribute | None) -> Attribute:
    referent = referent or UnitAttr()
    distinct = definitions.distinct.setdefault(written, DistinctAttr(len(definitions.distinct), referent))
    if distinct.referent is not referent:
        raise Error(f"distinct[{written}] referred to '{distinct.referent}' before")
    return distinct


@builds("dictionary")
def _dictionary(entries: list[tuple[str, Attribute | None]]) -> Attributes:
    dictionary: Attributes = {}
    for key, value in entries:
        if key in dictionary or not key:
            raise Error(f"duplicate key '{key}' in dictionary attribute" if key else "expected a valid attribute name")
        dictionary[key] = value or UnitAttr()
    return dictionary
