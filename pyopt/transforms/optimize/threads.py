"""Spreads large ops over threads."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import affine, linalg, scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Index
from pyopt.ir.affine import as_expr, ceildiv, dims
from pyopt.target import Target
from pyopt.target.machine import Machine, available_threads, machine_of
from pyopt.target.tile_sizes import lanes_for, register_tile
from pyopt.transforms.optimize.common import candidates, with_neighbours
from pyopt.transforms.tile import Nest, StructuredTiling

# The least work that repays waking a thread, about 50 µs, in vector operations.
PRODUCT_GRAIN = 1 << 19
STREAMING_GRAIN = 1 << 15
ASSUMED_EXTENT = 1024  # for choosing among dynamic loops


def spread_over_threads(
    module: Module,
    *,
    threads: Annotated[int, "the most threads to use; 0 is OMP_NUM_THREADS, or the cores available now"] = 0,
    target: Target,
) -> None:
    """Give each thread a share of every op that is large enough to repay it.

    The shares are an scf.forall. Where extents are dynamic, it has a single iteration while the op is small.
    """
    machine, threads = machine_of(target), threads if threads > 0 else available_threads()
    for op in candidates(module) if threads > 1 else ():
        if not any(isinstance(outer, scf.Forall | scf.Parallel | linalg.Structured) for outer in op.ancestors()):
            _spread(op, machine, threads)


def _spread(op: linalg.Structured, machine: Machine, threads: int) -> None:
    nest, lanes = Nest(tiling := StructuredTiling(op)), lanes_for(op, machine)
    loops = [loop for loop in structured.memory_order(op) if tiling.can_cut_freely([loop])]
    granules = dict.fromkeys(loops, 1) | dict.fromkeys(structured.contiguous_loops(op), 4 * lanes)
    grain = STREAMING_GRAIN * lanes
    if product := match_matrix_product(op):
        tile = register_tile(product, machine)
        granules = dict.fromkeys(loops, 1) | {product.row: tile.rows, product.column: tile.columns}
        grain = PRODUCT_GRAIN * lanes * (tile.unit.group if tile.unit else 1)
        # Threads that share a B would each pack it, so cut along its own loops where that is as good.
        loops.sort(key=lambda loop: loop not in product.b.map.dims)
    extents = nest.extents
    affordable = affine.apply(nest.b, math.prod(dims(len(extents)), start=as_expr(1)) // grain, extents)
    counts = _share_out(min(threads, affordable) if isinstance(affordable, int) else threads, extents, loops, granules)
    if not counts:
        op.remark("stays on one thread: it is too small to repay more")
        return
    nest = Nest(with_neighbours(op, list(counts)))
    d0, d1, d2 = dims(3)
    sizes, taken = {}, 1
    for loop, count in counts.items():
        allowed = affine.maximum(nest.b, [d0, 1], [affine.minimum(nest.b, [d0 // taken, count], [affordable])])
        size = ceildiv(ceildiv(d0, d1), d2) * d2
        sizes[loop] = affine.maximum(nest.b, [size, d2], [nest.extents[loop], allowed, granules[loop]])
        taken *= count
    nest.parallel(sizes, "forall")


def _share_out(threads: int, extents: Sequence[Index], loops: list[int], granules: dict[int, int]) -> dict[int, int]:
    """How many pieces to cut each loop in. Each prime factor goes to the first loop that takes it about evenly."""
    counts = dict.fromkeys(loops, 1)

    def evenness(loop: int, factor: int) -> float:
        extent = known if isinstance(known := extents[loop], int) else ASSUMED_EXTENT
        pieces = counts[loop] * factor
        largest = ceildiv(ceildiv(extent, pieces), granules[loop]) * granules[loop]
        is_sliver = counts[loop] > 1 and largest < 16 * granules[loop]
        return round(float(extent / (pieces * largest)) * (0.9 if is_sliver else 1) * 20)

    for factor in _prime_factors(threads) if loops else ():
        best = max(loops, key=lambda loop: evenness(loop, factor))
        if evenness(best, factor) * factor > 20:
            counts[best] *= factor
    return {loop: count for loop, count in counts.items() if count > 1}


def _prime_factors(number: int) -> list[int]:
    factor = next((n for n in range(2, number + 1) if number % n == 0), None)
    return [*_prime_factors(number // factor), factor] if factor else []
