"""Lets others look at the payload between the steps of a script."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pyopt.ir import Operation

Watcher = Callable[[Operation], None]
WATCHERS: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching_scripts(watcher: Watcher) -> Iterator[None]:
    """Call the watcher with each step that may have changed the payload, once that step is done."""
    token = WATCHERS.set((*WATCHERS.get(), watcher))
    try:
        yield
    finally:
        WATCHERS.reset(token)
