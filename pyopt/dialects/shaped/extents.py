"""The extents of a tensor or memref, taken from the op that made it wherever that is possible."""

from __future__ import annotations

from pyopt.dialects import affine, memref, scf, tensor
from pyopt.ir import Block, Builder, Index, ShapedType, TensorType, Value, as_int
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.shape import DimOf, Formula, ReifiesShape

MAX_STEPS = 200  # how many ops to look through for one extent, which keeps long chains linear


def dim(b: Builder, value: Value, position: int) -> Index:
    """One extent: a number or an existing value if there is one, and otherwise a dim op."""
    found = trace(value, position)
    if not isinstance(found, DimOf):
        return found
    kind = tensor.Dim if isinstance(found.container.type, TensorType) else memref.Dim
    return b(kind(found.container, b.index(found.position)))


def sizes(b: Builder, value: Value) -> list[Index]:
    return [dim(b, value, position) for position in range(value.type.rank)]


def reify(b: Builder, value: Value, position: int) -> Index:
    """As `dim`, but computed from the producer's operands where it has a formula, as tensor.pad has."""
    found = trace(value, position)
    if not isinstance(found, DimOf) or (formula := formula_for(found)) is None:
        return dim(b, value, position)
    built = {each: dim(b, *each) if isinstance(each, DimOf) else each for each in dict.fromkeys(formula.operands)}
    return affine.apply(b, formula.expr, [built[operand] for operand in formula.operands])


def formula_for(axis: DimOf) -> Formula | None:
    """How the producer computes this extent from other extents and indices, if it does."""
    op = axis.container.owner
    extent = op.result_extent(*axis) if isinstance(op, ReifiesShape) else None
    return extent if isinstance(extent, Formula) else None


def trace(value: Value, position: int) -> Index | DimOf:
    """Where an extent comes from. Two extents with the same answer are equal."""
    tracer = _Tracer()
    found: Index | DimOf = DimOf(value, position)
    while isinstance(found, DimOf) and (earlier := tracer.step(*found)) is not None:
        found = earlier
    if tracer.steps_left < 0:
        return DimOf(value, position)
    return found if isinstance(found, DimOf) else known(found)


def is_extent(size: Index, value: Value, position: int) -> bool:
    """Whether a size is known to be that extent."""
    if isinstance(size, Value) and isinstance(asked := size.owner, tensor.Dim | memref.Dim) and asked.axis is not None:
        return trace(asked.source, asked.axis) == trace(value, position)
    return known(size) == trace(value, position)


def known(size: Index) -> Index:
    """The number for a constant, unless it is negative, which no type allows."""
    return size if (number := as_int(size)) is None or number < 0 else number


def updated_operand(result: Value) -> Value | None:
    """The destination that a result is an updated copy of, if its op has one."""
    op = result.owner
    return op.shape_source(result) if isinstance(op, DestinationStyle) else None


class _Tracer:
    """Follows one extent backwards, through at most MAX_STEPS ops."""

    def __init__(self) -> None:
        self.steps_left = MAX_STEPS

    def step(self, value: Value, position: int) -> Index | DimOf | None:
        """The same extent, a little closer to its origin."""
        extent: int | None = value.type.shape[position]
        if extent is not None:
            return extent
        self.steps_left -= 1
        if self.steps_left < 0:
            return None
        if isinstance(value.owner, ReifiesShape):
            source = value.owner.result_extent(value, position)
            return None if isinstance(source, Formula) else source
        earlier = self.same_shape(value)
        return DimOf(earlier, position) if earlier and isinstance(earlier.type, ShapedType) else None

    def same_shape(self, value: Value) -> Value | None:
        """An earlier value that has the same shape."""
        owner = value.owner
        if isinstance(owner, ReifiesShape):
            return owner.shape_source(value)
        if isinstance(owner, scf.CountedLoop):
            return self.carried(owner, value.position)
        loop = owner.parent_op if isinstance(owner, Block) else None
        if isinstance(loop, scf.CountedLoop):
            return self.carried(loop, value.position - 1)  # the induction variable comes first
        if isinstance(loop, scf.Forall):
            return loop.shared_outs[loop.shared_args.index(value)]
        return updated_operand(value)

    def carried(self, loop: scf.CountedLoop, number: int) -> Value | None:
        """The initial value of one of a loop's iter_args, if no iteration changes its shape."""
        argument, yields = loop.iter_args[number], loop.body.terminator.operands
        value = yields[number] if number < len(yields) else None  # a loop may be under construction
        while value is not None and value is not argument and self.steps_left > 0 and value.is_defined_in(loop):
            self.steps_left -= 1
            value = self.same_shape(value)
        return loop.init_args[number] if value is argument else None
