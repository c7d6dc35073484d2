"""Moving an op into a function of its own."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import func, memref
from pyopt.ir import Block, Builder, FunctionType, Operation, Symbols, types_of
from pyopt.rewrite import Refused, is_masked


class Outlined(NamedTuple):
    function: func.Func
    call: func.Call


def outline(op: Operation, name: str, symbols: Symbols | None = None) -> Outlined:
    """Call a new private function that holds the op. It takes what the op uses, but has its own constants.

    The name gets a number if it is taken.
    """
    if op.enclosing(func.Func) is None:
        raise Refused(op, "it is not in a func.func", "outlined")
    is_in_terminator = any(outer.is_terminator for outer in op.ancestors())
    if op.is_terminator or op.parent_names or is_masked(op) or is_in_terminator:
        raise Refused(op, "it has a meaning only where it stands", "outlined")
    if op.results and any(isinstance(inner, memref.Alloca) for inner in op.walk()):
        raise Refused(op, "it may give stack memory, which would not outlive the call", "outlined")
    if not name:
        raise Refused(op, "the function needs a name", "outlined")
    symbols = symbols or Symbols()
    used = list(dict.fromkeys(op.operands + op.captured_values()))
    inputs = [value for value in used if value.constant is None]
    body, outputs = Block(types_of(inputs)), types_of(op.results)
    name, type = symbols.fresh_name(op, name), FunctionType(types_of(inputs), outputs)
    function = func.Func(sym_name=name, sym_visibility="private", function_type=type, region=body)
    function.location = op.location
    symbols.add(op, function)

    call = Builder(op).insert(func.Call(inputs, callee=name, outputs=outputs))
    for old, new in zip(op.results, call.results, strict=True):
        old.replace_uses(new)
    b, inside = Builder(body), dict(zip(inputs, body.arguments, strict=True))
    for value in used:
        if isinstance(value.owner, Operation) and value not in inside:
            b.insert(value.owner.clone(inside))
        inside[value].hint = value.hint
    for inner in b.insert(op).walk():
        inner.set_operands([inside.get(operand, operand) for operand in inner.operands])
    b.insert(func.Return(op.results))
    return Outlined(function, call)
