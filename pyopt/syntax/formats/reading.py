"""Writes the reader of a format. For `$input ([ $dynamic_sizes ])? attrs : type($result)` it comes to this:

    def read(r, kind, part0, part1, part2, part3, part4, part5):
        dynamic_sizes_ = ()
        input_ = part0
        if part1 is not None:
            dynamic_sizes_ = part2
        result_type = part5
        return kind.assemble([r.value(input_, derive(...)), *r.values(dynamic_sizes_, index)], [result_type])

Each element adds its lines to that function.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pyopt.ir import OPS, Block, Body, Error, Operation, OptionalBody, Property, Region, Type, Value
from pyopt.ir.fields import Field, OperandField, RegionField, ValueField
from pyopt.ir.formats import Element
from pyopt.ir.verifier import check_operands, wrong_type
from pyopt.syntax.code import Code, once_per_class
from pyopt.syntax.formats.layout import ATTRIBUTES, Slot, layout_of


@once_per_class
def reader_of(kind: type[Operation]) -> Callable[..., Operation]:
    return _ReaderWriter(kind).write()


class _ReaderWriter:
    """First each part of the rule goes to the variables `field_` and `field_type`, and then the op is made of those."""

    def __init__(self, kind: type[Operation]) -> None:
        self.kind, self.layout = kind, layout_of(kind)
        self.code = Code(derive=derive, share_out=share_out, sort_clauses=sort_clauses, infer=infer, block=block)
        self.parts = 0
        self.sharing: list[str] = []  # lines that must wait until all names are counted

    def write(self) -> Callable[..., Operation]:
        for element in self.layout.elements:
            if element.role in ("optional", "any order"):
                self.clear(element)
        parameters = self.take(self.layout.elements)
        for line in self.sharing:
            self.code.add(line)
        self.make_op()
        return self.code.function(["r", "kind", *parameters])

    # From parts to variables.

    def clear(self, group: Element) -> None:
        """What an absent group means."""
        for slot in self.layout.slots_in(group):
            for field in slot.fields:
                name = f"{field.name}_" if slot.holds == "field" else f"{field.name}_type"
                self.code.add(f"{name} = {'()' if field.is_variadic else 'None'}")

    def take(self, elements: list[Element]) -> list[str]:
        """Gives the names of their parts."""
        parts: list[str] = []
        for element in elements:
            if element.role == "optional":
                parts += self.take_clause(element.parts[0])
            elif element.role == "any order":
                parts.append(self.take_clauses(element))
            elif self.layout.is_flag(element):
                self.code.add(f"{element.text}_ = True")
            elif element.role == "literal":
                parts.append(self.new_part())
            elif element.text not in ATTRIBUTES:
                parts.append(self.new_part())
                self.take_slots(element, parts[-1])
        return parts

    def new_part(self) -> str:
        self.parts += 1
        return f"part{self.parts - 1}"

    def take_clause(self, clause: Element) -> list[str]:
        with self.code.when(f"part{self.parts} is not None"):
            return self.take(clause.parts)

    def take_clauses(self, group: Element) -> str:
        written, start = self.new_part(), len(self.code.lines)
        parts = {clause.parts[0].text: self.take_clause(clause) for clause in group.parts}
        names = ", ".join(name for names in parts.values() for name in names)
        lengths = {keyword: len(names) for keyword, names in parts.items()}
        self.code.lines.insert(start, f"{self.code.indent}{names}, = sort_clauses({written}, {lengths})")
        return written

    def take_slots(self, element: Element, part: str) -> None:
        slots = self.layout.slots[element]
        if directive := self.layout.directives.get(element):
            items = [f"{part}_{number}" for number in range(len(slots))]
            self.code.add(f"{', '.join(items)}, = {self.code.name(directive.read)}({part})")
            for slot, item in zip(slots, items, strict=True):
                self.fill(slot, item)
        elif slots[0].holds == "field" and isinstance(field := slots[0].fields[0], Property):
            self.fill(slots[0], f"{self.code.name(field.codec.notation.read)}({part})")
        else:
            self.fill(slots[0], part)

    def fill(self, slot: Slot, item: str) -> None:
        """A field that is optional gets a list, as a variadic one does."""
        listed = f"[{item}] if {item} else ()"
        if slot.holds == "field":
            self.code.add(f"{slot.fields[0].name}_ = {listed if slot.fields[0].is_optional else item}")
        elif slot.holds == "type":
            for field in slot.fields:
                self.code.add(f"{field.name}_type = {listed if field.is_optional and len(slot.fields) == 1 else item}")
        elif len(slot.fields) == 1 and slot.fields[0].is_variadic:
            self.code.add(f"{slot.fields[0].name}_type = {item}")
        else:
            names = ", ".join(f"{field.name}_type" for field in slot.fields)
            counts = ", ".join(map(_count, slot.fields))
            noun = "operands" if not slot.fields or isinstance(slot.fields[0], OperandField) else "results"
            self.sharing.append(f"[{names}] = share_out({item} or (), [{counts}], {noun!r})")

    # From variables to the op.

    def make_op(self) -> None:
        kind, code = self.kind, self.code
        operands = [
            f"*r.values({field.name}_, {self.type(field)})"
            if field.is_variadic
            else f"r.value({field.name}_, {self.type(field)})"
            for field in kind.operand_fields
        ]
        untyped = [field for field in kind.result_fields if field not in self.layout.typed]
        is_inferred = any(field.is_variadic or not self.layout.type_follows(field) for field in untyped)
        types = [] if is_inferred else ["*" * field.is_variadic + self.type(field) for field in kind.result_fields]
        regions = [self.region(field) for field in kind.region_fields]
        segments = [f"len({field.name}_)" if field.is_variadic else "1" for field in kind.operand_fields]
        lists = f"[{', '.join(operands)}], [{', '.join(types)}], [{', '.join(regions)}]"
        code.add(f"op = kind.assemble({lists}, ({', '.join(segments) if kind.has_segments else ''}))")
        if kind.successor_fields:
            labels = ", ".join("*" * field.is_variadic + f"{field.name}_" for field in kind.successor_fields)
            code.add(f"op.successors = [r.successor(label) for label in [{labels}]]")
        for field in self.layout.shown:
            if isinstance(field, Property):
                code.add(f"if {field.name}_ is not None: op.{field.name} = {field.name}_")
        if is_inferred:
            code.add("infer(r, op)")
        code.add("return op")

    def type(self, field: ValueField) -> str:
        constraint = field.constraint
        if field in self.layout.typed:
            return f"{field.name}_type"
        if constraint.only:
            return self.code.name(constraint.only)
        source = self.kind.fields[constraint.source]
        if constraint.derive is None:
            return f"{source.name}_type"
        return f"derive(kind, {self.code.name(source)}, {source.name}_type, {self.code.name(constraint.derive)})"

    def region(self, field: RegionField) -> str:
        terminator = self.kind.implied_terminator and self.code.name(OPS[self.kind.implied_terminator])
        node = "node" if field.is_variadic else f"{field.name}_"
        region = f"r.region({node}, None, {terminator or None})"
        if field.is_variadic:
            return f"*[{region} for node in {field.name}_]"
        return f"block({region}, {node})" if isinstance(field, Body | OptionalBody) else region


def _count(field: Field) -> str:
    if not field.is_variadic:
        return "None"
    return f"len({field.name}_)" if isinstance(field, OperandField) else "..."


# What the readers call.


def share_out(types: Sequence[Type], counts: list[Any], noun: str) -> list[Any]:
    """A list of types for each count, and one type for each None. A count of `...` takes what the others leave."""
    least = sum(1 if count is None else count for count in counts if count is not ...)
    if len(types) < least or (len(types) > least and ... not in counts):
        if noun == "operands":
            raise Error(f"{least} operands are given, but {len(types)} types")
        raise Error(f"expected {'at least ' * (... in counts)}{least} result types, but found {len(types)}")
    shares: list[Any] = []
    start = 0
    for count in counts:
        end = start + (1 if count is None else len(types) - least if count is ... else count)
        shares.append(types[start] if count is None else types[start:end])
        start = end
    return shares


def sort_clauses(written: list[Any], lengths: dict[str, int]) -> list[Any]:
    """The parts of clauses that came in any order, in the format's order. An absent clause has None for each."""
    found: dict[str, list[Any]] = {}
    while written:
        keyword = written[0]
        if keyword in found:
            raise Error(f"'{keyword}' may appear only once")
        found[keyword], written = written[: lengths[keyword]], written[lengths[keyword] :]
    return [part for keyword, length in lengths.items() for part in found.get(keyword, [None] * length)]


def derive(kind: type[Operation], source: ValueField, type: Type, function: Callable[[Any], Type]) -> Type:
    if not source.constraint.accepts(type):
        raise Error(f"'{kind.name}' op {wrong_type(source, type)}")
    return function(type)


def infer(r: Any, op: Operation) -> None:
    """`infer_types` may rely on operands and properties that fit their fields."""
    op.absorb(r.attributes)
    check_operands(op)
    op.results = [Value(type, op) for type in op.infer_types()]


def block(region: Region, written: object) -> Region:
    """In a region of one block, `{}` is an empty block."""
    return region if region.blocks or written is None else Region([Block()])
