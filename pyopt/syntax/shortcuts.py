"""Parses a long text a line at a time, which is several times quicker than going token by token.

Most lines differ from an earlier one only in their names, numbers and types, and from the same states the parser makes
the same moves for them all. So recorder.py turns a line into a *shortcut*: a regex for the lines that are like it, and
a function that makes those moves. A line that has no shortcut, or has a mistake, is left to the parser.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from pyopt.ir import Error, Source
from pyopt.syntax.forms import GENERIC_FORM
from pyopt.syntax.parser import Parser
from pyopt.syntax.recorder import NEXT_LINE, Recorder, Shortcuts, Unrecordable, end_line
from pyopt.syntax.regexes import compile_regex
from pyopt.syntax.tree import Definitions

next_line = compile_regex(NEXT_LINE).match
RECORDED_MISSES = range(2, 50, 2)  # of lines that start alike. A rare line does not repay a shortcut.


class LineParser(Parser):
    def __init__(self, source: Source, definitions: Definitions) -> None:
        super().__init__(source, definitions)
        self.shortcuts: dict[str, Shortcuts] = defaultdict(dict)  # by what their lines start with
        self.misses = Counter[str]()

    def skip_ahead(self, position: int) -> int:
        text, shortcuts = self.source.text, self.shortcuts
        line: Any = next_line(text, text.rfind("\n", 0, position))
        if not line or line.end() != position:
            return position
        end_line(self, position)
        with suppress(Error):
            while True:
                # A shortcut's regex ends with NEXT_LINE, so the last group of either says what the next line is.
                for regex, make_moves in shortcuts[line[line.lastindex]].items():
                    if (found := regex.match(text, position)) and make_moves(found):
                        line, position = found, found.end()
                        break
                else:
                    if not self.record(position, *line.span(line.lastindex)):
                        break
        return position

    def record(self, start: int, key_start: int, key_end: int) -> bool:
        """Count a line that has no shortcut. Gives whether it may have one now."""
        text, key = self.source.text, self.source.text[key_start:key_end]
        spelling = self.definitions.spellings.get(key)
        if spelling and spelling.rule != GENERIC_FORM:  # ops of one custom form share their shortcuts
            name, key = key, spelling.rule
            if self.shortcuts[name] is not self.shortcuts[key]:
                self.shortcuts[name] = self.shortcuts[key]
                return True
        self.misses[key] += 1
        end = text.find("\n", start)
        if self.misses[key] in RECORDED_MISSES and end > 0 and next_line(text, end):
            with suppress(Unrecordable):
                Recorder(self, start, end, key_start).add_to(self.shortcuts[key])
                return True
        return False
