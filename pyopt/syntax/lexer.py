"""Splits text into tokens with one regex, which is put together from the grammar's terminals."""

from __future__ import annotations

import re

from pyopt.ir import Error
from pyopt.syntax.tables import END, Tables

SPACE = r"\s*+(?://.*+(?:\s*+//.*+)*+\s*+|)"  # a branch, since the regex engine is slow to set up a repeated group
STRAY = "$STRAY"
Kinds = tuple[str, ...]  # the terminals that a token could be, best first

# Terminals that stand for another where they do not fit.
ALSO = {"STRING": ("OP_NAME",), "_OLD_MAP": ("LPAR",)}
AMBIGUOUS_MARKS = ("(", "{")
CLOSERS = dict(zip("<([{", ">)]}", strict=True))


class Lexer:
    """`scan` matches the next token. It starts where group 1 ends, and the last group says what it is."""

    def __init__(self, tables: Tables) -> None:
        self.literals = tables.literals
        self.word_patterns = [(name, re.compile(regex, re.ASCII)) for name, regex, rank in tables.patterns if rank < 0]
        scanned = {name: regex for name, regex, rank in tables.patterns if rank >= 0}
        # The parser tries this one itself, and only where an op may start: at every operand, it would be quadratic.
        self.scan_results = re.compile(scanned.pop("RESULTS"), re.ASCII).match
        marks = sorted((text for text in self.literals if not text[-1].isalnum()), key=len, reverse=True)
        self.lone_marks = {mark for mark in ",)[]<>}=" if not any(mark == other[0] != other for other in marks)}
        # Most tokens are marks, so those that start no other terminal are tried first.
        plain = "|".join(re.escape(mark) for mark in marks if mark not in AMBIGUOUS_MARKS)
        others = "|".join(map(re.escape, AMBIGUOUS_MARKS))
        scanned = {"$MARK": plain, **scanned, "$OTHER_MARK": others, END: r"\Z", STRAY: r"[\s\S]"}
        # With each group at the end of its branch, the regex engine can pass over a branch by its first character.
        self.scan = re.compile(
            f"{SPACE}()(?:{'|'.join(f'(?:{regex})()' for regex in scanned.values())})", re.ASCII
        ).match
        # By group. Words and marks have None here, since their kinds depend on their text.
        self.terminals = [
            None,
            None,
            *(None if name in ("WORD", "$MARK", "$OTHER_MARK") else f" {name}" for name in scanned),
        ]

    def kinds(self, token: str) -> Kinds:
        """A token is known by its text, or by its terminal with a space in front."""
        if token[0] == " ":
            return token[1:], *ALSO.get(token[1:], ())
        keyword = [self.literals[token]] if token in self.literals else []
        return *keyword, *(name for name, regex in self.word_patterns if regex.fullmatch(token))


def end_of_brackets(text: str, start: int) -> int:
    """Where the <...> that opens at `start` ends, whatever it holds."""
    expected = []
    for found in re.compile(r'"(?:[^"\\\n]|\\.)*"|->|[][(){}<>]').finditer(text, start):
        mark = found[0]
        if mark in CLOSERS:
            expected.append(CLOSERS[mark])
        elif len(mark) == 1 and mark != expected.pop():
            break
        if not expected:
            return found.end()
    raise Error("unbalanced '<' in a dialect's type or attribute")
