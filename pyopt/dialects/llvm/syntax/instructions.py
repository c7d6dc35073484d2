"""The forms of the few instructions that no format can express."""

from __future__ import annotations

from pyopt.dialects import llvm
from pyopt.dialects.llvm.attributes import (
    NO_WRAP_FLAGS,
    joined_flags,
)
from pyopt.ir import Error, FunctionType, Operation, Type
from pyopt.ir.attributes import quote
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues

Words = list[str]


@reads("llvm_insert_value_form", llvm.InsertValue)
def read_insert_value(r: Reader, kind: Kind, value: Name, into: Name, position: list[int], type: Type) -> Operation:
    return kind(r.value(into, type), r.value(value, llvm.member_type(type, tuple(position))), position=position)


@prints(llvm.InsertValue)
def print_insert_value(p: Printer, op: llvm.InsertValue) -> str:
    return f" {p.list(op.operands[::-1])}[{p.list(op.position)}]{p.attrs(op, 'position')} : {p[op.container.type]} "


@reads("llvm_alloca_form", llvm.Alloca)
def read_alloca(r: Reader, kind: Kind, size: Name, element: Type, type: FunctionType) -> Operation:
    op = kind.assemble(r.values([size], type.inputs), type.results)
    op.absorb({"elem_type": element})
    return op


@prints(llvm.Alloca)
def print_alloca(p: Printer, op: llvm.Alloca) -> str:
    attributes = p.attrs(op, "elem_type", "" if op.alignment else "alignment")
    return f" {p[op.array_size]} x {p[op.elem_type]}{attributes} : {p.signature(op.operands, op.results)}"


@reads("llvm_gep_form", llvm.GEP)
def read_gep(
    r: Reader, kind: Kind, flags: Words, base: Name, indices: list[Name | int], type: FunctionType, element: Type
) -> Operation:
    static = tuple(index if isinstance(index, int) else None for index in indices)
    if any(abs(number or 0) >= 1 << 31 for number in static):
        raise Error("a constant index must fit in 32 bits")
    op = kind.assemble(r.values([base, *(i for i in indices if not isinstance(i, int))], type.inputs), type.results)
    op.properties.update(raw_constant_indices=static, no_wrap_flags=joined_flags(flags, NO_WRAP_FLAGS))
    op.absorb({"elem_type": element})
    return op


@prints(llvm.GEP)
def print_gep(p: Printer, op: llvm.GEP) -> str:
    flags = "" if op.no_wrap_flags == "none" else f" {op.no_wrap_flags}"
    address = f"{flags} {p[op.base]}[{p.list(op.indices)}]{p.dictionary(op.attributes)}"
    return f"{address} : {p.signature(op.operands, op.results)}, {p[op.elem_type]}"


@reads("llvm_assume_form", llvm.Assume)
def read_assume(
    r: Reader, kind: Kind, condition: Name, bundles: list[tuple[str, TypedValues | None]] | None, type: Type
) -> Operation:
    groups = [r.typed(values) for _, values in bundles or ()]
    return kind(
        r.value(condition, type),
        [value for group in groups for value in group],
        op_bundle_sizes=[len(group) for group in groups],
        op_bundle_tags=bundles and [tag for tag, _ in bundles],
    )


@prints(llvm.Assume)
def print_assume(p: Printer, op: llvm.Assume) -> str:
    bundles = ", ".join(f"{quote(tag)}({p.typed(values)})" for tag, values in op.bundles(op.op_bundle_operands))
    return f" {p[op.cond]}{bundles and f' [{bundles}]'} : {p[op.cond.type]}{p.dictionary(op.attributes)}"
