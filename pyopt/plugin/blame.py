"""Turns an exception in a plugin's code into a message that points at the line."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator

from pyopt.ir import Error, InternalError, Location, Source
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


def line_of_class(kind: type) -> Location:
    path = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    found = os.path.isfile(path) and re.search(rf"\bclass {re.escape(kind.__name__)}\b", read_text(path).text)
    return line_in(path, found.string.count("\n", 0, found.start()) + 1) if found else UNKNOWN_LOCATION


def _is_in_plugin(path: str) -> bool:
    return any(f"{os.path.realpath(path)}{os.sep}".startswith(f"{root}{os.sep}") for root in ROOTS)


def _plugin_lines(error: BaseException) -> Iterator[tuple[str, int]]:
    """Those that it passed through, outermost first."""
    entry = error.__traceback__
    while entry:
        if _is_in_plugin(path := entry.tb_frame.f_code.co_filename):
            yield path, entry.tb_lineno
        entry = entry.tb_next


def _trace(error: BaseException) -> None:
    if os.environ.get("PYOPT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)


def as_error(error: BaseException) -> Error:
    """Any exception as an Error, at the last line of a plugin that it concerns."""
    _trace(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Error(f"{type(error).__name__} in a plugin: {error.msg}", line_in(error.filename, error.lineno))
    lines = list(_plugin_lines(error))
    location = line_in(*lines[-1]) if lines else UNKNOWN_LOCATION
    if type(error) is Error:
        return error.at(location)
    return Error(f"{type(error).__name__} in a plugin: {error}".removesuffix(": "), location)


def plugins_fault(crash: BaseException) -> Error | None:
    """What to say instead of "a bug in pyopt", if a plugin is loaded."""
    cause: BaseException | None = crash
    while cause and not any(_plugin_lines(cause)):
        cause = cause.__cause__
    if cause:
        return as_error(cause)
    if not ROOTS:
        return None
    # What a plugin's fold or pattern has given may fail only later, in our code.
    _trace(crash)
    if isinstance(crash, InternalError):
        error = Error(crash.diagnostic.message, crash.diagnostic.location)
    else:
        error = Error(f"{type(crash).__name__}: {crash}")
    plugins = " or ".join(sorted(map(os.path.basename, ROOTS)))
    return error.with_note(f"a plugin may have caused this ({plugins}); PYOPT_TRACEBACK=1 shows where it arose")
