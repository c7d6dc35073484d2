"""Decides whether a crash is a plugin's fault or a bug in pyopt, and points at the plugin's line.

An exception that passed through a plugin's code is the plugin's. But what a fold or a pattern gives may fail only
later, in pyopt's code, so each pass, rule and class of a plugin becomes a suspect once the run has used it. A crash
without a suspect is a bug in pyopt, whatever plugins are loaded.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from pyopt.ir import Builder, Dialect, Error, InternalError, Location, Operation, Source
from pyopt.ir.diagnostics import UNKNOWN_LOCATION
from pyopt.ir.dialect import is_built_in
from pyopt.rewrite.rules import Outcome, Rule

PLUGIN_PATHS: set[str] = set()  # the real path of each plugin's file, or of its package's folder
MOST_NAMED = 3  # of the suspects, in one message
_suspects: dict[Any, None] = {}  # functions and classes, with the one that was used last at the end


def suspect(definition: Callable[..., Any]) -> None:
    _suspects.pop(definition, None)
    _suspects[definition] = None


def suspect_classes_named_in(source: Source) -> None:
    """A plugin's op, type or attribute gets into the IR only from a text, or from code that is a suspect itself."""
    if PLUGIN_PATHS:
        for dialect in Dialect.loaded():
            for name, kind in dialect.members.items():
                if not is_built_in(kind) and name in source.text:
                    suspect(kind)


def watched(rule: Rule) -> Rule:
    """A plugin's pattern or lowering, which becomes a suspect when it changes the IR."""
    if is_built_in(rule) or hasattr(rule, "is_watched"):
        return rule

    @wraps(rule)
    def apply(op: Operation, b: Builder) -> Outcome:
        outcome = rule(op, b)
        if outcome is not None or b.created:
            suspect(rule)
        return outcome

    vars(apply)["is_watched"] = True
    return apply


def plugins_fault(crash: BaseException) -> Error | None:
    """What to say instead of "a bug in pyopt", or None if no plugin had a part in it."""
    cause: BaseException | None = crash
    while cause:
        if any(_plugin_lines(cause)):
            error = as_plugin_error(cause)
            if isinstance(crash, InternalError):  # one of its notes may say where a reproducer is
                error.diagnostic = error.diagnostic._replace(notes=crash.diagnostic.notes)
            return error
        cause = cause.__cause__
    if not _suspects:
        return None
    show_traceback(crash)
    error = describe_crash(crash)
    for definition in list(reversed(_suspects))[:MOST_NAMED]:
        name = getattr(definition, "__name__", definition)
        error.with_note(f"a plugin may have caused this: the run used its '{name}'", location_of(definition))
    return error.with_note("PYOPT_TRACEBACK=1 shows where it arose")


def as_plugin_error(error: BaseException) -> Error:
    """Any exception as an Error, at the innermost line of a plugin that it passed through."""
    show_traceback(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Error(f"{type(error).__name__} in a plugin: {error.msg}", _line_in(error.filename, error.lineno))
    lines = list(_plugin_lines(error))
    location = _line_in(*lines[-1]) if lines else UNKNOWN_LOCATION
    if isinstance(error, Error) and not isinstance(error, InternalError):
        return error.at(location)
    return Error(f"{type(error).__name__} in a plugin: {error}".removesuffix(": "), location)


def describe_crash(crash: BaseException) -> Error:
    return crash if isinstance(crash, InternalError) else Error(f"{type(crash).__name__}: {crash}")


def show_traceback(error: BaseException) -> None:
    """Only if the user has asked for tracebacks."""
    if os.environ.get("PYOPT_TRACEBACK"):
        sys.excepthook(type(error), error, error.__traceback__)


def _plugin_lines(error: BaseException) -> Iterator[tuple[str, int]]:
    """The lines of plugins that the exception passed through, outermost first."""
    entry = error.__traceback__
    while entry:
        path = entry.tb_frame.f_code.co_filename
        if any((os.path.realpath(path) + os.sep).startswith(plugin + os.sep) for plugin in PLUGIN_PATHS):
            yield path, entry.tb_lineno
        entry = entry.tb_next


def location_of(definition: Callable[..., Any]) -> Location:
    """Where a function or a class is defined."""
    if code := getattr(definition, "__code__", None):
        return _line_in(code.co_filename, code.co_firstlineno)
    path = getattr(sys.modules.get(definition.__module__), "__file__", None) or ""
    if isinstance(definition, type) and os.path.isfile(path):
        source = read_text(path)
        if found := re.search(rf"\bclass {re.escape(definition.__name__)}\b", source.text):
            return Location(source, found.start())
    return UNKNOWN_LOCATION


def _line_in(path: str, line: int) -> Location:
    """Where the code on that line starts."""
    if not os.path.isfile(path):
        return UNKNOWN_LOCATION
    source = read_text(path)
    line = min(max(line, 1), len(source.line_starts) - 1)
    code = source.text[source.line_starts[line - 1] :].lstrip(" \t")
    return Location(source, len(source.text) - len(code))


def read_text(path: str) -> Source:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return Source(file.read(), path)
    except OSError as error:
        raise Error(f"cannot read '{path}': {error.strerror}") from None
