"""Spreads a kernel over threads: each gets one share of it, if the kernel is large enough to be worth them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import affine, linalg, scf
from pyopt.ir import Builder, Extent, Index
from pyopt.ir.affine import Expr, as_expr, ceildiv, dims
from pyopt.schedule.kernels.finding import Kernel
from pyopt.schedule.kernels.group import Group, extent_bounds
from pyopt.schedule.kernels.plans import Accumulate, Shares, StepPlan, Stream, TileSizes
from pyopt.target.machine import Machine
from pyopt.target.tile_sizes import dot_unit_for, lanes_for
from pyopt.transforms.tile import Nest, StructuredTiling

GRAIN = 1 << 16  # the least work that is worth a thread, in multiply-adds of vectors; about 10 µs
STREAMING_COST = 8  # of a vector that has to be loaded, in the same unit
ASSUMED_EXTENT = 1024  # of a dynamic loop
NEARLY_BEST = 0.96  # a speed-up of this much of the best one counts as equal to it
FEW_TILES = 16  # in a share
MOST_SHARES = 1 << 16  # far more than any machine has cores

d0, d1 = dims(2)


def plan_shares(kernel: Kernel, step: StepPlan | None, machine: Machine, threads: int) -> Shares | None:
    """`step` is the plan that a kernel of one step would have on one thread."""
    op = kernel.group.anchor
    is_nested = any(isinstance(outer, scf.Forall | scf.Parallel | linalg.Structured) for outer in op.ancestors())
    if threads < 2 or is_nested or structured.has_side_effects(op):
        return None
    work, multiples, extents = _work(kernel, machine), _share_multiples(kernel, step), extent_bounds(op)
    threads = min(threads, MOST_SHARES)
    if None not in extents:
        threads = min(threads, work.evaluate(extents))
    if not (counts := _share_out(threads, extents, multiples)):
        op.remark("stays on one thread: it is too small to repay more")
        return None
    # A loop that divides evenly needs no rounding, and its shares get static extents. But columns come in whole panels.
    column = step.column if isinstance(step, Accumulate) else None
    is_even = {loop: loop != column and (extents[loop] or 1) % count == 0 for loop, count in counts.items()}
    return Shares(counts, {loop: 1 if is_even[loop] else multiples[loop] for loop in counts}, work)


def _work(kernel: Kernel, machine: Machine) -> Expr:
    """The kernel's work in GRAINs, from the anchor's extents. The other steps are taken to be of its size."""
    op, anchors = kernel.group.anchor, [kernel.group.ops[step.start + step.anchor_at] for step in kernel.steps]
    cost = sum(1 if match_matrix_product(anchor) else STREAMING_COST for anchor in anchors)
    unit = dot_unit_for(product, machine) if (product := match_matrix_product(op)) else None
    grain = GRAIN * lanes_for(op, machine) * (unit.group if unit else 1) // cost
    return math.prod(dims(len(op.iterators)), start=as_expr(1)) // max(grain, 1)


def _share_multiples(kernel: Kernel, step: StepPlan | None) -> TileSizes:
    """The loops that threads can share, best first, each with what the size of a share must be a multiple of."""
    op = kernel.group.anchor
    tiling = StructuredTiling(op)
    loops = [loop for loop in structured.memory_order(op) if tiling.can_cut_freely([loop])]
    if len(kernel.group.ops) > 1:
        loops = [loop for loop in loops if loop in (structured.result_loops(op) or ())[: kernel.shared]]
    sizes: TileSizes = step.sizes if isinstance(step, Stream) else {}
    if isinstance(step, Accumulate):
        sizes = {step.column: step.tile.columns} | ({} if step.row is None else {step.row: step.tile.rows})
        if step.factors and not _has_small_weights(op, step):  # threads that share a B would each pack or fetch it
            in_b = op.maps[step.factors[1]].dims
            loops.sort(key=lambda loop: loop not in in_b)
    return {loop: sizes.get(loop, 1) for loop in loops}


def _has_small_weights(op: linalg.Structured, step: Accumulate) -> bool:
    """Whether B is a constant smaller than A. Then threads split the rows, which their caches may still hold."""
    assert step.factors is not None
    a, b = (math.prod(extent or ASSUMED_EXTENT for extent in op.inputs[at].type.shape) for at in step.factors)
    return b < a and any(packing.when == "when compiling" for packing in step.packings)


def _share_out(threads: int, extents: Sequence[Extent], multiples: TileSizes) -> dict[int, int]:
    """How many shares each loop gets. Each prime factor of `threads` goes to the first nearly best loop."""
    counts = dict.fromkeys(multiples, 1)

    def speedup(loop: int, factor: int) -> float:
        """How many times shorter the longest share becomes. A loop whose shares are small already counts for less."""
        whole = ceildiv(extents[loop] or ASSUMED_EXTENT, multiples[loop])
        before, after = ceildiv(whole, counts[loop]), ceildiv(whole, counts[loop] * factor)
        return float(before / max(after, 1)) * (NEARLY_BEST**2 if counts[loop] > 1 and after < FEW_TILES else 1)

    for factor in _prime_factors(threads):
        speedups = {loop: speedup(loop, factor) for loop in counts}
        if (best := max(speedups.values(), default=0)) > 1:
            counts[next(loop for loop in counts if speedups[loop] >= NEARLY_BEST * best)] *= factor
    return {loop: count for loop, count in counts.items() if count > 1}


def _prime_factors(number: int) -> list[int]:
    factor = next((n for n in range(2, number + 1) if number % n == 0), None)
    return [*_prime_factors(number // factor), factor] if factor else []


def share_extents(extents: Sequence[Extent], shares: Shares | None) -> list[Extent]:
    """The extents of the largest share. If any is dynamic, one thread may get all the work, so none shrinks."""
    result = list(extents)
    if shares and None not in extents:
        for loop, count in shares.counts.items():
            result[loop] = ceildiv(ceildiv(extents[loop], count), shares.multiples[loop]) * shares.multiples[loop]
    return result


def spread(group: Group, shares: Shares) -> Group:
    """The shares are an scf.forall. Where extents are dynamic, it has a single iteration while the kernel is small."""
    tiling = group.tiling(shares.counts)
    nest = Nest(tiling)
    worthwhile = affine.apply(nest.b, shares.work, nest.extents)
    sizes, taken = {}, 1
    for loop, count in shares.counts.items():
        allowed = affine.minimum(nest.b, [d0 // taken, count], [worthwhile])
        sizes[loop] = _share_size(nest.b, nest.extents[loop], allowed, shares.multiples[loop])
        taken *= count
    nest.parallel(sizes, "forall")
    return group.tiles(tiling)[0]


def _share_size(b: Builder, extent: Index, count: Index, multiple: int) -> Index:
    count = affine.maximum(b, [d0, 1], [count])
    return affine.maximum(b, [ceildiv(ceildiv(d0, d1), multiple) * multiple, multiple], [extent, count])
