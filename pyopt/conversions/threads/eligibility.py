"""Which parallel loops must stay serial."""

from __future__ import annotations

import re
from collections import defaultdict

from pyopt.conversions.to_llvm.types import has_llvm_type
from pyopt.dialects import func, llvm, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import ComplexType, Operation, ScalarType, Symbols, VectorType
from pyopt.ir.interfaces.effects import Printing

PRINTS = re.compile(r"(_mlir_ciface_)?(f?print|f?put[sc]|f?write$)")  # the runner's helpers and the C library's


def _callee(op: Operation, symbols: Symbols) -> Operation | None:
    return symbols.lookup(op, op.callee) if isinstance(op, func.Call | llvm.Call) and op.callee else None


def _may_print_itself(op: Operation) -> bool:
    if isinstance(op, func.Function):
        return op.is_declaration and PRINTS.match(op.sym_name) is not None
    is_indirect = isinstance(op, func.CallIndirect) or (isinstance(op, llvm.Call) and op.callee is None)
    return is_indirect or isinstance(op, Printing)


def printing_functions(module: Module, symbols: Symbols) -> set[Operation]:
    """The functions that may print, themselves or through those that they call."""
    callers: dict[Operation | None, list[Operation]] = defaultdict(list)
    pending: list[Operation] = []
    for function in module.walk(func.Function):
        for op in function.walk():
            callers[_callee(op, symbols)].append(function)
            if _may_print_itself(op):
                pending.append(function)
    printers = set()
    while pending:
        if (printer := pending.pop()) not in printers:
            printers.add(printer)
            pending += callers[printer]
    return printers


def why_serial(op: scf.RangeLoop, printers: set[Operation], symbols: Symbols) -> str | None:
    counts = op.trip_counts()
    if 0 in counts or all(count == 1 for count in counts):
        return "it has at most one iteration"
    if op.enclosing(func.Function) is None:
        return "it is not in a function"
    if any(_may_print_itself(inner) or _callee(inner, symbols) in printers for inner in op.walk()):
        return "it may print"
    for value in op.captured_values() + op.results:
        can_be_stored = has_llvm_type(value.type) and not getattr(value.type, "scalable", False)
        if value.owner is op:  # the partial results of a reduction lie in a memref
            can_be_stored = can_be_stored and isinstance(value.type, ScalarType | VectorType | ComplexType)
        if not can_be_stored:
            return f"a value of type '{value.type}' cannot be passed between threads"
    return None
