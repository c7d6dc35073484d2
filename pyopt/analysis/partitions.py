"""Whether the slices that a loop nest takes of a tensor cover all of it, and no element twice."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.analysis.indices import Indices
from pyopt.dialects import affine, shaped
from pyopt.ir import Index, Value, as_int
from pyopt.ir.affine import Constant, Dim, Expr, ceildiv
from pyopt.ir.interfaces.loops import RangeLoop
from pyopt.ir.interfaces.shape import DimOf

CLAMP_AT_ZERO = {Constant(0), Dim(0)}  # the results of the map of max(x, 0)


class ExtentIndices(Indices):
    """An `Indices` that also gives equal extents one expression, and equal affine.min ops too."""

    def __init__(self) -> None:
        super().__init__()
        self._shared: dict[Hashable, Dim] = {}

    def extent(self, container: Value, dim: int) -> Expr:
        found = shaped.trace(container, dim)
        return self._unknown(found, container) if isinstance(found, DimOf) else self.expr(found)

    def min_operands(self, size: Index) -> set[Expr]:
        """For a size `min(a, b)`, the set {a, b}. A max with 0 around it only makes a tile empty, and is ignored."""
        op = size.owner if isinstance(size, Value) else None
        if isinstance(op, affine.Max) and len(op.operands) == 1 and set(op.map.substitute([Dim(0)])) == CLAMP_AT_ZERO:
            return self.min_operands(op.operands[0])
        return set(self.results(op.map, op.operands)) if isinstance(op, affine.Min) else {self.expr(size)}

    def _definition(self, value: Value, depth: int) -> Expr | None:
        op = value.owner
        if isinstance(op, shaped.Dim) and op.axis is not None:
            return self.extent(op.source, op.axis)
        if isinstance(op, affine.Extremum) and len(op.map.results) > 1:
            results = op.map.substitute([self.expr(operand, depth) for operand in op.operands])
            return self._unknown((op.name, frozenset(result.simplified() for result in results)), value)
        return super()._definition(value, depth)

    def _unknown(self, key: Hashable, value: Value) -> Dim:
        if key not in self._shared:
            self._shared[key] = Dim(len(self.values))
            self.values.append(value)
        return self._shared[key]


def is_partition(loops: Sequence[RangeLoop], window: shaped.Slice) -> bool:
    """Whether the slices that the loops take cover the tensor exactly once.

    Each induction variable must step through one dimension, and the slice must span all the others.
    """
    indices = ExtentIndices()
    ranges = {
        indices.expr(variable): bounds
        for loop in loops
        for variable, bounds in zip(loop.induction_variables, loop.ranges, strict=True)
    }
    for dim, (offset, size, stride) in enumerate(
        zip(window.mixed_offsets, window.mixed_sizes, window.mixed_strides, strict=True)
    ):
        extent = indices.extent(window.whole, dim)
        starts = indices.min_operands(offset) - {extent}  # an empty tile may have its offset clamped to the extent
        start = starts.pop() if len(starts) == 1 else indices.expr(offset)
        variable = next((each for each in ranges if each.dims <= start.dims), None)
        if as_int(stride) != 1:
            return False
        if variable is None:
            if start is not Constant(0) or indices.expr(size) is not extent:
                return False
        elif not _steps_through(indices, variable, ranges.pop(variable), start, size, extent):
            return False
    return not ranges


def _steps_through(
    indices: ExtentIndices, variable: Expr, bounds: Sequence[Index], start: Expr, size: Index, extent: Expr
) -> bool:
    """Whether one loop's tiles cover one dimension. Its variable is either the tile's offset or its number."""
    lower, upper, step = map(indices.expr, bounds)
    if start is variable:
        tile, reaches_end = step, upper is extent
    else:
        position = min(variable.dims)
        tile = start.substitute([1 if at == position else Dim(at) for at in range(len(indices.values))]).simplified()
        if step is not Constant(1) or start is not (variable * tile).simplified():
            return False
        is_enough = isinstance(spare := (upper * tile - extent).simplified(), Constant) and spare.value >= 0
        reaches_end = is_enough or upper is ceildiv(extent, tile) or tile is ceildiv(extent, upper)
    # The size must be the tile size, or the lesser of that and what is left of the extent.
    allowed = [{tile}, {tile, (extent - start).simplified()}]
    if isinstance(spare := (tile - extent).simplified(), Constant) and spare.value >= 0:  # the first tile is everything
        allowed += [{extent}, {(extent - start).simplified()}]
    return lower is Constant(0) and reaches_end and indices.min_operands(size) in allowed
