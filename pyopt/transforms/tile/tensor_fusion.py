"""Fusion on tensors: where a tile needs a slice of another op's result, it computes just that slice."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pyopt.dialects import linalg, shaped, tensor
from pyopt.ir import Builder, Index, Operation, TensorType, Value
from pyopt.rewrite import is_dead
from pyopt.transforms.tile.tileable import Cut, Piece, Slicer, Tile, Tileable, Window

MOST_PRODUCERS = 64  # each is built by a recursive call


class FusedTiling(Tileable):
    """An op together with the producers that nothing else needs. Only its independent loops may be cut."""

    def __init__(self, consumer: Tileable, tiling_of: Callable[[Operation], Tileable | None]) -> None:
        super().__init__(consumer.op, consumer.loop_names)
        self.consumer = consumer
        self.producers: dict[Operation, Tileable] = {}
        pending = [consumer.op]
        while pending and len(self.producers) < MOST_PRODUCERS:
            for op in (operand.owner for operand in pending.pop().operands):
                if isinstance(op, Operation) and op not in self.producers and (tiling := self._joins(op, tiling_of)):
                    self.producers[op] = tiling
                    pending.append(op)
        self.threaded: set[Value] = set()  # results that are computed straight into what the loops carry

    def _joins(self, op: Operation, tiling_of: Callable[[Operation], Tileable | None]) -> Tileable | None:
        """The op's tiling, if any slice of it can be computed alone, and only the fused ops need its elements."""
        if op.parent is not self.op.parent or (tiling := tiling_of(op)) is None or not _is_sliceable(tiling):
            return None
        users = (user for result in op.results for user in result.users if not isinstance(user, tensor.Dim))
        is_private = all(user is self.op or user in self.producers for user in users)
        return tiling if is_private and not op.all_effects() else None

    def extents(self, b: Builder) -> Sequence[Index]:
        return self.consumer.extents(b)

    def is_independent(self, loop: int) -> bool:
        return self.consumer.is_independent(loop)

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        return self.consumer.obstacles(cuts)

    def destinations(self, b: Builder) -> list[Value]:
        """Where an output starts as a producer's result, the loops start from that producer's own output."""
        found = self.consumer.destinations(b)
        if isinstance(self.op, linalg.Structured) and _is_sliceable(self.consumer):  # its tiles cover its outputs
            return [self._thread(value) for value in found]
        return found

    def _thread(self, value: Value) -> Value:
        while isinstance(op := value.owner, linalg.Structured) and op in self.producers and len(op.results) == 1:
            self.threaded.add(value)
            value = op.outputs[0]
        return value

    def slicer(self, b: Builder) -> Slicer:
        return _FusingSlicer(b, self)

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        return self.consumer.build(slicer, tile, into)

    def replace(self, results: Sequence[Value]) -> None:
        self.consumer.replace(results)
        for op, tiling in self.producers.items():  # each comes after all its users
            for position, result in enumerate(op.results):
                if dims := [user for user in result.users if isinstance(user, tensor.Dim)]:
                    result.replace_uses(tiling.destinations(Builder(op))[position], dims)
            if is_dead(op):
                op.erase()


def _is_sliceable(tiling: Tileable) -> bool:
    return all(tiling.result_loops(position) is not None for position in range(len(tiling.op.results)))


class _FusingSlicer(Slicer):
    def __init__(self, b: Builder, fused: FusedTiling) -> None:
        super().__init__(b)
        self.fused = fused

    def compute(self, value: Value, window: Window | None, into: Value | None) -> Value:
        op = value.owner
        if window and not into and isinstance(op, tensor.Empty):
            return shaped.allocate(self.b, TensorType, window.sizes, value.type.element)
        producer = self.fused.producers.get(op) if isinstance(op, Operation) else None
        if not producer or not window or set(window.strides) != {1} or (into and value not in self.fused.threaded):
            return super().compute(value, window, into)
        tile, loops = Tile.whole(producer.extents(self.b)), producer.result_loops(value.position) or ()
        for loop, offset, size in zip(loops, window.offsets, window.sizes, strict=True):
            tile = tile.narrowed(loop, offset, size)
        part, _ = producer.build(self, tile, [into] * len(producer.op.results)).results[value.position]
        return part
