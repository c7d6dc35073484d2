"""The operands of a contraction, as the rows that each step of it multiplies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from pyopt.conversions.vector.rows import Offsets, Position, RowAt, Rows, extract, splat, transposed
from pyopt.conversions.vector.transfers import MemoryRows, is_on_scalars
from pyopt.dialects import arith, memref, vector
from pyopt.ir import Builder, Effect, Operation, Value, VectorType, with_element

Point = Mapping[int, int]  # the index of each loop
MOST_DISTANCE = 1000  # how many ops back a transfer may lie and still be read again; this keeps the pass linear


class OperandRows:
    """A vector whose dimensions run along `loops`, seen as rows along the loop `lane`, of type `row`.

    What comes straight from memory is loaded just where it is needed. That keeps few registers live, and a scalar
    is broadcast by its load rather than shuffled out of a wider one.
    """

    def __init__(self, b: Builder, value: Value, loops: Sequence[int], lane: int, row: VectorType) -> None:
        self.b, self.lane, self.row = b, lane, row
        self.extensions: list[Operation] = []  # to be applied to each row, the last one first
        self.value, self.loops = self._look_through(value, list(loops))
        self.read = self.value.owner if _is_fresh_read(self.value, b) else None
        self.made: dict[Position, Value] = {}

    def _look_through(self, value: Value, loops: list[int]) -> tuple[Value, list[int]]:
        """The value before any transposes, broadcasts and extensions, and the loop along each of its dimensions."""
        while True:
            op = value.owner
            if isinstance(op, arith.ExtF | arith.ExtSI | arith.ExtUI):
                self.extensions.append(op)
                value = op.source
            elif found := source_of(value, loops):
                value, loops = found
            else:
                return value, loops

    def at(self, point: Point) -> Value:
        position = tuple(point[loop] for loop in self.loops if loop != self.lane)
        if position not in self.made:
            b, part = self.b, self._row_at(position) if self.lane in self.loops else self._scalar_at(position)
            for extension in reversed(self.extensions):
                part = b(extension.remade([part], [with_element(part.type, extension.result.type.element)]))
            self.made[position] = splat(b, arith.convert(b, part, self.row.element), self.row)
        return self.made[position]

    @cached_property
    def _row_at(self) -> RowAt:
        order = sorted(range(len(self.loops)), key=lambda dim: self.loops[dim] == self.lane)
        if isinstance(self.read, vector.TransferRead) and (rows := MemoryRows(self.b, self.read)).order == order:
            return rows.load
        return Rows(self.b, transposed(self.b, self.value, order)).__getitem__

    @cached_property
    def _scalar_at(self) -> RowAt:
        b, read = self.b, self.read
        if isinstance(read, vector.TransferRead) and not read.mask and all(read.provably_in_bounds):
            offsets = Offsets(b, read.indices)
            return lambda position: b(memref.Load(read.base, offsets.moved(read.base_dims, position)))
        if not isinstance(self.value.type, VectorType):
            return lambda _: self.value
        rows = Rows(b, self.value)
        return lambda position: extract(b, rows[position[:-1]], *position[-1:])


def source_of(value: Value, loops: Sequence[int]) -> tuple[Value, list[int]] | None:
    """Look through a transpose, or a broadcast that only adds leading dimensions.

    `loops` has the loop along each dimension of the value. Gives the source, and the same for it.
    """
    match op := value.owner:
        case vector.Transpose():
            return op.vector, [loops[op.permutation.index(dim)] for dim in range(len(loops))]
        case vector.Broadcast():
            old, new = vector.axes_of(op.source.type), vector.axes_of(value.type)
            added = len(new) - len(old)
            return (op.source, list(loops[added:])) if old == new[added:] else None
    return None


def _is_fresh_read(value: Value, b: Builder) -> bool:
    """Whether the value is a transfer from memory that would give the same if it were done where `b` stands."""
    op: Operation | None = value.owner if isinstance(value.owner, vector.TransferRead) else None
    if not isinstance(op, vector.TransferRead) or not is_on_scalars(op):
        return False
    for _ in range(MOST_DISTANCE):
        if op is b.place:
            return True
        if op is None or any(effect is not Effect.READ for effect, _ in op.all_effects()):
            break
        op = op.next
    return False
