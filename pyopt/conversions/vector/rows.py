"""Taking rows out of n-D vectors and putting them in. A row is a 1-D vector along the innermost dimension."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

from pyopt.dialects import arith, ub, vector
from pyopt.ir import Builder, Index, Operation, Type, Value, VectorType

Position = tuple[int, ...]
RowAt = Callable[[Position], Value]


def has_rows(type: Type) -> bool:
    """Whether the number of rows is known now."""
    return not isinstance(type, VectorType) or type.scalable <= {type.rank - 1}


def is_unrollable(op: Operation) -> bool:
    mask = getattr(op, "mask", None)  # a mask can often be made again with its dimensions in another order
    values = (value for inner in op.walk() for value in inner.operands + inner.results if value is not mask)
    return all(has_rows(value.type) for value in values)


def positions(shape: Sequence[int]) -> list[Position]:
    return list(product(*map(range, shape)))


def row_positions(type: VectorType) -> list[Position]:
    return positions(type.shape[:-1])


def row_type(type: VectorType) -> VectorType:
    return vector.vector_of(vector.axes_of(type)[-1:], type.element)


def extract(b: Builder, value: Value, *position: Index) -> Value:
    return b(vector.Extract.at(value, position))


class Rows(dict[Position, Value]):
    """`rows[position]` is that row of a vector, which is extracted once, and only if it was not just inserted."""

    def __init__(self, b: Builder, value: Value[VectorType]) -> None:
        depth = value.type.rank - 1
        while isinstance(op := value.owner, vector.Insert) and op.is_static and len(op.static_position) == depth:
            self.setdefault(op.known_position, op.value_to_store)
            value = op.dest
        self.b, self.rest = b, value

    def __missing__(self, position: Position) -> Value:
        row = self[position] = extract(self.b, self.rest, *position) if position else self.rest
        return row


def assemble(b: Builder, type: VectorType, row_at: RowAt) -> Value:
    """The vector that has these rows."""
    if type.rank <= 1:
        return row_at(())
    whole = b(ub.Poison(result=type))
    for position in row_positions(type):
        whole = b.insert(vector.Insert.at(row_at(position), whole, position)).result
    return whole


def splat(b: Builder, value: Value, type: VectorType) -> Value:
    return b(vector.Broadcast(value, result=type))


def length_of(b: Builder, axis: vector.Axis) -> Index:
    return b(arith.MulI(b(vector.VectorScale()), b.index(axis.extent))) if axis.is_scalable else axis.extent


def mask_bounds(b: Builder, op: vector.CreateMask | vector.ConstantMask) -> list[Value]:
    if isinstance(op, vector.CreateMask):
        return op.values
    scalable = op.result.type.scalable
    return b.indices(length_of(b, vector.Axis(size, dim in scalable)) for dim, size in enumerate(op.mask_dim_sizes))


def transposed(b: Builder, value: Value, order: Sequence[int]) -> Value:
    """A mask that is made from bounds is made again, which takes no shuffles."""
    op = vector.Transpose(value, permutation=tuple(order))
    if list(order) != sorted(order) and isinstance(value.owner, vector.CreateMask | vector.ConstantMask):
        bounds = mask_bounds(b, value.owner)
        op.erase()
        return b(vector.CreateMask([bounds[dim] for dim in order], result=op.result.type))
    return b(op)


class Offsets(dict[tuple[int, int], Value]):
    """The indices of elements near a starting point. Each sum is made once."""

    def __init__(self, b: Builder, start: Sequence[Value]) -> None:
        self.b, self.start = b, start

    def __missing__(self, key: tuple[int, int]) -> Value:
        dim, step = key
        moved = self[key] = self.b(arith.AddI(self.start[dim], self.b.index(step))) if step else self.start[dim]
        return moved

    def moved(self, dims: Sequence[int | None], steps: Position) -> list[Value]:
        """The starting point, moved by these steps along these dimensions."""
        step_along = dict(zip(dims, steps, strict=False))
        return [self[dim, step_along.get(dim, 0)] for dim in range(len(self.start))]
