"""Following ops through rewrites, as MLIR's rewriter listeners do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyopt.ir.graph import Value
    from pyopt.ir.operation import Operation


class Listener:
    """Override what you want to hear of. Each call comes just before the change, while the op is still in place."""

    def replaced(self, op: Operation, values: Sequence[Value], successor: Operation | None) -> None:
        """The op's results become these values, and then it is erased.

        `successor` is the op that takes over its job, where the transform names one. That is the only way to follow
        an op without results.
        """

    def erased(self, op: Operation) -> None:
        """Called for an erased op and for each op within it."""


LISTENERS: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Tell the listener of every op that is replaced or erased in this block."""
    token = LISTENERS.set((*LISTENERS.get(), listener))
    try:
        yield
    finally:
        LISTENERS.reset(token)
