"""The loops around a tile. On tensors they carry the destination, and each iteration inserts its piece's result:

%r = scf.for %i = 0 to M step 4 iter_args(%C = %init) {
  %piece = ...                                             the Tileable builds this
  scf.yield (tensor.insert_slice %piece into %C[%i, 0])
}
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from pyopt.analysis.bounds import divides
from pyopt.dialects import affine, scf, shaped, tensor
from pyopt.dialects.gpu import DeviceMapping
from pyopt.ir import Builder, Index, Operation, Value
from pyopt.ir.affine import ceildiv, dims
from pyopt.rewrite import Refused
from pyopt.transforms.tile.interface import Cut, Piece, Tile, Tileable

LoopKind = Literal["for", "forall", "parallel"]
Sizes = Mapping[int, Index]  # the tile size of each loop to cut, outermost first

d0, d1, d2 = dims(3)


class _PlannedLoop(NamedTuple):
    """One scf.for to make."""

    position: int  # among the op's loops
    size: Index
    is_peeled: bool
    remainder_size: Index


def _describe_cut(extent: Index | None, size: Index | None, is_peeled: bool) -> Cut:
    if not isinstance(size, int):
        return Cut(size, is_static=False)
    is_even = size == 1 or (extent is not None and divides(size, extent))
    return Cut(size, is_even or (isinstance(extent, int) and (is_peeled or extent <= size)))


class Nest:
    """Replaces one op with loops over its tiles: by `sequential`, `parallel` or `unrolled`, which give the pieces.

    No IR is built before one of those is called, or `b` or `extents` is used. So a caller can still refuse after
    `require_possible`.
    """

    def __init__(self, target: Tileable) -> None:
        self.target = target
        self.pieces: list[Operation] = []
        self.loops: list[Operation] = []  # in the order of the text

    @cached_property
    def b(self) -> Builder:
        return self.target.builder()

    @cached_property
    def extents(self) -> Sequence[Index]:
        return self.target.extents(self.b)

    def possible(self, sizes: Sizes, peel: Collection[int] = ()) -> tuple[dict[int, Index], dict[int, str]]:
        """The cuts that are correct together, and why each other one is not."""
        kept, refused = dict(sizes), dict[int, str]()
        while obstacles := self._obstacles(kept, peel):
            refused |= obstacles
            kept = {loop: size for loop, size in kept.items() if loop not in obstacles}
        return kept, refused

    def require_possible(self, sizes: Mapping[int, Index | None], action: str, peel: Collection[int] = ()) -> None:
        """Refuse unless all these cuts are correct. None stands for a size that is yet to be computed."""
        for loop, reason in self._obstacles(sizes, peel).items():
            raise Refused(self.target.op, f"loop {self.target.loop_names[loop]} must stay whole: {reason}", action)

    def _obstacles(self, sizes: Mapping[int, Index | None], peel: Collection[int]) -> dict[int, str]:
        extents = self.target.known_extents()
        return self.target.obstacles(
            {loop: _describe_cut(extents[loop], size, loop in peel) for loop, size in sizes.items()}
        )

    def _tile_size(self, b: Builder, loop: int, offset: Index, size: Index) -> Index:
        """min(size, extent - offset), as a constant where it is the same for all tiles."""
        extent = self.extents[loop]
        if divides(size, extent):
            return size
        if isinstance(extent, int) and isinstance(size, int) and extent < size:
            return extent
        return affine.minimum(b, [d0, d1 - d2], [size, extent, offset])

    def _build_piece(self, b: Builder, tile: Tile, carried: Sequence[Value]) -> Piece:
        piece = self.target.build(self.target.slicer(b), tile, carried)
        self.pieces.append(piece.op)
        return piece

    def sequential(self, sizes: Sizes, peel: Collection[int] = (), singly: Collection[int] = ()) -> list[Operation]:
        """One scf.for for each cut. A peeled loop takes the full tiles, and the remainder follows it.

        For the loops in `singly`, a remainder of unknown size is taken one iteration at a time.
        """
        loops = [_PlannedLoop(loop, size, loop in peel, 1 if loop in singly else size) for loop, size in sizes.items()]
        return self._finish(
            self._build_loops(self.b, loops, Tile.whole(self.extents), self.target.destinations(self.b))
        )

    def unrolled(self, tiles: Sequence[Tile]) -> list[Operation]:
        """These tiles, one after the other, with no loops."""
        carried: Sequence[Value] = self.target.destinations(self.b)
        for tile in tiles:
            carried = self._build_loops(self.b, [], tile, carried)
        return self._finish(carried)

    def _finish(self, results: Sequence[Value]) -> list[Operation]:
        self.target.replace(results, self.pieces[0])
        return self.pieces

    def _build_loops(
        self, b: Builder, loops: list[_PlannedLoop], tile: Tile, carried: Sequence[Value]
    ) -> Sequence[Value]:
        """Build these loops, outermost first, with the tile inside. Gives the carried tensors after them."""
        if not loops:
            results = self._build_piece(b, tile, carried).results
            return [
                shaped.insert_slice(b, part, whole, *window) if window else part
                for (part, window), whole in zip(results, carried, strict=True)
            ]
        (loop, size, is_peeled, remainder_size), *inner = loops
        extent = self.extents[loop]

        def build_for(start: Index, stop: Index, step: Index, carried: Sequence[Value], is_full: bool) -> list[Value]:
            op = scf.for_loop(b, start, stop, step, carried)
            self.loops.append(op)
            inside, offset = b.at(op.body.terminator), op.induction_variable
            part = tile.narrowed(loop, offset, step if is_full else self._tile_size(inside, loop, offset, step))
            op.body.terminator.set_operands(list(self._build_loops(inside, inner, part, op.iter_args)))
            return op.results

        if not is_peeled or divides(size, extent):
            return build_for(0, extent, size, carried, is_full=False)
        end = affine.apply(b, d0 // d1 * d1, [extent, size])  # of the full tiles
        if end != 0:
            carried = build_for(0, end, size, carried, is_full=True)
        if isinstance(end, int) and isinstance(extent, int):
            return self._build_loops(b, inner, tile.narrowed(loop, end, extent - end), carried)
        return build_for(end, extent, remainder_size, carried, is_full=False)

    def parallel(
        self,
        sizes: Sizes,
        kind: LoopKind,
        *,
        normalized: bool = False,
        counts: Sizes | None = None,
        mapping: Sequence[DeviceMapping] | None = None,
    ) -> list[Operation]:
        """One scf.forall or scf.parallel for all cuts. If `normalized`, its variables count tiles, and not elements.

        `counts` fixes the number of tiles along each loop. If that is more than are needed, the last ones are empty.
        """
        b, zeros = self.b, [0] * len(sizes)
        stops, steps = [self.extents[loop] for loop in sizes], list(sizes.values())
        if counts:
            stops, steps = list(counts.values()), [1] * len(sizes)
        elif normalized:
            stops = [affine.apply(b, ceildiv(d0, d1), pair) for pair in zip(stops, steps, strict=True)]
            steps = [1] * len(sizes)
        op: Operation
        if kind == "parallel":
            op = scf.parallel_loop(b, zeros, stops, steps)
        else:
            op = scf.forall_loop(b, zeros, stops, steps, self.target.destinations(b), mapping)
        self.loops.append(op)
        body = op.regions[0].entry
        inside, tile = b.at(body.terminator), Tile.whole(self.extents)
        for (loop, size), counter in zip(sizes.items(), body.arguments, strict=False):
            offset = affine.apply(inside, d0 * d1, [counter, size]) if normalized else counter
            if counts:
                tile = tile.narrowed(loop, *self._thread_tile(inside, loop, offset, size, counts[loop]))
            else:
                tile = tile.narrowed(loop, offset, self._tile_size(inside, loop, offset, size))
        shared = body.arguments[len(sizes) :]
        for (part, window), whole in zip(self._build_piece(inside, tile, shared).results, shared, strict=True):
            assert window is not None
            if 0 in whole.type.shape:  # the verifier finds any static offset into an empty tensor out of bounds
                window = window._replace(offsets=tuple(inside.indices(window.offsets)))
            b.at(body.terminator.regions[0].entry).insert(tensor.ParallelInsertSlice.of([part, whole], *window))
        return self._finish(op.results)

    def _thread_tile(self, b: Builder, loop: int, offset: Index, size: Index, count: Index) -> tuple[Index, Index]:
        """The offset and size of one of `count` tiles. An empty one is at the loop's end."""
        extent = self.extents[loop]
        if isinstance(extent, int) and isinstance(size, int) and isinstance(count, int) and size * (count - 1) < extent:
            return offset, self._tile_size(b, loop, offset, size)
        left = affine.minimum(b, [d0, d1 - d2], [size, extent, offset])
        return affine.minimum(b, [d0, d1], [offset, extent]), affine.maximum(b, [d0, 0], [left])

    def share_of(self, loop: int, count: Index) -> Index:
        """The least tile size for which `count` tiles are enough."""
        return affine.apply(self.b, ceildiv(d0, d1), [self.extents[loop], count])

    def size_for_count(self, loop: int, count: int) -> Index:
        """The tile size that makes at most `count` tiles."""
        return affine.maximum(self.b, [d0, 1], [self.share_of(loop, count)])
