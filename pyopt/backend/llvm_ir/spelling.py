"""How LLVM IR writes names, types and constants."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.llvm.types import FLOAT_NAMES
from pyopt.dialects.llvm.values import flattened
from pyopt.ir import ArrayAttr, Attribute, DenseElements, FloatType, IntegerType, ScalarAttr, StringAttr, VectorType
from pyopt.ir.attributes import from_bits, quote, to_bits, to_signed
from pyopt.ir.types import ScalarType, Type, f32, f64

_BARE_NAME = re.compile(r"[A-Za-z_$.][\w$.]*", re.ASCII)
LEAST_BULK = 256  # elements


def global_name(name: str) -> str:
    return f"@{name if _BARE_NAME.fullmatch(name) else quote(name)}"


@cache
def type_name(type: Type) -> str:
    match type:
        case IntegerType(width):
            return f"i{width}"
        case FloatType(name):
            return FLOAT_NAMES[name]
        case llvm.PointerType(space):
            return f"ptr addrspace({space})" if space else "ptr"
        case VectorType():
            return f"<{'vscale x ' if type.scalable else ''}{type.size} x {type_name(type.element)}>"
        case llvm.ArrayType(count, element):
            return f"[{count} x {type_name(element)}]"
        case llvm.StructType(members):
            return aggregate(type, list(map(type_name, members)))
        case llvm.FunctionType(result, inputs, is_vararg):
            return f"{type_name(result)} ({', '.join([*map(type_name, inputs), *['...'] * is_vararg])})"
    assert type is llvm.void, type
    return "void"


def mangled(type: Type) -> str:
    """The type as it appears in the name of an overloaded intrinsic."""
    match type:
        case llvm.PointerType(space):
            return f"p{space}"
        case VectorType():
            return f"{'nx' if type.scalable else ''}v{type.size}{mangled(type.element)}"
        case llvm.ArrayType(count, element):
            return f"a{count}{mangled(element)}"
        case llvm.StructType(members):
            return f"sl_{''.join(map(mangled, members))}s"
    return type_name(type) if isinstance(type, IntegerType) else str(type)


def aggregate(type: Type, members: Sequence[str]) -> str:
    """The members, in the brackets of their struct, array or vector type."""
    text = ", ".join(members)
    if isinstance(type, llvm.StructType):
        return f"<{{ {text} }}>" if type.packed else f"{{ {text} }}"
    return f"[{text}]" if isinstance(type, llvm.ArrayType) else f"<{text}>"


def constant(value: Attribute, type: Any) -> str:
    """The literal for an attribute that fits the type."""
    match value:
        case ScalarAttr():
            return _number(value.bits, value.type, type)
        case StringAttr(text):
            return f"c{quote(text)}"
        case ArrayAttr(items):
            members = llvm.member_types(type)
            return aggregate(type, [f"{type_name(t)} {constant(v, t)}" for v, t in zip(items, members, strict=True)])
    assert isinstance(value, DenseElements), value
    count, element = flattened(type)
    if count == 0 or not any(value.data):
        return "zeroinitializer"
    bits = value.bits
    literals = {pattern: _number(pattern, value.type.element, element) for pattern in set(bits)}
    return _splat(literals[bits[0]], type) if value.is_splat else _nested([literals[b] for b in bits], type)[0]


def bulk_data(op: llvm.Global) -> DenseElements | None:
    """The contents of a large global, if its memory is just the bytes of that literal."""
    count, element = 1, op.global_type
    while isinstance(element, llvm.ArrayType):
        count, element = count * element.count, element.element
    if count < LEAST_BULK or not isinstance(op.value, DenseElements) or not isinstance(element, ScalarType):
        return None
    written = op.value.type.element
    is_as_written = isinstance(written, ScalarType) and written.width == element.width and count == op.value.type.size
    return op.value if is_as_written and element.width in (1, 8, 16, 32, 64) else None


def typed_bytes(data: bytes) -> str:
    """A constant array with its type. LLVM reads this far more quickly than a list of numbers."""
    return f'[{len(data)} x i8] c"\\' + data.hex("\\") + '"'


def _nested(literals: list[str], type: Any) -> list[str]:
    """Gathers scalars, in row-major order, into as many constants of the type as they fill."""
    if not isinstance(type, llvm.ArrayType | VectorType):
        return literals
    count, name = _length(type), type_name(type.element)
    members = [f"{name} {literal}" for literal in _nested(literals, type.element)]
    return [aggregate(type, members[at : at + count]) for at in range(0, len(members), count)]


def _splat(literal: str, type: Any) -> str:
    if not isinstance(type, llvm.ArrayType | VectorType):
        return literal
    member = f"{type_name(type.element)} {_splat(literal, type.element)}"
    if isinstance(type, VectorType) and type.scalable:
        name, mask = type_name(type), f"<vscale x {type.size} x i32> zeroinitializer"
        return f"shufflevector ({name} insertelement ({name} poison, {member}, i64 0), {name} poison, {mask})"
    return aggregate(type, [member] * _length(type))


def _length(type: llvm.ArrayType | VectorType) -> int:
    return type.count if isinstance(type, llvm.ArrayType) else type.size


def _number(bits: int, written: Any, type: IntegerType | FloatType) -> str:
    """`written` is the type that the bits have. A float that LLVM lacks is held as an integer of its width."""
    if isinstance(type, FloatType):
        return _float(bits, type)
    number = to_signed(bits if isinstance(written, FloatType) else from_bits(bits, written), type.width)
    if type.width == 1:
        return "true" if number else "false"
    return str(number)


def _float(bits: int, type: FloatType) -> str:
    if type is f32 or type is f64:
        number = from_bits(bits, type)
        if math.isfinite(number) and float(f"{number:e}") == number:
            return f"{number:e}"
        if type is f32:  # written as the double of the same value, or with the same payload
            nan = (bits >> 31 << 63) | (0x7FF << 52) | ((bits & 0x7FFFFF) << 29)
            bits = nan if math.isnan(number) else to_bits(number, f64)
        return f"0x{bits:016X}"
    if type.name == "f128":
        return f"0xL{bits % 2**64:016X}{bits >> 64:016X}"
    letter = {"f16": "H", "bf16": "R", "f80": "K"}[type.name]
    return f"0x{letter}{bits:0{type.width // 4}X}"
