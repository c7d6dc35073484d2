"""While one register tile of a matrix product is computed, it asks for the memory that a later one will need."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product as pairs

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.contraction import MatrixProduct
from pyopt.dialects import affine, linalg, memref, scf
from pyopt.ir import Builder, Index
from pyopt.ir.affine import Dim, ceildiv
from pyopt.target.machine import LINE_BYTES

OUTPUT = -1  # as an operand's position
TO_L2 = 2  # as a locality hint
SHORT_STRIP = 4  # tiles
MOST_LINES = 4  # of each row of A at once: more would only queue up, and the hardware follows on by itself


def prefetch_ahead(tile: linalg.Structured, product: MatrixProduct, width: int | None) -> None:
    """In a long strip a tile asks for the next tile of C. In a short one, for the tile below and its share of A.

    `width` is the most columns that the strip has. Asking for what lies past the end does no harm.
    """
    b, loop = Builder(tile), tile.parent_op
    rows, columns = tile.static_extents[product.row], tile.static_extents[product.column]
    if not rows or not columns or not isinstance(loop, scf.For):
        return

    def fetch(position: int, first_row: int, along: int, starts: Sequence[Index]) -> None:
        for row, start in pairs(range(first_row, first_row + rows), starts):
            point = [{product.row: row, along: start}.get(at, 0) for at in range(len(tile.iterators))]
            indices = b.indices(affine.apply(b, expr, point) for expr in tile.maps[position].results)
            hints = {"is_write": position == OUTPUT, "locality_hint": TO_L2, "is_data_cache": True}
            b.insert(memref.Prefetch(tile.operands[position], indices, **hints))

    def per_line(position: int) -> int:
        return max(LINE_BYTES * 8 // int(tile.operands[position].type.element.width), 1)

    line_ends = range(columns - 1, -1, -per_line(OUTPUT))[::-1]
    if width is None or width > SHORT_STRIP * columns:
        fetch(OUTPUT, 0, product.column, [columns + end for end in line_ends])
        return
    fetch(OUTPUT, rows, product.column, line_ends)
    a, depth = product.a.position, upper_bound(tile.extent(b, product.depth))
    if depth and tile.maps[a].results[-1] is Dim(product.depth):
        share = ceildiv(depth, ceildiv(width, columns))
        start = Dim(0) // columns * share
        offsets = range(0, share, per_line(a))[:MOST_LINES]
        fetch(
            a, rows, product.depth, [affine.apply(b, start + offset, [loop.induction_variable]) for offset in offsets]
        )
