"""Source text, places in it, and the messages that point at them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from pyopt.progress import print_message

if TYPE_CHECKING:
    from pyopt.ir.interned import Attribute

Severity = Literal["error", "warning", "note", "remark"]
EXCERPT_WIDTH = 200
MESSAGE_WIDTH = 2000


class Source:
    """A named text. `first_line` is above 1 for a chunk of a larger file."""

    def __init__(self, text: str, name: str = "<string>", first_line: int = 1) -> None:
        self.text, self.name, self.first_line = text, name, first_line

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text)), len(self.text) + 1]


class Location:
    """An offset into a source. Line and column are worked out only when somebody asks."""

    __slots__ = ("offset", "source", "written")

    def __init__(self, source: Source, offset: int, written: "Attribute | None" = None) -> None:
        self.source, self.offset = source, offset
        self.written = written  # the `loc(...)` that the text itself gave, if any

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.offset) - 1 + self.source.first_line

    @property
    def column(self) -> int:
        return self.offset - self.source.line_starts[self.line - self.source.first_line] + 1

    def excerpt(self) -> str:
        """The line, or the nearby part of a long one, with a caret under this place."""
        before = min(self.column - 1, EXCERPT_WIDTH)
        line = self.source.text[self.offset - before : self.offset + EXCERPT_WIDTH].partition("\n")[0]
        return line + "\n" + "".join(c if c == "\t" else " " for c in line[:before]) + "^"

    def __reduce__(self) -> str | tuple[type[Self], tuple[Source, int]]:
        """Pickling, so that an Error can come back from another process."""
        return "UNKNOWN_LOCATION" if self is UNKNOWN_LOCATION else (type(self), (self.source, self.offset))

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


UNKNOWN_LOCATION = Location(Source("", "<unknown>"), 0)


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    location: Location = UNKNOWN_LOCATION
    notes: tuple["Diagnostic", ...] = ()

    @property
    def is_shown(self) -> bool:
        """Whether users see it even without --remarks."""
        return self.severity != "remark"

    def render(self, style: Callable[[str], str] = str) -> str:
        """`style` dresses the word for the severity."""
        message = self.message if self.severity == "remark" else _shortened(self.message)
        text = f"{style(self.severity)}: {_visible(message)}"
        if self.location is not UNKNOWN_LOCATION:
            text = f"{self.location}: {text}\n{_visible(self.location.excerpt())}"
        return "\n".join([text, *(note.render(style) for note in self.notes)])

    def __str__(self) -> str:
        return self.render()


class Answer(Diagnostic):
    """A remark that the user has asked for, as a script can."""

    is_shown = True


def _shortened(message: str) -> str:
    """A message may quote a name or an attribute of megabytes. Such a line loses its middle."""
    lines = message.split("\n")
    return "\n".join(
        line if len(line) <= MESSAGE_WIDTH else f"{line[:EXCERPT_WIDTH]} ... {line[-EXCERPT_WIDTH:]}" for line in lines
    )


def _visible(text: str) -> str:
    """Control characters from the input must not reach a terminal."""
    return "".join(c if c.isprintable() or c in "\t\n" else "\N{REPLACEMENT CHARACTER}" for c in text)


class Error(Exception):
    """The base class of everything that pyopt raises on purpose."""

    def __init__(self, message: str, location: Location = UNKNOWN_LOCATION) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", message, location)

    def at(self, location: Location) -> Self:
        """Place an error that was raised by code that did not know where it was."""
        if self.diagnostic.location is UNKNOWN_LOCATION:
            self.diagnostic = self.diagnostic._replace(location=location)
        return self

    def with_note(self, message: str, location: Location = UNKNOWN_LOCATION) -> Self:
        notes = (*self.diagnostic.notes, Diagnostic("note", message, location))
        self.diagnostic = self.diagnostic._replace(notes=notes)
        return self

    def __str__(self) -> str:
        return str(self.diagnostic)


class InternalError(Error):
    """A bug in pyopt or a plugin, as opposed to a fault in the input."""


def _print_warning(diagnostic: Diagnostic) -> None:
    if diagnostic.is_shown:
        print_message(diagnostic)


_handler: ContextVar[Callable[[Diagnostic], None]] = ContextVar("handler", default=_print_warning)


def report(diagnostic: Diagnostic) -> None:
    """Hand a warning or a remark to whoever is listening. Errors are raised instead."""
    _handler.get()(diagnostic)


@contextmanager
def reporting_to(handler: Callable[[Diagnostic], None]) -> Iterator[None]:
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.7) -> str:
    """The end of a message about a misspelt word, or nothing when no known word is close."""
    from difflib import get_close_matches

    matches = get_close_matches(word[:80], list(known), n=1, cutoff=cutoff)
    return f"; did you mean '{matches[0]}'?" if matches else ""
