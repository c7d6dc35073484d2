"""Turns an exception in a plugin's code into a message that points at the line."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pyopt.ir import Error, Location, Source
from pyopt.ir.diagnostics import UNKNOWN_LOCATION

ROOTS: set[str] = set()  # the real path of each plugin's file, or of its package's folder


def read_text(path: str) -> Source:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return Source(file.read(), path)
    except OSError as error:
        raise Error(f"cannot read '{path}': {error.strerror}") from None


def line_in(path: str, line: int) -> Location:
    """Where the code on that line starts."""
    if not os.path.isfile(path):
        return UNKNOWN_LOCATION
    source = read_text(path)
    start = source.line_starts[min(max(line, 1), len(source.line_starts) - 1) - 1]
    return Location(source, len(source.text) - len(source.text[start:].lstrip(" \t")))


def _is_in_plugin(path: str) -> bool:
    return any(f"{os.path.realpath(path)}{os.sep}".startswith(f"{root}{os.sep}") for root in ROOTS)


def _plugin_lines(error: BaseException) -> Iterator[tuple[str, int]]:
    """Those that it passed through, outermost first."""
    entry = error.__traceback__
    while entry:
        if _is_in_plugin(path := entry.tb_frame.f_code.co_filename):
            yield path, entry.tb_lineno
        entry = entry.tb_next


def as_error(error: BaseException) -> Error:
    """Any exception as an Error, at the last line of a plugin that it concerns."""
    if os.environ.get("PYOPT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Error(f"{type(error).__name__} in a plugin: {error.msg}", line_in(error.filename, error.lineno))
    lines = list(_plugin_lines(error))
    location = line_in(*lines[-1]) if lines else UNKNOWN_LOCATION
    if type(error) is Error:
        return error.at(location)
    return Error(f"{type(error).__name__} in a plugin: {error}".removesuffix(": "), location)


def plugins_fault(crash: BaseException | None) -> Error | None:
    """What to say instead of "a bug in pyopt", if the crash or its cause came through a plugin."""
    while crash and not any(_plugin_lines(crash)):
        crash = crash.__cause__
    return as_error(crash) if crash else None
