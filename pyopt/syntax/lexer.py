"""Splits text into tokens with one regex, which is put together from the grammar's terminals."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from pyopt.ir import Error
from pyopt.syntax.regexes import compile_regex
from pyopt.syntax.tables import END, Tables

SPACE = r"\s*+(?://.*+(?:\s*+//.*+)*+\s*+|)"  # a branch, since the regex engine is slow to set up a repeated group
STRAY = "$STRAY"
KNOWN_BY_TEXT = ("WORD", "$MARK", "$OTHER_MARK")

# Terminals that stand for another where they do not fit.
ALSO = {"STRING": ("OP_NAME",), "_OLD_MAP": ("LPAR",)}
AMBIGUOUS_MARKS = ("(", "{")
CLOSERS = dict(zip("<([{", ">)]}", strict=True))


class Lexer:
    """A token is known by its text if it is a word or a mark, and otherwise by its terminal with a space in front."""

    def __init__(self, tables: Tables) -> None:
        self.literals = tables.literals
        self.patterns = {name: regex for name, regex, _ in tables.patterns}
        self.word_patterns = [(name, compile_regex(regex)) for name, regex, rank in tables.patterns if rank < 0]
        scanned = {name: regex for name, regex, rank in tables.patterns if rank >= 0}
        # This one is tried only where an op may start: at every operand, it would be quadratic.
        self.scan_results = compile_regex(scanned.pop("RESULTS")).match
        marks = sorted((text for text in self.literals if not text[-1].isalnum()), key=len, reverse=True)
        # Most tokens are marks, so those that start no other terminal are tried first.
        plain = "|".join(re.escape(mark) for mark in marks if mark not in AMBIGUOUS_MARKS)
        others = "|".join(map(re.escape, AMBIGUOUS_MARKS))
        scanned = {"$MARK": plain, **scanned, "$OTHER_MARK": others, END: r"\Z", STRAY: r"[\s\S]"}
        # The token starts where group 1 ends, and the last group says what it is. With each group at the end of its
        # branch, the regex engine can pass over a branch by its first character.
        branches = "|".join(f"(?:{regex})()" for regex in scanned.values())
        self.scan = compile_regex(f"{SPACE}()(?:{branches})").match
        self.by_group = ["", "", *("" if name in KNOWN_BY_TEXT else f" {name}" for name in scanned)]
        self.terminals_of = cache(self._terminals_of)

    def next_token(self, text: str, position: int, starts_op: bool) -> tuple[str, int, int]:
        """The token, and where it starts and ends."""
        found: Any = self.scan(text, position)
        start, end = found.end(1), found.end()
        token = self.by_group[found.lastindex] or text[start:end]
        if starts_op and token == " VALUE" and (found := self.scan_results(text, start)):
            return " RESULTS", start, found.end()
        return token, start, end

    def _terminals_of(self, token: str) -> tuple[str, ...]:
        """The terminals that a token could be, best first."""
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
