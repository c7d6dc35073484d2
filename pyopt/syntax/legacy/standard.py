"""The ops of 2019's standard dialect that changed more than their names, and the attributes of that time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import arith, bufferization, func, memref, tensor
from pyopt.dialects.func.syntax import read_function
from pyopt.ir import Error, IntegerAttr, Operation, StridedLayout, StringAttr, SymbolRef, Type, Value, i1, index
from pyopt.ir.constraints import ANY_TENSOR, MEMREF, VECTOR
from pyopt.syntax.forms import GENERIC_FORM, Kind, add_upgrade, reads
from pyopt.syntax.generic import read_generic
from pyopt.syntax.legacy.names import standard
from pyopt.syntax.legacy.upgrades import TYPE, UP_TO_TYPES, old_notation, renamed
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

ONE_TYPE = rf"{UP_TO_TYPES}{TYPE}(?!,)"
NAMES_A_FUNCTION = r"(?:\{[^{}]*\}\s*)?@"

old_notation("old_layout", "layouts without 'strided'")(lambda offset, strides: StridedLayout(tuple(strides), offset))
add_upgrade('"module"', "builtin.module")
for name in standard("constant"):
    add_upgrade(name, "arith.constant")
    add_upgrade(name, "func.constant", before=NAMES_A_FUNCTION)
for name in standard("select"):
    renamed(name, "arith.select")


@reads(GENERIC_FORM, arith.Constant, spelled=['"std.constant"'])
def read_generic_constant(r: Reader, kind: Kind, *parts: Any) -> Operation:
    return read_generic(r, func.Constant if isinstance(r.attributes.get("value"), SymbolRef) else kind, *parts)


@reads("function_form", func.Func, spelled=["func", "builtin.func"])
def read_old_function(r: Reader, kind: Kind, visibility: str | None, *parts: Any) -> Operation:
    """func @external()  →  func.func private @external()"""
    stated = func.Func.property_fields["sym_visibility"].codec.decode(r.attributes.pop("sym_visibility", None))
    is_external = parts[-1] is None
    return read_function(r, kind, visibility or stated or ("private" if is_external else None), *parts)


@reads(GENERIC_FORM, func.Func, spelled=['"func"', '"builtin.func"'])
def read_generic_function(r: Reader, kind: Kind, *parts: Any) -> Operation:
    function = read_generic(r, kind, *parts)
    if not any(region.blocks for region in function.regions):
        r.attributes.setdefault("sym_visibility", StringAttr("private"))
    return function


@reads("old_typed_form", arith.Select, spelled=standard("select"), before=ONE_TYPE)
def read_select(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    """The type of a condition that is a vector or tensor was not written."""
    condition = r.value(names[0], None if (VECTOR | ANY_TENSOR).accepts(type) else i1)
    return kind.assemble([condition, *r.values(names[1:], type)], [type])


@reads("old_dim_form", memref.Dim, spelled=standard("dim"))
def read_dim(r: Reader, kind: Kind, source: Name, dim: Name | int, type: Type) -> Operation:
    """dim %a, 0  →  memref.dim %a, %c0, or tensor.dim"""
    kind = tensor.Dim if ANY_TENSOR.accepts(type) else kind
    return kind.assemble([r.value(source, type), *r.builder.indices(r.mixed([dim]))], [index])


@reads(GENERIC_FORM, memref.Dim, spelled=['"std.dim"'])
def read_generic_dim(r: Reader, kind: Kind, names: list[Name], *parts: Any) -> Operation:
    dim, types = r.attributes.pop("index", None), parts[-1].inputs
    if not isinstance(dim, IntegerAttr) or not len(names) == len(types) == 1:
        raise Error("'std.dim' takes one operand, and an integer attribute 'index'")
    return read_dim(r, kind, names[0], dim.value, types[0])


@reads("old_typed_form", memref.Rank, spelled=standard("rank"))
def read_rank(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    return (tensor.Rank if ANY_TENSOR.accepts(type) else kind).assemble(r.values(names, [type]), [index])


@reads(GENERIC_FORM, memref.Rank, spelled=['"std.rank"'])
def read_generic_rank(r: Reader, kind: Kind, *parts: Any) -> Operation:
    return read_generic(r, tensor.Rank if any(map(ANY_TENSOR.accepts, parts[-1].inputs)) else kind, *parts)


@reads("old_typed_form", bufferization.ToTensor, spelled=standard("tensor_load"))
def read_tensor_load(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    """tensor_load %m  →  a copy of to_tensor %m, since a later store to %m must not change the tensor"""
    contents = r.builder(kind(*r.values(names, [r.expect(type, MEMREF)]), restrict=True))
    return bufferization.AllocTensor([], contents, result=contents.type)


@reads(GENERIC_FORM, func.Return, spelled=['"module_terminator"'])
def drop_module_terminator(r: Reader, kind: Kind, *parts: Any) -> Sequence[Value]:
    return []
