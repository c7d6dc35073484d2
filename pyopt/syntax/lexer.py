"""Splits text into tokens with one regex, which is put together from the grammar's terminals."""

from __future__ import annotations

import re

from pyopt.ir import Error
from pyopt.syntax.tables import END, Tables

SPACE = r"\s*+(?://.*+\s*+)*+"
STRAY = "$STRAY"
Kinds = tuple[str, ...]  # the terminals that a token could be, best first

# Terminals that stand for another where they do not fit.
ALSO = {"STRING": ("STRING", "OP_NAME"), "_OLD_MAP": ("_OLD_MAP", "LPAR")}

_BRACKETED = re.compile(r'"(?:[^"\\\n]|\\.)*"|->|[][(){}<>]')
_CLOSERS = dict(zip("<([{", ">)]}", strict=True))


class Lexer(dict[str, Kinds]):
    """Maps a word or a piece of punctuation to its kinds, and remembers the answer."""

    def __init__(self, tables: Tables) -> None:
        self.literals = tables.literals
        self.word_kinds = [(name, re.compile(regex, re.ASCII)) for name, regex, rank in tables.patterns if rank < 0]
        scanned = {name: regex for name, regex, rank in tables.patterns if rank >= 0}
        marks = sorted((text for text in self.literals if not re.fullmatch(scanned["WORD"], text)), key=len)[::-1]
        scanned |= {"$MARK": "|".join(map(re.escape, marks)), END: r"\Z", STRAY: r"[\s\S]"}
        groups = [f"({regex})" for regex in scanned.values()]
        # By the number of the group that matched. Words and marks have None here: look them up by their text.
        special: dict[str, Kinds | None] = {"WORD": None, "$MARK": None, **ALSO}
        self.group_kinds = [None, *(special.get(name, (name,)) for name in scanned)]
        self.scan_statement = re.compile(f"{SPACE}(?:{'|'.join(groups)})", re.ASCII).match
        # Trying RESULTS at every operand would take quadratic time on a long list of them.
        groups[list(scanned).index("RESULTS")] = "((?!))"
        self.scan = re.compile(f"{SPACE}(?:{'|'.join(groups)})", re.ASCII).match

    def __missing__(self, text: str) -> Kinds:
        keyword = [self.literals[text]] if text in self.literals else []
        kinds = self[text] = (*keyword, *(name for name, regex in self.word_kinds if regex.fullmatch(text)))
        return kinds


def end_of_brackets(text: str, start: int) -> int:
    """Where the <...> that opens at `start` ends, whatever it holds."""
    expected = []
    for found in _BRACKETED.finditer(text, start):
        mark = found[0]
        if mark in _CLOSERS:
            expected.append(_CLOSERS[mark])
        elif len(mark) == 1 and mark != expected.pop():
            break
        if not expected:
            return found.end()
    raise Error("unbalanced '<' in a dialect's type or attribute")
