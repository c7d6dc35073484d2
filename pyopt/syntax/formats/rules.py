"""Writes the Lark rule of a format.

A rule is named after its own text. So ops with equal formats share one, and a parser that has a rule of that name
is sure to have the right one.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable

from pyopt.ir import Error, Operation, Property
from pyopt.ir.fields import OperandField, RegionField
from pyopt.ir.formats import Element
from pyopt.syntax.code import once_per_class
from pyopt.syntax.formats.layout import ATTRIBUTES, Layout, layout_of

SYMBOL = re.compile(r"\w+|\w+\{[\w{}]+\}")


class Rule:
    """`symbol(element, opens_group)` gives the grammar for a variable or a directive, if it has any text.

    The rule keeps all its tokens, and an absent group leaves None for each, so every part has a fixed position.
    """

    def __init__(self, elements: list[Element], symbol: Callable[[Element, bool], str]) -> None:
        self._symbol = symbol
        self.definitions: list[str] = []  # those of its helpers, and last its own
        self.name = self._define("!", self._sequence(elements, in_group=False), "form")

    def _define(self, prefix: str, body: str, suffix: str) -> str:
        name = f"format_{zlib.crc32(body.encode()):08x}_{suffix}"
        self.definitions.append(f"{prefix}{name}: {body}".rstrip())
        return name

    def _sequence(self, elements: list[Element], in_group: bool) -> str:
        symbols: list[str] = []
        for element in elements:
            if symbol := self._element(element, in_group and not symbols):
                symbols.append(symbol)
        return " ".join(symbols)

    def _element(self, element: Element, opens_group: bool) -> str:
        if element.role == "literal":
            return f'"{element.text}"'
        if element.role == "optional":
            return f"[{self._sequence(element.parts[0].parts, in_group=True)}]"
        if element.role == "any order":
            clauses = [self._sequence(clause.parts, in_group=True) for clause in element.parts]
            if not all(clause.startswith('"') and " [" not in clause for clause in clauses):
                raise Error("each of the clauses in (a | b)* must start with a keyword, and hold no group")
            return self._define("!", f"({' | '.join(clauses)})*", "clauses")
        symbol = self._symbol(element, opens_group)
        return symbol if not symbol or SYMBOL.fullmatch(symbol) else self._define("?", symbol, "part")


@once_per_class
def rule_of(kind: type[Operation]) -> Rule:
    layout = layout_of(kind)
    return Rule(layout.elements, lambda element, opens_group: _symbol(layout, element, opens_group))


def _symbol(layout: Layout, element: Element, opens_group: bool) -> str:
    if element in layout.directives:
        return layout.directives[element].rule
    if element.text in ATTRIBUTES:
        return element.text
    if layout.is_flag(element):
        return ""
    [slot] = layout.slots[element]
    in_group = element not in layout.elements
    if slot.holds == "types":
        return "types" if in_group or not all(field.is_variadic for field in slot.fields) else "any{type}"
    if slot.holds == "type":
        return "maybe{type}" if not in_group and all(field.is_optional for field in slot.fields) else "type"
    [field] = slot.fields
    if isinstance(field, Property):
        return field.codec.notation.rule
    item = "VALUE" if isinstance(field, OperandField) else "region" if isinstance(field, RegionField) else "LABEL"
    if field.is_optional:
        return item if in_group else f"maybe{{{item}}}"
    if field.is_variadic:
        if item == "VALUE":
            return "some{VALUE}" if opens_group else "values"
        return f"some{{{item}}}" if in_group else f"any{{{item}}}"
    return item
