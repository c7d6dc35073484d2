"""An op's format, with each element tied to the fields that it shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pyopt.ir import Error, Flag, Operation, Property
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.fields import Field, OperandField, RegionField, SuccessorField, ValueField
from pyopt.ir.formats import Directive, Element, parse_format
from pyopt.ir.notations import mixed_list
from pyopt.ir.types import spell_results
from pyopt.syntax.code import once_per_class

ATTRIBUTES = ("attrs", "keyword_attrs")


DIRECTIVES = {
    "mixed": mixed_list("mixed_indices", "[{}]"),
    "functional_type": Directive(
        "function_type",
        lambda type: (type.inputs, type.results),
        lambda p, inputs, results: f"({p.list(inputs)}) -> {spell_results(results, p.__getitem__)}",
    ),
    "result_types": Directive("result_types", lambda types: (types,), lambda p, types: p.result_types(types)),
}
TAKE_TYPES = ("functional_type", "result_types")  # their arguments need no `type(...)` around them


class Slot:
    """What one thing in the text stands for: a field itself, one type for some fields, or a type for each value."""

    def __init__(self, holds: Literal["field", "type", "types"], fields: list[Any]) -> None:
        self.holds, self.fields = holds, fields


class Layout:
    """Raises an Error if the format does not fit the class."""

    def __init__(self, kind: type[Operation]) -> None:
        self.kind = kind
        self.elements = parse_format(kind.format or "", {"operands": _all_operands(kind)})
        self.slots: dict[Element, list[Slot]] = {}
        self.directives: dict[Element, Directive] = {}
        self._bind(self.elements, in_group=False)
        every = [slot for slots in self.slots.values() for slot in slots]
        self.shown = [slot.fields[0] for slot in every if slot.holds == "field"]
        self.typed = [field for slot in every if slot.holds != "field" for field in slot.fields]
        self._check()

    def slots_in(self, group: Element) -> Iterator[Slot]:
        return (slot for element in group.walk() for slot in self.slots.get(element, ()))

    def is_flag(self, element: Element) -> bool:
        """A flag has no text of its own: it is set if its group is there."""
        return element.role == "variable" and isinstance(self.kind.fields.get(element.text), Flag)

    def _bind(self, elements: list[Element], in_group: bool) -> None:
        for element in elements:
            if element.role in ("optional", "any order"):
                for clause in element.parts:
                    self._bind(clause.parts, in_group=True)
            elif element.role == "variable" and element.text in ATTRIBUTES:
                if in_group:
                    raise Error(f"'{element.text}' cannot stand in a group")
            elif element.role == "directive" and element.text not in ("type", "one_type"):
                self.directives[element] = self._directive(element.text)
                if element.text in TAKE_TYPES:
                    self.slots[element] = [Slot("types", self._values([part])) for part in element.parts]
                else:
                    self.slots[element] = [self._slot(part) for part in element.parts]
            elif element.role != "literal":
                self.slots[element] = [self._slot(element)]
                _check_place(self.slots[element][0], in_group)

    def _directive(self, name: str) -> Directive:
        if not isinstance(found := DIRECTIVES.get(name) or getattr(self.kind, name, None), Directive):
            raise Error(f"there is no directive '{name}'{did_you_mean(name, [*DIRECTIVES, 'type', 'one_type'])}")
        return found

    def _slot(self, element: Element) -> Slot:
        if element.role == "variable":
            field = self._field(element.text)
            if not isinstance(field, OperandField | Property | RegionField | SuccessorField):
                raise Error(f"a result can be shown only by its type, as type(${field.name})")
            return Slot("field", [field])
        if element.text not in ("type", "one_type"):
            raise Error(f"{element.text}(...) cannot be an argument")
        fields = self._values(element.parts)
        is_one = len(fields) == 1 and (fields[0].is_optional or not fields[0].is_variadic)
        return Slot("type" if is_one or element.text == "one_type" else "types", fields)

    def _values(self, elements: list[Element]) -> list[Field]:
        groups: dict[str, Sequence[Field]] = {"operands": self.kind.operand_fields, "results": self.kind.result_fields}
        fields: list[Field] = []
        for element in elements:
            fields += groups[element.text] if element.text in groups else [self._field(element.text)]
        if stray := next((field for field in fields if not isinstance(field, ValueField)), None):
            raise Error(f"'{stray.name}' has no type")
        return fields

    def _field(self, name: str) -> Field:
        if name == "result" and len(self.kind.result_fields) == 1:  # as `op.result` is, whatever the class calls it
            return self.kind.result_fields[0]
        if name not in self.kind.fields:
            raise Error(f"there is no field '{name}'{did_you_mean(name, self.kind.fields)}")
        return self.kind.fields[name]

    def _check(self) -> None:
        kind = self.kind
        if not any(element.role == "variable" and element.text in ATTRIBUTES for element in self.elements):
            raise Error("'attrs' or 'keyword_attrs' must say where other attributes go")
        for field in (*kind.operand_fields, *kind.region_fields, *kind.successor_fields):
            if self.shown.count(field) != 1:
                raise Error(f"'${field.name}' must appear once")
        inferred = kind.result_fields if kind.infer_types is not Operation.infer_types else []
        for field in (*kind.operand_fields, *kind.result_fields):
            if field not in inferred and not self.type_follows(field):
                raise Error(f"the type of '{field.name}' is not written, and does not follow from its constraint")

    def type_follows(self, field: ValueField) -> bool:
        """Whether the text gives the type of this field, directly or through its constraint."""
        if field in self.typed or field.constraint.only:
            return True
        source = field.constraint.source and self.kind.fields.get(field.constraint.source)
        return isinstance(source, ValueField) and source in self.typed and not source.is_variadic


def _all_operands(kind: type[Operation]) -> str:
    """What `operands` is short for."""
    if not kind.operand_fields:
        return ""
    first, *others = kind.operand_fields
    rest = (f"(, ${field.name})?" if field.is_variadic else f", ${field.name}" for field in others)
    return f"${first.name} {' '.join(rest)}"


def _check_place(slot: Slot, in_group: bool) -> None:
    for field in slot.fields:
        if isinstance(field, Property):
            if not in_group and (field.default is None or isinstance(field, Flag)):
                raise Error(f"'${field.name}' may be absent, so it must stand in a group")
        elif in_group and not (field.is_variadic or isinstance(field, RegionField)):
            raise Error(f"'{field.name}' is always there, so it cannot stand in a group")


@once_per_class
def layout_of(kind: type[Operation]) -> Layout:
    try:
        return Layout(kind)
    except Error as error:
        raise Error(f"in the format of '{kind.name}': {error.diagnostic.message}") from None
