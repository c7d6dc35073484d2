"""Cuts ops into tiles that fit in vector registers, ready for -vectorize."""

from __future__ import annotations

import math
from typing import Annotated, Literal

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.dialects import affine, linalg, scf, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index
from pyopt.ir.affine import Dim
from pyopt.rewrite import Refused
from pyopt.target import Target
from pyopt.target.machine import Machine, machine_of
from pyopt.target.tile_sizes import RegisterTile, lanes_for, register_tile, streaming_tile
from pyopt.transforms.optimize.common import (
    Rows,
    Vectors,
    candidates,
    check_register_options,
    shortening,
    with_neighbours,
)
from pyopt.transforms.optimize.partial_sums import can_split, split_reduction
from pyopt.transforms.optimize.prefetch import prefetch_a, prefetch_c
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.vectorize.plan import check_body

Order = Annotated[Literal["rows", "columns"], "which loop over a matrix product's register tiles is the outer one"]
SMALL = 16  # vectors: an op of no more than this is a register tile already


def tile_for_registers(
    module: Module, *, rows: Rows = 0, vectors: Vectors = 0, order: Order = "rows", target: Target
) -> None:
    """Cut each op into tiles that fit the target's vector registers.

    A matrix product takes its elementwise neighbours into its tile. A sum along contiguous memory becomes a vector
    of partial sums, which reassociates it.
    """
    check_register_options(rows, vectors)
    machine = machine_of(target)
    for op in candidates(module):
        try:
            check_body(op)
        except Refused as refusal:
            op.remark(f"is not tiled for registers: {refusal.reason}")
            continue
        if product := match_matrix_product(op):
            _tile_product(product, machine, register_tile(product, machine, rows, vectors), order)
        else:
            _tile_stream(op, machine)


def _times_vscale(b: Builder, size: int, machine: Machine) -> Index:
    return affine.apply(b, Dim(0) * size, [b(vector.VectorScale())]) if machine.is_scalable else size


def _tile_product(product: MatrixProduct, machine: Machine, tile: RegisterTile, order: str) -> None:
    """for rows: for columns: fill; for depth: one outer product; elementwise ops"""
    op, row, column = product.op, product.row, product.column
    blocks = dict(filter(None, (structured.block_of(expr) for map in op.maps for expr in map.results)))
    outer = [*product.outer_loops(in_b=True), *product.outer_loops(in_b=False)]
    chain = with_neighbours(op, [*outer, row, column])
    sizes: dict[int, Index] = dict.fromkeys(outer, 1)
    sizes |= dict.fromkeys([row, column] if order == "rows" else [column, row], 0)
    sizes[row] = blocks.get(row, tile.rows)
    sizes[column] = blocks.get(column) or _times_vscale(Builder(chain.ops[0]), tile.columns, machine)
    nest = Nest(chain)
    # A packed A has room for whole strips, and scalable vectors have masks anyway.
    peel = [row] * (row not in blocks or isinstance(nest.extents[row], int)) + [column] * (not machine.is_scalable)
    sizes = nest.possible({loop: n for loop, n in sizes.items() if nest.extents[loop] != 1 or loop in blocks}, peel)[0]
    for piece in nest.sequential(sizes, peel, singly=[row]):
        assert isinstance(piece, linalg.Structured)
        is_full = piece.static_extents[row] == tile.rows and piece.static_extents[column] == tile.columns
        loop, width = piece.parent_op, upper_bound(nest.extents[column])
        if is_full and order == "rows" and column in sizes and isinstance(loop, scf.For):
            prefetch_c(piece, product, tile, width)
            prefetch_a(_tile_reductions(piece, product, tile, tile.steps), product, tile, loop, width)
        else:
            _tile_reductions(piece, product, tile, tile.steps if is_full else 1)


def _tile_reductions(
    op: linalg.Structured, product: MatrixProduct, tile: RegisterTile, steps: int
) -> linalg.Structured:
    """One outer product at a time, or a few, with a dot-product instruction's group whole. Gives the main step."""
    sizes = dict.fromkeys(product.contraction.reductions, 1) | {product.depth: steps}
    if tile.unit and op.static_extents[product.depth] == tile.unit.group:
        del sizes[product.depth]
    nest = Nest(StructuredTiling(op))
    step = nest.sequential(loops, peel=loops, singly=loops)[0] if (loops := shortening(nest, sizes)) else op
    assert isinstance(step, linalg.Structured)
    return step


def _tile_stream(op: linalg.Structured, machine: Machine) -> None:
    """A few vectors along the contiguous loops, and one iteration of each other loop, in the order of memory."""
    b, lanes = Builder(op), lanes_for(op, machine)
    bounds = [upper_bound(extent) or math.inf for extent in op.extents(b)]
    if math.prod(bounds) <= SMALL * lanes:
        return
    vectors, carried = streaming_tile(op, machine), structured.carried_loops(op)
    reduction = next((loop for loop in vectors if loop in carried), None)
    if reduction is not None:
        if can_split(op, reduction) and bounds[reduction] >= 2 * lanes:
            split_reduction(op, reduction, lanes)
            return
        # Too short or too intricate to reduce in lanes, so have a lane for each of several results instead.
        vectors = dict.fromkeys(structured.loops_along(op, op.maps[-1])[-1:], lanes)
    wanted: dict[int, Index] = {loop: vectors.get(loop, 1) for loop in _loop_order(op, carried)}
    is_agnostic = machine.is_scalable and len(vectors) == 1 and reduction is None
    if is_agnostic:
        wanted |= {loop: _times_vscale(b, size, machine) for loop, size in vectors.items()}
    if sizes := shortening(Nest(StructuredTiling(op)), wanted):
        tiling = StructuredTiling(op) if carried or is_agnostic else with_neighbours(op, list(sizes))
        Nest(tiling).sequential(sizes, peel=() if is_agnostic else vectors)


def _loop_order(op: linalg.Structured, carried: list[int]) -> list[int]:
    """That of memory, but the reductions keep their order among themselves."""
    loops = structured.memory_order(op)
    reductions = (loop for loop in carried if loop in loops)
    return [next(reductions) if loop in carried else loop for loop in loops]
