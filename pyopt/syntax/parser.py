"""Runs the grammar's LALR(1) tables over a text, giving the syntax tree.

The loop is ours rather than Lark's because it also does the lexing: which terminal a word is depends on the state.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter
from typing import Any

from pyopt.ir import Error, Location, Source
from pyopt.syntax.forms import form_of
from pyopt.syntax.lexer import Lexer, end_of_brackets
from pyopt.syntax.messages import unexpected
from pyopt.syntax.tables import END, Production, form_token, load_tables
from pyopt.syntax.tree import BUILDERS, NEED_DEFINITIONS, Attributes, Definitions, FormNode, OpNode

Reducer = Callable[[list[Any]], Any]

LOCATED = frozenset({"VALUE", "RESULTS", "LABEL"})  # these become a Name, which knows its offset
BRACKETED = frozenset({"NAMED_TYPE", "NAMED_ATTRIBUTE"})
ATTRIBUTE_RULES = ("attrs", "keyword_attrs")


class Parser:
    def __init__(self, grammar: str) -> None:
        self.tables = load_tables(grammar)
        self.lexer = Lexer(self.tables)
        self.productions = [Production(*fields) for fields in self.tables.productions]
        self.reductions = [(p.symbol, p.length, _reducer(p, BUILDERS.get(p.label))) for p in self.productions]

    def bind(self, definitions: Definitions) -> tuple[list[tuple[str, int, Reducer | None]], dict[str, Any]]:
        """The reductions and the terminals' builders, for one text."""
        builders = BUILDERS | {label: partial(BUILDERS[label], definitions) for label in NEED_DEFINITIONS}
        reductions = list(self.reductions)
        for number, production in enumerate(self.productions):
            if production.label in NEED_DEFINITIONS:
                reductions[number] = (*reductions[number][:2], _reducer(production, builders[production.label]))
        return reductions, builders

    def parse(self, source: Source, definitions: Definitions) -> list[OpNode]:
        reductions, builders = self.bind(definitions)
        text, rows, lexer = source.text, self.tables.rows, self.lexer
        scan, scan_statement, group_kinds = lexer.scan, lexer.scan_statement, lexer.group_kinds
        row = rows[self.tables.start]
        states, values = [row], list[Any]()
        offsets: dict[int, int] = {}  # where the value at each depth of the stack starts
        position = 0
        try:
            while True:
                found: Any = (scan_statement if "RESULTS" in row else scan)(text, position)
                group = found.lastindex
                word = found[group]
                start, position = found.span(group)
                offsets[len(values)] = start
                kinds = group_kinds[group] or lexer[word]

                while True:  # reduce until the token can be shifted
                    for kind in kinds:
                        if (action := row.get(kind)) is not None:
                            break
                    else:
                        raise Error(unexpected(word, kinds, row, self.tables), Location(source, start))
                    if action >= 0:
                        break
                    symbol, length, reducer = reductions[~action]
                    if reducer is None:
                        states[-1] = row = rows[states[-2][symbol]]
                        continue
                    depth = len(values) - length
                    parts = values[depth:]
                    del values[depth:], states[depth + 1 :]
                    values.append(reducer(parts))
                    if symbol == "start" and kind == END:
                        tree: list[OpNode] = values[0]
                        return tree
                    states.append(row := rows[states[-1][symbol]])
                    offsets[depth + 1] = start

                states.append(row := rows[action])
                if kind in LOCATED:
                    values.append((word, start))
                elif kind == "OP_NAME":
                    form = form_of(word, text, position)
                    values += ((word, start), form)
                    states.append(row := rows[row[form_token(form)]])
                else:
                    if kind in BRACKETED and text.startswith("<", position):
                        position = end_of_brackets(text, position)
                        word = text[start:position]
                    values.append(builder(word) if (builder := builders.get(kind)) else word)
        except Error as error:
            raise error.at(Location(source, offsets.get(len(values), position))) from None


@cache
def parser_for(grammar: str) -> Parser:
    return Parser(grammar)


def _reducer(production: Production, builder: Callable[..., Any] | None) -> Reducer | None:
    """The function from the values on the stack to the rule's value; None if that is the top one as it is."""
    parts, length = production.parts, production.length
    if production.symbol.endswith("_form"):
        return _form_reducer(production)
    gather = _gatherer(parts, length)
    if builder is not None:
        return lambda values: builder(*gather(values))
    if len(parts) == 1 and (production.collapses or _is_spliced(parts[0][1])):
        return None if length == 1 else itemgetter(parts[0][0])
    return gather


def _is_spliced(symbol: str) -> bool:
    return symbol.startswith("_") and not symbol.isupper()


def _gatherer(parts: tuple[tuple[int, str], ...], length: int) -> Reducer:
    """Picks the kept parts. Those of a `_rule` are spliced in."""
    positions = [position for position, _ in parts]
    spliced = [_is_spliced(symbol) for _, symbol in parts]
    if not any(spliced):
        if positions == list(range(length)):
            return lambda values: values
        return lambda values: [values[at] if at >= 0 else None for at in positions]

    def gather(values: list[Any]) -> list[Any]:
        gathered: list[Any] = []
        for at, splice in zip(positions, spliced, strict=True):
            if not splice:
                gathered.append(values[at] if at >= 0 else None)
            elif gathered:
                gathered += values[at]
            else:
                gathered = values[at]  # growing it in place keeps a long list linear
        return gathered

    return gather


def _form_reducer(production: Production) -> Reducer:
    gather = _gatherer(tuple(part for part in production.parts if part[1] not in ATTRIBUTE_RULES), production.length)
    dictionaries = [position for position, symbol in production.parts if symbol in ATTRIBUTE_RULES]

    def reduce(values: list[Any]) -> FormNode:
        attributes: Attributes = {}
        for at in dictionaries:
            attributes.update(values[at] or ())
        return FormNode(production.symbol, gather(values), attributes)

    return reduce
