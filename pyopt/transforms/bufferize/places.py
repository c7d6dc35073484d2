"""Buffers, the places that tensors have in them, and which writes would destroy a tensor that is still needed.

%a = linalg.fill ...
%b = tensor.insert %x into %a[%i]     it may not write to the buffer of %a, ...
%y = tensor.extract %a[%j]            ... since this live use still reads it: a read-after-write conflict
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from pyopt.dialects import memref, shaped, tensor
from pyopt.ir import Block, Builder, Operation, Region, Value
from pyopt.ir.dominance import dominator_tree
from pyopt.transforms.bufferize.liveness import LiveUntil, Timeline, is_elementwise_access, reads


class LiveUse(NamedTuple):
    """A use of a tensor that is still to come. Until that use has ended, the tensor's place must not be overwritten."""

    end: int
    use: LiveUntil
    value: Value
    place: Place


class Buffer:
    """One allocation, argument or global. `whole` is its memref, and `home` is the block that it belongs to."""

    def __init__(self, whole: Value, home: Block, write_scope: Block | None) -> None:
        self.whole, self.home = whole, home
        self.write_scope = write_scope  # only ops in this scope may write to it; None makes it read-only
        self.live_uses: list[LiveUse] = []  # sorted by when they end
        self.last_user: Operation | None = None
        self.outlives_home = False  # other blocks of the same region use it


class Place:
    """Where a tensor is: all of a buffer, or the slice or reshape that the op `view` takes of another place."""

    def __init__(
        self, buffer: Buffer, memref: Value, parent: Place | None = None, view: Operation | None = None
    ) -> None:
        self.buffer, self.memref, self.parent, self.view = buffer, memref, parent, view
        self.is_whole: bool = parent is None or (parent.is_whole and isinstance(view, shaped.Regroup | shaped.Reshape))

    def is_slice(self, whole: Place, window: shaped.Slice) -> bool:
        return self.parent is whole and isinstance(self.view, shaped.Slice) and self.view.is_at(window)

    def is_within(self, whole: Place, window: shaped.Slice) -> bool:
        place: Place | None = self
        while place is not None and not place.is_slice(whole, window):
            place = place.parent
        return place is not None

    def is_same(self, other: Place) -> bool:
        if self is not other and other.parent and isinstance(other.view, shaped.Slice):
            return self.is_slice(other.parent, other.view) and self.memref.type.rank == other.memref.type.rank
        return self is other


class Memory:
    """Where each tensor is, as the walk goes along."""

    def __init__(self, root: Operation) -> None:
        self.timeline = Timeline(root)
        self.places: dict[Value, Place] = {}
        self.unspecified: set[Value] = set()  # tensors whose elements may be anything, so that nobody needs them
        self.owned: dict[Block, dict[Buffer, None]] = {}
        # An op may write only to buffers of its own scope. The body of a parallel loop starts a new scope, since its
        # iterations must not share a buffer. So does each block of a region with branches, whose order is unknown.
        self.write_scope = root.regions[0].entry

    def borrow(self, whole: Value, home: Block, writable: bool = False) -> Place:
        """The place for a buffer that somebody else frees."""
        return Place(Buffer(whole, home, self.write_scope if writable else None), whole)

    def own(self, whole: Value, home: Block) -> Place:
        """The place for a contiguous buffer that the block `home` has to free, or to pass on through its terminator."""
        place = self.borrow(whole, home, writable=True)
        self.owned.setdefault(home, {})[place.buffer] = None
        return place

    def assign(self, value: Value, place: Place) -> None:
        """Record the place of a new tensor, and keep that place intact for the tensor's uses."""
        self.places[value] = place
        if isinstance(value.owner, Operation):  # so that two results of one op never share a buffer
            self._add_live_use(value, place, LiveUntil(value.owner, None))
        self.note_uses(value, place, needs_elements=value not in self.unspecified)

    def note_uses(self, value: Value, place: Place, needs_elements: bool = True) -> None:
        """Keep the buffer allocated for each use of the value, and its elements intact for those that read them."""
        for user, position in value.uses():
            self.keep_until(place.buffer, user)
            if needs_elements and reads(user, position):
                self._add_live_use(value, place, self.timeline.use(value, user, position))

    def _add_live_use(self, value: Value, place: Place, use: LiveUntil) -> None:
        insort(place.buffer.live_uses, LiveUse(self.timeline.end[use.op], use, value, place), key=attrgetter("end"))

    def keep_until(self, buffer: Buffer, user: Operation) -> None:
        """Do not free the buffer before this op has run."""
        start = self.timeline.start
        if (op := user.ancestor_in(buffer.home)) is None:
            buffer.outlives_home = True
        elif buffer.last_user is None or start[op] > start[buffer.last_user]:
            buffer.last_user = op

    def conflicts(self, place: Place, op: Operation, position: int) -> Iterator[LiveUse]:
        """The read-after-write conflicts: uses that would see wrong data if the op wrote that operand to `place`."""
        for live in reversed(place.buffer.live_uses):
            if live.end < self.timeline.start[op]:
                return
            reader, at = live.use
            if reader is op:  # an op may overwrite its own destination, or an input that it reads element by element
                is_elementwise = at is not None and is_elementwise_access(op, at, position)
                is_safe = at == position or (is_elementwise and live.place.is_same(place))
            elif isinstance(reader, tensor.Insertion) and at == 1 and place.is_within(live.place, reader):
                is_safe = True  # an insertion does not read the window that it replaces, so tiles need no copies
            else:
                is_safe = self.timeline.exclude_each_other(op, reader)
            if not is_safe and self.places.get(live.value, live.place) is live.place:  # or it was copied away
                yield live

    def release(self, place: Place, terminator: Operation) -> bool:
        """Give up a buffer for the terminator to pass on, if its block owns it and nothing else needs it."""
        buffer, owned = place.buffer, self.owned.get(terminator.block, {})
        if buffer not in owned or not place.is_whole or buffer.outlives_home:
            return False
        del owned[buffer]
        return True

    def free(self, region: Region) -> None:
        """Free the buffers that the region's blocks still own."""
        tree = dominator_tree(region) if len(region.blocks) > 1 else {}
        for block in region.blocks:
            for buffer in self.owned.pop(block, ()):
                if isinstance(buffer.whole.owner, memref.Alloc) and not buffer.whole.users:
                    buffer.whole.owner.erase()
                    continue
                for b in _exits(block, tree) if buffer.outlives_home else [_after_last_use(buffer)]:
                    b.insert(memref.Dealloc(buffer.whole))


def _after_last_use(buffer: Buffer) -> Builder:
    op = buffer.last_user or buffer.whole.owner
    if isinstance(op, Block):
        return Builder(op.first or op)
    return Builder(op) if op.is_terminator else Builder(op).after(op)


def _exits(home: Block, tree: dict[Block, list[Block]]) -> list[Builder]:
    """Where control leaves the blocks that `home` dominates. Edges have been split, so each has one way on at most."""
    blocks = [home]
    for block in blocks:
        blocks += tree[block]
    within = set(blocks[1:])
    return [Builder(block.terminator) for block in blocks if within.isdisjoint(block.terminator.successors)]
