"""Forms that several dialects share. A dialect's module enrols its own ops in them."""

from __future__ import annotations

from pyopt.ir import Operation, Type, types_of
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues


def yield_form(*families: Kind) -> None:
    """`%a, %b : i32, f32`, for ops with one variadic operand."""
    reads("yield_form", *families)(read_yield)
    prints(*families)(print_yield)


def read_yield(r: Reader, kind: Kind, operands: TypedValues | None) -> Operation:
    return kind.assemble(r.typed(operands), ())


def print_yield(p: Printer, op: Operation) -> str:
    return p.attrs(op) + (f" {p.typed(op.operands)}" if op.operands else "")


def print_results(p: Printer, op: Operation) -> str:
    """` -> (i32, f32)`, or nothing."""
    return f" -> {p.result_types(types_of(op.results))}" if op.results else ""


def cast_form(*families: Kind) -> None:
    """`%a : i32 to f32`, for ops with one operand and one result."""
    reads("cast_form", *families)(read_cast)
    prints(*families)(print_cast)


def read_cast(r: Reader, kind: Kind, source: Name, source_type: Type, result_type: Type) -> Operation:
    return kind.assemble([r.value(source, source_type)], [result_type])


def print_cast(p: Printer, op: Operation) -> str:
    return f" {p[op.operands[0]]}{p.attrs(op)} : {p[op.operands[0].type]} to {p[op.result.type]}"
