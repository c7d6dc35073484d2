"""Tiling one op as far as is correct, in one or more levels of loops.

The functions of tiling.py refuse an op if one of its loops cannot be tiled. Here that loop stays whole, with a warning,
and the others are tiled: a pass gives the same sizes to every op, so they cannot suit them all.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pyopt.analysis.bounds import upper_bound
from pyopt.dialects import linalg, scf
from pyopt.ir import DialectAttr, Index, Operation
from pyopt.rewrite import is_masked
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.target.tile_sizes import tile_levels
from pyopt.transforms.tile.buffer_fusion import ChainTiling
from pyopt.transforms.tile.nest import LoopKind, Nest
from pyopt.transforms.tile.tensor_fusion import FusedTiling
from pyopt.transforms.tile.tileable import Tileable
from pyopt.transforms.tile.tilings import tiling_of

DEFAULT_LEVELS = (256, 32, 8)


def tile_where_possible(op: Operation, level: Level, target: Target | None = None) -> list[Operation]:
    """Tile an op that has a tiling, and give the ops that compute its tiles.

    If the level has no sizes, there are several levels: those that suit the target, or else the default ones.
    """
    if is_masked(op):
        op.warn("is left whole: it stands in a vector.mask")
        return []
    level = replace(level, warned=set())
    if level.sizes:
        return level.apply(op)
    if target and isinstance(op, linalg.Structured):
        return level.repeat(op, tile_levels(op, machine_of(target)))
    return level.repeat(op, [[size] * len(_tiling(op).loop_names) for size in DEFAULT_LEVELS])


@dataclass
class Level:
    """How to make one level of loops. The fields are the options of -tile."""

    sizes: Sequence[int]
    are_counts: bool  # the sizes are numbers of tiles
    kind: LoopKind
    interchange: Sequence[int]
    mapping: Sequence[DialectAttr]
    fuse: bool
    peel: bool
    only_shorter: bool = False  # cut only the loops that are longer than their size
    warned: set[int] = field(default_factory=set)  # the op's loops that an outer level has already left whole

    def repeat(self, op: Operation, levels: Sequence[Sequence[int]]) -> list[Operation]:
        """Several levels. Only the first one that cuts anything fuses, and has this kind of loop."""
        level, ops = replace(self, only_shorter=True), [op]
        for sizes in levels:
            pieces = [piece for op in ops for piece in replace(level, sizes=sizes).apply(op)]
            if pieces != ops:
                level, ops = replace(level, kind="for", mapping=(), fuse=False), pieces
        return ops

    def apply(self, op: Operation) -> list[Operation]:
        """Gives the ops that compute the tiles, or the op itself if nothing is cut."""
        nest = Nest(tiling := _tiling(op))
        wanted = self._sizes(nest)
        sizes, refused = nest.possible(wanted, self._peeled(wanted))
        for loop in sorted(refused.keys() - self.warned):
            op.warn(f"leaves loop {tiling.loop_names[loop]} whole: {refused[loop]}")
            self.warned.add(loop)
        if self.kind == "parallel" and op.results and sizes:
            raise op.error("works on tensors, which scf.parallel cannot carry; use loop=forall")
        if self.kind == "for" and not self.fuse:
            return nest.sequential(sizes, self._peeled(sizes)) if sizes else [op]

        # Only independent loops can be parallel or shared with producers, so the others go inside.
        outer = {loop: size for loop, size in sizes.items() if tiling.is_independent(loop)}
        inner = {loop: size for loop, size in sizes.items() if loop not in outer}
        pieces = self._independent_loops(tiling, outer) if outer else [op]
        if not inner:
            return pieces
        return [part for piece in pieces for part in Nest(_tiling(piece)).sequential(inner, self._peeled(inner))]

    def _sizes(self, nest: Nest) -> dict[int, Index]:
        order = [*self.interchange, *range(len(self.interchange), len(self.sizes))]
        sizes: dict[int, Index] = {}
        for loop in order:
            if loop < min(len(self.sizes), len(nest.extents)) and (number := self.sizes[loop]):
                bound = upper_bound(nest.extents[loop])
                if bound != 0 and not (self.only_shorter and bound is not None and bound <= number):
                    sizes[loop] = nest.size_for_count(loop, number) if self.are_counts else number
        return sizes

    def _peeled(self, sizes: dict[int, Index]) -> list[int]:
        return list(sizes) if self.peel else []

    def _independent_loops(self, tiling: Tileable, sizes: dict[int, Index]) -> list[Operation]:
        op = tiling.op
        if self.fuse and op.results:
            tiling = FusedTiling(tiling)
        elif self.fuse and isinstance(op, linalg.Structured):
            tiling = ChainTiling(op, list(sizes))
        if self.kind == "for":
            return Nest(tiling).sequential(sizes, self._peeled(sizes))
        if 0 < len(self.mapping) < len(sizes):
            raise op.error(f"gets a forall of {len(sizes)} loops, but the mapping has {len(self.mapping)}")
        mapping = self.mapping[: len(sizes)] or None
        pieces = Nest(tiling).parallel(sizes, self.kind, normalized=self.are_counts, mapping=mapping)
        if mapping and (forall := pieces[0].enclosing(scf.Forall)):
            forall.verify()  # a mapping that repeats itself is the user's slip, and no bug of ours
        return pieces


def _tiling(op: Operation) -> Tileable:
    tiling = tiling_of(op, may_gather=False)
    assert tiling is not None
    return tiling
