"""Writes the printer of a format. For `$input ([ $dynamic_sizes ])? attrs : type($result)` it comes to this:

    def print(p, op):
        text = f" {p[op.operands[0]]}"
        if op.dynamic_sizes:
            text += f"[{p.list(op.dynamic_sizes)}]"
        text += f"{p.attrs(op)} : {p[op.results[0].type]}"
        return text

Text that is always there goes into one f-string, and each group into an `if`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.ir import Operation, Property, Region
from pyopt.ir.fields import REQUIRED, Field, OperandField, RegionField, ResultField
from pyopt.ir.formats import Element
from pyopt.syntax.code import Code, once_per_class
from pyopt.syntax.formats.layout import ATTRIBUTES, Slot, layout_of


@once_per_class
def printer_of(kind: type[Operation]) -> Callable[[Any, Any], str]:
    writer = _PrinterWriter(kind)
    writer.code.add("text = ''")
    writer.write(writer.layout.elements)
    writer.code.add("return text + ' '" if (kind.format or "").endswith(" _") else "return text")
    return writer.code.function(["p", "op"])


class _PrinterWriter:
    def __init__(self, kind: type[Operation]) -> None:
        self.layout, self.code = layout_of(kind), Code(region=region)

    def write(self, elements: list[Element]) -> None:
        """What lies between groups becomes one f-string."""
        template = ""
        for element in elements:
            if element.role in ("optional", "any order"):
                self.append(template)
                template = ""
                for clause in element.parts:
                    with self.code.when(self.is_present(clause)):
                        self.write(clause.parts)
            elif not self.layout.is_flag(element):
                template += self.template(element)
        self.append(template)

    def append(self, template: str) -> None:
        if template:
            self.code.add(f"text += f'{template}'")

    def is_present(self, clause: Element) -> str:
        fields = dict.fromkeys(field for slot in self.layout.slots_in(clause) for field in slot.fields)
        return " or ".join(map(self.has, fields))

    def has(self, field: Field) -> str:
        if isinstance(field, Property):
            return f'"{field.name}" in op.properties and op.{field.name} != {self.code.name(field.default)}'
        if isinstance(field, RegionField) and not field.is_variadic:
            return f"op.regions[{field.span.start}].blocks"
        return _get(field)

    def template(self, element: Element) -> str:
        if element.role == "literal":
            return element.space + element.text.replace("{", "{{").replace("}", "}}")
        if element.text in ATTRIBUTES:
            shown = [field.name for field in self.layout.shown if isinstance(field, Property)]
            arguments = "".join(f', "{name}"' for name in shown) + ", keyword=True" * (element.text == "keyword_attrs")
            has_more = len(shown) < len(self.layout.kind.property_fields)
            return f'{{p.attrs(op{arguments}) if op.attributes{" or op.properties" * has_more} else ""}}'
        slots = self.layout.slots[element]
        if directive := self.layout.directives.get(element):
            text = f"{self.code.name(directive.show)}(p, {', '.join(map(_content, slots))})"
            # A directive may print nothing, and then it needs no space.
            return f'{{" " + shown if (shown := {text}) else ""}}' if element.space else f"{{{text}}}"
        return f"{element.space}{{{self.text(slots[0])}}}"

    def text(self, slot: Slot) -> str:
        if slot.holds == "types" or (slot.holds == "type" and len(slot.fields) == 1 and slot.fields[0].is_optional):
            return f"p.types({_values(slot.fields)})"
        if slot.holds == "type":
            return f"p[{_content(slot)}]"
        [field] = slot.fields
        if isinstance(field, Property):
            return f"{self.code.name(field.codec.notation.show)}({_get(field)}, p.__getitem__)"
        if isinstance(field, RegionField):
            return f'", ".join([region(p, each) for each in op.regions[{self.code.name(field.span)}]])'
        return f"p.list({_values([field])})" if field.is_variadic else f"p[{_get(field)}]"


def _get(field: Field) -> str:
    """Indexing the op's own lists is quicker than going through the field."""
    if isinstance(field, Property) and field.default is REQUIRED:
        return f'op.properties["{field.name}"]'
    if isinstance(field, OperandField | ResultField) and field.span and not field.is_optional:
        index = f"{field.span.start}:{field.span.stop or ''}" if field.is_variadic else field.span.start
        return f"op.{'operands' if isinstance(field, OperandField) else 'results'}[{index}]"
    return f"op.{field.name}"


def _values(fields: list[Field]) -> str:
    """One list of all that is in these fields."""
    if len(fields) == 1 and fields[0].is_variadic and not fields[0].is_optional:
        return _get(fields[0])
    items = (f"*filter(None, [{_get(f)}])" if f.is_optional else "*" * f.is_variadic + _get(f) for f in fields)
    return f"[{', '.join(items)}]"


def _content(slot: Slot) -> str:
    if slot.holds == "types":
        return f"[value.type for value in {_values(slot.fields)}]"
    if slot.holds == "field":
        return _get(slot.fields[0])
    if sure := [field for field in slot.fields if not field.is_variadic]:
        return f"{_get(sure[0])}.type"
    return f"next((value.type for value in {_values(slot.fields)}), None)"


# What the printers call.


def region(p: Any, region: Region) -> str:
    last = region.blocks[0].last if len(region.blocks) == 1 else None
    is_implied = last and region.parent and last.name == region.parent.implied_terminator
    text: str = p.region(region, terminator=not (last and is_implied and not last.operands and not last.attributes))
    return text
