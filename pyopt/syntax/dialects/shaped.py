"""The forms in shaped.lark, which memrefs and tensors share."""

from __future__ import annotations

from pyopt.dialects import memref, shaped, tensor
from pyopt.ir import FunctionType, Operation, Type, index, split_indices
from pyopt.ir.constraints import SHAPED
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Mixed = list[Name | int]
STATIC_LISTS = ("static_offsets", "static_sizes", "static_strides")
ONE_OPERAND = (shaped.Rank, memref.Dealloc, tensor.Yield)


def from_to(p: Printer, op: Operation, *shown: str, word: str = "to") -> str:
    """`{attributes} : source type to result type`"""
    return f"{p.attrs(op, *shown)} : {p[op.operands[0].type]} {word} {p[op.result.type]}"


def print_window(p: Printer, op: shaped.Slice) -> str:
    return f"[{p.list(op.mixed_offsets)}] [{p.list(op.mixed_sizes)}] [{p.list(op.mixed_strides)}]"


@reads("dim_form", shaped.Dim)
def read_dim(r: Reader, kind: Kind, source: Name, position: Name, type: Type) -> Operation:
    return kind(r.value(source, type), r.value(position, index))


@prints(shaped.Dim)
def print_dim(p: Printer, op: shaped.Dim) -> str:
    return f"{p.attrs(op)} {p.list(op.operands)} : {p[op.source.type]}"


@reads("one_operand_form", *ONE_OPERAND)
def read_one_operand(r: Reader, kind: Kind, operand: Name, type: Type) -> Operation:
    return kind(r.value(operand, type))


@prints(*ONE_OPERAND)
def print_one_operand(p: Printer, op: Operation) -> str:
    return f" {p[op.operands[0]]}{p.attrs(op)} : {p[op.operands[0].type]}"


@reads("element_read_form", memref.Load, tensor.Extract)
def read_element_read(r: Reader, kind: Kind, source: Name, indices: list[Name], type: Type) -> Operation:
    return kind.assemble([r.value(source, type), *r.indices(indices)], [r.expect(type, SHAPED).element])


@prints(memref.Load, tensor.Extract)
def print_element_read(p: Printer, op: Operation) -> str:
    source, *indices = op.operands
    return f" {p[source]}[{p.list(indices)}]{p.attrs(op)} : {p[source.type]}"


@reads("slice_form", memref.SubView, tensor.ExtractSlice)
def read_slice(
    r: Reader, kind: type[shaped.Strided], source: Name, window: list[Mixed], source_type: Type, type: Type
) -> Operation:
    return kind.of([r.value(source, source_type)], *map(r.mixed, window), result=type)


@prints(memref.SubView, tensor.ExtractSlice)
def print_slice(p: Printer, op: shaped.Slice) -> str:
    return f" {p[op.source]}{print_window(p, op)}{from_to(p, op, *STATIC_LISTS)}"


@reads("collapse_shape_form", shaped.CollapseShape)
def read_collapse(r: Reader, kind: Kind, source: Name, groups: list[list[int]], old: Type, new: Type) -> Operation:
    return kind(r.value(source, old), reassociation=tuple(map(tuple, groups)), result=new)


@reads("expand_shape_form", shaped.ExpandShape)
def read_expand(
    r: Reader, kind: Kind, source: Name, groups: list[list[int]], sizes: Mixed, old: Type, new: Type
) -> Operation:
    static, dynamic = split_indices(r.mixed(sizes))
    reassociation = tuple(map(tuple, groups))
    return kind(r.value(source, old), dynamic, reassociation=reassociation, static_output_shape=static, result=new)


@prints(shaped.Regroup)
def print_regroup(p: Printer, op: shaped.Regroup) -> str:
    sizes = f" output_shape [{p.list(op.mixed_sizes)}]" if isinstance(op, shaped.ExpandShape) else ""
    types = from_to(p, op, "reassociation", "static_output_shape", word="into")
    return f" {p[op.src]} {[list(group) for group in op.reassociation]}{sizes}{types}"


@reads("reshape_form", shaped.Reshape)
def read_reshape(r: Reader, kind: Kind, source: Name, shape: Name, type: FunctionType) -> Operation:
    return kind.assemble(r.values([source, shape], type.inputs), type.results)


@prints(shaped.Reshape)
def print_reshape(p: Printer, op: shaped.Reshape) -> str:
    return f" {p[op.source]}({p[op.shape]}){p.attrs(op)} : {p.signature(op.operands, op.results)}"
