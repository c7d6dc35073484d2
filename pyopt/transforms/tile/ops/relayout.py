"""The tiles of the ops that only move elements: tensor.pad, linalg.pack and linalg.unpack."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.bounds import divides, upper_bound
from pyopt.dialects import affine, linalg, shaped, tensor
from pyopt.ir import Builder, Index, Operation, TensorType, Value, as_int, split_indices
from pyopt.ir.affine import Expr, as_expr, ceildiv, dims
from pyopt.transforms.tile.interface import (
    Piece,
    Slicer,
    Tile,
    Tileable,
    Window,
    default_loop_names,
    known_sizes,
    offset_index,
)

d0, d1, d2 = dims(3)


class PadTiling(Tileable):
    """A tile of a padded tensor is a slice of the source, perhaps an empty one, padded to the tile's size."""

    op: tensor.Pad

    def __init__(self, op: tensor.Pad) -> None:
        super().__init__(op, default_loop_names(op.result.type.rank))

    def known_extents(self) -> Sequence[Index | None]:
        return self.op.result.type.shape

    def extents(self, b: Builder) -> Sequence[Index]:
        return [shaped.reify(b, self.op.result, dim) for dim in range(len(self.loop_names))]

    def destinations(self, b: Builder) -> list[Value]:
        empty = shaped.allocate(b, TensorType, self.extents(b), self.op.result.type.element)
        return [shaped.cast(b, empty, self.op.result.type)]

    def result_loops(self, position: int) -> Sequence[int] | None:
        return range(len(self.loop_names))

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        op, b = self.op, slicer.b
        starts, lengths, lows, highs = [], [], [], []
        extents = shaped.sizes(b, op.source)
        for offset, size, low, extent in zip(tile.offsets, tile.sizes, op.mixed_low, extents, strict=True):
            start = _clamp(b, d0 - d1, [offset, low], extent)
            stop = _clamp(b, d0 + d2 - d1, [offset, low, size], extent)
            starts.append(start)
            lengths.append(affine.apply(b, d0 - d1, [stop, start]))
            lows.append(_clamp(b, d0 - d1, [low, offset], size))
            highs.append(affine.apply(b, d0 - d1 - d2, [size, lows[-1], lengths[-1]]))
        source = slicer.take(op.source, Window.dense(starts, lengths))
        (static_low, low_values), (static_high, high_values) = split_indices(lows), split_indices(highs)
        fields = {"static_low": static_low, "static_high": static_high, "body": op.regions[0].clone()}
        type = op.result.type.replace(shape=split_indices(tile.sizes)[0])
        piece = b.insert(tensor.Pad(source, low_values, high_values, result=type, nofold=op.nofold, **fields))
        for index, offset in zip(piece.body.arguments, tile.offsets, strict=True):
            offset_index(b.at_start(piece.body), index, offset)
        return Piece(piece, [(piece.result, tile.window)])


def _clamp(b: Builder, expr: Expr, operands: Sequence[Index], limit: Index) -> Index:
    """min(max(expr, 0), limit)"""
    return affine.minimum(b, [d0, d1], [affine.maximum(b, [expr, as_expr(0)], operands), limit])


class _RelayoutTiling(Tileable):
    """What pack and unpack share. Their own inner tiles are called *blocks* here, to tell them from our tiles."""

    op: linalg.Relayout

    def __init__(self, op: linalg.Relayout) -> None:
        super().__init__(op, default_loop_names(op.plain.type.rank))
        self.outer_order = list(op.outer_order)  # the plain dimension of each outer one
        self.blocks = dict(zip(op.inner_dims_pos, op.tiles, strict=True))

    def destinations(self, b: Builder) -> list[Value]:
        return [self.op.dest]

    def known_extents(self) -> Sequence[Index | None]:
        return known_sizes(self.op.dest)[: len(self.loop_names)]

    def extents(self, b: Builder) -> Sequence[Index]:
        return shaped.sizes(b, self.op.dest)[: len(self.loop_names)]

    def piece_on(self, b: Builder, source: Value, dest: Value) -> Operation:
        return b.insert(self.op.remade([source, dest, *self.op.operands[2:]], [dest.type]))

    def packed_window(self, firsts: Sequence[Index], counts: Sequence[Index]) -> Window:
        """The window of the packed tensor that has, along each outer dimension, `counts` blocks from `firsts` on."""
        return Window.dense([*firsts, *[0] * len(self.blocks)], [*counts, *self.op.tiles])


class PackTiling(_RelayoutTiling):
    """The loops are the outer dimensions of the packed result."""

    def result_loops(self, position: int) -> Sequence[int | None]:
        return [*range(len(self.loop_names)), *[None] * len(self.blocks)]

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        op, b = self.op, slicer.b
        starts, lengths = [], []
        for dim, extent in enumerate(shaped.sizes(b, op.source)):
            loop, block = self.outer_order.index(dim), self.blocks.get(dim, 1)
            start = affine.apply(b, d0 * d1, [tile.offsets[loop], block])
            length = affine.apply(b, d0 * d1, [tile.sizes[loop], block])
            if loop not in tile.cut:
                length = extent
            elif not divides(block, extent):  # the last block is partly padding
                start = affine.minimum(b, [d0, d1], [start, extent])
                length = affine.minimum(b, [d0, d1 - d2], [length, extent, start])
            starts.append(start)
            lengths.append(length)
        window = self.packed_window(tile.offsets, tile.sizes)
        source = slicer.take(op.source, Window.dense(starts, lengths))
        piece = self.piece_on(b, source, slicer.take(op.dest, window, *into))
        return Piece(piece, [(piece.result, window)])


class UnPackTiling(_RelayoutTiling):
    """The loops are the dimensions of the plain result. A tile unpacks the blocks that it overlaps."""

    def result_loops(self, position: int) -> Sequence[int] | None:
        return range(len(self.loop_names))

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        op, b, order = self.op, slicer.b, self.outer_order
        firsts, counts, skipped, lengths = [], [], [], []
        for dim, (offset, size) in enumerate(zip(tile.offsets, tile.sizes, strict=True)):
            block = as_int(self.blocks.get(dim, 1)) or self.blocks[dim]
            firsts.append(affine.apply(b, d0 // d1, [offset, block]))
            skipped.append(0 if offset == 0 or divides(block, offset) else affine.apply(b, d0 % d1, [offset, block]))
            lengths.append(affine.apply(b, d0 + d1, [skipped[-1], size]))
            counts.append(affine.apply(b, ceildiv(d0, d1), [lengths[-1], block]))
            if upper_bound(counts[-1]) == 1 and not tile.may_be_empty(dim):
                counts[-1] = 1
        blocks = self.packed_window([firsts[dim] for dim in order], [counts[dim] for dim in order])
        source = slicer.take(op.source, blocks)
        if all(skip == 0 for skip in skipped):
            piece = self.piece_on(b, source, slicer.take(op.dest, tile.window, *into))
            return Piece(piece, [(piece.result, tile.window)])
        # The tile starts within a block, so unpack from that block's start and drop what comes before the tile.
        piece = self.piece_on(b, source, shaped.allocate(b, TensorType, lengths, op.dest.type.element))
        return Piece(piece, [(shaped.take_slice(b, piece.result, skipped, tile.sizes), tile.window)])
