"""Finds how an op is read, by its name, and how it is printed, by its class."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from pyopt.ir import OPS, Dialect, Error, Operation
from pyopt.syntax.formats.printing import printer_of
from pyopt.syntax.formats.reading import reader_of
from pyopt.syntax.formats.rules import rule_of
from pyopt.syntax.forms import (
    GENERIC_FORM,
    PRINTERS,
    READERS,
    UPGRADES,
    Kind,
    Spelling,
    hand_written,
    unknown_operation,
)
from pyopt.syntax.generic import read_generic, read_quoted

_compiled = cache(re.compile)


def spelling_of(name: str) -> Spelling:
    """That of MLIR 22."""
    if name.startswith('"'):
        return Spelling(GENERIC_FORM, Operation, read_quoted)
    kind = next((OPS[full] for full in _full_names(name) if full in OPS), None)
    if kind is None:
        raise Error(unknown_operation(name, "in generic form, -allow-unregistered-dialect passes it through"))
    return spelling_for(kind)


def spelling_for(kind: Kind) -> Spelling:
    """That of its custom form."""
    if by_hand := hand_written(kind, READERS):
        return Spelling(by_hand.rule, kind, by_hand.read)
    if kind.format is None:
        raise Error(f"'{kind.name}' has no custom form like this; write it in generic form, as \"{kind.name}\"(...)")
    return Spelling(rule_of(kind).name, kind, reader_of(kind))


def _full_names(name: str) -> Iterator[str]:
    """`module` and `return` need no prefix, and nor do the ops of any other dialect that is a default somewhere."""
    yield from (name, f"builtin.{name}", f"func.{name}")
    for dialect in Dialect.loaded():
        if any(kind.default_dialect == dialect.name for kind in dialect.ops):
            yield f"{dialect.name}.{name}"


def old_spelling_of(name: str, text: str, position: int) -> Spelling | None:
    """That of an older MLIR, if the name that ends at `position` and the text after it call for one."""
    for guard, spelling in UPGRADES.get(name, ()):
        if not guard or _compiled(guard).match(text, position):
            if isinstance(spelling, Spelling):
                return spelling
            return Spelling(GENERIC_FORM, OPS[spelling], read_generic) if name[0] == '"' else spelling_of(spelling)
    return None


def printer_for(kind: Kind) -> Callable[[Any, Any], str | None] | None:
    """None for an op that has only the generic form."""
    return hand_written(kind, PRINTERS) or (None if kind.format is None else printer_of(kind))
