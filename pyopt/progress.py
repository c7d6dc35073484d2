"""One line on a terminal that says what a slow compile is doing. Anywhere else, and for a quick one, there is none."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic

PATIENCE, INTERVAL = 2.0, 0.25  # seconds before the line first shows, and between its updates
ERASE = "\r\x1b[K"


class _Line:
    """A thread of its own draws it, so that the clock goes on while LLVM works."""

    def __init__(self, terminal: int) -> None:
        self.terminal, self.stage, self.start = terminal, "reading", monotonic()
        self.process, self.is_drawn = os.getpid(), False
        self.drawing, self.ended = threading.RLock(), threading.Event()
        self.thread = threading.Thread(target=self._update, daemon=True)
        self.thread.start()

    def _update(self) -> None:
        self.ended.wait(PATIENCE)
        while not self.ended.is_set():
            with self.drawing, suppress(OSError):
                width = os.get_terminal_size(self.terminal).columns or 80
                text = f"pyopt: compiling, {monotonic() - self.start:.0f} s: {self.stage}"
                os.write(self.terminal, (ERASE + text[: width - 1]).encode())
                self.is_drawn = True
            self.ended.wait(INTERVAL)

    def erase(self) -> None:
        if self.is_drawn:
            self.is_drawn = False
            with suppress(OSError):
                os.write(self.terminal, ERASE.encode())


_line: ContextVar[_Line | None] = ContextVar("line", default=None)


def _current() -> _Line | None:
    """A forked child has no thread that draws, and leaves the line to its parent."""
    line = _line.get()
    return line if line and line.process == os.getpid() else None


def _terminal() -> int | None:
    with suppress(AttributeError, ValueError, OSError):  # stderr may be None, closed, or no file at all
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            return sys.stderr.fileno()
    return None


@contextmanager
def showing_progress() -> Iterator[None]:
    """A context manager, or with `()` a decorator."""
    if _current() or (terminal := _terminal()) is None:
        yield
        return
    token = _line.set(_Line(terminal))
    try:
        yield
    finally:
        end_progress()
        _line.reset(token)


def show_stage(stage: str) -> None:
    if line := _current():
        line.stage = stage


def end_progress() -> None:
    """Compiling is over, though the command may go on to run the code."""
    if line := _current():
        line.ended.set()
        line.thread.join()
        line.erase()


def print_message(text: object) -> None:
    """Print on stderr. The line makes way, and comes back below."""
    if line := _current():
        with line.drawing:
            line.erase()
            print(text, file=sys.stderr, flush=True)
    else:
        print(text, file=sys.stderr)
