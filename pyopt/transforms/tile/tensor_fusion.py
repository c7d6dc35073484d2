"""Fusion on tensors: where a tile needs a slice of a producer's result, it computes just that slice.

    for { consumer(extract_slice(producer(x))) }   →   for { consumer(producer(extract_slice(x))) }

The consumer builds its tile as ever. Only its `Slicer` differs, which builds a producer's tile in place of a slice.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pyopt.analysis.code_motion import may_move_down
from pyopt.dialects import linalg, shaped, tensor
from pyopt.ir import Builder, Index, Operation, TensorType, Value
from pyopt.transforms.tile.interface import Cut, Piece, Slicer, Tile, Tileable, Window
from pyopt.transforms.tile.ops import tiling_of
from pyopt.transforms.tile.views import VIEWS, slice_of_view
from pyopt.transforms.utils.tidy import erase_if_dead

MAX_PRODUCERS = 64  # each is built by a recursive call


class FusedTiling(Tileable):
    """A consumer together with its producers, theirs and so on, as far as `admits` accepts them.

    A producer that has other users, or stands in another block, joins only if `shared`; it is then computed twice. With
    `inits` the producers of the consumer's destinations join too, and then only independent loops may be cut.
    """

    def __init__(
        self,
        consumer: Tileable,
        admits: Callable[[Operation], bool] = lambda op: True,
        *,
        shared: bool = False,
        through_views: bool = False,
        inits: bool = True,
    ) -> None:
        super().__init__(consumer.op, consumer.loop_names)
        self.consumer, self.inits = consumer, inits
        self.producers: dict[Operation, Tileable | None] = {}  # None for a view
        self.in_destination: set[Value] = set()  # results that are computed straight into what the loops carry
        self.pieces: list[Operation] = []  # the producers' tiles, as they are built
        pending = [consumer.op]
        while pending and len(self.producers) < MAX_PRODUCERS:
            user = pending.pop()
            for op in (operand.owner for operand in user.operands):
                if (
                    not isinstance(op, Operation)
                    or op in self.producers
                    or not (shared or self._has_no_other_users(op))
                ):
                    continue
                tiling = tiling_of(op)
                is_fusable = _is_sliceable(tiling) if tiling else through_views and isinstance(op, VIEWS)
                if is_fusable and not op.all_effects() and admits(op) and may_move_down(op, user):
                    self.producers[op] = tiling
                    pending.append(op)

    def _has_no_other_users(self, op: Operation) -> bool:
        """Whether only the fused ops need its elements."""
        users = (user for result in op.results for user in result.users if not isinstance(user, tensor.Dim))
        return op.parent is self.op.parent and all(user is self.op or user in self.producers for user in users)

    def known_extents(self) -> Sequence[Index | None]:
        return self.consumer.known_extents()

    def extents(self, b: Builder) -> Sequence[Index]:
        return self.consumer.extents(b)

    def is_independent(self, loop: int) -> bool:
        return self.consumer.is_independent(loop)

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        return self.consumer.obstacles(cuts)

    def destinations(self, b: Builder) -> list[Value]:
        """Where an output starts as a producer's result, the loops start from that producer's own output."""
        found = self.consumer.destinations(b)
        if self.inits and isinstance(self.op, linalg.Structured) and _is_sliceable(self.consumer):
            return [self._first_destination(value) for value in found]  # the tiles cover the outputs
        return found

    def _first_destination(self, value: Value) -> Value:
        """Follow a destination back through the fused producers that update it, as from a matmul to its fill."""
        while isinstance(op := value.owner, linalg.Structured) and op in self.producers and len(op.results) == 1:
            self.in_destination.add(value)
            value = op.outputs[0]
        return value

    def slicer(self, b: Builder) -> Slicer:
        return _FusingSlicer(b, self)

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        return self.consumer.build(slicer, tile, into)

    def replace(self, results: Sequence[Value], successor: Operation) -> None:
        self.consumer.replace(results, successor)
        pending = list(self.producers)
        for op in pending:
            sources = [operand.owner for operand in op.operands if operand.owner in self.producers]
            if op.parent is not None and erase_if_dead(op):
                pending += [source for source in sources if isinstance(source, Operation)]


def _is_sliceable(tiling: Tileable) -> bool:
    """Whether a slice of any of its results can be computed alone."""
    return all(tiling.result_loops(position) is not None for position in range(len(tiling.op.results)))


class _FusingSlicer(Slicer):
    def __init__(self, b: Builder, fused: FusedTiling) -> None:
        super().__init__(b)
        self.fused = fused

    def compute(self, value: Value, window: Window | None, into: Value | None) -> Value:
        op = value.owner
        if window and not into and isinstance(op, tensor.Empty):
            empty = shaped.allocate(self.b, TensorType, window.sizes, value.type.element)
            return shaped.cast(self.b, empty, value.type.replace(shape=empty.type.shape))
        is_fused = op in self.fused.producers and (not into or value in self.fused.in_destination)
        if is_fused and window and set(window.strides) == {1} and (part := self._compute_producer(value, window, into)):
            return part
        return super().compute(value, window, into)

    def _compute_producer(self, value: Value, window: Window, into: Value | None) -> Value | None:
        assert isinstance(value.owner, Operation)
        if (producer := self.fused.producers[value.owner]) is None:
            return slice_of_view(self, value.owner, window)
        if not producer.can_compute(value.position, window):
            return None
        piece = producer.compute(self, value.position, window, into)
        self.fused.pieces.append(piece.op)
        return piece.results[value.position][0]
