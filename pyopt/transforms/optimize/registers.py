"""Cuts ops into tiles that fit in vector registers, ready for -vectorize."""

from __future__ import annotations

import math
from typing import Annotated, Literal

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.dialects import affine, linalg, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index, Operation
from pyopt.ir.affine import Dim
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
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.vectorize.plan import Unsuitable, check_body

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
        except Unsuitable as reason:
            op.remark(f"is not tiled for registers: {reason}")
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
    reductions = product.contraction.reductions
    if tile.unit and op.static_extents[product.depth] == tile.unit.group:
        reductions = reductions[:-1]
    for piece in nest.sequential(sizes, peel, singly=[row]):
        _cut(piece, dict.fromkeys(reductions, 1))


def _cut(op: Operation, wanted: dict[int, int]) -> None:
    assert isinstance(op, linalg.Structured)
    nest = Nest(StructuredTiling(op))
    if sizes := shortening(nest, wanted):
        nest.sequential(sizes)


def _tile_stream(op: linalg.Structured, machine: Machine) -> None:
    b, lanes = Builder(op), lanes_for(op, machine)
    bounds = [upper_bound(extent) for extent in op.extents(b)]
    if math.prod(math.inf if bound is None else bound for bound in bounds) <= SMALL * lanes:
        return
    vectors, carried = streaming_tile(op, machine), structured.carried_loops(op)
    if along := [loop for loop in vectors if loop in carried]:
        if can_split(op, along[0]) and (bounds[along[0]] or math.inf) >= 2 * lanes:
            split_reduction(op, along[0], lanes)
            return
        # Too short or too intricate to reduce in lanes, so have a lane for each of several results instead.
        vectors = dict.fromkeys(structured.loops_along(op, op.maps[-1])[-1:], lanes)
    loops = structured.memory_order(op)
    in_order = (loop for loop in carried if loop in loops)  # reductions keep their order among themselves
    wanted: dict[int, Index] = {}
    for loop in (next(in_order) if loop in carried else loop for loop in loops):
        wanted[loop] = vectors.get(loop, 1)
    is_agnostic = machine.is_scalable and len(vectors) == 1 and not along
    if is_agnostic:
        wanted |= {loop: _times_vscale(b, size, machine) for loop, size in vectors.items()}
    sizes = shortening(Nest(StructuredTiling(op)), wanted)
    if sizes:
        tiling = with_neighbours(op, list(sizes)) if not carried and not is_agnostic else StructuredTiling(op)
        Nest(tiling).sequential(sizes, peel=() if is_agnostic else vectors)
