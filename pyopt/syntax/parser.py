"""Runs the grammar's LALR(1) tables over a text, giving the syntax tree.

The loop is ours rather than Lark's because it also does the lexing: which terminal a word is depends on the state.
"""

from __future__ import annotations

from functools import cache
from typing import Any

from pyopt.ir import Error, Location, Source
from pyopt.syntax.forms import form_of
from pyopt.syntax.lexer import Lexer, end_of_brackets
from pyopt.syntax.messages import unexpected
from pyopt.syntax.reductions import reducer
from pyopt.syntax.tables import Production, form_token, load_tables
from pyopt.syntax.tree import BUILDERS, NEED_DEFINITIONS, Definitions, OpNode

# What the parser can do with a token.
RENAME = 0  # a rule of one part, whose value stays as it is
REDUCE = 1
ACCEPT = 2
SHIFT = 3  # from here on, the token is taken. This one keeps its text.
SHIFT_NAME = 4  # its text and offset
SHIFT_BUILT = 5  # what its builder makes of it
SHIFT_OP = 6  # an op's name, and then the zero-width token of its form
SHIFT_BRACKETED = 7  # a name, with the <...> that follows it

SHIFTS = {
    **dict.fromkeys(("VALUE", "RESULTS", "LABEL"), SHIFT_NAME),
    **dict.fromkeys(("NAMED_TYPE", "NAMED_ATTRIBUTE"), SHIFT_BRACKETED),
    "OP_NAME": SHIFT_OP,
}
# The move; the next state or the rule's symbol; the rule's length; the function that gathers its parts; the builder.
Action = tuple[int, Any, int, Any, Any]


class State:
    """A row of the tables, and what follows from it, which is worked out when it is first needed."""

    __slots__ = ("actions", "gotos", "row")

    def __init__(self, row: dict[str, int]) -> None:
        self.row = row
        self.actions: dict[str, Action] = {}  # by token
        self.gotos: dict[str, State] = {}  # by symbol


class Parser:
    def __init__(self, grammar: str) -> None:
        self.tables = load_tables(grammar)
        self.lexer = Lexer(self.tables)
        self.states = [State(row) for row in self.tables.rows]

    def parse(self, source: Source, definitions: Definitions) -> list[OpNode]:
        text, goto = source.text, self.goto
        scan, scan_results, terminals = self.lexer.scan, self.lexer.scan_results, self.lexer.terminals
        state = self.states[self.tables.start]
        stack = [state]
        values: list[Any] = [definitions, None]  # reductions find these two at the bottom
        starts: dict[int, int] = {}  # where the value at each depth starts in the text
        position = 0
        try:
            while True:
                found: Any = scan(text, position)
                start, position = found.end(1), found.end()
                word = text[start:position]
                token = terminals[found.lastindex] or word
                if token == " VALUE" and "RESULTS" in state.row and (found := scan_results(text, start)):
                    token, word, position = " RESULTS", found[0], found.end()

                while True:  # reduce until the token can be shifted
                    try:
                        move, target, length, gather, build = state.actions[token]
                    except KeyError:
                        state.actions[token] = self.decide(stack, token, word, Location(source, start))
                        continue
                    if move > REDUCE:
                        break
                    if not length:
                        starts[len(values)] = start
                        values.append(build(*gather(values)) if build else [*gather(values)])
                    elif move == REDUCE:
                        parts = gather(values)
                        del values[-length:], stack[-length:]
                        values.append(build(*parts) if build else [*parts] if type(parts) is tuple else parts)
                    else:
                        del stack[-1]
                    state = stack[-1]
                    stack.append(state := state.gotos.get(target) or goto(state, target))

                starts[len(values)] = start
                stack.append(state := target)
                if move == SHIFT:
                    values.append(word)
                elif move == SHIFT_NAME:
                    values.append((word, start))
                elif move == SHIFT_BUILT:
                    values.append(build(word))
                elif move == SHIFT_OP:
                    form = form_token(form_of(word, text, position))
                    values += (word, start), form
                    stack.append(state := state.gotos.get(form) or goto(state, form))
                elif move == SHIFT_BRACKETED:
                    if text.startswith("<", position):
                        position = end_of_brackets(text, position)
                    values.append(build(definitions, text[start:position]) if build else text[start:position])
                else:
                    return [item for item in gather(values) if item]  # the others are definitions
        except Error as error:
            raise error.at(Location(source, starts.get(len(values), position))) from None

    def decide(self, stack: list[State], token: str, word: str, location: Location) -> Action:
        state, kinds = stack[-1], self.lexer.kinds(token)
        kind = next((kind for kind in kinds if kind in state.row), None)
        if kind is None:
            acceptable = [symbol for symbol in state.row if self.fits(stack, symbol)]
            raise Error(unexpected(word, kinds, acceptable, self.tables), location)
        if (entry := state.row[kind]) >= 0:
            build = BUILDERS.get(kind)
            return SHIFTS.get(kind, SHIFT_BUILT if build else SHIFT), self.goto(state, kind), 0, None, build
        return self.reduction(~entry)

    def fits(self, stack: list[State], symbol: str) -> bool:
        """Whether it could come next. A state also lists what could follow it only in other places."""
        stack = stack.copy()
        while (entry := stack[-1].row.get(symbol)) is not None and entry < 0:
            move, target, length, *_ = self.reduction(~entry)
            if move == ACCEPT:
                break
            del stack[len(stack) - length :]
            stack.append(self.goto(stack[-1], target))
        return entry is not None

    def goto(self, state: State, symbol: str) -> State:
        """The state after a symbol. One that could only rename it, as `plain_type` to `type`, is passed over."""
        target = self.states[state.row[symbol]]
        entry, *others = set(target.row.values()) or {0}
        if entry < 0 and not others and (action := self.reduction(~entry))[0] == RENAME:
            target = self.goto(state, action[1])
        state.gotos[symbol] = target
        return target

    def reduction(self, number: int) -> Action:
        rule = Production(*self.tables.productions[number])
        gather, build = reducer(rule, BUILDERS.get(rule.label), rule.label in NEED_DEFINITIONS)
        return (
            ACCEPT if rule.symbol == "start" else REDUCE if gather else RENAME,
            rule.symbol,
            rule.length,
            gather,
            build,
        )


@cache
def parser_for(grammar: str) -> Parser:
    return Parser(grammar)
