"""What an op's docstring says: a sentence, perhaps more, and an example as its last paragraph.

A family's docstring serves its members if it has a placeholder: `{name}` stands for the name of each, `{dialect}` for
its dialect, and likewise any attribute or method of the class.
"""

from __future__ import annotations

import re
import textwrap
from inspect import cleandoc, ismethod

from pyopt.ir.fields import REQUIRED, Field, Flag, OperandField, Property, RegionField, ValueField
from pyopt.ir.operation import Operation

PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _paragraphs(kind: type[Operation], base: type) -> tuple[list[str], str]:
    """The prose and the example in the docstring of the class or of one of its bases."""

    def fill_in(placeholder: re.Match[str]) -> str:
        fact = getattr(kind, placeholder[1], None)
        return fact if isinstance(fact, str) else str(fact()) if ismethod(fact) else placeholder[0]

    text = cleandoc(base.__doc__ or "").replace("{dialect}", kind.name.partition(".")[0])
    paragraphs = PLACEHOLDER.sub(fill_in, text).split("\n\n")
    is_example = len(paragraphs) > 1 and kind.name.rpartition(".")[2] in paragraphs[-1] and paragraphs[-1][-1] != "."
    example = textwrap.dedent(paragraphs.pop()) if is_example else ""
    return [" ".join(paragraph.split()) for paragraph in paragraphs if paragraph], example


def _documented(kind: type[Operation]) -> list[type]:
    return [kind, *(base for base in kind.__mro__[1:] if PLACEHOLDER.search(base.__doc__ or ""))]


def description(kind: type[Operation]) -> list[str]:
    """Its paragraphs, of which the first says what the op is."""
    return next((prose for base in _documented(kind) if (prose := _paragraphs(kind, base)[0])), [])


def summary(kind: type[Operation]) -> str:
    return next(iter(description(kind)), "")


def example(kind: type[Operation]) -> str:
    """MLIR text, which may use values that it does not define."""
    return next((text for base in _documented(kind) if (text := _paragraphs(kind, base)[1])), "")


def describe_field(field: Field) -> str:
    """`variadic operand: index`"""
    count = "optional " if field.is_optional else "variadic " if field.is_variadic else ""
    if isinstance(field, ValueField):
        constraint = field.constraint
        relation = f"{'follows from' if constraint.derive else 'is'} that of {constraint.source}"
        what = f"its type {relation}" if constraint.source else constraint.summary
        return f"{count}{'operand' if isinstance(field, OperandField) else 'result'}: {what}"
    if isinstance(field, Property):
        key = f" {field.key}" if field.key else ""
        if isinstance(field, Flag):
            return f"flag{key}"
        return f"{'optional ' * (field.default is not REQUIRED)}property{key}: {field.codec.summary}"
    return count + ("region" if isinstance(field, RegionField) else "successor")
