"""Parses a long text a line at a time, which is several times quicker than going token by token.

Most lines differ from an earlier one only in their names, numbers and types, and from the same states the parser makes
the same moves for them all. So recorder.py turns a line into a *shortcut*: a regex for the lines that are like it, and
a function that makes those moves. A line that has no shortcut, or has a mistake, is left to the parser.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from contextlib import suppress

from pyopt.ir import Error, Source
from pyopt.syntax.forms import GENERIC_FORM
from pyopt.syntax.parser import Parser
from pyopt.syntax.recorder import Recorder, Shortcuts, Unrecordable, end_line
from pyopt.syntax.tree import Definitions

# From the end of a line to the first token of the next, which must be one of the recorder's STARTERS. The group is
# the op's name, or whatever else the line starts with.
NEXT_LINE = re.compile(
    r'\n\s*+(?://.*+\s*+|)(?=(?:%[\w$.-]++(?::\d++|) = |)([a-z_]++\.[\w$.]++|[}^]|return(?=\s)|"[\w.]++"|#(?=\w++ =)))',
    re.ASCII,
)
RECORDED_MISSES = range(2, 50, 2)  # of lines that start alike. A rare line does not repay a shortcut.


class LineParser(Parser):
    def __init__(self, source: Source, definitions: Definitions) -> None:
        super().__init__(source, definitions)
        self.shortcuts: dict[str, Shortcuts] = defaultdict(dict)  # by what their lines start with
        self.misses = Counter[str]()

    def skip_ahead(self, position: int) -> int:
        text, shortcuts, next_line = self.source.text, self.shortcuts, NEXT_LINE.match
        line = next_line(text, text.rfind("\n", 0, position))
        if not line or line.end() != position:
            return position
        end_line(self, position)
        with suppress(Error):
            while True:
                for regex, make_moves in shortcuts[line[1]].items():
                    found = regex.match(text, position)
                    if found and (following := next_line(text, found.end())) and make_moves(found):
                        line, position = following, following.end()
                        break
                else:
                    if not self.record(line):
                        break
        return position

    def record(self, line: re.Match[str]) -> bool:
        """Count a line that has no shortcut. Gives whether it may have one now."""
        text, key = self.source.text, line[1]
        spelling = self.definitions.spellings.get(key)
        if spelling and spelling.rule != GENERIC_FORM:  # ops of one custom form share their shortcuts
            name, key = key, spelling.rule
            if self.shortcuts[name] is not self.shortcuts[key]:
                self.shortcuts[name] = self.shortcuts[key]
                return True
        self.misses[key] += 1
        end = text.find("\n", line.end())
        if self.misses[key] in RECORDED_MISSES and end > 0 and NEXT_LINE.match(text, end):
            with suppress(Unrecordable):
                Recorder(self, line.end(), end, line.start(1)).add_to(self.shortcuts[key])
                return True
        return False
