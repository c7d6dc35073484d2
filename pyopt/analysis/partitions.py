"""Whether the slices that a loop nest takes of a tensor are its tiles: all of it, and nothing twice."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from pyopt.analysis.bounds import DEPTH
from pyopt.dialects import affine, shaped
from pyopt.ir import Index, Value, as_int
from pyopt.ir.affine import Constant, Dim, Expr, ceildiv
from pyopt.ir.interfaces.loops import RangeLoop
from pyopt.ir.interfaces.shape import Axis


class Algebra:
    """Writes indices as affine expressions, with a dimension for each unknown, so that they can be compared."""

    def __init__(self) -> None:
        self.unknowns: dict[Hashable, Dim] = {}

    def of(self, index: Index | Axis, depth: int = DEPTH) -> Expr:
        if isinstance(index, Axis):
            index = shaped.trace(*index)
        if isinstance(index, Axis):
            return self._unknown(index)
        if (number := as_int(index)) is not None:
            return Constant(number)
        assert isinstance(index, Value)
        op = index.owner
        if depth and isinstance(op, shaped.Dim) and op.axis is not None:
            return self.of(Axis(op.source, op.axis), depth - 1)
        if depth and isinstance(op, affine.Apply | affine.Extremum):
            results = self._results(op, depth)
            return results[0] if len(results) == 1 else self._unknown((op.name, frozenset(results)))
        return self._unknown(index)

    def limits(self, size: Index) -> set[Expr]:
        """The expressions that a size is the least of. A max with 0, which only makes a tile empty, is left out."""
        op = size.owner if isinstance(size, Value) else None
        if isinstance(op, affine.Max) and len(op.operands) == 1 and set(op.map.substitute([Dim(0)])) == ZERO_OR_SAME:
            return self.limits(op.operands[0])
        return set(self._results(op, DEPTH)) if isinstance(op, affine.Min) else {self.of(size)}

    def _results(self, op: affine.Apply | affine.Extremum, depth: int) -> list[Expr]:
        operands = [self.of(operand, depth - 1) for operand in op.operands]
        return [result.simplified() for result in op.map.substitute(operands)]

    def _unknown(self, key: Hashable) -> Dim:
        return self.unknowns.setdefault(key, Dim(len(self.unknowns)))


ZERO_OR_SAME = {Constant(0), Dim(0)}


def is_partition(loops: Sequence[RangeLoop], window: shaped.Slice) -> bool:
    """Each induction variable must step through one dimension, and the slice must span all the others."""
    algebra = Algebra()
    ranges = {
        algebra.of(variable): bounds
        for loop in loops
        for variable, bounds in zip(loop.induction_variables, loop.ranges, strict=True)
    }
    for dim, (offset, size, stride) in enumerate(
        zip(window.mixed_offsets, window.mixed_sizes, window.mixed_strides, strict=True)
    ):
        extent = algebra.of(Axis(window.whole, dim))
        starts = algebra.limits(offset) - {extent}  # an empty tile may be held at the end
        start = starts.pop() if len(starts) == 1 else algebra.of(offset)
        variable = next((each for each in ranges if each.dims <= start.dims), None)
        if as_int(stride) != 1:
            return False
        if variable is None:
            if start is not Constant(0) or algebra.of(size) is not extent:
                return False
        elif not _steps_through(algebra, variable, ranges.pop(variable), start, size, extent):
            return False
    return not ranges


def _steps_through(
    algebra: Algebra, variable: Expr, bounds: Sequence[Index], start: Expr, size: Index, extent: Expr
) -> bool:
    """The variable is the tile's offset, or else it counts tiles."""
    lower, upper, step = map(algebra.of, bounds)
    if start is variable:
        tile, reaches_end = step, upper is extent
    else:
        position = min(variable.dims)
        tile = start.substitute([1 if at == position else Dim(at) for at in range(len(algebra.unknowns))]).simplified()
        if step is not Constant(1) or start is not (variable * tile).simplified():
            return False
        is_enough = isinstance(spare := (upper * tile - extent).simplified(), Constant) and spare.value >= 0
        reaches_end = is_enough or upper is ceildiv(extent, tile) or tile is ceildiv(extent, upper)
    allowed = [{tile}, {tile, (extent - start).simplified()}]
    if isinstance(spare := (tile - extent).simplified(), Constant) and spare.value >= 0:  # the first tile is everything
        allowed += [{extent}, {(extent - start).simplified()}]
    return lower is Constant(0) and reaches_end and algebra.limits(size) in allowed
