"""The forms in builtin.lark."""

from __future__ import annotations

from pyopt.dialects.builtin import Module, UnrealizedConversionCast
from pyopt.ir import Block, Operation, SymbolRef, Type
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import RegionNode, TypedValues


@reads("module_form", Module)
def read_module(r: Reader, kind: Kind, name: str | None, body: RegionNode) -> Operation:
    return kind(sym_name=name, body=r.region(body) if body else Block())


@prints(Module)
def print_module(p: Printer, op: Module) -> str:
    name = "" if op.sym_name is None else f" {SymbolRef(op.sym_name)}"
    return f"{name}{p.attrs(op, 'sym_name', keyword=True)} {p.region(op.body)}"


@reads("unrealized_cast_form", UnrealizedConversionCast)
def read_unrealized_cast(r: Reader, kind: Kind, inputs: TypedValues | None, types: list[Type]) -> Operation:
    return kind(r.typed(inputs), outputs=types)


@prints(UnrealizedConversionCast)
def print_unrealized_cast(p: Printer, op: UnrealizedConversionCast) -> str:
    return f"{' ' if op.inputs else ''}{p.typed(op.inputs)} to {p.types(op.outputs)}{p.attrs(op)}"
