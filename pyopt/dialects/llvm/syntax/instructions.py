"""The forms of the few instructions that no format can express."""

from __future__ import annotations

from pyopt.dialects import llvm
from pyopt.ir import Operation, Type
from pyopt.ir.attributes import quote
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues


@reads("llvm_insert_value_form", llvm.InsertValue)
def read_insert_value(r: Reader, kind: Kind, value: Name, into: Name, position: list[int], type: Type) -> Operation:
    return kind(r.value(into, type), r.value(value, llvm.member_type(type, tuple(position))), position=position)


@prints(llvm.InsertValue)
def print_insert_value(p: Printer, op: llvm.InsertValue) -> str:
    return f" {p.list(op.operands[::-1])}[{p.list(op.position)}]{p.attrs(op, 'position')} : {p[op.container.type]} "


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
