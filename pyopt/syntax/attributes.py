"""Builds the builtin attributes from their rules in attributes.lark. Each attribute prints itself."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from pyopt.ir import (
    ArrayAttr,
    Attribute,
    DenseArray,
    Dialect,
    DialectAttr,
    DictionaryAttr,
    Error,
    Extent,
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
from pyopt.ir.attributes import DistinctAttr, scalar_from_bits, to_bits
from pyopt.ir.custom import Custom
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.dialect import look_up
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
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
    if isinstance(number, bool) and type.width != 1:
        raise Error(f"expected i1 for 'true' or 'false', not '{type}'")
    span = 1 << type.width
    least = 0 if type.sign == "u" else -(span // 2)
    if not least <= number < (span // 2 if type.sign == "s" or type is index else span):
        raise Error(f"integer constant out of range for '{type}'")
    return to_bits(number, type)


@builds("number_attribute")
def _number(number: float, type: Any) -> Attribute:
    if isinstance(number, float):
        return scalar_from_bits(literal_bits(number, type or f64), type or f64)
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


def look_up_alias(definitions: Definitions, name: str) -> Attribute:
    if name not in definitions.aliases:
        raise Error(f"undefined alias '{name}'{did_you_mean(name, definitions.aliases)}")
    return definitions.aliases[name]


def with_dot(text: str) -> str:
    """#dialect<name<...>>  →  #dialect.name<...>, which means the same, and likewise for a type."""
    return re.sub(r"(?s)^([#!]\w+)<([A-Za-z][\w.]*(?:<.*>)?)>$", r"\1.\2", text) if text[-1] == ">" else text


def custom_named(definitions: Definitions, text: str) -> Attribute | None:
    """The type or attribute of a dialect that the text spells, if the dialect has a class for it."""
    if text not in definitions.customs:
        name, bracket, rest = with_dot(text).partition("<")
        if (kind := look_up(name)) is None:
            return None
        definitions.customs[text] = _read_parameters(definitions, kind, bracket + rest)
    return definitions.customs[text]


def _read_parameters(definitions: Definitions, kind: type[Custom], text: str) -> Attribute:
    from pyopt.syntax.formats.custom import read_custom, rule_of_custom

    if not kind.elements():
        if text:
            raise Error(f"'{kind.full_name}' takes no parameters")
        return kind()
    if text.count("<") > MAX_NESTING:
        raise Error(TOO_DEEP)
    return read_custom(kind, definitions.parse_parameters(rule_of_custom(kind).name, text, definitions))


def require_unregistered(definitions: Definitions, text: str, noun: str) -> None:
    if not definitions.allow_unregistered:
        name = text.partition("<")[0]
        customs = [kind.full_name for dialect in Dialect.all() for kind in dialect.types_and_attributes]
        hint = did_you_mean(name, customs + [f"#{known}" for dialect in Dialect.all() for known in dialect.enums])
        raise Error(f"unknown {noun} '{name}'{hint or '; use -allow-unregistered-dialect to pass it through'}")


@builds("named_attribute", with_definitions=True)
def named_attribute(definitions: Definitions, text: str, type: Type | None = None) -> Attribute:
    if "." not in text and "<" not in text:
        return look_up_alias(definitions, text)
    name, bracket, rest = with_dot(text)[1:].partition("<")
    if custom := custom_named(definitions, text):
        if type and type is not getattr(custom, "type", None):
            raise Error(f"'{custom}' does not have the type '{type}'")
        return custom
    if (dialect := Dialect.of(name)) and name in dialect.enums:
        return DialectAttr(name, dialect.enums[name](rest[:-1]))
    require_unregistered(definitions, text, "attribute")
    return DialectAttr(name, rest[:-1] if bracket else None, type)
