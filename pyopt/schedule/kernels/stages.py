"""Applies a plan: blocks for the caches, packing, and tiles for the registers, which -vectorize then takes."""

from __future__ import annotations

import math

from pyopt.analysis import structured
from pyopt.analysis.contraction import match_contraction
from pyopt.dialects import affine, arith, linalg, scf, vector
from pyopt.ir import Builder, Index, Operation, f32, f64
from pyopt.ir.affine import Dim
from pyopt.schedule.kernels import prefetch
from pyopt.schedule.kernels.group import Group, extent_bounds
from pyopt.schedule.kernels.packing import pack, pack_groups, widen
from pyopt.schedule.kernels.partial_sums import split_reduction
from pyopt.schedule.kernels.planner import Planner
from pyopt.schedule.kernels.plans import Accumulate, PartialSums, PlainLoops, Plan, StepPlan, Stream, TileSizes, When
from pyopt.schedule.kernels.threads import spread
from pyopt.target.machine import Machine
from pyopt.transforms.loops.unroll import unroll_fully

LARGEST_UNROLLED = 9  # elements of a pooling's window


def apply_plan(group: Group, plan: Plan, planner: Planner) -> None:
    """Apply all of the plan but the packing of constants, which was done before the kernel was outlined."""
    machine = planner.machine
    for op in group.ops:
        _allow_fma(op)
    if plan.shares:
        group = spread(group, plan.shares)
    group = _tile_unpeeled(group, plan.rows)
    for step, step_plan in [(group.part(*span), step_plan) for span, step_plan in plan.steps]:
        step = _pack_inputs(step, step_plan, "once", machine)
        step, conversions = _widen_inputs(step, step_plan)
        step, others = apply_cache_blocks(step, step_plan)
        step = _pack_inputs(step, step_plan, "for each block", machine)
        if isinstance(step_plan, Accumulate) and step_plan.packs_groups:
            step, step_plan = pack_groups(step, step_plan, machine)
        apply_register_tiles(step, step_plan, machine)
        for op in conversions + others:
            apply_register_tiles(Group([op]), planner.step(op, extent_bounds(op)), machine)


def _allow_fma(op: linalg.Structured) -> None:
    """Mark each mulf that feeds only an addf as fastmath<contract>, so that the two may become one FMA."""
    for inner in op.body:
        if isinstance(inner, arith.MulF) and inner.result.type in (f32, f64) and len(inner.result.uses()) == 1:
            [user] = inner.result.users
            if isinstance(user, arith.AddF) and inner.fastmath == user.fastmath == "none":
                inner.fastmath = user.fastmath = "contract"


def _tile_unpeeled(group: Group, sizes: TileSizes) -> Group:
    return group.tile(group.useful_sizes(sizes))[0]


def _pack_inputs(step: Group, plan: StepPlan, when: When, machine: Machine) -> Group:
    if isinstance(plan, Accumulate):
        for packing in (packing for packing in plan.packings if packing.when == when):
            step = pack(step, packing, machine, widens=packing.position in plan.widens)
    return step


def _widen_inputs(step: Group, plan: StepPlan) -> tuple[Group, list[linalg.Structured]]:
    """Convert the inputs that are not converted as they are packed. Also gives the ops that do it."""
    conversions = []
    if isinstance(plan, Accumulate):
        for position in (position for position in plan.widens if not plan.packing_of(position)):
            step, conversion = widen(step, position)
            conversions.append(conversion)
    return step, conversions


def apply_cache_blocks(step: Group, plan: StepPlan) -> tuple[Group, list[linalg.Structured]]:
    """Tile the step for the caches. Gives the step within one block, and the ops that had to leave it.

    If the depth is tiled too, only the anchor goes into those loops, and the other ops stay before and after them.
    """
    if isinstance(plan, Accumulate | Stream):
        step = _tile_unpeeled(step, plan.blocks)
    if not isinstance(plan, Accumulate) or not step.useful_sizes(plan.depth_blocks):
        return step, []
    return _tile_unpeeled(Group([step.anchor]), plan.depth_blocks), [op for op in step.ops if op is not step.anchor]


def apply_register_tiles(step: Group, plan: StepPlan, machine: Machine) -> None:
    match plan:
        case PlainLoops(reason):
            step.anchor.remark(f"is not tiled for registers: {reason}")
        case PartialSums():
            split_reduction(step, plan)
        case Stream(sizes, vector_loops, is_scalable=True):
            scaled = {loop: _times_vscale(step.builder, sizes[loop]) for loop in vector_loops}
            step.tile(step.useful_sizes({**sizes, **scaled}))  # masks take care of the remainder
        case Stream(sizes, vector_loops):
            step.tile(step.useful_sizes(sizes), peel=vector_loops)
        case Accumulate(row=int(row), outer=(*outer, above), leftover_rows=rows) if rows and _has_leftover_row(
            step, plan
        ):
            most, last = step.split(row, plan.tile.rows)
            _accumulate(most, plan, machine)
            # For the last row, the row loop and the outer loop above it swap their roles.
            swapped = plan._replace(outer=(*outer, row), row=above, tile=plan.tile._replace(rows=rows), prefetches="")
            _accumulate(last, swapped, machine)
        case Accumulate():
            _accumulate(step, plan, machine)


def _has_leftover_row(step: Group, plan: Accumulate) -> bool:
    return plan.row is not None and step.anchor.static_extents[plan.row] == plan.tile.rows + 1


def _times_vscale(b: Builder, size: int) -> Index:
    return affine.apply(b, Dim(0) * size, [b(vector.VectorScale())])


def _accumulate(step: Group, plan: Accumulate, machine: Machine) -> None:
    """Build the loops over register tiles, and within each tile the loops of the reductions."""
    op, tile, row, column = step.anchor, plan.tile, plan.row, plan.column
    inner: dict[int, Index] = {} if row is None else {row: tile.rows}
    inner[column] = _times_vscale(step.builder, tile.columns) if machine.is_scalable else tile.columns
    wanted = dict.fromkeys(plan.outer, 1) | (inner if plan.order == "rows" else dict(reversed(inner.items())))
    # Only tiling removes the floordiv and mod from a packed operand's map, so its loop is tiled even for a single tile.
    packed = structured.blocked_loops(op)
    sizes = step.useful_sizes(wanted, needed=packed)
    peel = []
    if row is not None and (row not in packed or op.static_extents[row] is not None):  # a packed A has whole strips
        peel.append(row)
    if not machine.is_scalable:  # scalable vectors have masks anyway
        peel.append(column)
    outside, width = op.parent_op, extent_bounds(op)[column]
    weights = prefetch.NextWeights(op, plan) if plan.prefetches == "the next weights" else None
    for part in step.tile(sizes, peel, singly=[] if row is None else [row]):
        piece, shape = part.anchor, part.anchor.static_extents
        is_full = shape[column] == tile.columns and (row is None or shape[row] == tile.rows)
        prefetches_tiles = is_full and plan.prefetches == "the next tiles" and plan.order == "rows" and column in sizes
        innermost = piece.parent_op  # of the loops over tiles
        if prefetches_tiles:
            prefetch.next_output(piece, plan, width)
        is_small_window = _is_small_window(piece, plan)
        update = _tile_reductions(Group([piece]), plan, tile.steps if is_full else 1)
        if is_small_window:
            _unroll_up_to(update, innermost)
        if prefetches_tiles and isinstance(innermost, scf.For):
            prefetch.next_strip(update, plan, innermost, width)
        if weights and is_full:
            weights.spread_over(update, outside)


def _is_small_window(op: linalg.Structured, plan: Accumulate) -> bool:
    """Whether it is a pooling that is worth unrolling, so that rows whose windows overlap can share their loads."""
    extents = [op.static_extents[loop] for loop in plan.reductions]
    return not match_contraction(op) and None not in extents and math.prod(filter(None, extents)) <= LARGEST_UNROLLED


def _unroll_up_to(op: Operation, outside: Operation | None) -> None:
    """Unroll the loops that stand between the two."""
    loop = op.parent_op
    while loop and loop is not outside:
        inner, loop = loop, loop.parent_op
        unroll_fully(inner)


def _tile_reductions(tile: Group, plan: Accumulate, steps: int) -> linalg.Structured:
    """Tile the reductions by 1, and the last by `steps` unless it is a dot-product group. Gives the main update."""
    *outer, depth = plan.reductions
    sizes, extent = dict.fromkeys(outer, 1), tile.anchor.static_extents[depth]
    if not plan.tile.unit or extent != plan.tile.unit.group:
        has_small_remainder = extent is None or extent % steps == 0 or extent > 8 * steps
        sizes[depth] = steps if has_small_remainder else 1
    useful = tile.useful_sizes(sizes)
    return tile.tile(useful, peel=useful, singly=useful)[0].anchor
