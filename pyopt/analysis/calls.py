"""Who refers to which symbol, and how values flow between a function and its calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyopt.dialects import func
from pyopt.ir import AffineMap, Operation, SymbolRef, Symbols, Type, Unregistered
from pyopt.ir.interfaces.flow import Channel, channels_between
from pyopt.ir.interned import Interned

Calls = dict[func.Func, list[func.Call]]


def referenced(op: Operation, symbols: Symbols) -> Iterator[Operation]:
    """The symbols that its properties and attributes name, with the modules on the way to each."""
    for reference in references_of(op):
        scope: Operation | None = op
        for name in (reference.name, *reference.nested):
            if scope is not None and (scope := symbols.lookup(scope, name)) is not None:
                yield scope


def references_of(op: Operation) -> tuple[SymbolRef, ...]:
    raw = op.raw_properties if isinstance(op, Unregistered) else None
    return _references_in((*op.encoded_properties().values(), *op.attributes.values(), raw))


def _references_in(part: object) -> tuple[SymbolRef, ...]:
    if isinstance(part, Type | AffineMap):
        return ()
    if isinstance(part, SymbolRef):
        return (part,)
    parts = [getattr(part, name) for name in part._fields] if isinstance(part, Interned) else part
    if not isinstance(parts, list | tuple):
        return ()
    return tuple(found for inner in parts if isinstance(inner, Interned | tuple) for found in _references_in(inner))


def callee_of(op: Operation, symbols: Symbols) -> func.Func | None:
    """The function that a func.call calls, and None for any other op."""
    found = symbols.lookup(op, op.callee) if isinstance(op, func.Call) else None
    return found if isinstance(found, func.Func) else None


def direct_calls(root: Operation) -> Calls:
    """The calls of each function in `root` that is only ever called by name, and never referred to otherwise."""
    if not root.is_symbol_table:
        return {}
    ops, symbols = root.walk(), Symbols()
    calls: Calls = {op: [] for op in ops if isinstance(op, func.Func)}
    for op in ops[1:]:
        for symbol in referenced(op, symbols):
            if isinstance(symbol, func.Func) and symbol in calls:
                if isinstance(op, func.Call) and op.callee == symbol.sym_name:
                    calls[symbol].append(op)
                else:
                    del calls[symbol]
    return calls


def is_internal(function: func.Func) -> bool:
    """Whether it is defined here, and nothing outside its module can call it."""
    is_private = function.sym_visibility == "private" and "llvm.emit_c_interface" not in function.attributes
    return is_private and not function.is_declaration


def internal_calls(root: Operation) -> Calls:
    """The calls of each function that has some, and none that we cannot see. A pass may change its signature."""
    return {function: calls for function, calls in direct_calls(root).items() if calls and is_internal(function)}


def returns_of(function: func.Func) -> list[func.Return]:
    return [block.last for block in function.region.blocks if isinstance(block.last, func.Return)]


def argument_channels(function: func.Func, calls: Sequence[func.Call]) -> list[Channel]:
    return channels_between(calls, function.body.arguments)


def result_channels(function: func.Func, calls: Sequence[func.Call]) -> list[Channel]:
    returns = returns_of(function)
    return [
        Channel([(end, number) for end in returns], [call.results[number] for call in calls])
        for number in range(len(function.signature.results))
    ]


def call_channels(functions: Calls) -> list[Channel]:
    return [
        channel
        for function, calls in functions.items()
        for channel in argument_channels(function, calls) + result_channels(function, calls)
    ]
