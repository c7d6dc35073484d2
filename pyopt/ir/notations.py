"""How numbers, words, lists, types and attributes are written in a format. The rules are those of grammar/."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyopt.ir.attributes import ArrayAttr, DictionaryAttr, SymbolRef, quote
from pyopt.ir.diagnostics import Error, did_you_mean
from pyopt.ir.formats import Directive, Notation


def one_of(word: str, cases: Sequence[str]) -> str:
    if word not in cases:
        raise Error(f"expected one of {', '.join(cases)}, found '{word}'{did_you_mean(word, cases)}")
    return word


def keyword(cases: Sequence[str], show: Callable[[str], str] = str) -> Notation:
    """`slt`, which may also be written `"slt"`."""
    return Notation("keyword", lambda word: one_of(word, cases), lambda word, _: show(word))


def either(false: str, true: str) -> Notation:
    """One of two keywords, for a bool."""
    return Notation("keyword", lambda word: one_of(word, (false, true)) == true, lambda is_so, _: (false, true)[is_so])


def separated(item: Notation) -> Notation:
    """`1, 2, 3`, for a tuple."""
    return Notation(
        f"any{{{item.rule}}}",
        lambda items: tuple(map(item.read, items)),
        lambda items, show: ", ".join([item.show(each, show) for each in items]),
    )


def bracketed(item: Notation) -> Notation:
    """`[1, 2, 3]`, for a tuple."""
    inner = separated(item)
    return Notation(f"bracketed{{{item.rule}}}", inner.read, lambda items, show: f"[{inner.show(items, show)}]")


def mixed_list(rule: str, brackets: str) -> Directive:
    """For a variadic operand and its static twin, written as one list of values and numbers: `[%n, 4]`."""

    def read(items: list[Any]) -> tuple[Any, ...]:
        static = tuple([item if isinstance(item, int) else None for item in items])
        return [item for item in items if not isinstance(item, int)], static

    def joined(values: Sequence[Any], static: Sequence[int | None]) -> list[Any]:
        dynamic = iter(values)
        return [next(dynamic) if number is None else number for number in static]

    return Directive(rule, read, lambda p, values, static: brackets.format(p.list(joined(values, static))))


def _itself(rule: str, read: Callable[[Any], Any] = lambda attribute: attribute) -> Notation:
    return Notation(rule, read, lambda attribute, show: show(attribute))


INTEGER = Notation("integer", int, lambda number, _: f"{number:d}")
BOOLEAN = Notation("boolean", bool, lambda truth, _: str(truth).lower())
STRING = Notation("STRING", str, lambda text, _: quote(text))
SYMBOL = Notation("SYMBOL", str, lambda name, _: str(SymbolRef(name)))
TYPE, ATTRIBUTE, MAP = _itself("type"), _itself("attribute"), _itself("affine_reference")
ARRAY = _itself("bracketed{attribute}", lambda items: ArrayAttr(tuple(items)))
DICTIONARY = _itself("dictionary", DictionaryAttr.of)
NAMED = _itself("untyped_attribute")
