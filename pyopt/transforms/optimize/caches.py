"""Blocks ops so that what they use again is still in a cache."""

from __future__ import annotations

from typing import Annotated

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Error
from pyopt.target import Target
from pyopt.target.machine import Machine, machine_of
from pyopt.target.tile_sizes import TRANSPOSE_BLOCK, RegisterTile, cache_blocks, register_tile, streaming_tile
from pyopt.transforms.optimize.common import (
    Rows,
    Vectors,
    candidates,
    check_register_options,
    shortening,
    with_neighbours,
)
from pyopt.transforms.tile import Nest, StructuredTiling

Depth = Annotated[int, "the length of a matrix product's reduction in one block; 0 leaves it to the model"]
Width = Annotated[int, "the columns in one block; 0 leaves it to the model"]
PACKED_STRIPS = 256  # of A at once, where A is packed too


def tile_for_caches(
    module: Module, *, depth: Depth = 0, width: Width = 0, rows: Rows = 0, vectors: Vectors = 0, target: Target
) -> None:
    """Cut matrix products and transposes into blocks that fit the target's caches.

    Fills before a product and elementwise ops after it go into the same loops.
    """
    check_register_options(rows, vectors)
    if min(depth, width) < 0:
        raise Error("depth and width cannot be negative")
    machine = machine_of(target)
    for op in candidates(module):
        if product := match_matrix_product(op):
            _block_product(product, machine, register_tile(product, machine, rows, vectors), depth, width)
        elif structured.is_elementwise(op) and len(loops := streaming_tile(op, machine)) > 1:
            _cut(op, {loop: TRANSPOSE_BLOCK if loop in loops else 1 for loop in structured.memory_order(op)})


def _block_product(product: MatrixProduct, machine: Machine, tile: RegisterTile, depth: int, width: int) -> None:
    """for batch: for columns: fill; for depth: product; elementwise ops"""
    extents = [upper_bound(extent) for extent in product.op.extents(Builder(product.op))]
    blocks = cache_blocks(product, extents, machine, tile, depth, width)
    outer = dict.fromkeys(product.outer_loops(in_b=True), 1)
    if tile.unit:
        outer[product.row] = PACKED_STRIPS * tile.rows
    outer[product.column] = blocks.pop(product.column)
    nest = Nest(StructuredTiling(_cut(product.op, outer)))
    if sizes := shortening(nest, blocks):
        nest.sequential(sizes)


def _cut(op: linalg.Structured, wanted: dict[int, int]) -> linalg.Structured:
    sizes = shortening(Nest(StructuredTiling(op)), wanted)
    piece = Nest(with_neighbours(op, list(sizes))).sequential(sizes)[0] if sizes else op
    assert isinstance(piece, linalg.Structured)
    return piece
