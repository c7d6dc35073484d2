"""While one register tile of a matrix product is computed, it asks for the memory that a later one will need.

Asking for what lies past the end of a buffer does no harm.
"""

from __future__ import annotations

from collections.abc import Mapping

from pyopt.analysis.contraction import MatrixProduct
from pyopt.dialects import affine, linalg, memref, scf
from pyopt.ir import Builder, Index
from pyopt.ir.affine import Dim, ceildiv
from pyopt.target.machine import LINE_BYTES
from pyopt.target.tile_sizes import NARROW_BLOCK, RegisterTile

OUTPUT = -1  # as an operand's position
TO_L2 = 2  # as a locality hint
SHORT_STRIP = 4  # tiles
ROWS_PER_STEP = 2  # at most, or they would crowd out the step's own loads


def prefetch_c(op: linalg.Structured, product: MatrixProduct, tile: RegisterTile, width: int | None) -> None:
    """A tile asks for the next tile of C, or for the one below if its strip is short: `width` columns at most."""
    per_line = max(LINE_BYTES * 8 // int(op.outputs[0].type.element.width), 1)
    is_short = width is not None and width <= SHORT_STRIP * tile.columns
    top, left = (tile.rows, 0) if is_short else (0, tile.columns)
    for row in range(top, top + tile.rows):
        for line_end in reversed(range(left + tile.columns - 1, left - 1, -per_line)):
            _prefetch(op, OUTPUT, {product.row: row, product.column: line_end})


def prefetch_a(
    step: linalg.Structured, product: MatrixProduct, tile: RegisterTile, columns: scf.For, width: int | None
) -> None:
    """The tiles of a strip take turns to ask for the rows of A's next strip, a little at each step of the depth.

    In a wide strip that costs more than it saves, since only the first of many tiles would have waited.
    """
    is_along_rows = step.maps[product.a.position].results[-1] is Dim(product.depth)
    if not is_along_rows or not width or width > NARROW_BLOCK * tile.columns:
        return
    if (share := ceildiv(tile.rows, ceildiv(width, tile.columns))) > ROWS_PER_STEP:
        return
    b = Builder(step).at_start(columns.body)
    for turn in range(share):
        row = tile.rows + (Dim(0) // tile.columns * share + turn) % tile.rows
        _prefetch(step, product.a.position, {product.row: affine.apply(b, row, [columns.induction_variable])})


def _prefetch(op: linalg.Structured, position: int, point: Mapping[int, Index]) -> None:
    """The element of an operand at that point of the op's loops. Those that it does not name are at 0."""
    b, loops = Builder(op), [point.get(loop, 0) for loop in range(len(op.iterators))]
    indices = b.indices(affine.apply(b, expr, loops) for expr in op.maps[position].results)
    hints = {"is_write": position == OUTPUT, "locality_hint": TO_L2, "is_data_cache": True}
    b.insert(memref.Prefetch(op.operands[position], indices, **hints))
