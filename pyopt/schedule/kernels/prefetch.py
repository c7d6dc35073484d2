"""While one register tile of a matrix product is computed, it prefetches the memory that a later one will need.

Prefetching past the end of a buffer does no harm.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import takewhile

from pyopt.dialects import affine, linalg, memref, scf
from pyopt.ir import Builder, Index, Operation, Value, as_int
from pyopt.ir.affine import Dim, as_expr, ceildiv
from pyopt.schedule.kernels.plans import Accumulate
from pyopt.target.machine import LINE_BYTES
from pyopt.target.tile_sizes import NARROW_BLOCK, element_size

OUTPUT = -1  # the position of the output among the operands
TO_L2 = 2  # the locality hint of memref.prefetch
SHORT_STRIP = 4  # register tiles across
ROWS_PER_STEP = 2  # the most rows of A to prefetch in one step of the depth, or they would crowd out its loads
ASSUMED_TRIPS = 16  # of a loop with dynamic bounds


def next_output(op: linalg.Structured, plan: Accumulate, width: int | None) -> None:
    """Prefetch the tile of C to the right, or the one below if the block is narrow. It has `width` columns at most."""
    tile, per_line = plan.tile, _per_line(op.outputs[0])
    assert plan.row is not None
    is_short = width is not None and width <= SHORT_STRIP * tile.columns
    top, left = (tile.rows, 0) if is_short else (0, tile.columns)
    for row in range(top, top + tile.rows):
        for line_end in reversed(range(left + tile.columns - 1, left - 1, -per_line)):
            _prefetch_at(op, OUTPUT, {plan.row: row, plan.column: line_end})


def next_strip(update: linalg.Structured, plan: Accumulate, columns: scf.For, width: int | None) -> None:
    """The tiles of a strip take turns to prefetch the rows of A's next strip, a little at each step of the depth.

    In a wide block that costs more than it saves, since only the first of many tiles would have waited for A.
    """
    assert plan.factors is not None and plan.row is not None
    tile, a = plan.tile, plan.factors[0]
    if update.maps[a].results[-1] is not Dim(plan.reductions[-1]) or not width or width > NARROW_BLOCK * tile.columns:
        return
    if (share := ceildiv(tile.rows, ceildiv(width, tile.columns))) > ROWS_PER_STEP:
        return
    b = Builder(update).at_start(columns.body)
    for turn in range(share):
        row = tile.rows + (Dim(0) // tile.columns * share + turn) % tile.rows
        _prefetch_at(update, a, {plan.row: affine.apply(b, row, [columns.induction_variable])})


class NextWeights:
    """Prefetches the next block of packed weights. Unlike the op's other data, they are in no cache yet."""

    def __init__(self, op: linalg.Structured, plan: Accumulate) -> None:
        assert plan.factors is not None
        self.block = op.inputs[plan.factors[1]]
        depth = math.prod(op.static_extents[loop] or 1 for loop in plan.reductions)
        self.size = depth * plan.blocks[plan.column]

    def spread_over(self, update: linalg.Structured, outside: Operation | None) -> None:
        """Each run of the update, in the loops between it and `outside`, prefetches an equal part of the block."""
        loops = [op for op in takewhile(lambda op: op is not outside, update.ancestors()) if isinstance(op, scf.For)]
        strides, count = [], 1  # the runs of the update in one iteration of each loop, and in all
        for loop in loops:
            strides.append(count)
            stop = as_int(loop.upper_bound)
            count *= ASSUMED_TRIPS if stop is None else ceildiv(stop, as_int(loop.step) or 1)
        part, b = ceildiv(self.size, count), Builder(update)
        terms = (Dim(at) * ceildiv(strides[at] * part, as_int(loop.step) or 1) for at, loop in enumerate(loops))
        start = sum(terms, as_expr(self.size))  # the next block starts where this one ends
        for offset in range(0, part, _per_line(self.block)):
            position = affine.apply(b, start + offset, [loop.induction_variable for loop in loops])
            _prefetch(b, self.block, [*[0] * (self.block.type.rank - 1), position], is_write=False)


def _per_line(buffer: Value) -> int:
    return max(LINE_BYTES // element_size(buffer), 1)


def _prefetch_at(op: linalg.Structured, position: int, point: Mapping[int, Index]) -> None:
    """Prefetch an operand's element at one point of the iteration space. Loops that the point leaves out are at 0."""
    b, loops = Builder(op), [point.get(loop, 0) for loop in range(len(op.iterators))]
    indices = [affine.apply(b, expr, loops) for expr in op.maps[position].results]
    _prefetch(b, op.operands[position], indices, is_write=position == OUTPUT)


def _prefetch(b: Builder, buffer: Value, indices: list[Index], is_write: bool) -> None:
    b.insert(memref.Prefetch(buffer, b.indices(indices), is_write=is_write, locality_hint=TO_L2, is_data_cache=True))
