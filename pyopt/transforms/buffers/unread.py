"""Erasing buffers that nothing reads."""

from __future__ import annotations

from pyopt.analysis.aliasing import views_of
from pyopt.dialects import memref
from pyopt.ir import Effect, Operation, Value
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.rewrite import is_masked


def erase_unread_buffers(root: Operation) -> None:
    """Erase each allocation that is only written and freed, even through views, and the ops that do so."""
    for op in reversed(root.walk(memref.Allocation)):  # a copy into a later buffer may be all that reads an earlier one
        views = dict.fromkeys(views_of(op.result)) if op.parent else {}
        users = {user: None for view in views for user in view.users}
        if views and all(_only_fills(user, views) for user in users):
            for user in [*users, op]:
                user.erase()


def _only_fills(op: Operation, views: dict[Value, None]) -> bool:
    if op.results:
        return op.results[0] in views and not any(result.users for result in op.results[1:])
    if op.is_terminator or is_masked(op) or any(escapes_through(op, value) for value in op.operands if value in views):
        return False
    return all(effect is Effect.READ or buffer in views for effect, buffer in op.all_effects())
