"""The loops around a tile."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from pyopt.analysis.bounds import divides
from pyopt.dialects import affine, scf, shaped, tensor
from pyopt.ir import Builder, DialectAttr, Index, Operation, Value
from pyopt.ir.affine import ceildiv, dims
from pyopt.transforms.tile.tileable import Cut, Piece, Tile, Tileable

LoopKind = Literal["for", "forall", "parallel"]
Sizes = Mapping[int, Index]  # the tile size of each loop to cut, outermost first

d0, d1, d2 = dims(3)


class _Loop(NamedTuple):
    """One scf.for to make."""

    position: int  # among the op's loops
    size: Index
    is_peeled: bool
    remainder_size: Index


class Nest:
    """Replaces one op with loops over its tiles. Each method that does so gives the ops that compute the tiles."""

    def __init__(self, target: Tileable) -> None:
        self.target = target
        self.b = target.builder()
        self.extents = target.extents(self.b)
        self.pieces: list[Operation] = []

    def possible(self, sizes: Sizes, peel: Collection[int] = ()) -> tuple[dict[int, Index], dict[int, str]]:
        """The cuts that are correct together, and why each other one is not."""
        kept, refused = dict(sizes), dict[int, str]()
        while obstacles := self.target.obstacles({loop: self._cut(loop, n, loop in peel) for loop, n in kept.items()}):
            refused |= obstacles
            kept = {loop: size for loop, size in kept.items() if loop not in obstacles}
        return kept, refused

    def _cut(self, loop: int, size: Index, peeled: bool) -> Cut:
        extent = self.extents[loop]
        if not isinstance(size, int):
            return Cut(size, is_static=False)
        return Cut(size, divides(size, extent) or (isinstance(extent, int) and (peeled or extent <= size)))

    def _tile_size(self, b: Builder, loop: int, offset: Index, size: Index) -> Index:
        extent = self.extents[loop]
        if divides(size, extent):
            return size
        if isinstance(extent, int) and isinstance(size, int) and extent < size:
            return extent
        return affine.minimum(b, [d0, d1 - d2], [size, extent, offset])

    def _build(self, b: Builder, tile: Tile, carried: Sequence[Value]) -> Piece:
        piece = self.target.build(self.target.slicer(b), tile, carried)
        self.pieces.append(piece.op)
        return piece

    def sequential(self, sizes: Sizes, peel: Collection[int] = (), singly: Collection[int] = ()) -> list[Operation]:
        """One scf.for for each cut. A peeled loop takes the full tiles, and the remainder follows it.

        For the loops in `singly`, a remainder of unknown size is taken one iteration at a time.
        """
        loops = [_Loop(loop, size, loop in peel, 1 if loop in singly else size) for loop, size in sizes.items()]
        self.target.replace(self._descend(self.b, loops, Tile.whole(self.extents), self.target.destinations(self.b)))
        return self.pieces

    def _descend(self, b: Builder, loops: list[_Loop], tile: Tile, carried: Sequence[Value]) -> Sequence[Value]:
        """The remaining loops, and the tile within them. Gives the carried tensors as they are afterwards."""
        if not loops:
            placed = zip(self._build(b, tile, carried).results, carried, strict=True)
            return [
                shaped.insert_slice(b, part, whole, *window) if window else part for (part, window), whole in placed
            ]
        (loop, size, is_peeled, remainder_size), *inner = loops
        extent = self.extents[loop]

        def repeat(start: Index, stop: Index, step: Index, carried: Sequence[Value], is_full: bool) -> list[Value]:
            op = scf.for_loop(b, start, stop, step, carried)
            inside, offset = b.at(op.body.terminator), op.induction_variable
            part = tile.narrowed(loop, offset, step if is_full else self._tile_size(inside, loop, offset, step))
            op.body.terminator.set_operands(list(self._descend(inside, inner, part, op.iter_args)))
            return op.results

        if not is_peeled or divides(size, extent):
            return repeat(0, extent, size, carried, is_full=False)
        end = affine.apply(b, d0 // d1 * d1, [extent, size])  # of the full tiles
        if end != 0:
            carried = repeat(0, end, size, carried, is_full=True)
        if isinstance(end, int) and isinstance(extent, int):
            return self._descend(b, inner, tile.narrowed(loop, end, extent - end), carried)
        return repeat(end, extent, remainder_size, carried, is_full=False)

    def parallel(
        self, sizes: Sizes, kind: LoopKind, *, normalized: bool = False, mapping: Sequence[DialectAttr] | None = None
    ) -> list[Operation]:
        """One scf.forall or scf.parallel for all cuts. A normalized one counts tiles, and not elements."""
        b, zeros = self.b, [0] * len(sizes)
        stops, steps = [self.extents[loop] for loop in sizes], list(sizes.values())
        if normalized:
            stops = [affine.apply(b, ceildiv(d0, d1), pair) for pair in zip(stops, steps, strict=True)]
            steps = [1] * len(sizes)
        op: Operation
        if kind == "parallel":
            op = scf.parallel_loop(b, zeros, stops, steps)
        else:
            op = scf.forall_loop(b, zeros, stops, steps, self.target.destinations(b), mapping)
        body = op.regions[0].entry
        inside, tile = b.at(body.terminator), Tile.whole(self.extents)
        for (loop, size), counter in zip(sizes.items(), body.arguments, strict=False):
            offset = affine.apply(inside, d0 * d1, [counter, size]) if normalized else counter
            tile = tile.narrowed(loop, offset, self._tile_size(inside, loop, offset, size))
        shared = body.arguments[len(sizes) :]
        for (part, window), whole in zip(self._build(inside, tile, shared).results, shared, strict=True):
            assert window is not None
            if 0 in whole.type.shape:  # no static offset is in bounds there
                window = window._replace(offsets=tuple(inside.indices(window.offsets)))
            b.at(body.terminator.regions[0].entry).insert(tensor.ParallelInsertSlice.of([part, whole], *window))
        self.target.replace(op.results)
        return self.pieces

    def size_for_count(self, loop: int, count: int) -> Index:
        """The tile size that makes at most `count` tiles."""
        return affine.maximum(self.b, [ceildiv(d0, count), d1], [self.extents[loop], 1])
