"""How a rule's value comes from the top of the parser's stack: its parts are gathered, and then built."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from pyopt.syntax.tables import Production

Gather = Callable[[list[Any]], Sequence[Any]]
Build = Callable[..., Any]
Place = tuple[int, str]  # an index into the stack, and the symbol there

DEFINITIONS, NONE = 0, 1  # what lies at the bottom of the stack
ATTRIBUTE_RULES = ("attrs", "keyword_attrs")


def reducer(rule: Production, build: Build | None, wants_definitions: bool) -> tuple[Gather | None, Build | None]:
    """Without a Build, the value is the list of parts. Without a Gather, an empty rule has no parts, and any other
    stands for the top of the stack.
    """
    places = [(NONE if position < 0 else position - rule.length, symbol) for position, symbol in rule.parts]
    if rule.symbol.endswith("_form"):
        return _form_reducer(places)
    if not build and len(places) == 1:
        is_list = _is_spliced(places[0][1])
        if rule.length == 1 and places[0][0] != NONE and (is_list or rule.collapses) and rule.symbol != "start":
            return None, None
        if rule.collapses and not is_list:
            return _gatherer(places), lambda part: part
    if not (places or wants_definitions or rule.length or rule.symbol == "start"):
        return None, build or list
    return _gatherer([(DEFINITIONS, "")] * wants_definitions + places), build


def _is_spliced(symbol: str) -> bool:
    return symbol.startswith("_") and not symbol.isupper()


def _gatherer(places: list[Place]) -> Gather:
    """Picks the kept parts. Those of a `_rule`, which is a list, are spliced in."""
    splice = next((number for number, (_, symbol) in enumerate(places) if _is_spliced(symbol)), None)
    if splice is None:
        indices = [at for at, _ in places]
        if len(indices) > 1:
            return itemgetter(*indices)
        return itemgetter(slice(indices[0], indices[0] + 1 or None) if indices else slice(0))
    before, at, after = _gatherer(places[:splice]), places[splice][0], _gatherer(places[splice + 1 :])
    if splice:
        return lambda stack: [*before(stack), *stack[at], *after(stack)]

    def extend(stack: list[Any]) -> list[Any]:
        """Growing the list in place keeps a long one linear."""
        items: list[Any] = stack[at]
        items += after(stack)
        return items

    return extend


def _form_reducer(places: list[Place]) -> tuple[Gather, Build | None]:
    """Gives a FormNode: the attribute dictionary, and then the other parts."""
    dictionaries = [place for place in places if place[1] in ATTRIBUTE_RULES] or [(NONE, "")]
    count, others = len(dictionaries), [place for place in places if place[1] not in ATTRIBUTE_RULES]

    def merge(*parts: Any) -> list[Any]:
        return [{key: value for entries in parts[:count] if entries for key, value in entries.items()}, *parts[count:]]

    return _gatherer(dictionaries + others), merge if count > 1 else None
