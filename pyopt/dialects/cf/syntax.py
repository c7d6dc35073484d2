"""The form of cf.switch, whose rules are in cf.lark. Edges are read and printed here for llvm.switch too."""

from __future__ import annotations

from pyopt.dialects import cf
from pyopt.ir import Operation, Type
from pyopt.ir.attributes import to_bits, to_signed
from pyopt.ir.constraints import INTEGER
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import INDENT, Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues, builds

EdgeNode = tuple[Name, TypedValues | None]

builds("cf_case_value")(lambda minus, number: -number if minus else int(number))


def read_edge(r: Reader, edge: EdgeNode) -> cf.Edge:
    return r.successor(edge[0]), r.typed(edge[1])


def print_edge(p: Printer, edge: cf.Edge) -> str:
    """`^bb1(%a : i32)`"""
    block, values = edge
    return f"{p[block]}({p.typed(values)})" if values else p[block]


def fit_in_64_bits(cases: list[int]) -> bool:
    """A switch with a wider case takes the generic form."""
    return all(number == to_signed(number, 64) for number in cases)


@reads("cf_switch_form", cf.Switch)
def read_switch(
    r: Reader, kind: Kind, name: Name, type: Type, default: EdgeNode, cases: list[tuple[int, EdgeNode]]
) -> Operation:
    flag = r.value(name, r.expect(type, INTEGER))
    return cf.switch(flag, read_edge(r, default), [(number, read_edge(r, edge)) for number, edge in cases])


@prints(cf.Switch)
def print_switch(p: Printer, op: cf.Switch) -> str | None:
    """MLIR reads each case as a signed 64-bit number. It prints them unsigned, and so do we while they still fit."""
    type = op.flag.type
    numbers = [to_bits(number, type) if type.width < 64 else to_signed(number, type.width) for number in op.cases]
    if not fit_in_64_bits(numbers):
        return None
    labels = ["default", *numbers]
    lines = [f"{p.newline()}{INDENT}{label}: {print_edge(p, e)}" for label, e in zip(labels, op.edges, strict=True)]
    cases = ",".join(lines) + (p.newline() if op.cases else "")
    return f" {p.typed([op.flag])}, [{cases}]{p.attrs(op, 'case_values', 'case_operand_segments')}"
