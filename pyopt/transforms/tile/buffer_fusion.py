"""Fusion on memrefs: neighbouring ops share loops where a tile of one touches nothing of the others' other tiles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from itertools import permutations
from typing import NamedTuple

from pyopt.analysis.aliasing import may_alias
from pyopt.dialects import linalg, memref
from pyopt.ir import AffineMap, Builder, Effect, Index, MemRefType, Operation, Value
from pyopt.ir.affine import Dim
from pyopt.transforms.tile.structured import StructuredTiling
from pyopt.transforms.tile.tileable import Cut, Piece, Slicer, Tile, Tileable

MOST_NEIGHBOURS = 8  # on each side
LOOKS_PAST = 64  # ops that touch no memory


class Overlap(Enum):
    NONE, SAME_OR_NONE, ANY = range(3)


class Member(NamedTuple):
    tiling: StructuredTiling
    loops: Mapping[int, int]  # its own loop for each of the anchor's

    def accesses(self) -> Iterator[tuple[Value, AffineMap, bool]]:
        """Each buffer, its map, and whether it is written."""
        op = self.tiling.op
        for at, (operand, map) in enumerate(zip([*op.inputs, *op.outputs], op.maps, strict=True)):
            if isinstance(operand.type, MemRefType):
                yield operand, map, at >= len(op.inputs)

    def places(self, map: AffineMap) -> dict[int, int]:
        """Which dimension of an operand each of the anchor's loops runs along."""
        return {loop: map.results.index(Dim(own)) for loop, own in self.loops.items() if Dim(own) in map.results}


class ChainTiling(Tileable):
    """An anchor and those of its neighbours that `admits` lets in, to be cut along some of its independent loops."""

    def __init__(
        self,
        anchor: linalg.Structured,
        loops: Sequence[int],
        admits: Callable[[linalg.Structured], bool] = lambda op: True,
    ) -> None:
        super().__init__(anchor, anchor.loop_names)
        self.anchor = Member(StructuredTiling(anchor), {loop: loop for loop in loops})
        self.members = [self.anchor]
        for is_earlier in (True, False) if loops and _is_plain(anchor) else ():
            op: Operation | None = anchor
            for _ in range(MOST_NEIGHBOURS):
                op = _neighbour(op, is_earlier)
                if not (isinstance(op, linalg.Structured) and admits(op) and (member := self._as_member(op))):
                    break
                self.members.insert(0 if is_earlier else len(self.members), member)

    @property
    def ops(self) -> list[linalg.Structured]:
        return [member.tiling.op for member in self.members]

    def _as_member(self, op: linalg.Structured) -> Member | None:
        if not _is_plain(op):
            return None
        tiling = StructuredTiling(op)
        touching = [
            (buffer, map, other, member.places(other_map))
            for buffer, map, writes in Member(tiling, {}).accesses()
            for member in self.members
            for other, other_map, other_writes in member.accesses()
            if (writes or other_writes) and may_alias(buffer, other)
        ]
        shared = next(((map, places) for buffer, map, other, places in touching if buffer is other), None)
        if shared is None:
            return None
        exprs = {loop: shared[0].results[dim] for loop, dim in shared[1].items()}
        member = Member(tiling, {loop: expr.position for loop, expr in exprs.items() if isinstance(expr, Dim)})
        own = set(member.loops.values())
        if len(own) < len(self.anchor.loops) or not tiling.can_cut_freely(own):
            return None
        for buffer, map, other, places in touching:
            overlap = Overlap.SAME_OR_NONE if buffer is other else _overlap([member, *self.members], buffer, other)
            is_in_step = member.places(map) == places and len(places) == len(own)
            if overlap is Overlap.ANY or (overlap is Overlap.SAME_OR_NONE and not is_in_step):
                return None
        return member

    def extents(self, b: Builder) -> Sequence[Index]:
        self._extents = [member.tiling.extents(b) for member in self.members]
        return self._extents[self.members.index(self.anchor)]

    def is_independent(self, loop: int) -> bool:
        return self.anchor.tiling.is_independent(loop)

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        return self.anchor.tiling.obstacles(cuts)

    def destinations(self, b: Builder) -> list[Value]:
        return []

    def builder(self) -> Builder:
        """The loops go where the last op is, so whatever was freed before it must now last longer."""
        op: Operation | None = self.ops[0]
        b = Builder(last := self.ops[-1], self.op.location)
        while op and op is not last:
            op, passed = op.next, op
            if isinstance(passed, memref.Dealloc):
                b.after(last).insert(passed)
        return b

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        pieces = []
        for member, extents in zip(self.members, self._extents, strict=True):
            own = Tile.whole(extents)
            for loop in tile.cut:
                own = own.narrowed(member.loops[loop], tile.offsets[loop], tile.sizes[loop])
            pieces.append(member.tiling.build(slicer, own, ()))
        return pieces[self.members.index(self.anchor)]

    def replace(self, results: Sequence[Value]) -> None:
        for op in self.ops:
            op.erase()


def _overlap(members: Sequence[Member], a: Value, b: Value) -> Overlap:
    """An op's output may overlap its input only as the same view under the same map, and without a reduction."""
    found = Overlap.ANY
    for member in members:
        op = member.tiling.op
        for (x, x_map, x_writes), (y, y_map, y_writes) in permutations(member.accesses(), 2):
            if x is a and y is b and x_writes != y_writes:
                if x_map is not y_map or linalg.REDUCTION in op.iterators:
                    return Overlap.NONE
                found = Overlap.SAME_OR_NONE
    return found


def _is_plain(op: linalg.Structured) -> bool:
    """On memrefs, and touching no memory but its operands."""
    return not op.results and not any(inner.effects() for inner in op.body.walk())


def _neighbour(op: Operation | None, is_earlier: bool) -> Operation | None:
    """The nearest op on that side that touches memory."""
    for _ in range(LOOKS_PAST):
        op = op and (op.previous if is_earlier else op.next)
        if isinstance(op, memref.Dealloc):
            continue
        if op is None or op.regions or any(effect is not Effect.ALLOCATE for effect, _ in op.effects()):
            return op
    return None
