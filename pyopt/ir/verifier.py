"""Checks that IR is well formed: first what every op's declaration implies, then each op's own rules."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter, call
from typing import Any

from pyopt.ir.dominance import dominator_tree
from pyopt.ir.fields import REQUIRED, Field, OperandField, ValueField
from pyopt.ir.graph import Block, Region, Value, types_of
from pyopt.ir.interned import Type
from pyopt.ir.operation import Operation
from pyopt.ir.symbols import Symbols
from pyopt.ir.unregistered import Unregistered

_TYPE = attrgetter("type")


def verify(root: Operation) -> None:
    """Raise an Error at the first op that is invalid."""
    structure = _Structure()
    structure.check_ops(root, root.next, set())
    for op in structure.ops:
        op.verify()
    symbols = Symbols()
    for op in structure.with_symbols:
        if op.is_symbol_table:
            symbols.table(op)
        op.verify_symbols(symbols)


def check_fields(op: Operation) -> None:
    """Check that one op has the operands, results, properties and regions that its class declares."""
    _Outline(op).check_types(op, types_of(op.operands + op.results))
    _check_region_fields(op)


def check_operands(op: Operation) -> None:
    """Check only the properties and operands, for an op whose results are still to be inferred."""
    _check_properties(op)
    for field in op.operand_fields:
        for value in field.values(op):
            if not field.constraint.accepts(value.type):
                raise op.error(wrong_type(field, value.type))


def wrong_type(field: ValueField, type: Type) -> str:
    return f"{_noun(field)} must be {field.constraint.summary}, but got '{type}'"


def _noun(field: ValueField) -> str:
    return f"{'operand' if isinstance(field, OperandField) else 'result'} '{field.name}'"


class _Outline:
    """What ops of one class share when they have the same numbers of values: the field of each operand and result."""

    def __init__(self, op: Operation) -> None:
        self.fields = _fields_of_values(op)
        self.tests = [field.constraint.accepts for field in self.fields]
        self.derived = [(at, field) for at, field in enumerate(self.fields) if field.constraint.source]
        self.has_symbols = op.is_symbol_table or type(op).verify_symbols is not Operation.verify_symbols
        self.is_plain = not (self.has_symbols or op.parent_names or op.is_terminator or op.region_fields)

    def check_types(self, op: Operation, types: tuple[Type, ...]) -> None:
        if not all(map(call, self.tests, types)):
            at = next(at for at, type in enumerate(types) if not self.tests[at](type))
            raise op.error(wrong_type(self.fields[at], types[at]))
        for at, field in self.derived:
            source = field.constraint.source
            if types[at] is not (wanted := field.constraint.follow(getattr(op, source).type)):
                raise op.error(f"{_noun(field)} must have type '{wanted}' to match '{source}', but got '{types[at]}'")


class _Structure:
    """One walk over everything, carrying the set of values that may be used at each point."""

    def __init__(self) -> None:
        self.ops: list[Operation] = []
        self.with_symbols: list[Operation] = []
        # Most ops are like an earlier one, in outline and often in their types too.
        self.outlines: dict[tuple[object, ...], _Outline] = {}
        self.well_typed: dict[tuple[object, ...], _Outline] = {}

    def check_ops(self, op: Any, end: Operation | None, visible: set[Value]) -> list[Value]:
        """Check the ops from this one to just before `end`. Gives their results, which it has made visible."""
        defined: list[Value] = []
        while op is not end:
            self.ops.append(op)
            operands, results = op.operands, op.results
            if not visible.issuperset(operands):
                _refuse_operand(op, visible)
            typed = (type(op), op.segments, len(operands), *op.properties, *map(_TYPE, operands + results))
            outline = self.well_typed.get(typed) or self.check_values(op, typed)
            if not outline.is_plain or op.regions or op.successors:
                self.check_surroundings(op, outline, visible)
            if results:
                visible.update(results)
                defined += results
            op = op.next
        return defined

    def check_values(self, op: Operation, typed: tuple[Any, ...]) -> _Outline:
        """`typed` ends with the types of its operands and results."""
        start = len(typed) - len(op.operands) - len(op.results)
        key = len(typed), typed[:start]
        outline = self.outlines.get(key) or self.outlines.setdefault(key, _Outline(op))
        outline.check_types(op, typed[start:])
        self.well_typed[typed] = outline
        return outline

    def check_surroundings(self, op: Operation, outline: _Outline, visible: set[Value]) -> None:
        """Check its place, its successors and its regions."""
        if outline.has_symbols:
            self.with_symbols.append(op)
        if op.parent_names and getattr(op.parent_op, "name", "") not in op.parent_names:
            raise op.error(f"expects parent op {' or '.join(map(repr, op.parent_names))}")
        if op.next and (op.is_terminator or op.successors):
            raise op.error("must be the last operation in the parent block")
        if op.successors or op.successor_fields:
            _check_successors(op)
        if op.regions and op.regions[0].is_deferred:
            return
        if op.regions or op.region_fields:
            _check_region_fields(op)
            inner = set() if op.is_isolated else visible
            for region in op.regions:
                self.check_region(op, region, inner)

    def check_region(self, op: Operation, region: Region, visible: set[Value]) -> None:
        blocks = region.blocks
        for block in blocks:
            ends_well = block.last and (block.last.is_terminator or isinstance(block.last, Unregistered))
            if not ends_well and (op.needs_terminators or len(blocks) > 1):
                raise op.error("has a block with no terminator")
        if len(blocks) == 1 and not op.has_graph_regions:
            visible.difference_update(self.check_block(blocks[0], visible))
            return
        tree = dominator_tree(region) if len(blocks) > 1 else {}
        pending: list[Block | list[Value]] = [region.entry] if tree else []
        while pending:  # a block to enter, or the values that go out of scope on leaving one
            step = pending.pop()
            if isinstance(step, Block):
                pending += [self.check_block(step, visible), *tree[step][::-1]]
            else:
                visible.difference_update(step)
        if unordered := [block for block in blocks if block not in tree]:  # a graph, or unreachable
            everything = [value for block in blocks for value in _defined_in(block)]
            visible.update(everything)
            for block in unordered:
                self.check_block(block, visible)
            visible.difference_update(everything)

    def check_block(self, block: Block, visible: set[Value]) -> list[Value]:
        """Gives the values that it has made visible."""
        visible.update(block.arguments)
        return block.arguments + self.check_ops(block.first, None, visible)


def _defined_in(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]


def _refuse_operand(op: Operation, visible: set[Value]) -> None:
    position, value = next((at, value) for at, value in enumerate(op.operands) if value not in visible)
    owner = value.owner
    if isinstance(owner, Operation) and owner.parent is None:
        raise op.error(f"operand #{position} comes from an erased '{owner.name}'")
    isolated = next((outer for outer in op.ancestors() if outer.is_isolated), None)
    if isolated and not value.is_defined_in(isolated):
        error = op.error(f"is using a value defined outside the region of '{isolated.name}'")
    else:
        error = op.error(f"operand #{position} does not dominate this use")
    raise error.with_note(
        "operand defined here", owner.location_of(value) if isinstance(owner, Block) else owner.location
    )


def _check_count(op: Operation, noun: str, fields: Sequence[Field], count: int) -> None:
    least, unbounded = 0, False
    for field in fields:
        least += not field.is_variadic
        unbounded |= field.is_variadic and not field.is_optional
    if count < least or (count > len(fields) and not unbounded):
        wanted = f"at least {least}" if unbounded else f"{least} to {len(fields)}" if least < len(fields) else least
        raise op.error(f"expected {wanted} {noun}, but found {count}")


def _fields_of_values(op: Operation) -> list[ValueField]:
    """The field of each operand and result. Checks that their numbers fit, and that no property is missing."""
    if isinstance(op, Unregistered):
        return [ValueField()] * len(op.operands + op.results)
    _check_count(op, "operands", op.operand_fields, len(op.operands))
    _check_count(op, "results", op.result_fields, len(op.results))
    if op.has_segments:
        fits = len(op.segments) == len(op.operand_fields) and sum(op.segments) == len(op.operands)
        op.require(fits and min(op.segments) >= 0, "has 'operandSegmentSizes' that do not match its operands")
        for operand, size in zip(op.operand_fields, op.segments, strict=True):
            _check_count(op, f"values for '{operand.name}'", [operand], size)
    _check_properties(op)
    return [field for field in (*op.operand_fields, *op.result_fields) for _ in field.values(op)]


def _check_properties(op: Operation) -> None:
    for key, declared in op.property_fields.items():
        if declared.default is REQUIRED and declared.name not in op.properties:
            raise op.error(f"requires attribute '{key}'")


def _check_successors(op: Operation) -> None:
    for successor in op.successors:
        op.require(successor.parent is op.block.parent, "branches to a block of another region")
        op.require(successor.parent and successor is not successor.parent.entry, "branches to the entry block")
    if isinstance(op, Unregistered):
        return
    _check_count(op, "successors", op.successor_fields, len(op.successors))
    passed = op.successor_operands()
    op.require(len(passed) == len(op.successors), "needs one list of operands for each successor")
    for number, (successor, values) in enumerate(zip(op.successors, passed, strict=True)):
        if (given := types_of(values)) != (wanted := types_of(successor.arguments)):
            raise op.error(f"passes {list(given)} to successor #{number}, which takes {list(wanted)}")


def _check_region_fields(op: Operation) -> None:
    if len(op.regions) != len(op.region_fields) and not isinstance(op, Unregistered):
        _check_count(op, "regions", op.region_fields, len(op.regions))
    for field in op.region_fields:
        if field.block_counts and (count := len(op.regions[field.span.start].blocks)) not in field.block_counts:
            raise op.error(f"region '{field.name}' must have one block, but has {count}")
