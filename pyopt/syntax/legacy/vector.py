"""Old ways to make vectors and to extract and insert their elements, and the SVE dialect as its RFC proposed it."""

from __future__ import annotations

import re
from typing import Any

from pyopt.dialects import arith, arm_sve, tensor, vector
from pyopt.ir import (
    Builder,
    Error,
    Index,
    IntegerType,
    Operation,
    TensorType,
    Type,
    UnrankedTensorType,
    VectorType,
    index,
    types_of,
)
from pyopt.ir.constraints import ANY_TENSOR, INDEX, SIGNLESS, TENSOR, VECTOR
from pyopt.syntax.forms import GENERIC_FORM, Kind, reads
from pyopt.syntax.generic import read_generic
from pyopt.syntax.legacy.names import standard
from pyopt.syntax.legacy.upgrades import TYPE, UP_TO_TYPES, Outcome, old_notation, older_format, upgrades
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Position = list[tuple[Name | int, Type | None]]
TYPED_POSITION = r"[^[\n]*\[\d+\s*:"
ONE_TYPE = rf"{UP_TO_TYPES}(?=vector|!){TYPE}(?!from\b)"


@reads("old_typed_form", tensor.Splat, spelled=[*standard("splat"), "vector.splat"])
def read_splat(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    """splat %x  →  vector.broadcast %x, or tensor.splat"""
    values = r.values(names, [r.expect(type, VECTOR | TENSOR).element])
    return (vector.Broadcast if isinstance(type, VectorType) else kind).assemble(values, [type])


@reads(GENERIC_FORM, tensor.Splat, spelled=['"std.splat"'])
def read_generic_splat(r: Reader, kind: Kind, *parts: Any) -> Operation:
    return read_generic(r, vector.Broadcast if any(map(VECTOR.accepts, parts[-1].results)) else kind, *parts)


def _position(r: Reader, position: Position) -> list[Index]:
    """A subscript could have any integer type."""
    return [
        at if isinstance(at, int) else _as_index(r, at, r.expect(type or index, INDEX | SIGNLESS))
        for at, type in position
    ]


def _as_index(r: Reader, name: Name, type: Type) -> Index:
    value = r.value(name, type)
    return value if type is index else r.builder(arith.IndexCast(value, result=index))


@reads("old_extract_form", vector.Extract, spelled=[*standard("extract_element"), "vector.extractelement"])
@reads("old_extract_form", vector.Extract, spelled=["vector.extract"], before=ONE_TYPE)
def read_extract(r: Reader, kind: Kind, name: Name, position: Position, type: Type) -> Operation:
    """extract_element %a[%i]  →  vector.extract %a[%i], or tensor.extract"""
    source, subscripts = r.value(name, r.expect(type, VECTOR | ANY_TENSOR)), _position(r, position)
    if isinstance(type, UnrankedTensorType):
        source = r.builder(tensor.Cast(source, result=TensorType((None,) * len(subscripts), type.element)))
    if len(subscripts) > source.type.rank:
        raise Error(f"'{type}' has fewer dimensions than there are subscripts")
    if isinstance(type, VectorType):
        return vector.Extract.at(source, subscripts)
    return tensor.Extract(source, r.builder.indices(subscripts), result=source.type.element)


@reads(GENERIC_FORM, vector.Extract, spelled=['"std.extract_element"', '"vector.extractelement"'])
def read_generic_extract(r: Reader, kind: Kind, names: list[Name], *parts: Any) -> Operation:
    types = types_of(r.values(names, parts[-1].inputs))
    if not types:
        raise Error(f"{r.name} needs an operand")
    return read_extract(r, kind, names[0], list(zip(names[1:], types[1:], strict=True)), types[0])


@reads("old_insert_form", vector.Insert, spelled=["vector.insertelement"])
@reads("old_insert_form", vector.Insert, spelled=["vector.insert"], before=TYPED_POSITION)
def read_insert(
    r: Reader, kind: Kind, part: Name, name: Name, position: Position, part_type: Type | None, type: Type
) -> Operation:
    dest = r.value(name, r.expect(type, VECTOR))
    return vector.Insert.at(r.value(part, part_type or dest.type.element), dest, _position(r, position))


@reads(GENERIC_FORM, vector.Insert, spelled=['"vector.insertelement"'])
def read_generic_insert(r: Reader, kind: Kind, names: list[Name], *parts: Any) -> Operation:
    types = types_of(r.values(names, parts[-1].inputs))
    if len(types) < 2:
        raise Error(f"{r.name} needs a value and a vector")
    return read_insert(r, kind, names[0], names[1], list(zip(names[2:], types[2:], strict=True)), types[0], types[1])


@upgrades(vector.Insert)
def insert_scalar(op: vector.Insert, b: Builder) -> Outcome:
    """a 0-D vector could stand for its element"""
    part = op.value_to_store
    if not isinstance(part.type, VectorType) or part.type.rank or len(op.static_position) != op.dest.type.rank:
        return None
    op.value_to_store = b.insert(vector.Extract.at(part, [])).result
    return op


@upgrades(vector.Extract)
def extract_scalar(op: vector.Extract, b: Builder) -> Outcome:
    """an element could be extracted as a 0-D vector"""
    source, type = op.source.type, op.result.type
    if type is not VectorType((), source.element) or len(op.static_position) != source.rank:
        return None
    return vector.Broadcast(b.insert(op.remade(types=[source.element])).result, result=type)


@older_format(before=rf"{UP_TO_TYPES}{TYPE}(?!->)")
class Interleave(vector.Interleave):
    format = "operands attrs : one_type(operands)"


@old_notation("old_scalable_group", "several scalable dimensions in one bracket")
def _scalable_group(opening: str, element: Type) -> Type:
    """vector<2x[4x8]xf32>  →  vector<2x[4]x[8]xf32>"""
    fixed, scalable = (tuple(map(int, re.findall(r"\d+", part))) for part in opening.split("["))
    return VectorType(fixed + scalable, element, frozenset(range(len(fixed), len(fixed + scalable))))


@old_notation("old_scalable", "the vector types of the SVE dialect")
def _scalable(opening: str, element: Type) -> Type:
    """!sve.vector<16xui8>  →  vector<[16]xi8>. Today the op alone says whether it is unsigned."""
    shape = tuple(map(int, re.findall(r"\d+", opening)))
    element = element.replace(sign="") if isinstance(element, IntegerType) else element
    return VectorType(shape, element, frozenset([len(shape) - 1]))


def read_multiply_accumulate(r: Reader, kind: Kind, names: list[Name], factors: Type, sums: Type) -> Operation:
    return kind.assemble(r.values(names, [sums, factors, factors]), [sums])


for kind in (arm_sve.Sdot, arm_sve.Udot, arm_sve.Smmla, arm_sve.Ummla):
    reads("old_sve_form", kind, spelled=[kind.name.removeprefix("arm_")])(read_multiply_accumulate)


@reads("old_vscale_form", vector.VectorScale, spelled=["sve.vscale", "arm_sve.vector_scale"])
def read_vscale(r: Reader, kind: Kind, type: Type) -> Operation:
    return kind.assemble([], [type])
