"""Fusion on memrefs: neighbouring ops share loops where a tile of one touches nothing of the others' other tiles."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from itertools import permutations
from typing import NamedTuple

from pyopt.analysis.aliasing import may_alias
from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, memref
from pyopt.ir import AffineMap, Builder, Effect, Index, Operation, Value
from pyopt.ir.affine import Dim
from pyopt.transforms.tile.interface import Cut, Piece, Slicer, Tile, Tileable
from pyopt.transforms.tile.ops.structured import StructuredTiling

MOST_NEIGHBOURS = 8  # on each side
LOOKS_PAST = 64  # ops that touch no memory


class Overlap(Enum):
    """How two buffers may lie, in a program that is defined."""

    NONE = auto()
    SAME_OR_NONE = auto()
    ANY = auto()


class Access(NamedTuple):
    buffer: Value
    map: AffineMap
    writes: bool


def _accesses(op: linalg.Structured) -> list[Access]:
    operands = enumerate(zip([*op.inputs, *op.outputs], op.maps, strict=True))
    return [Access(value, map, at >= len(op.inputs)) for at, (value, map) in operands if is_array(value)]


class Member(NamedTuple):
    tiling: StructuredTiling
    loops: Mapping[int, int]  # its own loop for each of the anchor's

    def places(self, map: AffineMap) -> dict[int, int]:
        """Which dimension of an operand each of the anchor's loops runs along."""
        return {loop: map.results.index(Dim(own)) for loop, own in self.loops.items() if Dim(own) in map.results}


class Contact(NamedTuple):
    """An op's access and a member's, which may be to the same memory, and of which one writes."""

    own: Access
    other: Value
    places: dict[int, int]  # of the anchor's loops in the other buffer


class GroupTiling(Tileable):
    """Ops that follow each other, to be cut along some independent loops of one of them, the anchor."""

    def __init__(self, members: Sequence[Member], anchor: int) -> None:
        self.members, self.anchor = list(members), members[anchor]
        super().__init__(self.anchor.tiling.op, self.anchor.tiling.loop_names)
        self.tiles: list[list[linalg.Structured]] = []  # for each tile that has been built, the members' pieces

    @property
    def ops(self) -> list[linalg.Structured]:
        return [member.tiling.op for member in self.members]

    def is_legal(self) -> bool:
        return all(self._is_in_step(member, self.members[:at]) for at, member in enumerate(self.members))

    def _is_in_step(self, member: Member, others: Sequence[Member]) -> bool:
        """Whether each of its tiles touches nothing of the others' other tiles."""
        ops = [member.tiling.op, *self.ops]
        for own, other, places in _contacts(member.tiling.op, others):
            overlap = _overlap(ops, own.buffer, other)
            agrees = member.places(own.map) == places and len(places) == len(member.loops)
            if overlap is Overlap.ANY or (overlap is Overlap.SAME_OR_NONE and not agrees):
                return False
        return True

    def known_extents(self) -> Sequence[Index | None]:
        return self.anchor.tiling.known_extents()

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
        """The loops go where the last op is."""
        defer_deallocations(self.ops[0], self.ops[-1])
        return Builder(self.ops[-1], self.op.location)

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        pieces = []
        for member, extents in zip(self.members, self._extents, strict=True):
            own = Tile.whole(extents)
            for loop in tile.cut:
                own = own.narrowed(member.loops[loop], tile.offsets[loop], tile.sizes[loop])
            pieces.append(member.tiling.build(slicer, own, ()))
        self.tiles.append([piece.op for piece in pieces if isinstance(piece.op, linalg.Structured)])
        return pieces[self.members.index(self.anchor)]

    def replace(self, results: Sequence[Value], successor: Operation) -> None:
        for op, piece in zip(self.ops, self.tiles[0], strict=True):
            op.replace_with([], piece)


class ChainTiling(GroupTiling):
    """An anchor and those of its neighbours that `admits` lets in."""

    def __init__(
        self,
        anchor: linalg.Structured,
        loops: Sequence[int],
        admits: Callable[[linalg.Structured], bool] = lambda op: True,
    ) -> None:
        super().__init__([Member(StructuredTiling(anchor), {loop: loop for loop in loops})], 0)
        if loops and touches_only_operands(anchor):
            self._extend(admits, is_earlier=True)
            self._extend(admits, is_earlier=False)

    def _extend(self, admits: Callable[[linalg.Structured], bool], is_earlier: bool) -> None:
        op: Operation | None = self.op
        for _ in range(MOST_NEIGHBOURS):
            op = _neighbour(op, is_earlier)
            if not (isinstance(op, linalg.Structured) and admits(op) and (member := self._as_member(op))):
                return
            self.members.insert(0 if is_earlier else len(self.members), member)

    def _as_member(self, op: linalg.Structured) -> Member | None:
        """A buffer that it shares with a member says which of its loops are the anchor's. All others must agree."""
        contacts = _contacts(op, self.members) if touches_only_operands(op) else []
        shared = next((contact for contact in contacts if contact.own.buffer is contact.other), None)
        if shared is None:
            return None
        exprs = {loop: shared.own.map.results[dim] for loop, dim in shared.places.items()}
        loops = {loop: expr.position for loop, expr in exprs.items() if isinstance(expr, Dim)}
        member, own_loops = Member(StructuredTiling(op), loops), set(loops.values())
        if len(own_loops) < len(self.anchor.loops) or not member.tiling.can_cut_freely(own_loops):
            return None
        return member if self._is_in_step(member, self.members) else None


def _contacts(op: linalg.Structured, members: Sequence[Member]) -> list[Contact]:
    return [
        Contact(own, other.buffer, member.places(other.map))
        for own in _accesses(op)
        for member in members
        for other in _accesses(member.tiling.op)
        if (own.writes or other.writes) and may_alias(own.buffer, other.buffer)
    ]


def defer_deallocations(first: Operation, last: Operation) -> None:
    """Whatever is freed between the two lasts until after the second, so that the first may move down."""
    op: Operation | None = first
    while op and op is not last:
        op, passed = op.next, op
        if isinstance(passed, memref.Dealloc):
            Builder(last).after(last).insert(passed)


def _overlap(ops: Sequence[linalg.Structured], a: Value, b: Value) -> Overlap:
    """An op's output may overlap its input only as the same view under the same map, and without a reduction."""
    if a is b:
        return Overlap.SAME_OR_NONE
    found = Overlap.ANY
    for op in ops:
        for x, y in permutations(_accesses(op), 2):
            if x.buffer is a and y.buffer is b and x.writes != y.writes:
                if x.map is not y.map or linalg.REDUCTION in op.iterators:
                    return Overlap.NONE
                found = Overlap.SAME_OR_NONE
    return found


def touches_only_operands(op: linalg.Structured) -> bool:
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
