"""Spreads large ops over threads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import affine, linalg, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index
from pyopt.ir.affine import as_expr, ceildiv, dims
from pyopt.target import Target
from pyopt.target.machine import Machine, machine_of
from pyopt.target.threads import available_threads, limit_threads
from pyopt.target.tile_sizes import lanes_for, register_tile, streaming_tile
from pyopt.transforms.optimize.common import candidates, with_neighbours
from pyopt.transforms.tile import Nest, StructuredTiling

# The least work that repays waking a thread, about 50 µs, in vector operations.
PRODUCT_GRAIN = 1 << 19
STREAMING_GRAIN = 1 << 15
ASSUMED_EXTENT = 1024  # for choosing among dynamic loops
ABOUT = 0.96  # a gain of this much of the best counts as equal to it
FINE = 16  # register tiles in a share

d0, d1 = dims(2)


def spread_over_threads(
    module: Module,
    *,
    threads: Annotated[int, "the most threads to use; 0 is OMP_NUM_THREADS, or the cores available now"] = 0,
    target: Target,
) -> None:
    """Give each thread a share of every op that is large enough to repay it.

    The shares are an scf.forall. Where extents are dynamic, it has a single iteration while the op is small.
    """
    machine, most = machine_of(target), threads if threads > 0 else available_threads()
    for op in candidates(module) if most > 1 else ():
        if not any(isinstance(outer, scf.Forall | scf.Parallel | linalg.Structured) for outer in op.ancestors()):
            _spread(op, machine, most)
    if threads > 0:
        limit_threads(module, threads)


def _spread(op: linalg.Structured, machine: Machine, threads: int) -> None:
    b = Builder(op)
    extents = op.extents(b)
    granules, grain = _granularity(op, machine)
    affordable = affine.apply(b, math.prod(dims(len(extents)), start=as_expr(1)) // grain, extents)
    counts = _share_out(min(threads, affordable) if isinstance(affordable, int) else threads, extents, granules)
    if not counts:
        op.remark("stays on one thread: it is too small to repay more")
        return
    nest = Nest(with_neighbours(op, list(counts)))
    sizes, shares = {}, 1
    for loop, count in counts.items():
        allowed = affine.minimum(nest.b, [d0 // shares, count], [affordable])
        sizes[loop] = _share_size(nest.b, nest.extents[loop], allowed, granules[loop])
        shares *= count
    nest.parallel(sizes, "forall")


def _granularity(op: linalg.Structured, machine: Machine) -> tuple[dict[int, int], int]:
    """The loops to cut, best first, with what a share of each is a multiple of; and the iterations worth a thread."""
    tiling, lanes = StructuredTiling(op), lanes_for(op, machine)
    loops = [loop for loop in structured.memory_order(op) if tiling.can_cut_freely([loop])]
    if product := match_matrix_product(op):
        tile = register_tile(product, machine)
        granules = {product.row: tile.rows, product.column: tile.columns}
        grain = PRODUCT_GRAIN * lanes * (tile.unit.group if tile.unit else 1)
        loops.sort(key=lambda loop: loop not in product.b.map.dims)  # threads that share a B would each pack it
    else:
        granules, grain = streaming_tile(op, machine), STREAMING_GRAIN * lanes
    return {loop: granules.get(loop, 1) for loop in loops}, grain


def _share_size(b: Builder, extent: Index, count: Index, granule: int) -> Index:
    count = affine.maximum(b, [d0, 1], [count])
    return affine.maximum(b, [ceildiv(ceildiv(d0, d1), granule) * granule, granule], [extent, count])


def _share_out(threads: int, extents: Sequence[Index], granules: dict[int, int]) -> dict[int, int]:
    """How many pieces to cut each loop in. Each prime factor goes to the first loop that is about as good as any."""
    counts = dict.fromkeys(granules, 1)

    def gain(loop: int, factor: int) -> float:
        """How many times shorter the longest share becomes. A loop that is cut finely already counts for less."""
        extent = known if isinstance(known := extents[loop], int) else ASSUMED_EXTENT
        whole = ceildiv(extent, granules[loop])
        before, after = ceildiv(whole, counts[loop]), ceildiv(whole, counts[loop] * factor)
        return float(before / max(after, 1)) * (ABOUT**2 if counts[loop] > 1 and after < FINE else 1)

    for factor in _prime_factors(threads):
        gains = {loop: gain(loop, factor) for loop in counts}
        if (best := max(gains.values(), default=0)) > 1:
            counts[next(loop for loop in counts if gains[loop] >= ABOUT * best)] *= factor
    return {loop: count for loop, count in counts.items() if count > 1}


def _prime_factors(number: int) -> list[int]:
    factor = next((n for n in range(2, number + 1) if number % n == 0), None)
    return [*_prime_factors(number // factor), factor] if factor else []
