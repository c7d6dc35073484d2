"""Ops on memrefs that follow each other, and are cut as one along the leading dimensions of their outputs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.dialects import linalg, memref, shaped
from pyopt.ir import Builder, Extent, Index, Value
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.buffer_fusion import GroupTiling, Member, defer_deallocations
from pyopt.transforms.tile.interface import Tile
from pyopt.transforms.tile.promotion import scratch_buffer

Sizes = Mapping[int, Index]  # by the anchor's loops, outermost first


def extents_of(op: linalg.Structured) -> list[Extent]:
    """The most that each loop's extent can be, where that is known."""
    return [None if extent is None else upper_bound(extent) for extent in StructuredTiling(op).known_extents()]


class Group(NamedTuple):
    ops: Sequence[linalg.Structured]
    at: int = 0  # which of them is the anchor, whose loops a plan speaks of
    temporaries: frozenset[Value] = frozenset()  # buffers that hold nothing before the first op or after the last

    @property
    def anchor(self) -> linalg.Structured:
        return self.ops[self.at]

    @property
    def builder(self) -> Builder:
        """Before all the ops."""
        return Builder(self.ops[0], self.anchor.location)

    def part(self, start: int, stop: int, at: int) -> Group:
        ops, others = self.ops[start:stop], [*self.ops[:start], *self.ops[stop:]]
        shared = {operand for op in others for operand in op.operands}
        return Group(ops, at, (self.temporaries & {operand for op in ops for operand in op.operands}) - shared)

    def with_anchor(self, *new: linalg.Structured) -> Group:
        """With these ops in the anchor's place. The last of them is the new anchor."""
        b = Builder(self.anchor)
        for op in new:
            b.insert(op)
        self.anchor.erase()
        return self._replace(ops=[*self.ops[: self.at], *new, *self.ops[self.at + 1 :]], at=self.at + len(new) - 1)

    def gathered(self) -> Group:
        """Move the ops next to each other, so that whatever is put before the first can use any one's operands."""
        defer_deallocations(self.ops[0], self.ops[-1])
        for op in self.ops[:-1]:
            op.move_before(self.ops[-1])
        return self

    def tiling(self, loops: Collection[int]) -> GroupTiling:
        dims = {loop: dim for dim, loop in enumerate(structured.result_loops(self.anchor) or ())}

        def member(op: linalg.Structured) -> Member:
            own = structured.result_loops(op) or ()
            return Member(StructuredTiling(op), {n: n if op is self.anchor else own[dims[n]] for n in loops})

        return GroupTiling([member(op) for op in self.ops], self.at)

    def useful(self, sizes: Sizes, needed: Collection[int] = ()) -> dict[int, Index]:
        """Those of the cuts that are possible, and that make their loops any shorter or are needed anyway."""
        bounds = extents_of(self.anchor)
        whole = {loop for loop, n in sizes.items() if isinstance(n, int) and (bounds[loop] or n + 1) <= n}
        wanted = {loop: size for loop, size in sizes.items() if loop in needed or loop not in whole}
        return Nest(StructuredTiling(self.anchor)).possible(wanted)[0]

    def cut(self, sizes: Sizes, peel: Collection[int] = (), singly: Collection[int] = ()) -> list[Group]:
        """Put loops around the ops. Gives the group that computes a tile: one for each kind, where loops are peeled."""
        if not sizes:
            return [self]
        tiling = self.tiling(sizes)
        Nest(tiling).sequential(sizes, peel, singly)
        return self.tiles(tiling)

    def split(self, loop: int, point: int) -> list[Group]:
        """The ops on the iterations of a static loop before the point, and then on the others."""
        tiling = self.tiling([loop])
        nest = Nest(tiling)
        whole, extent = Tile.whole(nest.extents), self.anchor.static_extents[loop] or 0
        nest.unrolled([whole.narrowed(loop, 0, point), whole.narrowed(loop, point, extent - point)])
        return self.tiles(tiling)

    def tiles(self, tiling: GroupTiling) -> list[Group]:
        """The groups that a nest has built from the tiling, each with temporaries that are no larger than its tile."""
        groups = [Group(ops, self.at).gathered() for ops in tiling.tiles]
        return [group._replace(temporaries=frozenset(_shrink(group, self.temporaries))) for group in groups]


def _shrink(group: Group, temporaries: Collection[Value]) -> Iterable[Value]:
    """Put a scratch buffer in the place of all the slices that the group has of each temporary. Gives those."""
    scratch: dict[Value, Value] = {}
    for op in group.ops:
        for position, part in enumerate(op.operands):
            whole = part.owner.source if part not in temporaries and isinstance(part.owner, memref.SubView) else part
            if whole in temporaries:
                if whole not in scratch:
                    sizes = shaped.sizes(group.builder, part)
                    scratch[whole] = scratch_buffer(group.ops[0], group.ops[-1], sizes, part.type.element)
                op.set_operand(position, scratch[whole])
    return scratch.values()
