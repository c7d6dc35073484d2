"""The forms in memref.lark."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.ir import AffineMap, Attribute, DenseElements, Error, Operation, SymbolRef, TensorType, Type, UnitAttr, index
from pyopt.ir.attributes import quote
from pyopt.ir.codecs import one_of
from pyopt.ir.constraints import MEMREF
from pyopt.syntax.dense import parse_dense
from pyopt.syntax.dialects.common import cast_form, yield_form
from pyopt.syntax.dialects.shaped import STATIC_LISTS, from_to, read_slice
from pyopt.syntax.forms import Kind, call_results, names_results, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode

METADATA = (memref.ExtractStridedMetadata, memref.ExtractAlignedPointerAsIndex)
NAMED_AFTER_THEMSELVES = (
    *(memref.Allocation, memref.Cast, memref.Dim, memref.SubView, memref.View, memref.Transpose),
    *(memref.CollapseShape, memref.ExpandShape, memref.Reshape, memref.ReinterpretCast),
)

cast_form(memref.Cast)
yield_form(memref.AllocaScopeReturn)
reads("memref_reinterpret_cast_form", memref.ReinterpretCast)(read_slice)
call_results({memref.AssumeAlignment: "assume_align", memref.ExtractAlignedPointerAsIndex: "intptr"})


@names_results(*NAMED_AFTER_THEMSELVES)
def name_after_op(op: Operation) -> str:
    return op.name.removeprefix("memref.")


@names_results(memref.ExtractStridedMetadata)
def name_metadata(op: memref.ExtractStridedMetadata) -> list[str | None]:
    rest = [None] * (len(op.extents) // 2 - 1)
    return ["base_buffer", "offset", "sizes", *rest, "strides", *rest]


@reads("memref_alloc_form", memref.Allocation)
def read_alloc(r: Reader, kind: Kind, sizes: list[Name], symbols: list[Name] | None, type: Type) -> Operation:
    return kind(r.indices(sizes), r.indices(symbols or ()), result=type)


@prints(memref.Allocation)
def print_alloc(p: Printer, op: memref.Allocation) -> str:
    symbols = f"[{p.list(op.symbol_operands)}]" if op.symbol_operands else ""
    return f"({p.list(op.dynamic_sizes)}){symbols}{p.attrs(op)} : {p[op.result.type]}"


@reads("memref_alloca_scope_form", memref.AllocaScope)
def read_alloca_scope(r: Reader, kind: Kind, types: list[Type] | None, body: RegionNode) -> Operation:
    return kind(outputs=types, body=r.region(body, terminator=memref.AllocaScopeReturn))


@prints(memref.AllocaScope)
def print_alloca_scope(p: Printer, op: memref.AllocaScope) -> str:
    types = f" -> ({p.types(op.outputs)})" if op.outputs else ""
    return f" {types} {p.region(op.body, terminator=bool(op.outputs))}{p.attrs(op)}"


@reads("memref_store_form", memref.Store)
def read_store(r: Reader, kind: Kind, value: Name, buffer: Name, indices: list[Name], type: Type) -> Operation:
    return kind(r.value(value, r.expect(type, MEMREF).element), r.value(buffer, type), r.indices(indices))


@prints(memref.Store)
def print_store(p: Printer, op: memref.Store) -> str:
    value, buffer, *indices = op.operands
    return f" {p[value]}, {p[buffer]}[{p.list(indices)}]{p.attrs(op)} : {p[buffer.type]}"


@reads("memref_prefetch_form", memref.Prefetch)
def read_prefetch(
    r: Reader, kind: Kind, buffer: Name, indices: list[Name], access: str, locality: int, cache: str, type: Type
) -> Operation:
    return kind(
        r.value(buffer, type),
        r.indices(indices),
        is_write=one_of(access, ("read", "write")) == "write",
        locality_hint=locality,
        is_data_cache=one_of(cache, ("data", "instr")) == "data",
    )


@prints(memref.Prefetch)
def print_prefetch(p: Printer, op: memref.Prefetch) -> str:
    access, cache = "write" if op.is_write else "read", "data" if op.is_data_cache else "instr"
    text = f" {p[op.memref]}[{p.list(op.indices)}], {access}, locality<{op.locality_hint}>, {cache}"
    return f"{text}{p.attrs(op, *op.properties)} : {p[op.memref.type]}"


@reads("memref_copy_form", memref.Copy)
def read_copy(r: Reader, kind: Kind, source: Name, target: Name, source_type: Type, target_type: Type) -> Operation:
    return kind(r.value(source, source_type), r.value(target, target_type))


@prints(memref.Copy)
def print_copy(p: Printer, op: memref.Copy) -> str:
    return f" {p.list(op.operands)}{p.attrs(op)} : {p[op.source.type]} to {p[op.target.type]}"


@reads("memref_global_form", memref.Global)
def read_global(
    r: Reader, kind: Kind, visibility: str | None, constant: list[str], name: str, type: Type, initial: str | None
) -> Operation:
    buffer = r.expect(type, MEMREF.where("a statically shaped memref", lambda t: t.is_static))
    return kind(
        sym_name=name,
        sym_visibility=visibility,
        constant=bool(constant),
        type=buffer,
        initial_value=initial and _initial_value(r, initial, TensorType(buffer.shape, buffer.element)),
    )


def _initial_value(r: Reader, text: str, type: TensorType) -> Attribute:
    if text == "uninitialized":
        return UnitAttr()
    if text.endswith(">") and not text.startswith("#"):
        return parse_dense(r.definitions, text, type)
    if not isinstance(value := r.definitions.aliases.get(text), DenseElements):
        raise Error(f"expected 'uninitialized' or a dense literal, found '{text}'")
    return value


@prints(memref.Global)
def print_global(p: Printer, op: memref.Global) -> str:
    text = f" {quote(op.sym_visibility)}" if op.sym_visibility else ""
    text += f"{' constant' * op.constant} {SymbolRef(op.sym_name)} : {p[op.type]}"
    if value := op.initial_value:
        literal = p[value].removesuffix(f" : {p[value.type]}") if isinstance(value, DenseElements) else "uninitialized"
        text += f" = {literal}"
    return text + p.attrs(op, "sym_name", "sym_visibility", "constant", "type", "initial_value")


@reads("memref_get_global_form", memref.GetGlobal)
def read_get_global(r: Reader, kind: Kind, name: str, type: Type) -> Operation:
    return kind(symbol=name, result=type)


@prints(memref.GetGlobal)
def print_get_global(p: Printer, op: memref.GetGlobal) -> str:
    return f" {SymbolRef(op.symbol)} : {p[op.result.type]}{p.attrs(op, 'symbol')}"


@reads("memref_assume_alignment_form", memref.AssumeAlignment)
def read_assume_alignment(r: Reader, kind: Kind, buffer: Name, alignment: int, type: Type) -> Operation:
    return kind(r.value(buffer, type), alignment=alignment)


@prints(memref.AssumeAlignment)
def print_assume_alignment(p: Printer, op: memref.AssumeAlignment) -> str:
    return f" {p[op.memref]}, {op.alignment}{p.attrs(op, 'alignment')} : {p[op.memref.type]}"


@prints(memref.ReinterpretCast)
def print_reinterpret_cast(p: Printer, op: memref.ReinterpretCast) -> str:
    offset, sizes, strides = map(p.list, (op.mixed_offsets, op.mixed_sizes, op.mixed_strides))
    layout = f"offset: [{offset}], sizes: [{sizes}], strides: [{strides}]"
    return f" {p[op.source]} to {layout}{from_to(p, op, *STATIC_LISTS)}"


@reads("memref_view_form", memref.View)
def read_view(r: Reader, kind: Kind, source: Name, shift: Name, sizes: list[Name], old: Type, new: Type) -> Operation:
    return kind(r.value(source, old), r.value(shift, index), r.indices(sizes), result=new)


@prints(memref.View)
def print_view(p: Printer, op: memref.View) -> str:
    return f" {p[op.source]}[{p[op.byte_shift]}][{p.list(op.sizes)}]{from_to(p, op)}"


@reads("memref_transpose_form", memref.Transpose)
def read_transpose(r: Reader, kind: Kind, source: Name, permutation: AffineMap, old: Type, new: Type) -> Operation:
    return kind(r.value(source, old), permutation=permutation, result=new)


@prints(memref.Transpose)
def print_transpose(p: Printer, op: memref.Transpose) -> str:
    permutation = str(op.permutation).removeprefix("affine_map<").removesuffix(">")
    return f" {p[op.source]} {permutation}{from_to(p, op, 'permutation')}"


@reads("memref_metadata_form", *METADATA)
def read_metadata(r: Reader, kind: Kind, source: Name, type: Type, results: list[Type]) -> Operation:
    return kind.assemble([r.value(source, type)], results)


@prints(*METADATA)
def print_metadata(p: Printer, op: Operation) -> str:
    return f" {p.typed(op.operands)} -> {p.types(op.results)}{p.attrs(op)}"
