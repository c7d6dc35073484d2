"""Erasing buffers that nothing reads."""

from __future__ import annotations

from functools import partial

from pyopt.analysis.aliasing import root_of
from pyopt.dialects import memref
from pyopt.ir import Effect, Operation, Value
from pyopt.rewrite import is_masked
from pyopt.transforms.utils.allocations import erase_if_unused


def erase_unread_buffers(root: Operation) -> None:
    """Erase each allocation that is only written and freed, even through views, and the ops that do so."""
    for op in reversed(root.walk(memref.Allocation)):  # a copy into a later buffer may be all that reads an earlier one
        if op.parent:
            erase_if_unused(op, partial(_only_changes, op.result))


def _only_changes(buffer: Value, op: Operation) -> bool:
    """Whether the op leaves no trace other than in this buffer."""
    if op.results or op.is_terminator or is_masked(op):
        return False
    return all(effect is Effect.READ or (view and root_of(view) is buffer) for effect, view in op.all_effects())
