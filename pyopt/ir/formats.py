"""The little language in which an op, a type or an attribute says how it is written.

docs/defining-ops.md describes it. For example:

    $input ([ $dynamic_sizes ])? attrs : type($result)

This file only splits a format into its elements. syntax/formats/ makes a rule, a reader and a printer of them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

from pyopt.ir.diagnostics import Error

Role = Literal["literal", "variable", "directive", "optional", "any order", "clause", "space"]
TOKEN = re.compile(r"'[^' ]+'|\$\w+|\w+\(?|\)[?*]|->|\S")
VARIABLE_WORDS = ("attrs", "keyword_attrs", "operands", "results")


class Notation:
    """How a plain value is written in a format: a piece of Lark grammar, and the functions to and from its text.

    `read` gets what the rule gives. `show(value, show)` sends the types and attributes within through `show`.
    """

    def __init__(self, rule: str, read: Callable[[Any], Any], show: Callable[[Any, Any], str]) -> None:
        self.rule, self.read, self.show = rule, read, show


class Directive:
    """How several fields of an op are written together, as in `mixed($sizes, $static_sizes)`.

    `read` gets what the rule gives, and answers with one item for each argument: names for an operand field, types
    for a `type(...)`, and the value of a property. `show(printer, *arguments)` gets values in place of the names.
    """

    def __init__(self, rule: str, read: Callable[[Any], tuple[Any, ...]], show: Callable[..., str]) -> None:
        self.rule, self.read, self.show = rule, read, show


class Element:
    """A piece of a format. The parts of a directive are its arguments, and those of a group are its clauses."""

    def __init__(self, role: Role, text: str = "", parts: list[Element] | None = None) -> None:
        self.role, self.text, self.parts = role, text, parts or []
        self.space = ""  # what is printed before it

    def walk(self) -> Iterator[Element]:
        yield self
        for part in self.parts:
            yield from part.walk()


def parse_format(format: str, abbreviations: Mapping[str, str] = {}) -> list[Element]:
    """Raises an Error for a malformed format."""
    tokens = TOKEN.findall(format)[::-1]
    elements: list[Element] = []
    openings: list[int] = []  # whether a `(` is a literal or starts a group is known only at its `)`
    while tokens:
        token = tokens.pop()
        if token in abbreviations:
            tokens += TOKEN.findall(abbreviations[token])[::-1]
        elif token in (")", ")?", ")*") and not openings:
            raise Error(f"'{token}' closes nothing")
        elif token in (")?", ")*"):
            start = openings.pop()
            elements[start:] = [_group(elements[start + 1 :], any_order=token == ")*")]
        else:
            if token == "(":
                openings.append(len(elements))
            elif token == ")":
                openings.pop()
            elements.append(_element(token, tokens))
    if openings:
        raise Error("a '(' is never closed")
    _lay_out([leaf for element in elements for leaf in _leaves(element)])
    return _without_spaces(elements)


def _element(token: str, tokens: list[str]) -> Element:
    if token in ("~", "_"):
        return Element("space", token)
    if token in VARIABLE_WORDS or (token[0] == "$" and len(token) > 1):
        return Element("variable", token.removeprefix("$"))
    if token == "(" or not token.endswith("("):
        return Element("literal", token)
    directive = Element("directive", token[:-1])
    while tokens and (argument := tokens.pop()) != ")":
        if argument != ",":
            directive.parts.append(_element(argument, tokens))
    if not directive.parts or any(part.role not in ("variable", "directive") for part in directive.parts):
        raise Error(f"{token}...) takes fields; for a keyword, put a space before the bracket")
    return directive


def _group(elements: list[Element], any_order: bool) -> Element:
    clauses = [Element("clause")]
    for element in elements:
        if any_order and element.text == "|":
            clauses.append(Element("clause"))
        else:
            clauses[-1].parts.append(element)
    if not all(any(part.role == "variable" for part in clause.walk()) for clause in clauses):
        raise Error("a group needs a field, which says whether it is there")
    return Element("any order" if any_order else "optional", "", clauses)


def _leaves(element: Element) -> list[Element]:
    if element.role in ("optional", "any order", "clause"):
        return [leaf for part in element.parts for leaf in _leaves(part)]
    return [element]


def _lay_out(leaves: list[Element]) -> None:
    """Put spaces where MLIR puts them in its own formats, unless `~` forbids one or `_` asks for one."""
    wish, after_opening, after_mark = "", False, False
    for leaf in leaves:
        if leaf.role == "space":
            wish = leaf.text
            continue
        if leaf.role == "literal":
            leaf.text = leaf.text.strip("'")
        mark = leaf.text if leaf.role == "literal" and not leaf.text[0].isalnum() else ""
        clings = mark in tuple(">)]}," if after_mark else "<([{>)]},")
        leaf.space = " " * (wish == "_" or not (wish or after_opening or clings))
        wish, after_opening, after_mark = "", mark in tuple("<([{"), bool(mark)


def _without_spaces(elements: list[Element]) -> list[Element]:
    for element in elements:
        element.parts = _without_spaces(element.parts)
    return [element for element in elements if element.role != "space"]
