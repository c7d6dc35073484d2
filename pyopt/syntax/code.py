"""A Python function that is being written, line by line."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast

from pyopt.syntax.cache import cached

F = TypeVar("F", bound=Callable[..., Any])


def once_per_class(function: F) -> F:
    """As `functools.cache`, which mypy does not let take a class."""
    return cast(F, cache(function))


class Code:
    def __init__(self, **known: Any) -> None:
        self.lines: list[str] = []
        self.known = known  # the function's globals
        self.indent = "    "

    def add(self, line: str) -> None:
        self.lines.append(self.indent + line)

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        self.add(f"if {condition}:")
        self.indent += "    "
        yield
        self.indent = self.indent[:-4]

    def name(self, value: object) -> str:
        """A name by which the function can refer to this object."""
        self.known[name := f"known{len(self.known)}"] = value
        return name

    def function(self, parameters: list[str]) -> Callable[..., Any]:
        code = _compile("\n".join([f"def function({', '.join(parameters)}):", *self.lines]))
        return FunctionType(code.replace(), self.known)  # Python tunes each copy of the code to the objects it meets


@cache
def _compile(source: str) -> CodeType:
    """Many functions come to the same source, as those of a family of ops do. No user's text is in it."""
    code: CodeType = cached(
        "code", source, lambda: compile(source, "<generated>", "exec").co_consts[0], most_files=4000
    )
    return code
