"""Shows diagnostics on stderr, in colour where that is wanted."""

from __future__ import annotations

import os
from typing import Any

from pyopt.ir.diagnostics import Diagnostic
from pyopt.plugin.blame import describe_crash, show_traceback
from pyopt.progress import print_message, stderr_is_terminal

COLOURS = {"error": "red", "warning": "magenta", "note": "cyan", "remark": "blue"}


def wants_colour() -> bool:
    return stderr_is_terminal() and not os.environ.get("NO_COLOR")


def show(diagnostic: Diagnostic) -> None:
    print_message(diagnostic.render(_coloured) if wants_colour() else diagnostic)


def styled(text: str, **style: Any) -> str:
    import click

    return click.style(text, **style)


def _coloured(severity: str) -> str:
    return styled(severity, fg=COLOURS[severity], bold=True)


def show_bug(bug: Exception) -> None:
    """Users get one message. Whoever mends it can have the traceback."""
    show_traceback(bug)
    _, message, location, notes = describe_crash(bug).diagnostic
    advice = Diagnostic("note", "this is a bug in pyopt, not in the input; PYOPT_TRACEBACK=1 shows where it arose")
    show(Diagnostic("error", f"internal error: {message}", location, (*notes, advice)))
