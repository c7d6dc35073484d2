"""Fusion on memrefs: neighbouring ops share one nest of loops.

    fill(C); matmul(A, B, C)   →   for i, j { fill(C[i, j]); matmul(A[i], B[j], C[i, j]) }

Memrefs have no use-def chains, so aliasing decides. One op, the *anchor*, gives the loops. Another may join if each of
its tiles touches only memory that the same tile of the others touches, or that none of them does.
"""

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

MAX_NEIGHBOURS = 8  # to fuse on each side of the anchor
MAX_SKIPPED = 64  # ops that touch no memory, between two neighbours


class Aliasing(Enum):
    """How two buffers may overlap, in a program without undefined behaviour."""

    NONE = auto()
    SAME_OR_NONE = auto()
    ANY = auto()


class OperandAccess(NamedTuple):
    buffer: Value
    map: AffineMap
    writes: bool


def _accesses(op: linalg.Structured) -> list[OperandAccess]:
    operands = enumerate(zip([*op.inputs, *op.outputs], op.maps, strict=True))
    return [OperandAccess(value, map, at >= len(op.inputs)) for at, (value, map) in operands if is_array(value)]


class Member(NamedTuple):
    """One of the ops that are fused."""

    tiling: StructuredTiling
    loops: Mapping[int, int]  # its own loop for each of the anchor's

    def operand_dims(self, map: AffineMap) -> dict[int, int]:
        """Which dimension of an operand each of the anchor's loops runs along."""
        return {loop: map.results.index(Dim(own)) for loop, own in self.loops.items() if Dim(own) in map.results}


class PossibleDependence(NamedTuple):
    """An access of an op and one of a member, which may be to the same memory, and of which one writes."""

    own: OperandAccess
    other: Value
    operand_dims: dict[int, int]  # for each of the anchor's loops, its dimension in the other buffer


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
        return all(self._tiles_are_independent(member, self.members[:at]) for at, member in enumerate(self.members))

    def _tiles_are_independent(self, member: Member, others: Sequence[Member]) -> bool:
        """Whether each of its tiles depends only on the same tile of the others."""
        ops = [member.tiling.op, *self.ops]
        for own, other, operand_dims in _dependences(member.tiling.op, others):
            aliasing = _aliasing(ops, own.buffer, other)
            agrees = member.operand_dims(own.map) == operand_dims and len(operand_dims) == len(member.loops)
            if aliasing is Aliasing.ANY or (aliasing is Aliasing.SAME_OR_NONE and not agrees):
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
    """The largest legal group of an anchor and its neighbours, as far as `admits` accepts them."""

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
        for _ in range(MAX_NEIGHBOURS):
            op = _neighbour(op, is_earlier)
            if not (isinstance(op, linalg.Structured) and admits(op) and (member := self._as_member(op))):
                return
            self.members.insert(0 if is_earlier else len(self.members), member)

    def _as_member(self, op: linalg.Structured) -> Member | None:
        """The op as a member, if it can be one. A buffer that it shares with a member matches its loops to theirs."""
        dependences = _dependences(op, self.members) if touches_only_operands(op) else []
        shared = next((each for each in dependences if each.own.buffer is each.other), None)
        if shared is None:
            return None
        exprs = {loop: shared.own.map.results[dim] for loop, dim in shared.operand_dims.items()}
        loops = {loop: expr.position for loop, expr in exprs.items() if isinstance(expr, Dim)}
        member, own_loops = Member(StructuredTiling(op), loops), set(loops.values())
        if len(own_loops) < len(self.anchor.loops) or not member.tiling.can_cut_freely(own_loops):
            return None
        return member if self._tiles_are_independent(member, self.members) else None


def _dependences(op: linalg.Structured, members: Sequence[Member]) -> list[PossibleDependence]:
    return [
        PossibleDependence(own, other.buffer, member.operand_dims(other.map))
        for own in _accesses(op)
        for member in members
        for other in _accesses(member.tiling.op)
        if (own.writes or other.writes) and may_alias(own.buffer, other.buffer)
    ]


def defer_deallocations(first: Operation, last: Operation) -> None:
    """Move the frees between two ops to after the second, so that the first op may move down to it."""
    op: Operation | None = first
    while op and op is not last:
        op, passed = op.next, op
        if isinstance(passed, memref.Dealloc):
            Builder(last).after(last).insert(passed)


def _aliasing(ops: Sequence[linalg.Structured], a: Value, b: Value) -> Aliasing:
    """What the ops themselves show about two buffers.

    An op's output may overlap its input only if they are the same view under the same map, and there is no reduction.
    So two buffers that one op uses in any other way cannot overlap.
    """
    if a is b:
        return Aliasing.SAME_OR_NONE
    found = Aliasing.ANY
    for op in ops:
        for x, y in permutations(_accesses(op), 2):
            if x.buffer is a and y.buffer is b and x.writes != y.writes:
                if x.map is not y.map or linalg.REDUCTION in op.iterators:
                    return Aliasing.NONE
                found = Aliasing.SAME_OR_NONE
    return found


def touches_only_operands(op: linalg.Structured) -> bool:
    """On memrefs, and touching no memory but its operands."""
    return not op.results and not any(inner.effects() for inner in op.body.walk())


def _neighbour(op: Operation | None, is_earlier: bool) -> Operation | None:
    """The nearest op on that side that touches memory."""
    for _ in range(MAX_SKIPPED):
        op = op and (op.previous if is_earlier else op.next)
        if isinstance(op, memref.Dealloc):
            continue
        if op is None or op.regions or any(effect is not Effect.ALLOCATE for effect, _ in op.effects()):
            return op
    return None
