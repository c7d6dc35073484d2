"""The states of the LALR(1) automaton, and what each does with a token: shift it, or first reduce by a rule.

There are thousands, and a text needs few, so each is made from its row of the tables when it is first reached.
"""

import marshal
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from operator import iadd
from typing import Any, NamedTuple

from pyopt.syntax.lexer import Lexer
from pyopt.syntax.tables import Production, form_token, load_tables, whole_grammar
from pyopt.syntax.tree import BUILDERS, NEED_DEFINITIONS

ABSENT = -1  # the position of an [option] that is not there
ATTRIBUTE_RULES = ("attrs", "keyword_attrs")


class MissingRule(Exception):
    """The grammar does not have the rule of some format yet."""


class State:
    def __init__(self, row: dict[str, int]) -> None:
        self.row = row
        self.starts_op = "RESULTS" in row
        self.actions: dict[str, Shift | Reduction] = {}  # by token
        self.gotos: dict[str, State] = {}  # by symbol


class Shift(NamedTuple):
    terminal: str
    target: State
    build: Callable[..., Any] | None


class Reduction:
    """How the values of a rule's symbols become its own: its parts are picked from them, and go to its builder."""

    def __init__(self, rule: Production) -> None:
        self.symbol, self.length = rule.symbol, len(rule.expansion)
        self.build, self.needs_definitions = _builder(rule.label), rule.label in NEED_DEFINITIONS
        parts = list(rule.parts)
        if rule.symbol.endswith("_form"):
            dictionaries = [part for part in parts if part[1] in ATTRIBUTE_RULES]
            parts = (dictionaries or [(ABSENT, "")]) + [part for part in parts if part not in dictionaries]
            self.build = _merging(len(dictionaries)) if len(dictionaries) > 1 else None
        # Growing a list in place keeps the time for a long one linear.
        self.grows = _is_spliced(rule.symbol) and rule.expansion[:1] == (rule.symbol,)
        self.picks = [(position, _is_spliced(symbol)) for position, symbol in parts[self.grows :]]
        self.is_its_part = len(parts) == 1 and not self.build and (rule.collapses or _is_spliced(parts[0][1]))

    def value(self, values: list[Any], definitions: Any, call: Callable[..., Any]) -> Any:
        """`call(function, *arguments)` makes each call, so that a shortcut can write it down instead."""
        if self.is_its_part and (position := self.picks[0][0]) != ABSENT:
            return values[position]
        parts = [definitions] if self.needs_definitions else []
        for position, is_spliced in self.picks:
            if is_spliced:
                parts += values[position]
            else:
                parts.append(None if position == ABSENT else values[position])
        if self.grows:
            return call(iadd, values[0], parts)
        if self.build:
            return call(self.build, *parts)
        return None if self.is_its_part else parts


class Automaton:
    def __init__(self, grammar: str) -> None:
        self.tables = load_tables(grammar)
        self.lexer = Lexer(self.tables)
        self.state = cache(lambda number: State(marshal.loads(self.tables.rows[number])))
        self.reduction = cache(lambda number: Reduction(Production(*marshal.loads(self.tables.productions[number]))))
        self.reduction_for_all = cache(self._reduction_for_all)
        self.start = self.state(self.tables.start)

    def terminal_for(self, state: State, token: str) -> str | None:
        """The first terminal that the token could be and that fits there."""
        for terminal in self.lexer.terminals_of(token):
            if terminal in state.row:
                return terminal
        return None

    def _reduction_for_all(self, state: State, tokens: Iterable[str]) -> Reduction | None:
        """The reduction that each of these tokens calls for, if those that fit there agree on one."""
        entries = {state.row[terminal] for token in tokens if (terminal := self.terminal_for(state, token))}
        return self.reduction(~min(entries)) if len(entries) == 1 and min(entries) < 0 else None

    def action(self, state: State, terminal: str) -> Shift | Reduction:
        if (entry := state.row[terminal]) < 0:
            return self.reduction(~entry)
        return Shift(terminal, self.goto(state, terminal), _builder(terminal))

    def goto(self, state: State, symbol: str) -> State:
        """The state after a symbol. One that could only rename it, as `plain_type` to `type`, is passed over."""
        if symbol not in state.gotos:
            target = self.state(state.row[symbol])
            entry, *others = set(target.row.values()) or {0}
            if entry < 0 and not others:
                rule = self.reduction(~entry)
                if rule.is_its_part and rule.length == 1 and rule.picks[0][0] == 0 and rule.symbol != "start":
                    target = self.goto(state, rule.symbol)
            state.gotos[symbol] = target
        return state.gotos[symbol]

    def enter_form(self, named: State, form: str) -> State:
        """The state after an op's name and its form's token.

        Once the form is read, the grammar would only rename it to `form`, so this state skips that reduction.
        """
        if form not in named.gotos:
            if form_token(form) not in named.row:
                raise MissingRule(form)
            entered = named.gotos[form] = State(self.state(named.row[form_token(form)]).row)
            entered.gotos[form] = self.goto(named, "form")
        return named.gotos[form]

    def could_follow(self, states: list[State], symbol: str) -> bool:
        """Whether it could come next. A state's row also has what could follow that state only in other places."""
        states = states.copy()
        while (entry := states[-1].row.get(symbol)) is not None and entry < 0:
            rule = self.reduction(~entry)
            if rule.symbol == "start":
                break
            del states[len(states) - rule.length :]
            states.append(self.goto(states[-1], rule.symbol))
        return entry is not None


@cache
def automaton_for(grammar: str) -> Automaton:
    return Automaton(grammar)


def current_automaton() -> Automaton:
    """That of pyopt's grammar, with what plugins have added to it."""
    return automaton_for(whole_grammar())


def _is_spliced(symbol: str) -> bool:
    """As in Lark, the parts of a `_rule` count as those of the rule that uses it."""
    return symbol.startswith("_") and not symbol.isupper()


def _builder(label: str) -> Callable[..., Any] | None:
    if label.lower().startswith("old_"):
        import_module("pyopt.syntax.legacy")
    return BUILDERS.get(label)


def _merging(count: int) -> Callable[..., list[Any]]:
    """The builder of a form that has several attribute dictionaries, which makes them one."""

    def merge(*parts: Any) -> list[Any]:
        return [{key: value for entries in parts[:count] if entries for key, value in entries.items()}, *parts[count:]]

    return merge
