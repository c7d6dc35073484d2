"""Tile sizes from a model of the machine.

A matrix product, C[row, column] += A[row, depth] * B[depth, column], is tiled at three levels. A tile of C, `rows` by
`columns`, stays in registers while the depth loop runs. The *strip* of A that it needs, `rows` high, stays in L1 while
the tiles to its right are done. A block of B stays in L2 or L3 while all strips of A go by.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.contraction import MatrixProduct, match_matrix_product
from pyopt.dialects import arith, linalg
from pyopt.ir import AffineMap, Extent, ScalarType, Value, i8, i32
from pyopt.ir.affine import Dim, Expr, ceildiv
from pyopt.target.machine import DotUnit, Machine

SLACK = 1.25  # a block may outgrow its share of a cache by this much, rather than be split in two
FMA_UNITS, FMA_LATENCY = 2, 4
LOOP_CYCLES = 0.2  # what each update of a tile costs besides its arithmetic
ASSUMED_ROWS = 128  # of a dynamic A
LOOP_BODY = 16  # a loop of this many multiply-adds hides the cost of its own instructions
MOST_TILE_ROWS = 12
LARGEST_VSCALE = 16
L3_BYTES_PER_CYCLE = 12
L3_SHARERS = 16  # cores that may each want a block of their own
WEIGHT_BLOCKS_IN_L2 = 5  # the block in use and the next one leave room for A and C
NARROW_BLOCK, WIDE_BLOCK = 8, 16  # register tiles across
STREAM_VECTORS = 2  # for each iteration of an op that only streams through its operands
TRANSPOSE_BLOCK = 64  # elements each way, so that all of a cache line is used before it is evicted


class RegisterTile(NamedTuple):
    rows: int
    columns: int  # times vscale, on a scalable machine
    unit: DotUnit | None
    steps: int = 1  # of the depth loop in each iteration


def dot_unit_for(product: MatrixProduct, machine: Machine) -> DotUnit | None:
    """The machine's dot-product unit, if the product widens bytes, or what they were packed as, to i32."""
    unit, factors = machine.dot_unit, (product.a, product.b)
    if unit is None or product.contraction.output.type.element is not i32:
        return None
    widens = all(isinstance(factor.cast, arith.ExtSI | arith.ExtUI) for factor in factors)
    elements = [(factor.operand.type.element, factor.is_unsigned) for factor in factors]
    fits = all(element is i8 or (element is unit.element and not is_unsigned) for element, is_unsigned in elements)
    return unit if widens and fits else None


def register_tile(
    product: MatrixProduct, machine: Machine, rows: int = 0, vectors: int = 0, height: Extent = None
) -> RegisterTile:
    """The tile with the most multiply-adds for each load, of those that fit in the registers.

    A product that is only `height` rows high may get a lower tile, so that the last tile is not a very low one.
    """
    unit = dot_unit_for(product, machine)
    lanes = machine.lanes(product.contraction.output.type.element.width)
    if machine.is_scalable or (unit and unit.rows > 1):  # 16 accumulators hide Arm's latencies, with room to load ahead
        together = unit.rows if unit else 1
        height = 8 if together == 2 else 4
        return RegisterTile(_round_up(rows or height, together), (vectors or 16 // height) * lanes, unit)
    # One register holds an element of A. Without an instruction that multiplies and adds, another holds the product.
    accumulates = unit.signs == "mixed" if unit else machine.has_fma
    available = machine.registers - (1 if accumulates else 2)
    width = product.op.static_extents[product.column]
    counts = [vectors] if vectors else [n for n in (1, 2, 4) if n == 1 or width is None or n // 2 * lanes < width]
    # A tile of r rows and n vectors takes r * n registers for C and n for B. It does r * n updates for r + n loads.
    shapes = [(min((available - n) // n, MOST_TILE_ROWS), n) for n in counts]
    best_rows, best_vectors = max(shapes, key=lambda shape: math.prod(shape) / sum(shape))
    rows = rows or _best_rows(height, max(best_rows, 1), best_vectors)
    steps = 2 if rows * best_vectors < LOOP_BODY and not unit else 1
    return RegisterTile(rows, best_vectors * lanes, unit, steps)


def _best_rows(height: Extent, most: int, vectors: int) -> int:
    """The number of rows for which the full tiles and the remainder of `height` rows take the fewest cycles."""

    def cycles(rows: int) -> float:
        """For one update of a tile. With too few accumulators, it waits for the update before."""
        return max(rows * vectors / FMA_UNITS, FMA_LATENCY) + LOOP_CYCLES if rows else 0

    def total(rows: int) -> float:
        assert height is not None
        return height // rows * cycles(rows) + cycles(height % rows)

    return min(range(min(most, height), 0, -1), key=total) if height else most


def accumulator_tile(height: Extent, width: Extent, lanes: int, machine: Machine) -> RegisterTile:
    """For a reduction that uses what it loads only once: just enough accumulators to hide their latency."""
    accumulators = FMA_UNITS * FMA_LATENCY
    vectors = accumulators if height == 1 else 2
    while width is not None and vectors > 1 and vectors // 2 * lanes >= width:
        vectors //= 2
    return RegisterTile(even_block(height, min(accumulators // vectors, 4)), vectors * lanes, None)


def panel_layout(map: AffineMap, loop: int, reductions: Sequence[int], width: int | None) -> tuple[Expr, ...]:
    """[other loops, loop floordiv width, reductions, loop mod width]; without a width, the loop just comes last."""
    others = [Dim(at) for at in sorted(map.dims) if at != loop and at not in reductions]
    steps = [Dim(at) for at in reductions]
    if width is None:
        return (*others, *steps, Dim(loop))
    return (*others, Dim(loop) // width, *steps, Dim(loop) % width)


def weights_block(
    product: MatrixProduct, extents: Sequence[Extent], machine: Machine, tile: RegisterTile, width: int = 0
) -> tuple[int, bool]:
    """The columns in a block of B that was packed when compiling, and whether to prefetch the next block.

    Such a B comes from memory. Where A is small enough to be read again and again, the blocks are narrow, and the next
    one arrives while this one is used.
    """
    a, b = product.a.operand, product.b.operand
    column_bytes = element_size(b) * math.prod(extents[loop] or 1 for loop in product.contraction.reductions)
    a_bytes = element_size(a) * math.prod(extent or ASSUMED_ROWS for extent in a.type.shape)
    is_narrow = a_bytes <= machine.l2_bytes // 2 or column_bytes * tile.columns >= machine.l2_bytes // 8
    room = (machine.l1_bytes if is_narrow else machine.l2_bytes) // 2
    columns = _widest(tile, machine)
    block = max((width or room // column_bytes) // columns, 1) * columns
    total = extents[product.column] or block
    if total % tile.columns == 0 and not machine.is_scalable:  # equal blocks have static extents
        block = even_block(total // tile.columns, block // tile.columns, least=1) * tile.columns
    return block, is_narrow and block < total and not machine.is_scalable


def weights_depth(
    product: MatrixProduct, extents: Sequence[Extent], machine: Machine, tile: RegisterTile
) -> dict[int, int]:
    """Blocks of the reductions, if a single panel of such a B is too large to stay in L2 beside the next one."""
    reductions, shape = product.contraction.reductions, product.op.static_extents
    rows = math.prod(extents[loop] or ASSUMED_ROWS for loop in (product.row, *product.outer_loops(in_b=False)))
    if rows <= tile.rows or machine.is_scalable or _l3_keeps_up(machine, tile):
        return {}
    most = machine.l2_bytes // WEIGHT_BLOCKS_IN_L2 // (tile.columns * element_size(product.b.operand))
    blocks = {}
    for loop in reversed(reductions):
        extent = shape[loop] or 1  # a constant has a static shape
        size = even_block(extent, max(most, 1))
        most //= extent
        if size < extent:
            blocks[loop] = size
    return dict(reversed(blocks.items()))


def _l3_keeps_up(machine: Machine, tile: RegisterTile) -> bool:
    """Whether a tile could load its B from L3 without waiting."""
    return FMA_UNITS * machine.vector_bytes / tile.rows <= L3_BYTES_PER_CYCLE


def _widest(tile: RegisterTile, machine: Machine) -> int:
    """The most columns that the tile can have. A cache block is a multiple of that, so that it holds whole tiles."""
    return tile.columns * LARGEST_VSCALE if machine.is_scalable else tile.columns


def even_block(extent: Extent, most: int, least: int = 0) -> int:
    """A size of at most `most` that divides the extent, if one of at least `least` or half of `most` does."""
    if not extent:
        return most
    sizes = range(min(most, extent), (least or (most + 1) // 2) - 1, -1)
    return next((size for size in sizes if extent % size == 0), ceildiv(extent, ceildiv(extent, most)))


def element_size(value: Value) -> int:
    """In bytes, about."""
    element = linalg.scalar_type(value.type)
    return (element.width + 7) // 8 if isinstance(element, ScalarType) else 8


def cache_blocks(
    product: MatrixProduct,
    extents: Sequence[Extent],
    machine: Machine,
    tile: RegisterTile,
    depth: int = 0,
    width: int = 0,
) -> dict[int, int]:
    """The block sizes of the column loop and the reductions. `extents` are upper bounds."""
    size = (tile.unit.element if tile.unit else product.b.operand.type.element).width // 8 or 1
    budget = depth or _power_of_two_below(machine.l1_bytes * 3 // 4 // (tile.rows * size))
    blocks, total = {}, 1
    for loop in reversed(product.contraction.reductions):
        multiple = 16 if loop == product.depth and budget >= 16 else 1
        blocks[loop] = _balanced(extents[loop], budget / total, multiple)
        total *= blocks[loop]
    columns = _widest(tile, machine)
    fitting = max((width or _block_width(machine, tile, total * size)) // columns, 1) * columns
    return {product.column: _balanced(extents[product.column], fitting, columns), **dict(reversed(blocks.items()))}


def _block_width(machine: Machine, tile: RegisterTile, column_bytes: int) -> int:
    """The columns of B that fit L2. Too few would mean many passes over A, so then L3 is used if it keeps up."""
    in_l2, in_l3 = machine.l2_bytes // 2 // column_bytes, machine.l3_bytes // L3_SHARERS // column_bytes
    if in_l2 >= NARROW_BLOCK * tile.columns or machine.is_scalable or not _l3_keeps_up(machine, tile):
        return in_l2
    return max(in_l2, min(in_l3, WIDE_BLOCK * tile.columns))


def _balanced(extent: Extent, most: float, multiple: int) -> int:
    """A block size near `most` that splits the extent into nearly equal blocks."""
    limit = max(int(most) // multiple, 1) * multiple
    if extent is None:
        return limit
    if extent <= most * SLACK:
        return max(extent, 1)
    return _round_up(ceildiv(extent, ceildiv(extent, limit)), multiple)


def _round_up(number: int, multiple: int) -> int:
    return int(ceildiv(number, multiple)) * multiple


def _power_of_two_below(number: int) -> int:
    return 1 << max(number.bit_length() - 1, 0)


def lanes_for(op: linalg.Structured, machine: Machine) -> int:
    """How many of its widest numbers a register holds."""
    types = [value.type for value in op.body_arguments] + [r.type for inner in op.body for r in inner.results]
    return machine.lanes(max((type.width for type in types if isinstance(type, ScalarType)), default=8))


def streaming_tile(op: linalg.Structured, machine: Machine) -> dict[int, int]:
    """For an op that uses each element about once: vectors along the loops that run through contiguous memory."""
    loops, lanes = structured.contiguous_loops(op)[:2], lanes_for(op, machine)
    # A function such as exp is one long chain of instructions, so more of them must run side by side.
    count = STREAM_VECTORS * (2 if any(inner.dialect == "math" for inner in op.body) else 1)
    return dict.fromkeys(loops, count * lanes if len(loops) == 1 else min(max(lanes, 4), 16))


def tile_levels(op: linalg.Structured, machine: Machine) -> list[list[int]]:
    """What -tile=auto does: the sizes for the caches, and then those for the registers. 0 leaves a loop whole."""
    loops = range(len(op.iterators))
    if product := match_matrix_product(op):
        tile = register_tile(product, machine)
        blocks = cache_blocks(product, op.static_extents, machine, tile)
        outer = dict.fromkeys(product.outer_loops(in_b=True), 1) | blocks
        inner = {product.row: tile.rows, product.column: tile.columns}
    else:
        inner = streaming_tile(op, machine)
        outer = dict.fromkeys(inner, TRANSPOSE_BLOCK) if len(inner) > 1 else {}
    return [[outer.get(loop, 0) for loop in loops], [inner.get(loop, 1) for loop in loops]]
