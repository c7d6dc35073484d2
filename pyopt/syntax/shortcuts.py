"""Parses the plainest ops with one regex each, which is several times quicker than going token by token.

A shortcut is made from a production of the op's form, if each of its symbols is a literal or has a phrase below. It
gives just what the parser would. Where it does not match, the parser does the work, and reports any mistake.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from pyopt.ir import Error, Type
from pyopt.syntax.reductions import ATTRIBUTE_RULES
from pyopt.syntax.tables import Production, Tables
from pyopt.syntax.tree import BUILDERS, FormNode, Name

WORD_END = r"(?![\w$.])"
VALUE = r"%[\w$.-]++(?:#\d+)?+"
SCALAR = rf"(?:i\d\d?|f16|f32|f64|bf16|index){WORD_END}"
TYPE = rf"(?:{SCALAR}|(?:memref|tensor|vector)<(?:(?:\d+|\?)x)*+{SCALAR}>)"
VALUES, TYPES = f"{VALUE}(?:, {VALUE})*+", f"{TYPE}(?:, {TYPE})*+"
OP_END = r"(?=\n *+(?:\}|%[\w$.-]++ =|[a-z_]++\.|return\b))"  # the next line cannot go on with this op
LEAST_USES = 20  # of a form, before its regexes repay the time that they take to compile
MOST_SHORTCUTS = 2  # for one form: without its optional part, and with it


class Phrase(NamedTuple):
    """A common text for a rule or terminal, and `read(text, offset)`, which gives what the parser would."""

    regex: str
    read: Callable[[str, int], Any]


def _names(text: str, offset: int) -> list[Name]:
    names = []
    for name in text.split(", ") if text else ():
        names.append((name, offset))
        offset += len(name) + len(", ")
    return names


@lru_cache(4096)
def _type(text: str) -> Type:
    type: Type = BUILDERS["SIMPLE_SHAPED" if "<" in text else "SCALAR_TYPE"](text)
    return type


def _types(text: str, _: int = 0) -> list[Type]:
    return list(map(_type, text.split(", ")))


def _typed_values(text: str, offset: int) -> list[Any]:
    names, types = text.split(" : ")
    return [_names(names, offset), _types(types)]


def _typed_values_in_brackets(text: str, offset: int) -> list[Any]:
    start = text.index("(") + 1
    return _typed_values(text[start:-1], offset + start)


def _number(text: str, _: int) -> Any:
    number, type = text.split(" : ")
    return BUILDERS["number_attribute"](float(number) if "." in number else int(number), _type(type))


PHRASES = {
    "VALUE": Phrase(VALUE, lambda name, offset: (name, offset)),
    "values": Phrase(f"(?:{VALUES})?+", _names),
    "some{VALUE}": Phrase(VALUES, _names),
    "type": Phrase(TYPE, lambda text, _: _type(text)),
    "types": Phrase(TYPES, _types),
    "keyword": Phrase(rf"[a-z_]++{WORD_END}", lambda word, _: word),
    "arith_literal": Phrase(rf"-?\d{{1,20}}(?:\.\d++(?:e[-+]\d++)?)? : {SCALAR}", _number),
    "linalg_settings": Phrase("", lambda *_: []),
    "linalg_ins": Phrase(rf"ins\({VALUES} : {TYPES}\)", _typed_values_in_brackets),
    "linalg_outs": Phrase(rf"outs\({VALUES} : {TYPES}\)", _typed_values_in_brackets),
}


class Shortcut:
    def __init__(self, production: Production, literals: dict[str, str]) -> None:
        """`literals` has the text of each terminal that is one."""
        pieces, groups = [], {}
        for position, symbol in enumerate(production.expansion):
            if symbol in PHRASES:
                groups[position] = len(groups) + 1
                pieces.append(f"({PHRASES[symbol].regex})")
            elif symbol in literals:
                pieces.append(re.escape(literals[symbol]) + WORD_END * literals[symbol][-1].isalnum())
        self.match = re.compile("".join(f" ?+{piece}" for piece in pieces) + OP_END, re.ASCII).match
        parts = [(position, symbol) for position, symbol in production.parts if symbol not in ATTRIBUTE_RULES]
        self.blank: list[Any] = [None, *(literals.get(symbol) for _, symbol in parts)]  # a FormNode, to be filled in
        self.gaps = [
            (number, groups[position], PHRASES[symbol].read)
            for number, (position, symbol) in enumerate(parts, 1)
            if position in groups
        ]


class Shortcuts:
    """Those of one form."""

    def __init__(self, form: str, tables: Tables) -> None:
        self.form, self.tables = form, tables
        self.uses = 0
        self.shortcuts: list[Shortcut] = []

    def parse(self, text: str, position: int) -> tuple[FormNode, int] | None:
        """The node of the form that starts there, and where it ends."""
        for shortcut in self.shortcuts:
            if found := shortcut.match(text, position):
                node = shortcut.blank.copy()
                try:
                    for number, group, read in shortcut.gaps:
                        node[number] = read(found[group], found.start(group))
                except Error:
                    return None
                return node, found.end()
        self.uses += 1
        if self.uses == LEAST_USES:
            self._make()
        return None

    def _make(self) -> None:
        literals = {terminal: text for text, terminal in self.tables.literals.items()}
        known = {*PHRASES, *literals, *ATTRIBUTE_RULES}
        productions = (Production(*fields) for fields in self.tables.productions if fields[0] == self.form)
        plain = sorted((each for each in productions if known.issuperset(each.expansion)), key=lambda each: each.length)
        self.shortcuts = [Shortcut(production, literals) for production in plain[:MOST_SHORTCUTS]]
