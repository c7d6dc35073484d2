"""One line on a terminal that says what a slow compile is doing. Anywhere else, and for a quick one, there is none."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from time import monotonic

DELAY, INTERVAL = 2.0, 0.25  # seconds before the line first shows, and between its updates
ERASE = "\r\x1b[K"


def stderr_is_terminal() -> bool:
    """Whether it is one that understands escape sequences."""
    try:
        return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    except (AttributeError, ValueError, OSError):  # stderr may be None, closed, or no file at all
        return False


def draw_line(text: str) -> None:
    """On a terminal, show the text in place of the last one. An empty text erases the line."""
    if stderr_is_terminal():
        with suppress(OSError):
            terminal = sys.stderr.fileno()
            width = os.get_terminal_size(terminal).columns or 80
            os.write(terminal, (ERASE + text[: width - 1]).encode())


class _Line:
    """A thread of its own draws it, so that the clock goes on while LLVM works."""

    def __init__(self) -> None:
        import threading  # only a run on a terminal needs it

        self.stage, self.start = "reading", monotonic()
        self.process, self.is_drawn = os.getpid(), False
        self.drawing, self.ended = threading.RLock(), threading.Event()
        self.thread = threading.Thread(target=self._update, daemon=True)
        self.thread.start()

    def _update(self) -> None:
        self.ended.wait(DELAY)
        while not self.ended.is_set():
            with self.drawing:
                draw_line(f"pyopt: compiling, {monotonic() - self.start:.0f} s: {self.stage}")
                self.is_drawn = True
            self.ended.wait(INTERVAL)

    def erase(self) -> None:
        if self.is_drawn:
            self.is_drawn = False
            draw_line("")


_line: ContextVar[_Line | None] = ContextVar("line", default=None)


def _current() -> _Line | None:
    """A forked child has no thread that draws, and leaves the line to its parent."""
    line = _line.get()
    return line if line and line.process == os.getpid() else None


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the line while the code within runs. Also a decorator: `@showing_progress()`."""
    if _current() or not stderr_is_terminal():
        yield
        return
    token = _line.set(_Line())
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
    """Print on stderr. The progress line is erased first, and is drawn again below the message."""
    if line := _current():
        with line.drawing:
            line.erase()
            print(text, file=sys.stderr, flush=True)
    else:
        print(text, file=sys.stderr)
