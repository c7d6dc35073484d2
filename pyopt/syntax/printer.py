"""Prints IR as mlir-opt 22 does, value names and aliases included."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from pyopt.ir import (
    Attribute,
    Block,
    DictionaryAttr,
    Index,
    Location,
    Operation,
    Region,
    Type,
    Unregistered,
    Value,
    types_of,
)
from pyopt.ir.attributes import quote
from pyopt.ir.codecs import I32_ARRAY
from pyopt.ir.locations import spell_place
from pyopt.ir.types import spell_results
from pyopt.syntax.aliases import Aliases, Texts
from pyopt.syntax.generic import SEGMENTS
from pyopt.syntax.locations import as_attribute
from pyopt.syntax.naming import Namer
from pyopt.syntax.resources import print_resources
from pyopt.syntax.spellings import printer_for

Form = tuple[str, Callable[[Any, Any], str | None]]  # an op's name as it is written, and the printer of the rest
INDENT = "  "
_TYPE = attrgetter("type")


class PrintOptions(NamedTuple):
    generic: bool = False
    debug_info: bool = False
    local_scope: bool = False  # no aliases
    keep_names: bool = False


DEFAULTS = PrintOptions()


class Printer(Texts):
    """`p[x]` is the text of a value, block, type or attribute. The methods give larger pieces, for forms.

    Aliases are numbered as they are first asked for, so ask in the order of the text.
    """

    def __init__(self, root: Operation, options: PrintOptions, aliases: Aliases) -> None:
        super().__init__(aliases, not options.local_scope)
        self.forms: dict[str, dict[type, Form]] = defaultdict(dict)  # by default dialect and class
        self.options, self.debug_info = options, options.debug_info
        self.indent = ""
        self.default_dialect = "builtin"
        self.op_locations = Texts(aliases, self.use_aliases)  # what only these use is defined at the end of the file
        self.spelled_out: set[Attribute] = set()
        self.namer = Namer(self, generic=options.generic, keep_names=options.keep_names)
        self.namer.name_all(root)

    # Pieces for forms. Those that may be empty bring their own leading space.

    def list(self, items: Iterable[Index | Attribute | Block]) -> str:
        return ", ".join(map(self.__getitem__, items))

    def types(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.__getitem__, map(_TYPE, values)))

    def typed(self, values: Sequence[Value]) -> str:
        """`%a, %b : i32, f32`"""
        return f"{self.list(values)} : {self.types(values)}" if values else ""

    def result_types(self, types: Sequence[Type]) -> str:
        """What follows an arrow."""
        return spell_results(types, self.__getitem__)

    def arrow_types(self, results: Sequence[Value]) -> str:
        """` -> (i32, f32)`, or nothing."""
        return f" -> {self.result_types(types_of(results))}" if results else ""

    def signature(self, inputs: Iterable[Value], outputs: Iterable[Value]) -> str:
        return f"({self.types(inputs)}) -> {self.result_types(types_of(outputs))}"

    def assignments(self, arguments: Iterable[Value], values: Iterable[Value]) -> str:
        """`(%a = %x, %b = %y)`"""
        return f"({', '.join(f'{self[a]} = {self[v]}' for a, v in zip(arguments, values, strict=True))})"

    def dictionary(self, entries: Mapping[str, Attribute]) -> str:
        return f" {self[DictionaryAttr.of(entries)]}" if entries else ""

    def attrs(self, op: Operation, *shown: str, keyword: bool = False) -> str:
        """The attribute dictionary: all but the properties that have their defaults or are `shown` elsewhere."""
        entries = op.attributes
        for name, value in op.properties.items():
            if name not in shown:
                field: Any = op.fields[name]
                if value != field.default:
                    entries = entries | {field.key or name: field.codec.encode(value)}
        return " attributes" * keyword + self.dictionary(entries) if entries else ""

    def argument(self, value: Value, attributes: DictionaryAttr | None = None) -> str:
        """`%a: i32`"""
        text = f"{self[value]}: {self[value.type]}"
        if attributes and attributes.entries:
            text += f" {self._without_new_aliases(attributes)}"
        return text + self.location(value.block.location_of(value)) if self.debug_info else text

    def location(self, location: Location) -> str:
        """That of an argument, which MLIR gives an alias and then writes out all the same."""
        attribute = as_attribute(location)
        self[attribute]
        return f" {attribute.spell(self.__getitem__)}"

    def newline(self) -> str:
        return f"\n{self.indent}"

    def region(
        self, region: Region | Block, *, arguments: bool = True, terminator: bool = True, empty_entry: bool = False
    ) -> str:
        """`{ ... }`. A form may show the entry `arguments` itself, or leave out a `terminator` that is implied."""
        blocks = [region] if isinstance(region, Block) else region.blocks
        outer_indent, outer_dialect = self.indent, self.default_dialect
        holder = blocks[0].parent_op if blocks else None
        self.indent = indent = outer_indent + INDENT
        self.default_dialect = holder.default_dialect if holder else ""
        predecessors = _predecessors(blocks) if len(blocks) > 1 else None
        lines = ["{"]
        for block in blocks:
            op, end = block.first, None
            if predecessors is not None and block is not blocks[0]:
                lines.append(outer_indent + self._label(block) + self._comment(predecessors.get(block, [])))
            else:
                if (arguments and block.arguments) or (empty_entry and not op):
                    lines.append(outer_indent + self._label(block))
                if not terminator and block.last and block.last.is_terminator:
                    end = block.last
            while op and op is not end:
                lines.append(indent + self.op(op))
                op = op.next
        self.indent, self.default_dialect = outer_indent, outer_dialect
        lines.append(outer_indent + "}")
        return "\n".join(lines)

    def op(self, op: Operation, with_results: bool = True) -> str:
        place = self.debug_info and with_results and self._place(op)
        forms, kind = self.forms[self.default_dialect], type(op)
        name, printer = forms.get(kind) or forms.setdefault(kind, self.form_of(kind, self.default_dialect))
        if (text := printer(self, op)) is None:
            name, text = "", print_generic(self, op)
        if place:
            text += f" loc({place})"
        if with_results and (results := op.results):
            return f"{self[results[0]] if len(results) == 1 else self.namer.result_lists[op]} = {name}{text}"
        return name + text

    def _place(self, op: Operation) -> str:
        return spell_place(as_attribute(op.location), self.op_locations.__getitem__)

    def form_of(self, kind: type[Operation], default_dialect: str) -> Form:
        if self.options.generic or not (printer := printer_for(kind)):
            return "", print_generic
        dialect, _, rest = kind.name.partition(".")
        return rest if dialect == default_dialect and "." not in rest else kind.name, printer

    def _without_new_aliases(self, attribute: Attribute) -> str:
        """MLIR does not look at the attributes of named arguments when it chooses aliases."""
        if attribute in self.aliases.names and self.use_aliases:
            return self[attribute]
        if attribute.alias:
            self.spelled_out.add(attribute)
        return attribute.spell(self._without_new_aliases)

    def _label(self, block: Block) -> str:
        arguments = ", ".join(map(self.argument, block.arguments))
        return f"{self[block]}({arguments}):" if arguments else f"{self[block]}:"

    def _comment(self, predecessors: Sequence[Block]) -> str:
        if len(predecessors) > 1:
            return f"  // {len(predecessors)} preds: {self.list(predecessors)}"
        return f"  // pred: {self[predecessors[0]]}" if predecessors else "  // no predecessors"


def _predecessors(blocks: Sequence[Block]) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {}
    for block in blocks:
        for successor in block.last.successors if block.last else ():
            found.setdefault(successor, []).append(block)
    return found


def print_ir(root: Operation, options: PrintOptions = DEFAULTS, printer: type[Printer] = Printer) -> str:
    p = printer(root, options, Aliases())
    text = p.op(root)
    order = p.aliases.in_order()
    # Print again if the numbers have shifted, or something was spelled out before it got an alias.
    if Aliases(order).names != p.aliases.names or not p.spelled_out.isdisjoint(order):
        p = printer(root, options, Aliases(order))
        text = p.op(root)
    head = "".join(p.aliases.definition(attribute) for attribute in order if attribute in p)
    tail = "".join(p.aliases.definition(attribute) for attribute in order if attribute not in p)
    return f"{head}{text}\n{tail}{print_resources(p.spelled)}"


def print_generic(p: Printer, op: Operation) -> str:
    """The form that suits every op."""
    # MLIR numbers aliases in the order regions, types, attributes.
    regions = ", ".join(p.region(region, empty_entry=True) for region in op.regions)
    type = p.signature(op.operands, op.results)
    properties = op.encoded_properties() | ({SEGMENTS: I32_ARRAY.encode(op.segments)} if op.has_segments else {})
    text = f"{quote(op.name)}({p.list(op.operands)})"
    if op.successors:
        text += f"[{p.list(op.successors)}]"
    if properties:
        text += f" <{p[DictionaryAttr.of(properties)]}>"
    elif isinstance(op, Unregistered) and op.raw_properties:
        text += f" <{p[op.raw_properties]}>"
    return f"{text}{f' ({regions})' if regions else ''}{p.dictionary(op.attributes)} : {type}"
