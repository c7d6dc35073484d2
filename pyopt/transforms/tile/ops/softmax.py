"""The tile of a softmax: a softmax of some whole rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pyopt.dialects import linalg, shaped
from pyopt.ir import Builder, Index, Value
from pyopt.transforms.tile.interface import Cut, Piece, Slicer, Tile, Tileable, default_loop_names, known_sizes


class SoftmaxTiling(Tileable):
    op: linalg.Softmax

    def __init__(self, op: linalg.Softmax) -> None:
        super().__init__(op, default_loop_names(op.output.type.rank))

    def known_extents(self) -> Sequence[Index | None]:
        return known_sizes(self.op.output)

    def extents(self, b: Builder) -> Sequence[Index]:
        return shaped.sizes(b, self.op.output)

    def destinations(self, b: Builder) -> list[Value]:
        return [self.op.output] if self.op.results else []

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        return {self.op.dimension: "each result depends on the whole row"} if self.op.dimension in cuts else {}

    def result_loops(self, position: int) -> Sequence[int | None]:
        return [None if loop == self.op.dimension else loop for loop in range(len(self.loop_names))]

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        operands = [slicer.take(self.op.input, tile.window), slicer.take(self.op.output, tile.window, *into)]
        piece = slicer.b.insert(self.op.remade(operands, linalg.result_types(operands[1:])))
        return Piece(piece, [(result, tile.window) for result in piece.results])
