"""The builtin attributes, but for affine maps and sets (affine.py) and strided layouts (types.py)."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyopt.ir.interned import Attribute, Show, Type
from pyopt.ir.types import ComplexType, FloatType, IndexType, IntegerType, ScalarType, ShapedType, f64, i1, i64

BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
HEX_ABOVE = 100  # MLIR prints a literal of more elements than this as a hex string


def to_bits(number: float, type: ScalarType) -> int:
    """The bit pattern of a number: integers wrap, floats round."""
    return type.format.encode(number) if isinstance(type, FloatType) else int(number) & ((1 << type.width) - 1)


def from_bits(bits: int, type: ScalarType) -> Any:
    """The number in a bit pattern. Integers are signed, but for i1 (0 or 1) and the `ui` types."""
    if isinstance(type, FloatType):
        return type.format.decode(bits)
    is_negative = bits >> max(type.width - 1, 0) and type is not i1 and type.sign != "u"
    return to_signed(bits, type.width) if is_negative else bits


def to_signed(number: int, width: int) -> int:
    half = 1 << width >> 1
    return ((number + half) & ((1 << width) - 1)) - half


def spell_bits(bits: int, type: ScalarType) -> str:
    if isinstance(type, FloatType):
        return type.format.spell(bits)
    return ("false", "true")[bits] if type is i1 else str(from_bits(bits, type))


def quote(text: str) -> str:
    """A string literal. Bytes that are not UTF-8 travel through `str` as surrogate escapes."""
    if not (text.isascii() and text.isprintable()) or '"' in text or "\\" in text:
        data = text.encode(errors="surrogateescape")
        text = "".join("\\\\" if b == 92 else chr(b) if 32 <= b < 127 and b != 34 else f"\\{b:02X}" for b in data)
    return f'"{text}"'


def spell_name(name: str) -> str:
    return name if BARE_NAME.fullmatch(name) else quote(name)


class ScalarAttr(Attribute):
    """A number, held as its bits so that NaN payloads and -0.0 survive. Make one with `scalar`."""

    bits: int
    type: ScalarType

    @property
    def value(self) -> Any:
        return from_bits(self.bits, self.type)

    def spell(self, show: Show) -> str:
        text = spell_bits(self.bits, self.type)
        return text if self.type is i1 else f"{text} : {show(self.type)}"

    def spell_briefly(self, show: Show) -> str:
        text = spell_bits(self.bits, self.type)
        return text if self.type in (i64, f64) and not text.startswith("0x") else show(self)


class IntegerAttr(ScalarAttr):
    type: IntegerType | IndexType


class FloatAttr(ScalarAttr):
    type: FloatType


def scalar_from_bits(bits: int, type: ScalarType) -> ScalarAttr:
    return FloatAttr(bits, type) if isinstance(type, FloatType) else IntegerAttr(bits, type)


def scalar(number: float, type: ScalarType) -> ScalarAttr:
    return scalar_from_bits(to_bits(number, type), type)


class UnitAttr(Attribute):
    def spell(self, show: Show) -> str:
        return "unit"


class StringAttr(Attribute):
    value: str
    type: Type | None = None

    def spell(self, show: Show) -> str:
        return quote(self.value) + (f" : {show(self.type)}" if self.type else "")


class SymbolRef(Attribute):
    name: str
    nested: tuple[str, ...] = ()

    def spell(self, show: Show) -> str:
        return "::".join(f"@{spell_name(name)}" for name in (self.name, *self.nested))


class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    def spell(self, show: Show) -> str:
        return f"[{', '.join(item.spell_briefly(show) for item in self.items)}]"


class DictionaryAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]  # sorted by name

    @staticmethod
    def of(entries: Mapping[str, Attribute]) -> DictionaryAttr:
        return DictionaryAttr(tuple(sorted(entries.items())))

    def spell(self, show: Show) -> str:
        pairs = (spell_name(k) + ("" if isinstance(v, UnitAttr) else f" = {show(v)}") for k, v in self.entries)
        return f"{{{', '.join(pairs)}}}"


class DistinctAttr(Attribute):
    """distinct[0]<42 : i32>, which differs from every attribute with another number."""

    number: int
    referent: Attribute

    @property
    def alias(self) -> str:
        return "" if self.referent is UnitAttr() else "distinct"

    def spell(self, show: Show) -> str:
        return f"distinct[{self.number}]<{'' if self.referent is UnitAttr() else show(self.referent)}>"


class DenseArray(Attribute):
    """array<i64: 1, 2>"""

    element: IntegerType | FloatType
    bits: tuple[int, ...]

    def spell(self, show: Show) -> str:
        items = ", ".join(spell_bits(bits, self.element) for bits in self.bits)
        return f"array<{show(self.element)}{': ' if items else ''}{items}>"


class DenseElements(Attribute):
    """dense<[1, 2]> : tensor<2xi32>, as little-endian bytes in row-major order. A splat stores one element."""

    is_kept_forever = False
    type: ShapedType
    data: bytes

    @staticmethod
    def from_data(type: ShapedType, data: bytes) -> DenseElements:
        size = element_bytes(type.element)
        repeats_first = data.startswith(memoryview(data)[size:])  # each element equals the next, and nothing is copied
        return DenseElements(type, data[:size] if repeats_first else data)

    @staticmethod
    def from_bits(type: ShapedType, bits: Iterable[int]) -> DenseElements:
        """From a pattern for each element, or one for all. A complex element takes two."""
        size = element_bytes(part_type(type.element))
        return DenseElements.from_data(type, b"".join(pattern.to_bytes(size, "little") for pattern in bits))

    @staticmethod
    def of(type: ShapedType, numbers: Iterable[float]) -> DenseElements:
        return DenseElements.from_bits(type, (to_bits(number, part_type(type.element)) for number in numbers))

    @property
    def is_splat(self) -> bool:
        return len(self.data) == element_bytes(self.type.element)

    @property
    def bits(self) -> list[int]:
        """The stored patterns: only one element's for a splat."""
        size = element_bytes(part_type(self.type.element))
        return [int.from_bytes(self.data[at : at + size], "little") for at in range(0, len(self.data), size)]

    @property
    def values(self) -> list[Any]:
        """The stored numbers: only one element's for a splat."""
        return [from_bits(bits, part_type(self.type.element)) for bits in self.bits]

    @property
    def all_values(self) -> list[Any]:
        """The numbers of every element, for a splat too."""
        return self.values * (self.type.size if self.is_splat else 1)

    def part(self, start: int, type: Any) -> Attribute:
        """The elements from number `start` on, in row-major order, that make up a scalar or a smaller vector."""
        size = element_bytes(self.type.element)
        first = 0 if self.is_splat else start * size
        if isinstance(type, ShapedType):
            return DenseElements.from_data(type, self.data[first : first + size * type.size])
        return scalar_from_bits(int.from_bytes(self.data[first : first + size], "little"), type)

    def spell_literal(self) -> str:
        """What stands between the angle brackets."""
        if not self.is_splat and self.type.size > HEX_ABOVE:
            data = self.data
            if self.type.element is i1:
                data = int("".join(map(str, data[::-1])), 2).to_bytes((len(data) + 7) // 8, "little")
            return f'"0x{data.hex().upper()}"'
        return self.spell_list()

    def spell_list(self) -> str:
        items = [spell_bits(bits, part_type(self.type.element)) for bits in self.bits]
        if isinstance(self.type.element, ComplexType):
            items = [f"({real},{imaginary})" for real, imaginary in zip(items[::2], items[1::2], strict=True)]
        return spell_nested(items, () if self.is_splat else self.type.static_shape)

    def spell(self, show: Show) -> str:
        return f"dense<{self.spell_literal()}> : {show(self.type)}"


def spell_nested(items: list[str], shape: Sequence[int]) -> str:
    for extent in reversed(shape if items else ()):
        items = [f"[{', '.join(items[at : at + extent])}]" for at in range(0, len(items), extent)]
    return "".join(items)


def part_type(element: Any) -> Any:
    """The type of the numbers that make up an element."""
    return element.element if isinstance(element, ComplexType) else element


def element_bytes(element: Any) -> int:
    """The bytes that one element of a dense literal takes."""
    return 2 * element_bytes(element.element) if isinstance(element, ComplexType) else max((element.width + 7) // 8, 1)


def constant_attribute(number: float, type: Any) -> ScalarAttr | DenseElements:
    """The number as a scalar, or as a splat when the type is a vector or a tensor."""
    return DenseElements.of(type, [number]) if isinstance(type, ShapedType) else scalar(number, type)


class DialectAttr(Attribute):
    """An attribute of an unregistered dialect, kept as text: #name<body> : type."""

    name: str
    body: str | None = None
    type: Type | None = None

    def spell(self, show: Show) -> str:
        text = f"#{self.name}" if self.body is None else f"#{self.name}<{self.body}>"
        return f"{text} : {show(self.type)}" if self.type else text
