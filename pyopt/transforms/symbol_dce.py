"""Finding out which functions and globals are in use, and erasing the others."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, SymbolRef, Symbols, Unregistered
from pyopt.ir.interned import Interned


def remove_dead_symbols(module: Module) -> None:
    """Erase the private functions and globals that nothing public refers to, directly or through others."""
    for op in dead_symbols(module):
        op.erase()


def dead_symbols(module: Module, on_reaching: Callable[[Operation], None] = lambda _: None) -> list[Operation]:
    """`on_reaching` may change each live member of a module before its references are followed."""
    pending: list[Operation] = [module]
    symbols, live = Symbols(), set(pending)
    members: list[Operation] = []
    while pending:
        op = pending.pop()
        on_reaching(op)
        reached = [target for user in _own_ops(op) for target in referenced(user, symbols)]
        if isinstance(op, Module):
            members += op.body
            reached += [member for member in op.body if not is_private(member)]
        fresh = [target for target in dict.fromkeys(reached) if target not in live]
        live.update(fresh)
        pending += fresh[::-1]
    return [op for op in members if op not in live]


def _own_ops(op: Operation) -> list[Operation]:
    """The ops whose references count as this one's: the members of a module speak for themselves."""
    return [op] if isinstance(op, Module) else op.walk()


def is_private(op: Operation) -> bool:
    return isinstance(op, func.Symbol | Module) and bool(op.sym_name) and op.sym_visibility not in (None, "public")


def referenced(op: Operation, symbols: Symbols) -> Iterator[Operation]:
    """The symbols that its properties and attributes name, with the modules on the way to each."""
    raw = op.raw_properties if isinstance(op, Unregistered) else None
    for attribute in (*op.encoded_properties().values(), *op.attributes.values(), raw):
        for reference in _references_in(attribute):
            scope: Operation | None = op
            for name in (reference.name, *reference.nested):
                if scope is not None and (scope := symbols.lookup(scope, name)) is not None:
                    yield scope


@cache
def _references_in(part: object) -> tuple[SymbolRef, ...]:
    if isinstance(part, SymbolRef):
        return (part,)
    parts = [getattr(part, name) for name in part._fields] if isinstance(part, Interned) else part
    if not isinstance(parts, list | tuple):
        return ()
    return tuple(found for inner in parts if isinstance(inner, Interned | tuple) for found in _references_in(inner))
