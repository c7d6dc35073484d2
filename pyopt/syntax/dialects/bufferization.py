"""The forms in bufferization.lark."""

from __future__ import annotations

from pyopt.dialects import bufferization
from pyopt.ir import Error, FunctionType, Operation, Type, UnitAttr, index
from pyopt.syntax.dialects.common import cast_form
from pyopt.syntax.dialects.shaped import from_to
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

BRIDGES = (bufferization.ToTensor, bufferization.ToBuffer)

cast_form(bufferization.Clone)


def _with_flags(op: Operation, flags: list[str]) -> Operation:
    if strays := set(flags) - op.property_fields.keys():
        raise Error(f"'{op.name}' has no flag '{min(strays)}'")
    op.absorb(dict.fromkeys(flags, UnitAttr()))
    return op


def _print_flags(op: Operation) -> str:
    return "".join(f" {flag}" for flag in op.property_fields if flag in op.properties)


@reads("alloc_tensor_form", bufferization.AllocTensor)
def read_alloc_tensor(
    r: Reader, kind: Kind, sizes: list[Name], copy: Name | None, hint: Name | None, type: Type
) -> Operation:
    return kind(r.indices(sizes), copy and r.value(copy, type), hint and r.value(hint, index), result=type)


@prints(bufferization.AllocTensor)
def print_alloc_tensor(p: Printer, op: bufferization.AllocTensor) -> str:
    copy = f" copy({p[op.copy]})" if op.copy else ""
    hint = f" size_hint={p[op.size_hint]}" if op.size_hint else ""
    return f"({p.list(op.dynamic_sizes)}){copy}{hint}{p.attrs(op)} : {p[op.result.type]}"


@reads("materialize_in_destination_form", bufferization.MaterializeInDestination)
def read_materialize(
    r: Reader, kind: Kind, source: Name, flags: list[str], dest: Name, type: FunctionType
) -> Operation:
    return _with_flags(kind.assemble(r.values([source, dest], type.inputs), type.results), flags)


@prints(bufferization.MaterializeInDestination)
def print_materialize(p: Printer, op: bufferization.MaterializeInDestination) -> str:
    types = f"{p.attrs(op, *op.properties)} : {p.signature(op.operands, op.results)}"
    return f" {p[op.source]} in{_print_flags(op)} {p[op.dest]}{types}"


@reads("bufferization_bridge_form", *BRIDGES)
def read_bridge(r: Reader, kind: Kind, source: Name, flags: list[str], old: Type, new: Type) -> Operation:
    return _with_flags(kind(r.value(source, old), result=new), flags)


@prints(*BRIDGES)
def print_bridge(p: Printer, op: Operation) -> str:
    return f" {p[op.operands[0]]}{_print_flags(op)}{from_to(p, op, *op.properties)}"
