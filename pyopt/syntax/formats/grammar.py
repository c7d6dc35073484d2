"""Gathers the rules of all formats. Run as a program, it prints grammar/formats.lark: `make docs`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator

from pyopt.ir import Dialect, Error
from pyopt.syntax.formats.custom import rule_of_custom
from pyopt.syntax.formats.rules import Rule, rule_of
from pyopt.syntax.parser import parser_for
from pyopt.syntax.tables import ADDED_FORMATS, whole_grammar

HEADING = """// `make docs` writes this file from the `format` of each op, type and attribute in pyopt/dialects.
// A rule is named after its text, and one that is missing here is added when it is needed.
"""


def all_rules() -> Iterator[tuple[str, Rule]]:
    """With the name of what is written that way."""
    for dialect in Dialect.all():
        yield from ((kind.name, rule_of(kind)) for kind in dialect.ops if kind.format is not None)
        yield from ((kind.full_name, rule_of_custom(kind)) for kind in dialect.types_and_attributes if kind.elements())


def write_rules(rules: Iterable[tuple[str, Rule]], beside: str = "") -> str:
    """Each under a comment that says whose it is. Those that are in the grammar `beside` are left out."""
    users: dict[str, list[str]] = {}
    for name, rule in rules:
        for definition in rule.definitions:
            users.setdefault(definition, []).append(name)
    known = set(beside.splitlines())
    text = ""
    for definition, names in users.items():
        if definition not in known:
            comment = textwrap.wrap(", ".join(sorted(set(names))), 117, break_long_words=False)
            text += "".join(f"\n// {line}" for line in comment) + f"\n{definition}\n"
    return text


def add_missing_rules() -> None:
    """Raises an Error that names the format at fault, if one cannot be parsed."""
    rules = list(all_rules())
    ADDED_FORMATS.clear()
    added = write_rules(rules, beside=whole_grammar())
    try:
        parser_for(f"{whole_grammar()}\n{added}")
    except Error as error:
        message = error.diagnostic.message
        blamed = (name for name, rule in rules if any(d in added and _name(d) in message for d in rule.definitions))
        raise Error(f"in the format of '{next(blamed, '?')}': {message}") from None
    ADDED_FORMATS.append(added)


def _name(definition: str) -> str:
    return definition.partition(":")[0].lstrip("!?")


def formats_grammar() -> str:
    return HEADING + write_rules(all_rules())


if __name__ == "__main__":
    print(formats_grammar(), end="")
