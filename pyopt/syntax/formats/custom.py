"""The rule and the reader for the format of a type or an attribute, which prints itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pyopt.ir import Attribute, Error
from pyopt.ir.custom import Custom
from pyopt.ir.formats import Element
from pyopt.syntax.code import once_per_class
from pyopt.syntax.formats.rules import Rule


@once_per_class
def rule_of_custom(kind: type[Custom]) -> Rule:
    try:
        _check(kind)
        return Rule(kind.elements(), lambda element, _: kind.parameter_notations()[element.text].rule)
    except Error as error:
        raise Error(f"in the format of '{kind.full_name}': {error.diagnostic.message}") from None


def _check(kind: type[Custom]) -> None:
    leaves = list(_leaves(kind))
    if any(leaf.role == "directive" or leaf.role == "any order" for leaf in leaves):
        raise Error("only parameters, literals and optional groups can stand here")
    if leaves and (leaves[0].text, leaves[-1].text) != ("<", ">"):
        raise Error("it must start with '<' and end with '>'")
    if sorted(leaf.text for leaf in leaves if leaf.role == "variable") != sorted(kind.parameter_notations()):
        raise Error(f"each of the parameters {list(kind.parameter_notations())} must appear once, and nothing else")
    for leaf in leaves:
        if leaf.role == "variable" and leaf not in kind.elements() and not hasattr(kind, leaf.text):
            raise Error(f"'${leaf.text}' stands in a group, so it needs a default")


def _leaves(kind: type[Custom]) -> Iterator[Element]:
    return (leaf for element in kind.elements() for leaf in element.walk() if leaf.role not in ("optional", "clause"))


def read_custom(kind: type[Custom], parts: Sequence[Any]) -> Attribute:
    given = [(leaf.text, part) for leaf, part in zip(_leaves(kind), parts, strict=True) if leaf.role == "variable"]
    return kind(**{name: kind.parameter_notations()[name].read(part) for name, part in given if part is not None})
