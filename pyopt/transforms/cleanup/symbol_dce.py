"""Finding out which functions and globals are in use, and erasing the others."""

from __future__ import annotations

from collections.abc import Callable

from pyopt.analysis.calls import referenced
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, Symbols


def remove_dead_symbols(module: Module) -> None:
    """Erase the private functions and globals that nothing public refers to, directly or through others."""
    for op in dead_symbols(module):
        op.erase()


def dead_symbols(module: Module, on_reaching: Callable[[Operation], None] = lambda _: None) -> list[Operation]:
    """The members of modules that nothing public reaches. `on_reaching` may first change each live one."""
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
    """The ops whose references count as this one's. A module's members are each judged separately."""
    return [op] if isinstance(op, Module) else op.walk()


def is_private(op: Operation) -> bool:
    return isinstance(op, func.Symbol | Module) and bool(op.sym_name) and op.sym_visibility not in (None, "public")
