"""Shows diagnostics on stderr, in colour where that is wanted."""

from __future__ import annotations

import os
from typing import Any

from pyopt.ir.diagnostics import Diagnostic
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


def show_crash(bug: Exception) -> bool:
    """Users get one message, and whoever mends it can have the traceback. Gives whether it is a bug in pyopt."""
    from pyopt.plugin.blame import describe_crash, plugins_fault, show_traceback

    if fault := plugins_fault(bug):
        show(fault.diagnostic)
        return False
    show_traceback(bug)
    _, message, location, notes = describe_crash(bug).diagnostic
    advice = Diagnostic("note", "this is a bug in pyopt, not in the input; PYOPT_TRACEBACK=1 shows where it arose")
    show(Diagnostic("error", f"internal error: {message}", location, (*notes, advice)))
    return True
