"""Turns the syntax tree into IR, resolving the names of values and blocks."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pyopt.dialects.builtin import Module
from pyopt.ir import Attribute, Block, Builder, Error, Index, Location, Operation, Region, Source, Type, Value, index
from pyopt.ir.constraints import Constraint
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.interned import MAX_NESTING, TOO_DEEP
from pyopt.ir.locations import FileLocation
from pyopt.syntax.locations import resolve_location
from pyopt.syntax.tree import Argument, Attributes, Definitions, Name, OpNode, RegionNode, TypedValues

T = TypeVar("T", bound=Type)
NEARBY = 20_000  # how far back to look for the name that a misspelt one meant


class Reader:
    """What a form's reader works with. An Error without a place is put at the op being read."""

    def __init__(self, source: Source, definitions: Definitions) -> None:
        self.source, self.definitions = source, definitions
        self.name = ""  # of the op being read, as written
        self.attributes: Attributes = {}  # its attribute dictionary, which it gets once it is made
        self.implied_regions: dict[object, Region] = {}  # for forms that imply the same region again and again
        self._location = Location(source, 0)
        self._block = Block()
        self._values: dict[str, Value] = {}  # those in scope, in the order of their definitions
        self._depth = 0  # of open regions
        self._labels: dict[str, Block] = {}
        self._awaited: dict[str, tuple[Value, int]] = {}  # stand-ins for values used ahead of their definitions

    # For forms.

    def value(self, name: Name, type: Type | None = None) -> Value:
        """The value of that name, which must have this type. Without a type, it must be defined already."""
        value = self._values.get(name[0]) or self._await(name, type)
        if value.type is not type and type is not None:
            raise self.error(f"'{name[0]}' has type '{value.type}', but is used here as '{type}'", name)
        return value

    def values(self, names: Sequence[Name], types: Sequence[Type] | Type) -> list[Value]:
        """With a type for each, or one for all."""
        if not names and not types:
            return []
        if isinstance(types, Type):
            types = [types] * len(names)
        elif len(names) != len(types):
            raise Error(f"{len(names)} operands are given, but {len(types)} types")
        values: list[Value] = []
        for name in names:  # quicker than a comprehension, `map` or `zip`, for the few that an op has
            values.append(self.value(name, types[len(values)]))
        return values

    def typed(self, typed_values: TypedValues | None) -> list[Value]:
        return self.values(*typed_values) if typed_values else []

    def indices(self, names: Iterable[Name]) -> list[Value]:
        return [self.value(name, index) for name in names]

    def mixed(self, items: Iterable[Name | int]) -> list[Index]:
        return [item if isinstance(item, int) else self.value(item, index) for item in items]

    def successor(self, label: Name) -> Block:
        if label[0] not in self._labels:
            raise self.error(f"reference to an undefined block '{label[0]}'", label)
        return self._labels[label[0]]

    def expect(self, type: Type, constraint: Constraint[T]) -> T:
        """The type, if the form can go on with it."""
        if not constraint.accepts(type):
            raise Error(f"'{self.name}' expects {constraint.summary}, but got '{type}'")
        return type  # type: ignore[return-value]

    def region(
        self,
        node: RegionNode | None,
        arguments: Sequence[Argument] | None = None,
        terminator: Callable[[], Operation] | None = None,
    ) -> Region:
        """`arguments` are those of the entry block, where the form has named them already.

        `terminator` makes the op that ends the last block, if the text has left it out.
        """
        if node is None:
            return Region()
        if not node and (arguments or terminator):
            node = [(None, None, [])]
        if arguments:
            label, _, ops = node[0]
            if label:
                raise self.error("a region with named arguments cannot start with a label", label)
            node[0] = None, arguments, ops
        region = self._read_blocks(node)
        if terminator and not ((last := region.blocks[-1].last) and last.is_terminator):
            implied = terminator()
            implied.location = self._location
            region.blocks[-1].append(implied)
        return region

    @property
    def builder(self) -> Builder:
        """For an old form that takes several ops today: inserts just before the op being read."""
        return Builder(self._block, self._location)

    def error(self, message: str, name: Name) -> Error:
        return Error(message, Location(self.source, name[1]))

    # The walk over the tree.

    def read_module(self, ops: list[OpNode]) -> Module:
        """The text's one module, or a new one around its ops."""
        region = self._read_blocks([(None, None, ops)])
        self._refuse_awaited(after=-1)
        if isinstance(module := region.entry.first, Module) and module.next is None:
            region.entry.remove(module)
        else:
            module = Module(body=region)
            module.location = Location(self.source, 0, FileLocation(self.source.name, 0, 0))
        return module

    def _read_blocks(self, nodes: RegionNode) -> Region:
        if self._depth > MAX_NESTING:
            raise Error(TOO_DEEP)
        outer = self.name, self.attributes, self._location, self._block, self._labels, self._depth
        self._labels, self._depth = {}, self._depth + 1
        values, blocks = self._values, []
        outer_count = len(values)
        for label, _, _ in nodes:  # first, since a branch may name a later block
            blocks.append(block := Block())
            if label and self._labels.setdefault(label[0], block) is not block:
                raise self.error(f"redefinition of block '{label[0]}'", label)
        for number, (_, arguments, ops) in enumerate(nodes):
            self._block = block = blocks[number]
            for (name, offset), type, written in arguments or ():
                if "#" in name:
                    raise self.error("a result number is not allowed in an argument's name", (name, offset))
                block.arguments.append(argument := Value(type, block))
                block.argument_locations[argument] = self._locate(offset, written)
                self._define(name, offset, argument)
            self._read_ops(ops, block)
        for _ in range(len(values) - outer_count):
            values.popitem()
        self.name, self.attributes, self._location, self._block, self._labels, self._depth = outer
        return Region(blocks)

    def _read_ops(self, nodes: list[OpNode], block: Block) -> None:
        nodes.reverse()
        while nodes:  # letting go of each node keeps the peak of memory low
            head, (self.name, offset, spelling), parts, written = nodes.pop()
            self.attributes = parts[0] or {}
            location = self._location = self._locate(offset, written) if written else Location(self.source, offset)
            try:
                made: Operation | Sequence[Value] = spelling.read(self, spelling.kind, *parts[1:])
                if isinstance(made, Operation):
                    made.location = location
                    block.append(made)
                    if self.attributes:
                        made.absorb(self.attributes)
                    if self._awaited and made.is_isolated:
                        self._refuse_awaited(after=offset)
                    made = made.results
                if head:
                    names, start = head
                    if len(made) == 1 and "," not in names and ":" not in names:
                        self._define(names, start, made[0])
                    else:
                        self._define_groups(head, made)
            except Error as error:
                raise error.at(location) from None

    def _locate(self, offset: int, written: Attribute | None) -> Location:
        location = Location(self.source, offset)
        if written:
            location.written = resolve_location(written, self.definitions, location)
        return location

    def _define_groups(self, head: Name, values: Sequence[Value]) -> None:
        """`%a, %b:2`"""
        text, offset = head
        groups = [(name.strip(), int(count[:9] or 1)) for name, _, count in (g.partition(":") for g in text.split(","))]
        if (total := sum(count for _, count in groups)) != len(values) or not all(count for _, count in groups):
            raise self.error(f"operation defines {len(values)} results, but was provided {total} to bind", head)
        taken = 0
        for name, count in groups:
            self._define(name, offset, values[taken])
            for number in range(1, count):
                self._define(f"{name}#{number}", offset, values[taken + number])
                values[taken + number].hint = ""
            taken += count

    def _define(self, key: str, offset: int, value: Value) -> None:
        if key in self._values:
            raise self.error(f"redefinition of SSA value '{key}'", (key, offset))
        value.hint = key[1:]
        self._values[key] = value
        if key in self._awaited:
            stand_in, offset = self._awaited.pop(key)
            stand_in.replace_uses(self.value((key, offset), stand_in.type))

    def _await(self, name: Name, type: Type | None) -> Value:
        key = name[0].removesuffix("#0")
        if key in self._values:
            return self._values[key]
        if key not in self._awaited:
            if type is None:
                raise self._undeclared(name)
            self._awaited[key] = Value(type, self._block), name[1]
        return self._awaited[key][0]

    def _refuse_awaited(self, after: int) -> None:
        """Nothing outside an isolated op can define a name that is still unknown at its end."""
        for key, (_, offset) in self._awaited.items():
            if offset > after:
                raise self._undeclared((key, offset))

    def _undeclared(self, name: Name) -> Error:
        nearby = self.source.text[max(name[1] - NEARBY, 0) : name[1]]
        hint = did_you_mean(name[0], sorted(set(re.findall(r"(%[\w$.-]+)\s*[=:]", nearby)) - {name[0]}))
        return self.error(f"use of undeclared SSA value name '{name[0]}'{hint}", name)
