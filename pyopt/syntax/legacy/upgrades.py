"""The ways to declare an old form. From the smallest change to the largest:

renamed(old, new)   the op had another name
@older_format       its text had another format
@reads(spelled=)    its text needs a rule in legacy.lark and a reader by hand, as in syntax/forms.py
@completes          it lacked an operand or a property that today's op must have
@upgrades           it allowed what today's op does not
OldOp               it is gone: declare it as it was, and let @upgrades make other ops of it

Where an old form has the same name as today's, a *guard* tells them apart: a regex, given as `before=`, that must match
the text after the op's name. The docstring of a @completes or @upgrades function is a clause about the old op, since it
ends the remark that the user sees.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from pyopt.ir import Attribute, Builder, Error, Operation, Value
from pyopt.syntax.formats.reading import reader_of
from pyopt.syntax.formats.rules import rule_of
from pyopt.syntax.forms import GENERIC_FORM, OLD_FORMATS, Kind, Spelling, add_upgrade
from pyopt.syntax.generic import read_generic
from pyopt.syntax.lexer import SPACE
from pyopt.syntax.spellings import spelling_for
from pyopt.syntax.tree import Definitions, builds

F = TypeVar("F", bound=Callable[..., Any])
K = TypeVar("K", bound=Kind)

# Pieces for guards: all up to the colon before an op's types, and one type with up to four levels of <...>.
UP_TO_TYPES = r"(?:[^:{\[]++|\{[^{}]*+\}|\[[^]]*+\])*+:" + SPACE
TYPE = r"[!\w.]++\s*+(?:<(?:->|[^<>]|<(?:->|[^<>]|<(?:->|[^<>]|<[^<>]*+>)*+>)*+>)*+>)?+" + SPACE

Outcome = Operation | Value | None  # a replacement, the op itself if it was changed in place, or None if it is not old


class Upgrader(NamedTuple):
    function: Callable[[Any, Builder], Outcome]
    needs_valid_fields: bool


UPGRADERS: dict[Kind, list[Upgrader]] = {}
OLD_ATTRIBUTES: dict[str, Attribute] = {}  # by their texts, which MLIR 22 refuses


def renamed(old: str, new: str) -> None:
    """Read the op `new` under that name too, in its custom and generic forms."""
    add_upgrade(old, new)
    add_upgrade(f'"{old}"', new)


def older_format(*names: str, before: str = "") -> Callable[[K], K]:
    """Decorates a subclass of an op that only gives it another format. Reading that format makes the op itself.

    The format applies under the op's own name, or else under `names`, where the guard `before` matches.
    """

    def register(older: K) -> K:
        def read(*parts: Any) -> Operation:
            return reader_of(older)(*parts)

        OLD_FORMATS.append(older)
        for name in names or [older.name]:
            add_upgrade(name, Spelling(rule_of(older).name, older.__bases__[0], read), before)
        return older

    return register


def completes(*kinds: Kind) -> Callable[[F], F]:
    """Decorates `complete(op, builder)`, which gets an op just as it was read, and can rely on none of its fields."""
    return _registering(kinds, needs_valid_fields=False)


def upgrades(*kinds: Kind) -> Callable[[F], F]:
    """Decorates `upgrade(op, builder)`, which gets an op whose fields are valid.

    The ops around it are not verified yet, so it inserts ops without folding them.
    """
    return _registering(kinds, needs_valid_fields=True)


def _registering(kinds: tuple[Kind, ...], needs_valid_fields: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        for kind in kinds:
            UPGRADERS.setdefault(kind, []).append(Upgrader(function, needs_valid_fields))
        return function

    return register


class OldOp(Operation):
    """An op that MLIR 22 does not have, declared with `was="its.name"`. It exists only while a text is read."""

    def __init_subclass__(cls, was: str = "") -> None:
        super().__init_subclass__()
        if was:
            cls.name = was
            add_upgrade(was, spelling_for(cls))
            add_upgrade(f'"{was}"', Spelling(GENERIC_FORM, cls, read_generic))
            if cls.format is not None:
                OLD_FORMATS.append(cls)


class OldDefinitions(Definitions):
    """The aliases and other definitions of a text that is being upgraded."""

    upgrading = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.customs |= OLD_ATTRIBUTES
        self.notations: dict[str, Attribute] = {}  # each old notation in the text, with its first upgrade as an example


def old_notation(label: str, description: str) -> Callable[[F], F]:
    """As @builds, for the rule of a type or an attribute that only an older MLIR could read."""

    def register(build: F) -> F:
        @builds(label, with_definitions=True)
        def build_when_upgrading(definitions: Definitions, *parts: Any) -> Any:
            built = build(*parts)
            if not isinstance(definitions, OldDefinitions):
                raise Error(f"MLIR 22 does not have {description}")
            definitions.notations.setdefault(description, built)
            return built

        return build

    return register
