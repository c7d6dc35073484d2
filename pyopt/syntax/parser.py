"""Runs the grammar's LALR(1) tables over a text, giving the syntax tree.

The loop is ours rather than Lark's because it also does the lexing: which terminal a word is depends on the state.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pyopt.ir import Dialect, Error, Location, Source
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
from pyopt.syntax.forms import UPGRADES, Spelling
from pyopt.syntax.lexer import Lexer, end_of_brackets
from pyopt.syntax.messages import unexpected
from pyopt.syntax.reductions import reducer
from pyopt.syntax.shortcuts import Shortcuts
from pyopt.syntax.spellings import old_spelling_of, spelling_of
from pyopt.syntax.tables import Production, form_token, load_tables
from pyopt.syntax.tree import BUILDERS, NEED_DEFINITIONS, Definitions, OpNode

# What the parser can do with a token.
EMPTY = 0  # a rule of no parts, after which the state is known
RENAME = 1  # a rule of one part, whose value stays as it is
REDUCE = 2
ACCEPT = 3
SHIFT = 4  # from here on, the token is taken. This one keeps its text.
SHIFT_NAME = 5  # its text and offset
SHIFT_BUILT = 6  # what its builder makes of it
SHIFT_OP = 7  # an op's name, and with it the zero-width token of its form
SHIFT_BRACKETED = 8  # a name, with the <...> that follows it

STACK_SIZE = 32 * MAX_NESTING  # no rule has so many parts before a nested one
SHIFTS = {
    **dict.fromkeys(("VALUE", "RESULTS", "LABEL"), SHIFT_NAME),
    **dict.fromkeys(("NAMED_TYPE", "NAMED_ATTRIBUTE"), SHIFT_BRACKETED),
    "OP_NAME": SHIFT_OP,
}
# The move; the next state or the rule's symbol; the rule's length; the function that gathers its parts; the builder.
Action = tuple[int, Any, int, Any, Any]


class MissingRule(Exception):
    """The grammar does not have the rule of some format yet."""


class State:
    """A row of the tables, and what follows from it, which is worked out when it is first needed."""

    __slots__ = ("actions", "follows_ops", "gotos", "row", "starts_op")

    def __init__(self, row: dict[str, int]) -> None:
        self.row, self.starts_op = row, "RESULTS" in row
        self.follows_ops = False  # whether it comes after the list of a block's ops so far
        self.actions: dict[str, Action] = {}  # by token
        self.gotos: dict[str, State] = {}  # by symbol


class Parser:
    def __init__(self, grammar: str) -> None:
        self.tables = load_tables(grammar)
        self.lexer = Lexer(self.tables)
        self.state = cache(lambda number: State(marshal.loads(self.tables.rows[number])))
        self.shortcuts = Shortcuts(self.tables)
        self.kinds, self.reduction = cache(self.lexer.kinds), cache(self._reduction)

    def parse(self, source: Source, definitions: Definitions) -> list[OpNode]:
        return self.run(self.state(self.tables.start), source, definitions)

    def parse_parameters(self, form: str, text: str, definitions: Definitions) -> Any:
        """The parts of a dialect's type or attribute, from the text that follows its name."""
        marked = self.state(self.state(self.tables.start).row["_PARAMETERS"])
        try:
            [(_, *parts)] = self.run(self.enter_form(marked, form), Source(text), definitions)
        except Error as error:
            raise Error(error.diagnostic.message) from None  # the caller knows its place in the whole text
        return parts

    def run(self, state: State, source: Source, definitions: Definitions) -> list[Any]:
        text, goto, upgrading = source.text, self.goto, definitions.upgrading
        lone_marks, parse_plain_ops = self.lexer.lone_marks, self.shortcuts.parse_ops
        spellings: dict[str, Spelling] = {}
        scan, scan_results, terminals = self.lexer.scan, self.lexer.scan_results, self.lexer.terminals
        # Two lists of fixed size, which Python indexes faster than it grows them: the states, and where in the
        # text the value that led to each starts.
        stack, starts, top = [state] * STACK_SIZE, [0] * STACK_SIZE, 0
        values: list[Any] = [definitions, None]  # reductions find these two at the bottom
        position = 0
        try:
            while True:
                start, word = position, text[position : position + 1]
                if word in lone_marks:  # a quarter of all tokens, which need no regex
                    token, position = word, position + 1
                else:
                    found: Any = scan(text, position)
                    start, position = found.end(1), found.end()
                    word = text[start:position]
                    token = terminals[found.lastindex] or word
                    if state.starts_op and token == " VALUE" and (found := scan_results(text, start)):
                        token, word, position = " RESULTS", found[0], found.end()

                while True:  # reduce until the token can be shifted
                    try:
                        move, target, length, gather, build = state.actions[token]
                    except KeyError:
                        state.actions[token] = self.decide(stack[: top + 1], token, word, Location(source, start))
                        continue
                    if move > REDUCE:
                        break
                    if move == EMPTY:
                        top += 1
                        stack[top], starts[top], state = target, start, target
                        values.append(build())
                        continue
                    top -= length
                    if not length:
                        starts[top + 1] = start
                    if move == REDUCE:
                        parts = gather(values)
                        values[top + 2 :] = (build(*parts) if build else [*parts] if type(parts) is tuple else parts,)
                    state = stack[top]
                    top += 1
                    stack[top] = state = state.gotos.get(target) or goto(state, target)

                if state.follows_ops and (end := parse_plain_ops(text, start, spellings, values[-1])) > start:
                    position = end
                    continue
                starts[top + 1] = start
                if move == SHIFT:
                    values.append(word)
                elif move == SHIFT_NAME:
                    values.append((word, start))
                elif move == SHIFT_BUILT:
                    values.append(build(word))
                elif move == SHIFT_OP:
                    if upgrading and word in UPGRADES:
                        spelling = old_spelling_of(word, text, position) or spelling_of(word)
                    else:
                        spelling = spellings.get(word) or spellings.setdefault(word, spelling_of(word))
                    values.append((word, start, spelling))
                    target = target.gotos.get(spelling.rule) or self.enter_form(target, spelling.rule)
                elif move == SHIFT_BRACKETED:
                    if text.startswith("<", position):
                        position = end_of_brackets(text, position)
                    values.append(build(definitions, text[start:position]) if build else text[start:position])
                else:
                    return [item for item in gather(values) if item]  # the others are definitions
                top += 1
                stack[top] = state = target
        except Error as error:
            raise error.at(Location(source, starts[top + 1])) from None
        except IndexError:
            if top + 1 < STACK_SIZE:
                raise
            raise Error(TOO_DEEP, Location(source, position)) from None

    def enter_form(self, named: State, form: str) -> State:
        """The state after an op's name and its form's token. It goes from that form straight to any `form`."""
        if form in named.gotos:
            return named.gotos[form]
        if form_token(form) not in named.row:
            raise MissingRule(form)
        named.gotos[form] = entered = State(self.state(named.row[form_token(form)]).row)
        entered.gotos[form] = self.goto(named, "form")
        return entered

    def decide(self, stack: list[State], token: str, word: str, location: Location) -> Action:
        state, kinds = stack[-1], self.kinds(token)
        kind = next((kind for kind in kinds if kind in state.row), None)
        if kind is None:
            acceptable = [symbol for symbol in state.row if self.fits(stack, symbol)]
            raise Error(unexpected(word, kinds, acceptable, self.tables), location)
        if (entry := state.row[kind]) >= 0:
            if word[:1] == "!" and (dialect := Dialect.of(word)):
                dialect.load("syntax")  # its types may have rules of their own
            build = _builder(kind)
            return SHIFTS.get(kind, SHIFT_BUILT if build else SHIFT), self.goto(state, kind), 0, None, build
        move, symbol, *rest = action = self.reduction(~entry)
        return (move, self.goto(state, symbol), *rest) if move == EMPTY else action  # type: ignore[return-value]

    def fits(self, stack: list[State], symbol: str) -> bool:
        """Whether it could come next. A state also lists what could follow it only in other places."""
        stack = stack.copy()
        while (entry := stack[-1].row.get(symbol)) is not None and entry < 0:
            move, target, length, *_ = self.reduction(~entry)
            if move == ACCEPT:
                break
            del stack[len(stack) - length :]
            stack.append(stack[-1].gotos.get(target) or self.goto(stack[-1], target))
        return entry is not None

    def goto(self, state: State, symbol: str) -> State:
        """The state after a symbol. One that could only rename it, as `plain_type` to `type`, is passed over."""
        target = self.state(state.row[symbol])
        entry, *others = set(target.row.values()) or {0}
        if entry < 0 and not others and (action := self.reduction(~entry))[0] == RENAME:
            target = self.goto(state, action[1])
        target.follows_ops |= symbol == "ops"
        state.gotos[symbol] = target
        return target

    def _reduction(self, number: int) -> Action:
        rule = Production(*self.tables.productions[number])
        gather, build = reducer(rule, _builder(rule.label), rule.label in NEED_DEFINITIONS)
        move = ACCEPT if rule.symbol == "start" else REDUCE if gather else RENAME if rule.length else EMPTY
        return move, rule.symbol, rule.length, gather, build


def _builder(label: str) -> Callable[..., Any] | None:
    if label.lower().startswith("old_"):
        import_module("pyopt.syntax.legacy")
    return BUILDERS.get(label)


@cache
def parser_for(grammar: str) -> Parser:
    return Parser(grammar)
