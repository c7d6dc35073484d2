"""The extents of a tensor or memref, taken from the op that made it wherever that is possible."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import bufferization, memref, shaped_ops, tensor
from pyopt.ir import Builder, Index, ShapedType, TensorType, Value, as_int

REACH = 100  # how many ops to look through for one extent, which keeps long chains linear

# Ops whose result has the shape of their first operand.
SHAPE_KEEPERS = (
    *(shaped_ops.Cast, memref.AssumeAlignment),
    *(bufferization.ToTensor, bufferization.ToBuffer, bufferization.Clone),
)
# The field that holds the operands which an op's results are updates of. By name, as those dialects build on this one.
UPDATED_OPERANDS = {"linalg": "outputs", "scf.forall": "outputs", "vector.transfer_write": "base"}


class Axis(NamedTuple):
    container: Value
    position: int


def dim(b: Builder, value: Value, position: int) -> Index:
    """One extent: a number or an existing value if there is one, and otherwise a dim op."""
    found = trace(value, position)
    if not isinstance(found, Axis):
        return found
    kind = tensor.Dim if isinstance(found.container.type, TensorType) else memref.Dim
    return b(kind(found.container, b.index(found.position)))


def sizes(b: Builder, value: Value) -> list[Index]:
    return [dim(b, value, position) for position in range(value.type.rank)]


def trace(value: Value, position: int) -> Index | Axis:
    """Where an extent comes from. Two extents with the same answer are equal."""
    found: Index | Axis = Axis(value, position)
    for _ in range(REACH):
        if isinstance(found, Axis):
            extent = found.container.type.shape[found.position]
            earlier = _step(*found) if extent is None else extent
        else:
            earlier = _explain(found)
        if earlier is None:
            return found
        found = earlier
    return Axis(value, position)


def _explain(size: Index) -> int | Axis | None:
    return None if isinstance(size, int) else as_int(size)


def _step(value: Value, position: int) -> Index | Axis | None:
    match op := value.owner:
        case tensor.ExtractSlice() | memref.SubView():
            return op.part_sizes[position]
        case bufferization.AllocTensor(copy=Value() as original):
            return Axis(original, position)
        case shaped_ops.Sized() | shaped_ops.ExpandShape() | memref.View() | memref.ReinterpretCast():
            return op.mixed_sizes[position]
        case shaped_ops.CollapseShape() if len(op.reassociation[position]) == 1:
            return Axis(op.src, op.reassociation[position][0])
        case memref.Transpose():
            return Axis(op.source, op.order[position])
        case tensor.Concat() if position != op.dim:
            return Axis(op.inputs[0], position)
    twin = _same_shape(value)
    return Axis(twin, position) if twin and isinstance(twin.type, ShapedType) else None


def _same_shape(value: Value) -> Value | None:
    """An earlier value that has the same shape."""
    op = value.owner
    if isinstance(op, SHAPE_KEEPERS):
        return op.operands[0]
    if isinstance(op, tensor.Insert | tensor.InsertSlice | bufferization.MaterializeInDestination):
        return op.dest
    return None
