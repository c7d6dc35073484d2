"""Forms that are written by hand, for ops whose syntax no format can express, and for old spellings.

Such a form is a `..._form` rule in grammar/, a function that reads its parts, and one that prints the op.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from pyopt.ir import OPS, Dialect, Operation
from pyopt.ir.diagnostics import did_you_mean

F = TypeVar("F", bound=Callable[..., Any])
Kind = type[Operation]

GENERIC_FORM = "generic_form"


class Spelling(NamedTuple):
    """How to read what follows an op's name."""

    rule: str
    kind: Kind
    read: Callable[..., Any]


class Upgrade(NamedTuple):
    """An old way of writing an op, if the text after its name matches the guard."""

    guard: str  # a regex
    spelling: Spelling | str  # or the name under which the same text is read today


READERS: dict[Kind, Spelling] = {}
PRINTERS: dict[Kind, Callable[[Any, Any], str | None]] = {}
UPGRADES: dict[str, list[Upgrade]] = {}
OLD_FORMATS: list[Kind] = []  # classes that hold the format of an old spelling
RETIRED: dict[str, str] = {}  # old ops that are not upgraded, and why


def reads(rule: str, *kinds: Kind, spelled: Iterable[str] = (), before: str = "") -> Callable[[F], F]:
    """Decorates `read(reader, op_class, *parts)`, which gives a new op for the parts of a `..._form` rule.

    Subclasses inherit it, as they do a format. For an old way of writing one op, `spelled` gives its names, and
    `before` a regex for the text after the name, where that is all that tells it from another form. An upgrade may
    insert ops itself, and give the values instead of an op.
    """

    def register(read: F) -> F:
        for kind in kinds:
            if not spelled:
                READERS[kind] = Spelling(rule, kind, read)
            for name in spelled:
                add_upgrade(name, Spelling(rule, kind, read), before)
        return read

    return register


def add_upgrade(name: str, spelling: Spelling | str, before: str = "") -> None:
    """Those with a guard are tried first, and later ones before earlier ones."""
    upgrades = UPGRADES.setdefault(name, [])
    upgrades.insert(0, Upgrade(before and rf"\s*+(?:{before})", spelling))
    upgrades.sort(key=lambda upgrade: not upgrade.guard)


def prints(*kinds: Kind) -> Callable[[F], F]:
    """Decorates `print(printer, op)`, which gives the text after the op's name, leading space included.

    It may give None, for an op that only the generic form can express.
    """

    def register(function: F) -> F:
        PRINTERS.update(dict.fromkeys(kinds, function))
        return function

    return register


def hand_written(kind: Kind, table: dict[Kind, Any]) -> Any:
    """The class's entry in READERS or PRINTERS, or that of its nearest base, unless a format is nearer."""
    for base in kind.__mro__:
        package = base.__module__.split(".")
        if "format" not in vars(base) and package[:2] == ["pyopt", "dialects"] and (owner := Dialect.of(package[2])):
            owner.load("syntax")
        if base in table:
            return table[base]
        if "format" in vars(base):
            break
    return None


def unknown_operation(name: str, advice: str) -> str:
    if name in RETIRED:
        return f"'{name}' is from an older MLIR, and {RETIRED[name]}"
    dialect, dot, _ = name.partition(".")
    short = [known.partition(".")[2] for known in OPS if known.startswith(("builtin.", "func."))]
    hint = did_you_mean(name, [*OPS, *short, *(old for old in UPGRADES if "." not in old)], cutoff=0.8)
    if dot and (owner := Dialect.of(name)) and owner.is_partial:
        return f"'{name}' is not supported{hint}"
    if dot and not hint and not any(known.startswith(f"{dialect}.") for known in OPS):
        hint = f": pyopt has no '{dialect}' dialect; {advice}"
    return f"unknown operation '{name}'{hint or (f'; {advice}' if dot else '')}"
