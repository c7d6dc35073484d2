"""The extents of a tensor or memref, taken from the op that made it wherever that is possible."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import bufferization, memref, scf, shaped_ops, tensor
from pyopt.ir import Block, Builder, Index, ShapedType, TensorType, Value, as_int
from pyopt.ir.constraints import ANY_TENSOR

REACH = 200  # how many ops to look through for one extent, which keeps long chains linear

SHAPE_KEEPERS = (  # their result has the shape of their first operand
    *(shaped_ops.Cast, memref.AssumeAlignment),
    *(bufferization.ToTensor, bufferization.ToBuffer, bufferization.Clone),
)
UPDATERS = (tensor.Insert, tensor.InsertSlice, bufferization.MaterializeInDestination, scf.Forall)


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
    tracer = _Tracer()
    found: Index | Axis = Axis(value, position)
    while isinstance(found, Axis) and (earlier := tracer.step(*found)) is not None:
        found = earlier
    if tracer.fuel < 0:
        return Axis(value, position)
    return found if isinstance(found, Axis) else known(found)


def known(size: Index) -> Index:
    """The number for a constant, unless it is negative, which no type allows."""
    return size if (number := as_int(size)) is None or number < 0 else number


def updated_operand(result: Value) -> Value | None:
    """The tensor that a result is an update of. In destination-passing style, those are the last tensor operands."""
    op = result.owner
    if isinstance(op, Block) or not (isinstance(op, UPDATERS) or op.dialect in ("linalg", "vector")):
        return None
    tensors = [operand for operand in op.operands if ANY_TENSOR.accepts(operand.type)]
    return tensors[result.position - len(op.results)] if tensors and ANY_TENSOR.accepts(result.type) else None


class _Tracer:
    def __init__(self) -> None:
        self.fuel = REACH

    def step(self, value: Value, position: int) -> Index | Axis | None:
        """The same extent, a little closer to its origin."""
        extent: int | None = value.type.shape[position]
        if extent is not None:
            return extent
        self.fuel -= 1
        match op := value.owner:
            case _ if self.fuel < 0:
                return None
            case tensor.ExtractSlice() | memref.SubView():
                return op.part_sizes[position]
            case bufferization.AllocTensor(copy=Value() as original):
                return Axis(original, position)
            case shaped_ops.Sized() | shaped_ops.ExpandShape() | memref.View() | memref.ReinterpretCast():
                return op.mixed_sizes[position]
            case shaped_ops.CollapseShape() if len(op.reassociation[position]) == 1:
                return Axis(op.src, op.reassociation[position][0])
            case memref.Transpose():
                return Axis(op.source, op.source_dims[position])
            case tensor.Concat() if position != op.dim:
                return Axis(op.inputs[0], position)
        twin = self.same_shape(value)
        return Axis(twin, position) if twin and isinstance(twin.type, ShapedType) else None

    def same_shape(self, value: Value) -> Value | None:
        """An earlier value that has the same shape."""
        owner = value.owner
        if isinstance(owner, SHAPE_KEEPERS):
            return owner.operands[0]
        holder = owner.parent_op if isinstance(owner, Block) else owner
        if isinstance(holder, scf.CountedLoop):
            return self.carried(holder, value.position - isinstance(owner, Block))
        if isinstance(holder, scf.Forall) and isinstance(owner, Block):
            return holder.shared_outs[holder.shared_args.index(value)]
        return updated_operand(value)

    def carried(self, loop: scf.CountedLoop, number: int) -> Value | None:
        """The initial value of one that a loop carries, if no iteration changes its shape."""
        argument, yields = loop.iter_args[number], loop.body.terminator.operands
        value = yields[number] if number < len(yields) else None  # a loop may be under construction
        while value is not None and value is not argument and self.fuel > 0 and value.is_defined_in(loop):
            self.fuel -= 1
            value = self.same_shape(value)
        return loop.init_args[number] if value is argument else None
