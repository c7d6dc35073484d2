"""The form in ub.lark."""

from __future__ import annotations

from pyopt.dialects import ub
from pyopt.ir import Attribute, Operation, Type
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader


@reads("poison_form", ub.Poison)
def read_poison(r: Reader, kind: Kind, value: Attribute | None, type: Type) -> Operation:
    op = kind(result=type)
    op.absorb({"value": value} if value else {})
    return op


@prints(ub.Poison)
def print_poison(p: Printer, op: ub.Poison) -> str:
    return f"{p.attrs(op)} : {p[op.result.type]}"
