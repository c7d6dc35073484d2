"""Putting new ops into the IR."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Self

from pyopt.ir.attributes import ArrayAttr, DenseElements, IntegerAttr, constant_attribute
from pyopt.ir.diagnostics import UNKNOWN_LOCATION, Location
from pyopt.ir.dialect import OPS, Dialect
from pyopt.ir.graph import Block, Value
from pyopt.ir.interned import Attribute, Type
from pyopt.ir.operation import Operation, OpT
from pyopt.ir.types import Extent, index

Index = int | Value  # an offset, size or bound: known now, or only at run time


def as_int(value: Index) -> int | None:
    """The number that an integer value is known to be (in every element, for a vector or tensor)."""
    match value if isinstance(value, int) else value.constant:
        case int(number):
            return number
        case IntegerAttr() as constant:
            return int(constant.value)
        case DenseElements() as dense if dense.is_splat and isinstance(number := dense.values[0], int):
            return number
    return None


def split_indices(indices: Iterable[Index]) -> tuple[tuple[Extent, ...], list[Value]]:
    """Split a list of numbers and values in the way that ops store it: [4, %n] becomes (4, None) and [%n]."""
    items = list(indices)
    return tuple(i if isinstance(i, int) else None for i in items), [i for i in items if isinstance(i, Value)]


def join_indices(static: Iterable[Extent], dynamic: Iterable[Value]) -> list[Index]:
    values = iter(dynamic)
    return [next(values) if number is None else number for number in static]


class Builder:
    """A place to insert ops: `Builder(op)` is before that op, and `Builder(block)` at the end of that block.

    `b(op)` folds or inserts an op and gives its one result. `b.insert(op)` always inserts, and gives the op.
    """

    def __init__(self, place: Operation | Block, location: Location | None = None) -> None:
        self.place = place
        near = place if isinstance(place, Operation) else place.parent_op
        self.location = location or (near.location if near else UNKNOWN_LOCATION)
        self.created: list[Operation] = []  # shared with the builders made from this one

    def at(self, place: Operation | Block) -> Self:
        """A builder like this one, before another op or at the end of another block."""
        moved = object.__new__(type(self))
        vars(moved).update(vars(self), place=place)
        return moved

    def after(self, op: Operation) -> Self:
        return self.at(op.next or op.block)

    def at_start(self, block: Block) -> Self:
        return self.at(block.first or block)

    @property
    def block(self) -> Block:
        return self.place if isinstance(self.place, Block) else self.place.block

    def insert(self, op: OpT) -> OpT:
        self.block.insert(op, None if isinstance(self.place, Block) else self.place)
        if op.location is UNKNOWN_LOCATION:
            for inner in op.walk() if op.regions else (op,):
                if inner.location is UNKNOWN_LOCATION:
                    inner.location = self.location
        self.created.append(op)
        return op

    def __call__(self, op: Operation) -> Value:
        if folded := self.folded(op):
            op.erase()
            return folded[0]
        return self.insert(op).results[0]

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        op.replace_with(values)

    def folded(self, op: Operation) -> list[Value] | None:
        """The values that `op` folds to, with any constants among them inserted here."""
        outcome = op.fold()
        if outcome is None:
            return None
        parts = [outcome] if isinstance(outcome, Value | Attribute) else outcome
        if not isinstance(parts, Sequence) or len(parts) != len(op.results):
            raise op.error(f"must fold to a value or an attribute for each result, not to {outcome!r}")
        pairs = zip(parts, op.results, strict=True)
        return [part if isinstance(part, Value) else self._constant_of(op, part, old.type) for part, old in pairs]

    def _constant_of(self, op: Operation, attribute: Attribute, type: Type) -> Value:
        make = Dialect(op.dialect).make_constant
        if make and (own := make(attribute, type)):
            return self.insert(own).results[0]
        if not (isinstance(attribute, ArrayAttr) or hasattr(attribute, "type")):
            raise op.error(f"folded to {attribute}, but no @Dialect('{op.dialect}').constant makes an op of that")
        return self.materialize(attribute)

    def materialize(self, attribute: Attribute) -> Value:
        # The op is looked up by name, since the dialects import this module and it cannot import them.
        name = "complex.constant" if isinstance(attribute, ArrayAttr) else "arith.constant"
        return self.insert(OPS[name](value=attribute)).results[0]

    def constant(self, number: float, type: Type) -> Value:
        """A scalar constant, or a splat of a vector or tensor type."""
        return self.materialize(constant_attribute(number, type))

    def index(self, value: Index) -> Value:
        return self.constant(value, index) if isinstance(value, int) else value

    def indices(self, values: Iterable[Index]) -> list[Value]:
        return [self.index(value) for value in values]

    def copy_body(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """Insert a copy of the block's ops, run on `arguments`. Gives what its terminator would yield."""
        mapping = dict(zip(block.arguments, arguments, strict=True))
        for op in block.ops[:-1]:
            self.insert(op.clone(mapping))
        return [mapping.get(value, value) for value in block.terminator.operands]

    def move_body(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """As `copy_body`, but takes the ops themselves and leaves only the terminator behind."""
        for argument, value in zip(block.arguments, arguments, strict=True):
            argument.replace_uses(value)
        for op in block.ops[:-1]:
            self.insert(op)
        return list(block.terminator.operands)
