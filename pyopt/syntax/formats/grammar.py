"""Gathers the rules of all formats. Run as a program, it prints grammar/formats.lark: `make docs`."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module

from pyopt.ir import Dialect, Error
from pyopt.ir.custom import Custom
from pyopt.ir.dialect import is_built_in, look_up
from pyopt.syntax.formats.custom import rule_of_custom
from pyopt.syntax.formats.rules import Rule, rule_of
from pyopt.syntax.forms import OLD_FORMATS
from pyopt.syntax.states import automaton_for
from pyopt.syntax.tables import ADDED_FORMATS, GrammarError, whole_grammar

HEADING = """// `make docs` writes this file from the `format` of each op, type and attribute in pyopt/dialects.
// A rule is named after its text, and one that is missing here is added when it is needed.
"""


class FormatError(Error):
    """The format of this op, type or attribute is wrong."""

    def __init__(self, kind: type, cause: Error) -> None:
        self.kind, self.diagnostic = kind, cause.diagnostic


def rules_of(dialects: Iterable[Dialect]) -> Iterator[tuple[str, Rule]]:
    """With the name of what is written that way."""
    for dialect in dialects:
        for name, kind in dialect.members.items():
            try:
                if issubclass(kind, Custom):
                    yield from [(name, rule_of_custom(kind))] if kind.elements() else []
                elif kind.format is not None:
                    yield name, rule_of(kind)
            except Error as error:
                raise FormatError(kind, error) from None


def _old_rules() -> list[tuple[str, Rule]]:
    """There are none until an older text has been read."""
    return [(f"the older {kind.name}", rule_of(kind)) for kind in OLD_FORMATS]


def write_rules(rules: Iterable[tuple[str, Rule]], existing: str = "") -> str:
    """Each under a comment that says whose it is. Those that are in the grammar `existing` are left out."""
    users: dict[str, list[str]] = {}
    for name, rule in rules:
        for definition in rule.definitions:
            users.setdefault(definition, []).append(name)
    known = set(existing.splitlines())
    text = ""
    for definition, names in users.items():
        if definition not in known:
            comment = textwrap.wrap(", ".join(sorted(set(names))), 117, break_long_words=False)
            text += "".join(f"\n// {line}" for line in comment) + f"\n{definition}\n"
    return text


def add_missing_rules(dialects: Iterable[Dialect]) -> None:
    """Raises a FormatError if one of their formats cannot be parsed."""
    rules = [*rules_of(dialects), *_old_rules()]
    if not (added := write_rules(rules, existing=whole_grammar())):
        return
    try:
        automaton_for(f"{whole_grammar()}\n{added}")
    except GrammarError as error:
        message = error.diagnostic.message
        new = [(name, rule) for name, rule in rules if rule.definitions[-1] in added]
        blamed = (name for name, rule in new if rule.name == error.form or _mentions(message, rule))
        name = next(blamed, new[0][0])
        message = message.replace(f"in rule '{error.form}', ", "").removeprefix("the grammar is invalid: ")
        error.diagnostic = error.diagnostic._replace(message=f"in the format of '{name}': {message}")
        raise FormatError(look_up(name), error) from None
    ADDED_FORMATS.append(added)


def _mentions(message: str, rule: Rule) -> bool:
    """Whether the message is about the rule, or about one of its helpers."""
    return any(definition.partition(":")[0].lstrip("!?") in message for definition in rule.definitions)


def formats_grammar() -> str:
    import_module("pyopt.syntax.legacy")
    rules = [rule for rule in rules_of(Dialect.all()) if is_built_in(look_up(rule[0]))]
    return HEADING + write_rules(rules + _old_rules())


if __name__ == "__main__":
    print(formats_grammar(), end="")
