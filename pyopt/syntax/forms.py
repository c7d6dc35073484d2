"""The registry of forms: which grammar rule each op name leads to, and the functions that read and print it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pyopt.ir import OPS, Error, Operation
from pyopt.ir.diagnostics import did_you_mean
from pyopt.syntax.loading import load_all_forms

F = TypeVar("F", bound=Callable[..., Any])
Kind = type[Operation]

GENERIC_FORM = "generic_form"
DEFAULT_DIALECTS = ("builtin.", "func.")  # `module` and `return` need no prefix


_compiled = cache(re.compile)


class Spelling(NamedTuple):
    rule: str
    kind: Kind
    read: Callable[..., Any]
    guard: str | None  # a regex


SPELLINGS: dict[str, list[Spelling]] = {}
RETIRED: dict[str, str] = {}  # old ops that are not upgraded, and why
PRINTERS: dict[Kind, Callable[[Any, Any], str | None]] = {}
RESULT_NAMERS: dict[Kind, Callable[[Any], str | Sequence[str | None]]] = {}
ARGUMENT_NAMERS: dict[Kind, Callable[[Any], Sequence[str]]] = {}


def members(families: Iterable[Kind]) -> list[Kind]:
    """Every op class that is one of these or derives from one."""
    kinds = list(families)
    for kind in kinds:
        kinds += kind.__subclasses__()
    return [kind for kind in dict.fromkeys(kinds) if "name" in vars(kind)]


def reads(rule: str, *families: Kind, spelled: Iterable[str] = (), before: str = "") -> Callable[[F], F]:
    """Decorates `read(reader, op_class, *parts)`, which gives a new op for the parts of a `..._form` rule.

    It serves every op of the families; a later registration overrides an earlier one. For an old or short way
    of writing one op, `spelled` gives its names, and `before` a regex for the text after the name, where that is
    all that tells it from another form. An upgrade may insert ops itself, and give the values instead of an op.
    """
    guard = rf"\s*+(?:{before})" if before else None

    def register(read: F) -> F:
        for kind in families if spelled else members(families):
            short = [kind.name.removeprefix(p) for p in DEFAULT_DIALECTS if not spelled and kind.name.startswith(p)]
            for name in spelled or [kind.name, *short]:
                spellings = SPELLINGS.setdefault(name, [])
                spellings.insert(0, Spelling(rule, kind, read, guard))
                spellings.sort(key=lambda spelling: spelling.guard is None)
        return read

    return register


def prints(*families: Kind) -> Callable[[F], F]:
    """Decorates `print(printer, op)`, which gives the text after the op's name, leading space included.

    It may give None, for an op that only the generic form can express.
    """
    return _registering(PRINTERS, families)


def names_results(*families: Kind) -> Callable[[F], F]:
    """Decorates a function that gives the name of an op's results, or one for each; None continues a group."""
    return _registering(RESULT_NAMERS, families)


def names_arguments(*families: Kind) -> Callable[[F], F]:
    """Decorates a function that gives the names of the entry arguments of an op's regions."""
    return _registering(ARGUMENT_NAMERS, families)


def call_results(names: dict[Kind, str]) -> None:
    """For ops whose result always has the same name, as in `%alloc = memref.alloc`."""
    for kind, name in names.items():
        names_results(kind)(lambda op, name=name: name)


def _registering(table: dict[Kind, Any], families: Iterable[Kind]) -> Callable[[F], F]:
    def register(function: F) -> F:
        table.update(dict.fromkeys(members(families), function))
        return function

    return register


def form_of(name: str, text: str, position: int) -> str:
    """The rule for the op whose name ends at `position`."""
    for spelling in SPELLINGS.get(name, ()):
        if spelling.guard is None or _compiled(spelling.guard).match(text, position):
            return spelling.rule
    if name.startswith('"'):
        return GENERIC_FORM
    if name in OPS:
        raise Error(f"'{name}' has no custom form like this; write it in generic form, as \"{name}\"(...)")
    raise Error(unknown_operation(name, "in generic form, -allow-unregistered-dialect passes it through"))


def unknown_operation(name: str, advice: str) -> str:
    load_all_forms()  # to suggest from
    if name in RETIRED:
        return f"'{name}' is from an older MLIR, and {RETIRED[name]}"
    dialect, dot, _ = name.partition(".")
    hint = did_you_mean(name, [*OPS, *(known for known in SPELLINGS if "." not in known)], cutoff=0.8)
    if dot and not hint and not any(known.startswith(f"{dialect}.") for known in OPS):
        hint = f": pyopt has no '{dialect}' dialect; {advice}"
    return f"unknown operation '{name}'{hint or (f'; {advice}' if dot else '')}"
