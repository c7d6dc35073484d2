"""Compiles a regex, and keeps the result in the cache for later runs.

`re.compile` is itself written in Python. It translates the pattern to a list of numbers, which the engine in C then
runs, and for the lexer and the shortcuts that takes a twentieth of a run.
"""

from __future__ import annotations

import re
import sys
from functools import lru_cache
from importlib import import_module

from pyopt.syntax.cache import cached

FLAGS = int(re.ASCII)


@lru_cache(1024)
def compile_regex(pattern: str) -> re.Pattern[str]:
    """As `re.compile(pattern, re.ASCII)`, for a pattern with no named groups and no flags of its own."""
    try:
        program, groups = cached("regexes", sys.version + pattern, lambda: _translate(pattern), most_files=4000)
        compiled: re.Pattern[str] = import_module("_sre").compile(pattern, FLAGS, program, groups, {}, ())
    except (ImportError, AttributeError, TypeError):  # the two halves are private, so a later Python may change them
        return re.compile(pattern, FLAGS)
    return compiled


def _translate(pattern: str) -> tuple[list[int], int]:
    """The engine's program, and the number of groups."""
    tree = import_module("re._parser").parse(pattern, FLAGS)
    return list(map(int, import_module("re._compiler")._code(tree, FLAGS))), tree.state.groups - 1
