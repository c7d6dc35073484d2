"""Neighbouring ops on memrefs that are tiled together, along the leading dimensions of their outputs.

One of them is the *anchor*: the op with the reduction, if there is one. Tile sizes are given for the anchor's loops.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.bounds import upper_bound
from pyopt.dialects import linalg, memref, shaped
from pyopt.ir import Builder, Extent, Index, Value
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.buffer_fusion import GroupTiling, Member, defer_deallocations
from pyopt.transforms.tile.interface import Tile
from pyopt.transforms.tile.nest import Sizes
from pyopt.transforms.tile.promotion import scratch_buffer


def extent_bounds(op: linalg.Structured) -> list[Extent]:
    """An upper bound for the extent of each loop, where one is known."""
    return [None if extent is None else upper_bound(extent) for extent in StructuredTiling(op).known_extents()]


class Group(NamedTuple):
    ops: Sequence[linalg.Structured]
    anchor_at: int = 0  # the anchor's position among them
    temporaries: frozenset[Value] = frozenset()  # buffers that hold nothing before the first op or after the last

    @property
    def anchor(self) -> linalg.Structured:
        return self.ops[self.anchor_at]

    @property
    def builder(self) -> Builder:
        """A builder before the first op."""
        return Builder(self.ops[0], self.anchor.location)

    def part(self, start: int, stop: int, anchor_at: int) -> Group:
        """The group of some of the ops. It has the temporaries that only those use."""
        ops, others = self.ops[start:stop], [*self.ops[:start], *self.ops[stop:]]
        used, used_elsewhere = ({operand for op in side for operand in op.operands} for side in (ops, others))
        return Group(ops, anchor_at, (self.temporaries & used) - used_elsewhere)

    def with_anchor(self, *new: linalg.Structured) -> Group:
        """With these ops in the anchor's place. The last of them is the new anchor."""
        b = Builder(self.anchor)
        for op in new:
            b.insert(op)
        self.anchor.erase()
        at = self.anchor_at
        return self._replace(ops=[*self.ops[:at], *new, *self.ops[at + 1 :]], anchor_at=at + len(new) - 1)

    def made_adjacent(self) -> Group:
        """Move the ops next to each other, so that whatever is put before the first can use any one's operands."""
        defer_deallocations(self.ops[0], self.ops[-1])
        for op in self.ops[:-1]:
            op.move_before(self.ops[-1])
        return self

    def tiling(self, loops: Collection[int]) -> GroupTiling:
        """For tiling these loops of the anchor, and in each other op the loops along the same output dimensions."""
        dims = {loop: dim for dim, loop in enumerate(structured.result_loops(self.anchor) or ())}

        def member(op: linalg.Structured) -> Member:
            own = structured.result_loops(op) or ()
            return Member(StructuredTiling(op), {n: n if op is self.anchor else own[dims[n]] for n in loops})

        return GroupTiling([member(op) for op in self.ops], self.anchor_at)

    def useful_sizes(self, sizes: Sizes, needed: Collection[int] = ()) -> dict[int, Index]:
        """The tile sizes that are legal, less those that cover a whole loop, unless that loop is `needed`."""
        bounds = extent_bounds(self.anchor)

        def covers(loop: int, size: Index) -> bool:
            return isinstance(size, int) and (bounds[loop] or math.inf) <= size

        wanted = {loop: size for loop, size in sizes.items() if loop in needed or not covers(loop, size)}
        return Nest(StructuredTiling(self.anchor)).possible(wanted)[0]

    def tile(self, sizes: Sizes, peel: Collection[int] = (), singly: Collection[int] = ()) -> list[Group]:
        """Put loops around the ops. Gives the group that computes a full tile, and one for each peeled remainder."""
        if not sizes:
            return [self]
        tiling = self.tiling(sizes)
        Nest(tiling).sequential(sizes, peel, singly)
        return self.tiles(tiling)

    def split(self, loop: int, point: int) -> list[Group]:
        """Split a static loop at a point. Gives the group for the iterations before it, and the group for the rest."""
        tiling = self.tiling([loop])
        nest = Nest(tiling)
        whole, extent = Tile.whole(nest.extents), self.anchor.static_extents[loop] or 0
        nest.unrolled([whole.narrowed(loop, 0, point), whole.narrowed(loop, point, extent - point)])
        return self.tiles(tiling)

    def tiles(self, tiling: GroupTiling) -> list[Group]:
        """The groups that a nest has built from the tiling, each with temporaries that are no larger than its tile."""
        groups = [Group(ops, self.anchor_at).made_adjacent() for ops in tiling.tiles]
        return [group._replace(temporaries=frozenset(_shrink(group, self.temporaries))) for group in groups]


def _shrink(group: Group, temporaries: Collection[Value]) -> Iterable[Value]:
    """Replace the group's slices of each temporary by one scratch buffer of the slice's size. Gives those buffers."""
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
