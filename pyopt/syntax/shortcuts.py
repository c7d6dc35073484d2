"""Parses the plainest ops with one regex each, which is several times quicker than going token by token.

A shortcut is made from a production of the op's form, if each of its symbols is a literal or has a phrase below. It
gives just what the parser would. Where it does not match, the parser does the work, and reports any mistake.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from pyopt.ir import Error, Type
from pyopt.syntax.forms import Spelling
from pyopt.syntax.reductions import ATTRIBUTE_RULES
from pyopt.syntax.tables import Production, Tables
from pyopt.syntax.tree import BUILDERS, Name, OpNode

WORD_END = r"(?![\w$.])"
VALUE = r"%[\w$.-]++(?:#\d+)?+"
SCALAR = rf"(?:i\d\d?|f16|f32|f64|bf16|index){WORD_END}"
TYPE = rf"(?:{SCALAR}|(?:memref|tensor|vector)<(?:(?:\d+|\?)x)*+{SCALAR}>)"
VALUES, TYPES = f"{VALUE}(?:, {VALUE})*+", f"{TYPE}(?:, {TYPE})*+"
OP_HEAD = re.compile(r"\s*+(?:(%[\w$.-]++ =) )?([\w$.]++)", re.ASCII)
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
        pieces: list[str] = []
        groups: dict[int, int] = {}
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
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.by_form: dict[str, list[Shortcut]] = {}
        self.uses = Counter[str]()

    def parse_ops(self, text: str, position: int, spellings: dict[str, Spelling], ops: list[OpNode]) -> int:
        """Append the plain ops that follow one another from there, if their names are known. Gives where they end."""
        while (head := OP_HEAD.match(text, position)) and (spelling := spellings.get(name := head[2])):
            for shortcut in self.by_form.get(spelling.rule) or self._consider(spelling.rule):
                if found := shortcut.match(text, head.end()):
                    break
            else:
                break
            node = shortcut.blank.copy()
            try:
                for number, group, read in shortcut.gaps:
                    node[number] = read(found[group], found.start(group))
            except Error:
                break
            results = (head[1], head.start(1)) if head[1] else None
            ops.append((results, (name, head.start(2), spelling), node, None))
            position = found.end()
        return position

    def _consider(self, form: str) -> list[Shortcut]:
        """Count a use of a form that has no shortcuts, and make them when that is worth it."""
        self.uses[form] += 1
        if self.uses[form] == LEAST_USES:
            literals = {terminal: text for text, terminal in self.tables.literals.items()}
            known = {*PHRASES, *literals, *ATTRIBUTE_RULES}
            productions = (Production(*fields) for fields in self.tables.productions if fields[0] == form)
            plain = sorted((each for each in productions if known.issuperset(each.expansion)), key=attrgetter("length"))
            self.by_form[form] = [Shortcut(production, literals) for production in plain[:MOST_SHORTCUTS]]
        return self.by_form.get(form, [])
