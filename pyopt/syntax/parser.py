"""Runs the LALR(1) automaton over a text, giving the syntax tree.

The loop is ours rather than Lark's because which terminal a word is depends on the state, and on the op's name.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.ir import Dialect, Error, Location, Source
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
from pyopt.syntax.forms import UPGRADES
from pyopt.syntax.lexer import end_of_brackets
from pyopt.syntax.messages import unexpected
from pyopt.syntax.spellings import old_spelling_of, spelling_of
from pyopt.syntax.states import Reduction, Shift, State, current_automaton
from pyopt.syntax.tree import Definitions

MOST_STATES = 32 * MAX_NESTING  # no rule has so many parts before a nested one
NAMES = ("VALUE", "RESULTS", "LABEL")  # the terminals whose values keep their offsets
BRACKETED = ("NAMED_TYPE", "NAMED_ATTRIBUTE")  # those that take in the <...> after them


class Parser:
    """One parse of a text. Its stack is three lists: the states, the value that led to each, and where that starts."""

    def __init__(self, source: Source, definitions: Definitions) -> None:
        self.source, self.definitions = source, definitions
        self.automaton = current_automaton()
        self.states = [self.automaton.start]
        self.values: list[Any] = [None]
        self.starts = [0]
        self.tree: list[Any] | None = None  # the parts of the rule `start`, once the text has ended

    def call(self, builder: Callable[..., Any], *arguments: Any) -> Any:
        """A Recorder (recorder.py) writes each call down instead."""
        return builder(*arguments)

    def parse(self) -> list[Any]:
        text, position = self.source.text, 0
        while self.tree is None:
            position = self.skip_ahead(position)
            position = self.advance(position, text.find("\n", position) + 1 or len(text) + 1)
        return self.tree

    def skip_ahead(self, position: int) -> int:
        """Where a line starts, a subclass may parse some lines in a quicker way. Gives where they end."""
        return position

    def advance(self, position: int, limit: int) -> int:
        """Take the tokens that start before `limit`. Gives where the next one starts."""
        text, states, next_token = self.source.text, self.states, self.automaton.lexer.next_token
        while True:
            token, start, position = next_token(text, position, states[-1].starts_op)
            if start >= limit:
                return start
            action = states[-1].actions.get(token) or self.decide(token, start, position)
            while isinstance(action, Reduction):
                if action.symbol == "start":
                    self.tree = action.value(self.values[1:], self.definitions, self.call)
                    return start
                self.reduce(action, start)
                action = states[-1].actions.get(token) or self.decide(token, start, position)
            try:
                position = self.shift(action, start, position)
            except Error as error:
                raise error.at(Location(self.source, start)) from None

    def decide(self, token: str, start: int, end: int) -> Shift | Reduction:
        automaton, state, word = self.automaton, self.states[-1], self.source.text[start:end]
        if not (terminal := automaton.terminal_for(state, token)):
            acceptable = [symbol for symbol in state.row if automaton.could_follow(self.states, symbol)]
            message = unexpected(word, automaton.lexer.terminals_of(token), acceptable, automaton.tables)
            raise Error(message, Location(self.source, start))
        if word.startswith("!") and (dialect := Dialect.of(word)):
            dialect.load("syntax")  # its types may have rules of their own
        state.actions[token] = automaton.action(state, terminal)
        return state.actions[token]

    def shift(self, action: Shift, start: int, end: int) -> int:
        """Push the token. Gives where it ends."""
        terminal, target, build = action
        text = self.source.text
        if terminal in BRACKETED and text.startswith("<", end):
            end = end_of_brackets(text, end)
        value, offset = self.take(terminal, start, end)
        if terminal in NAMES:
            value = value, offset
        elif terminal == "OP_NAME":
            value, form = self.op_name(value, offset, start, end)
            target = self.automaton.enter_form(target, form)
        elif build:
            value = self.call(build, self.definitions, value) if terminal in BRACKETED else self.call(build, value)
        if len(self.states) > MOST_STATES:
            raise Error(TOO_DEEP)
        self.push(target, value, start)
        return end

    def push(self, state: State, value: Any, start: int) -> None:
        self.states.append(state)
        self.values.append(value)
        self.starts.append(start)

    def take(self, terminal: str, start: int, end: int) -> tuple[Any, Any]:
        """The token's text and its offset."""
        return self.source.text[start:end], start

    def op_name(self, name: Any, offset: Any, start: int, end: int) -> tuple[Any, str]:
        """The OpName, and the rule of its form."""
        text, known = self.source.text, self.definitions.spellings
        word = text[start:end]
        if self.definitions.upgrading and word in UPGRADES:
            spelling = old_spelling_of(word, text, end) or spelling_of(word)
        else:
            spelling = known.get(word) or known.setdefault(word, spelling_of(word))
        return (name, offset, spelling), spelling.rule

    def reduce(self, rule: Reduction, next_start: int) -> None:
        """Replace the rule's symbols, which are on top of the stack, by the rule's own."""
        states, values, starts = self.states, self.values, self.starts
        bottom = len(states) - rule.length
        if not rule.length:
            starts.append(next_start)
        try:
            values[bottom:] = [rule.value(values[bottom:], self.definitions, self.call)]
        except Error as error:
            raise error.at(Location(self.source, starts[bottom])) from None
        states[bottom:] = [self.automaton.goto(states[bottom - 1], rule.symbol)]
        del starts[bottom + 1 :]


def parse_parameters(form: str, text: str, definitions: Definitions) -> list[Any]:
    """The parts of a dialect's type or attribute, from the text that follows its name."""
    parser = Parser(Source(text), definitions)
    automaton = parser.automaton
    parser.push(automaton.enter_form(automaton.goto(automaton.start, "_PARAMETERS"), form), None, 0)
    try:
        [[_, *parts]] = parser.parse()
    except Error as error:
        raise Error(error.diagnostic.message) from None  # the caller knows its place in the whole text
    return list(parts)
