"""Has a fork wait for other threads' compilations.

A forked child has only the thread that forked. Any lock that another thread held stays locked there for good, and
compiling takes several: llvmlite's, the JIT's, and those of Python's imports and cached properties.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class _Gate:
    """Any number of threads may be inside, compiling. A fork closes the gate, and waits until they have left."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.inside: list[int] = []  # a thread is listed once for each time that it has entered
        self.forking: list[int] = []
        self.held = ExitStack()

    @contextmanager
    def entered(self) -> Iterator[None]:
        thread = threading.get_ident()
        with self.changed:
            self.changed.wait_for(lambda: not self.forking or thread in self.inside)
            self.inside.append(thread)
        try:
            yield
        finally:
            with self.changed:
                self.inside.remove(thread)
                self.changed.notify_all()

    def close(self) -> None:
        self.changed.acquire()
        self.forking.append(threading.get_ident())
        self.changed.notify_all()
        self.changed.wait_for(lambda: set(self.inside) <= set(self.forking))
        if ffi := sys.modules.get("llvmlite.binding.ffi"):  # a thread that drops a program takes its lock too
            self.held.enter_context(ffi.lib._lock)

    def open(self) -> None:
        self.held.close()
        self.forking.remove(threading.get_ident())
        self.changed.notify_all()
        self.changed.release()

    def open_in_child(self) -> None:
        self.held.close()
        self.changed, self.forking = threading.Condition(), []
        self.inside = [thread for thread in self.inside if thread == threading.get_ident()]


_gate = _Gate()
delaying_forks = _gate.entered  # a context manager, or with `()` a decorator
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.open_in_child)
