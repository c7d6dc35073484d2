r"""Makes a shortcut from one line, by running the parser on a stack that holds Python code instead of values.

For `%x = arith.addf %a, %b : f32`, the regex is `(%\w+) = ([\w.]+) (%\w+), (%\w+) : ([bfi]\w+)`, and the function:

    def make_moves(found):
        if states[-1] is after_ops:
            value0 = scalar_type(found[5])
            form = [None, (found[3], found.start(3)), ",", (found[4], found.start(4)), ..., value0]
            op = [(found[1], found.start(1)), (found[2], found.start(2), spellings[found[2]]), form, None]
            values[-1] = iadd(values[-1], [op])
            return True
        return False
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from pyopt.syntax.code import Code
from pyopt.syntax.parser import MOST_STATES, Parser
from pyopt.syntax.regexes import compile_regex
from pyopt.syntax.states import Reduction

# For each regex, a function that takes a match and makes the moves. It gives False if the stack does not fit them.
Shortcuts = dict[re.Pattern[str], Callable[[re.Match[str]], bool]]

# The parser looks one token ahead, so a shortcut is taken only if the next line starts with one of these.
STARTERS = (" RESULTS", " LABEL", " STRING", " ATTRIBUTE_DEFINITION", "}", "return", "any.op")
# From the end of a line to such a start. The group is the op's name, or whatever else the line starts with.
NEXT_LINE = (
    r'\n\s*+(?://.*+\s*+|)(?=(?:%[\w$.-]++(?::\d++|) = |)([a-z_]++\.[\w$.]++|[}^]|return(?=\s)|"[\w.]++"|#(?=\w++ =)))'
)
LONGEST_LINE = 1000
DEEPEST_LIST = 50  # Python limits how deep brackets may nest
# The terminals whose text may vary. Where the token fits a short regex here, that stands for the grammar's, which
# would take longer to compile. Where it lets more through, the terminal's builder refuses that.
VARIABLE = {
    "OP_NAME": r"[\w$.]++",
    "RESULTS": r"%\w++",
    "VALUE": r"%\w++",
    "SYMBOL": r"@[a-z]\w*+",
    "INTEGER": r"\d++",
    "SCALAR_TYPE": r"[bfi]\w++",
    "SIMPLE_SHAPED": r"[mtv]\w++<[\w?]++>",
    "FLOAT": r"\d++\.\d++e[-+]\d++",
    "STRING": r'"\w*+"',
    "SIMPLE_MAP": r"affine_map<[^>]++>[^>]++>",
    **dict.fromkeys(("DENSE", "LABEL", "ATTRIBUTE_DEFINITION"), ""),
    **dict.fromkeys(("MEMREF_SHAPE", "TENSOR_SHAPE", "VECTOR_SHAPE"), ""),
}


def end_line(parser: Parser, position: int) -> None:
    """Make the reductions that all of the STARTERS call for. Shortcuts start and end at this point."""
    while reduction := parser.automaton.reduction_for_all(parser.states[-1], STARTERS):
        parser.reduce(reduction, position)


class Unrecordable(Exception):
    """Another line that looks like this one might be parsed otherwise."""


class Expression:
    """Python code, for a value that will differ from line to line."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __iter__(self) -> Iterator[Expression]:
        """For where a rule splices it in."""
        yield Expression(f"*{self.code}")


@lru_cache(64)
def _top_values(count: int) -> tuple[Expression, ...]:
    return tuple(Expression(f"values[{index}]") for index in range(-count, 0))


class Recorder(Parser):
    def __init__(self, parser: Parser, start: int, end: int, name_start: int) -> None:
        super().__init__(parser.source, parser.definitions)
        depth = len(parser.states)
        if depth > MOST_STATES or end - start > LONGEST_LINE:
            raise Unrecordable
        self.states, self.values, self.starts = [*parser.states], [*_top_values(depth)], [*parser.starts]
        self.untouched = depth  # the number of entries that no reduction has replaced
        self.deepest = depth - 1  # the deepest state that has mattered
        self.regex, self.groups = "", 0
        self.covered, self.end = start, end  # how far the regex goes so far, and where the line ends
        self.name_start = name_start  # where the name stands that the shortcut will be looked up under
        self.calls: list[str] = []  # a statement for each call of a builder
        stack = {"states": parser.states, "values": parser.values, "starts": parser.starts}
        self.code = Code(spellings=parser.definitions.spellings, **stack)

    def add_to(self, shortcuts: Shortcuts) -> None:
        before, code = self.states.copy(), self.code
        self.advance(self.covered, self.end)
        end_line(self, self.end)
        comment = r" *+(?://.*+)?" if self.covered < self.end else ""
        regex = compile_regex(self.regex + comment + NEXT_LINE)

        kept, top, growth = self.untouched, before[self.deepest :], len(self.states) - len(before)
        fits = f"states[-1] is {code.name(top[0])}" if len(top) == 1 else f"states[-{len(top)}:] == {code.name(top)}"
        with code.when(fits):
            for statement in self.calls:
                code.add(statement)
            if self.states == before and kept == len(before) - 1:  # as after one more op in a block
                code.add(f"values[-1] = {self.write(self.values[-1])}")
            else:
                replaced = f"[{kept - len(before)}:]" if kept < len(before) else "[len(states):]"
                code.add(f"values{replaced} = {self.write(self.values[kept:])}")
                code.add(f"states{replaced} = {code.name(self.states[kept:])}")
                # Only errors need `starts`, so all that a line leaves unfinished is said to start with the line.
                code.add(f"del starts[{growth}:]" if growth < 0 else f"starts.extend([found.start()] * {growth})")
            code.add("return True")
        # Such a line may have come up before, on another stack.
        code.add(f"return {code.name(shortcuts[regex])}(found)" if regex in shortcuts else "return False")
        shortcuts[regex] = code.function(["found"])

    def write(self, value: Any, depth: int = 0) -> str:
        if depth > DEEPEST_LIST:
            raise Unrecordable
        if isinstance(value, Expression):
            return value.code
        if type(value) in (list, tuple):
            items = "".join([f"{self.write(item, depth + 1)}, " for item in value])
            return f"[{items}]" if type(value) is list else f"({items})"
        return "None" if value is None else self.code.name(value)

    # The methods of Parser that it overrides.

    def reduce(self, rule: Reduction, next_start: int) -> None:
        bottom = len(self.states) - rule.length
        self.untouched = min(self.untouched, bottom)
        self.deepest = min(self.deepest, bottom if rule.grows else bottom - 1)  # a list that grows keeps its state
        super().reduce(rule, next_start)

    def call(self, builder: Callable[..., Any], *arguments: Any) -> Expression:
        written = [self.write(argument) for argument in arguments]
        name = f"value{len(self.calls)}"
        # Tokens are built first, so that if a builder refuses one, no list has grown yet.
        is_token = written == [f"found[{self.groups}]"]
        self.calls.insert(
            0 if is_token else len(self.calls), f"{name} = {self.code.name(builder)}({', '.join(written)})"
        )
        return Expression(name)

    def take(self, terminal: str, start: int, end: int) -> tuple[Expression | str, Expression | None]:
        """Add the token to the regex."""
        if end > self.end:
            raise Unrecordable
        word, gap = self.source.text[start:end], self.source.text[self.covered : start]  # only blanks lie between
        self.covered = end
        if not (pattern := self.pattern_for(terminal, word)):
            self.regex += gap + re.escape(word)
            return word, None
        self.regex += f"{gap}({pattern})"
        self.groups += 1
        return Expression(f"found[{self.groups}]"), Expression(f"found.start({self.groups})")

    def pattern_for(self, terminal: str, word: str) -> str | None:
        """None for a token that must stay as it is."""
        if terminal == "NAMED_ATTRIBUTE":
            return r"#\w++" if word[1:].isidentifier() else None
        if terminal == "OP_NAME" and word.startswith('"'):
            terminal = "STRING"
        if terminal not in VARIABLE:
            return None
        if (short := VARIABLE[terminal]) and compile_regex(short).fullmatch(word):
            return short
        return f"(?>{self.automaton.lexer.patterns[terminal]})"

    def op_name(self, name: Any, offset: Any, start: int, end: int) -> tuple[Any, str]:
        """The shortcut serves each op of this form, by the name that it is looked up under."""
        _, form = super().op_name(name, offset, start, end)
        if start != self.name_start or self.source.text[start:end] not in self.definitions.spellings:
            raise Unrecordable
        return (name, offset, Expression(f"spellings[{name.code}]")), form
