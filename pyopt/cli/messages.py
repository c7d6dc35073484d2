"""Shows diagnostics on stderr, in colour where that is wanted."""

from __future__ import annotations

import os
import sys

import click

from pyopt.ir import InternalError
from pyopt.ir.diagnostics import Diagnostic, Error
from pyopt.progress import print_message

COLOURS = {"error": "red", "warning": "magenta", "note": "cyan", "remark": "blue"}


def wants_colour() -> bool:
    return sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(diagnostic: Diagnostic) -> None:
    print_message(diagnostic.render(_coloured) if wants_colour() else diagnostic)


def _coloured(severity: str) -> str:
    return click.style(severity, fg=COLOURS[severity], bold=True)


def show_bug(bug: Exception) -> None:
    """Users get one message. Whoever mends it can have the traceback."""
    if os.environ.get("PYOPT_TRACEBACK"):
        sys.excepthook(type(bug), bug, bug.__traceback__)
    _, message, location, _ = (
        bug if isinstance(bug, InternalError) else Error(f"{type(bug).__name__}: {bug}")
    ).diagnostic
    advice = Diagnostic("note", "this is a bug in pyopt, not in the input; PYOPT_TRACEBACK=1 shows where it arose")
    show(Diagnostic("error", f"internal error: {message}", location, (advice,)))
