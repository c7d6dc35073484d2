"""Reads tensor literals. The lexer hands over `dense<...>`, `sparse<...>` and `dense_resource<...>` whole."""

from __future__ import annotations

import binascii
import io
import re
import struct
from contextlib import suppress

from pyopt.ir import (
    Attribute,
    ComplexType,
    DenseElements,
    Error,
    ScalarType,
    ShapedType,
    TensorType,
    Type,
    f32,
    f64,
    i1,
    i64,
)
from pyopt.ir.attributes import BARE_NAME, element_bytes, part_type
from pyopt.ir.elements import DenseResource, DenseStrings, SparseElements
from pyopt.ir.types import DialectType
from pyopt.syntax.attributes import STRING, literal_bits, parse_integer, unquote
from pyopt.syntax.tree import Definitions, builds

FLOAT = r"\d++\.\d*+(?:[eE][-+]?\d++)?"
NUMBER = rf"(?a)-?(?:{FLOAT}|0x[0-9a-fA-F]++|\d++)|true|false"
ONLY_FLOATS = rf"(?a)(?:[][,]++|-?{FLOAT})*+"
HEX_START = r'dense\s*<\s*"'
HEX_PIECE = 1 << 20  # digits
NATIVE_FLOATS: dict[Type, str] = {f32: "f", f64: "d"}


def _literal_type(type: Type) -> ShapedType:
    if not isinstance(type, ShapedType) or not type.is_static:
        raise Error(f"a literal needs a tensor or vector type of static shape, not '{type}'")
    return type


def _number_type(type: Type) -> ShapedType:
    type = _literal_type(type)
    if not isinstance(type.element, ScalarType | ComplexType):
        raise Error(f"this literal cannot hold '{type.element}'")
    return type


@builds("dense_attribute", with_definitions=True)
def parse_dense(definitions: Definitions, token: str, type: Type) -> Attribute:
    if (start := re.match(HEX_START, token)) and not isinstance(_literal_type(type).element, DialectType):
        return _from_hex(token, start.end(), token.rindex('"'), _number_type(type))  # it may be huge, so is not cut up
    keyword, _, body = (part.strip() for part in token[:-1].partition("<"))
    if keyword == "dense_resource":
        return _resource(definitions, body, _number_type(type))
    if keyword == "sparse":
        return _sparse(body, _number_type(type))
    type = _literal_type(type)
    return _strings(body, type) if isinstance(type.element, DialectType) else _numbers(body, _number_type(type))


def _strings(body: str, type: ShapedType) -> Attribute:
    _check_nesting(body, STRING, type)
    strings = tuple(map(unquote, re.findall(STRING, body)))
    return DenseStrings(type, strings[:1] if len(set(strings)) == 1 else strings)


def _resource(definitions: Definitions, name: str, type: ShapedType) -> Attribute:
    if re.fullmatch(STRING, name):
        name = unquote(name)
    elif not BARE_NAME.fullmatch(name):
        raise Error("expected the name of a resource")
    return DenseResource.make(type, name, definitions.resources.get(name))


def _sparse(body: str, type: ShapedType) -> Attribute:
    """Each of its two literals has the shape that its brackets show."""
    parts = re.fullmatch(r"(?s)(\[\s*\[.*?\]\s*\]|\[[^][]*\]|\d+)\s*,\s*(.+)|", body)
    if not parts:
        raise Error("expected a literal of indices and a literal of values")
    indices, entries = parts.groups("")
    shape: tuple[int, ...] = (int(bool(indices)), type.rank)
    if indices.startswith("["):
        shape = (indices.count("[") - 1, type.rank) if "[" in indices[1:] else (len(re.findall(NUMBER, indices)),)
    return SparseElements.make(
        type, _numbers(indices, TensorType(shape, i64)), _numbers(entries, TensorType(shape[:1], type.element))
    )


def _numbers(body: str, type: ShapedType) -> DenseElements:
    if body.startswith('"'):
        return _from_hex(body, 1, len(body) - 1, type)
    body = re.sub(r"-\s+", "-", re.sub(r"//.*", "", body))
    _check_nesting(body, NUMBER, type)
    body = "".join(body.split())
    numbers = re.findall(NUMBER, body)
    if type.element in NATIVE_FLOATS and re.fullmatch(ONLY_FLOATS, body):
        with suppress(OverflowError):  # the slow way gives an infinity
            data = struct.pack(f"<{len(numbers)}{NATIVE_FLOATS[type.element]}", *map(float, numbers))
            return DenseElements.from_data(type, data)
    bits = {text: literal_bits(_number(text), part_type(type.element)) for text in dict.fromkeys(numbers)}
    return DenseElements.from_bits(type, map(bits.__getitem__, numbers))


def _number(text: str) -> float:
    if text in ("true", "false"):
        return text == "true"
    if "." in text:
        return float(text)
    return -parse_integer(text[1:]) if text[0] == "-" else parse_integer(text)


def _check_nesting(body: str, element: str, type: ShapedType) -> None:
    """Compare skeletons, in which an x stands for each match of the regex `element`."""
    marked, count = re.subn(element, "x", body)
    skeleton = "".join(marked.split())
    if skeleton.count("x") != count:
        raise Error("expected an element of the literal, found 'x'")
    expected = "(x,x)" if isinstance(type.element, ComplexType) else "x"
    if skeleton == expected or (not skeleton and type.size == 0):
        return
    for extent in reversed(type.static_shape):
        if extent * len(expected) > len(skeleton):
            expected = "too long to match"
            break
        expected = f"[{','.join([expected] * extent)}]"
    if skeleton != expected:
        raise Error(f"this literal is neither one element nor a nested list in the shape of '{type}'")


def decode_hex(text: str, start: int, end: int) -> bytes | None:
    """The bytes that a part of the text spells, if it is all pairs of hex digits. It is read a piece at a time."""
    data = io.BytesIO()
    try:
        for at in range(start, end, HEX_PIECE):
            data.write(binascii.a2b_hex(text[at : min(at + HEX_PIECE, end)]))
    except ValueError:
        return None
    return data.getvalue()


def _from_hex(text: str, start: int, end: int, type: ShapedType) -> DenseElements:
    if not text.startswith("0x", start) or (data := decode_hex(text, start + 2, end)) is None:
        raise Error("expected a string of hex digits that starts with `0x`")
    size = element_bytes(type.element)
    if type.element is i1:  # eight to a byte
        if data in (b"\0", b"\xff"):
            return DenseElements.of(type, [data[0] & 1])
        if len(data) == (type.size + 7) // 8:
            return DenseElements.from_bits(type, (data[at // 8] >> at % 8 & 1 for at in range(type.size)))
    elif len(data) in (size, size * type.size):
        return DenseElements.from_data(type, data)
    raise Error(f"{len(data)} bytes of hex data do not fit '{type}'")
