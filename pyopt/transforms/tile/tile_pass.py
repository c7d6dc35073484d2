"""The -tile pass, which tiles every op as far as is correct, in one or more levels of loops.

The functions of api.py refuse an op if one of its loops cannot be tiled. Here that loop stays whole, with a warning,
and the others are tiled: a pass gives the same sizes to every op, so they cannot suit them all.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, scf
from pyopt.dialects.builtin import Module
from pyopt.dialects.gpu import PROCESSORS, DeviceMapping
from pyopt.ir import OPS, Error, Index, Operation
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import did_you_mean
from pyopt.rewrite import refusals_as
from pyopt.target import Target
from pyopt.target.machine import machine_of
from pyopt.target.tile_sizes import tile_levels
from pyopt.transforms.tile.buffer_fusion import ChainTiling
from pyopt.transforms.tile.interface import Tileable
from pyopt.transforms.tile.nest import LoopKind, Nest
from pyopt.transforms.tile.ops import tiling_of
from pyopt.transforms.tile.promotion import promote as promote_operands
from pyopt.transforms.tile.tensor_fusion import FusedTiling
from pyopt.transforms.utils.tidy import tidying

DEFAULT_LEVELS = (256, 32, 8)


def tile_all(
    module: Module,
    *,
    sizes: Annotated[Sequence[int], "the tile size of each loop; 0 leaves a loop whole"] = (),
    num_threads: Annotated[Sequence[int], "instead of sizes: the number of tiles along each loop, in a forall"] = (),
    auto: Annotated[bool, "instead of sizes: choose them for the target's caches and registers"] = False,
    loop: Annotated[LoopKind, "the kind of loop to make; a reduction always gets an scf.for"] = "for",
    interchange: Annotated[Sequence[int], "the order of the loops, outermost first"] = (),
    op: Annotated[Sequence[str], "tile only the ops of these names"] = (),
    mapping: Annotated[Sequence[str], "where each forall loop runs, such as #gpu.block<y>,#gpu.block<x>"] = (),
    fuse: Annotated[bool, "tile the last op of each chain, and compute its producers per tile"] = False,
    peel: Annotated[bool, "give full tiles static sizes, and put the remainder after them"] = False,
    promote: Annotated[Sequence[int], "copy the tiles of these operands to contiguous buffers"] = (),
    target: Target,
) -> None:
    """Wrap each structured op in loops over its tiles.

    Works on tensors and memrefs, and also on linalg.pack, linalg.unpack and tensor.pad. Repeat it for more levels.
    Without sizes it makes three: 256, 32 and 8, each for the loops that are longer than that. A tile's extent is
    static where its size provably divides the loop's, and an affine.min otherwise. A loop that cannot be tiled
    correctly is left whole, with a warning.
    """
    kind: LoopKind = "forall" if (num_threads or mapping) and loop == "for" else loop
    _require(sum(map(bool, (sizes, num_threads, auto))) <= 1, "give only one of sizes, num-threads and auto")
    _require(min([*sizes, *num_threads, *promote], default=0) >= 0, "sizes, counts and positions cannot be negative")
    _require(sorted(interchange) == list(range(len(interchange))), "interchange must be a permutation of 0, 1, ...")
    _require(not peel or kind == "for", "peel works only with loop=for")
    _require(not mapping or kind == "forall", "mapping works only with loop=forall")
    names = {name if "." in name else f"linalg.{name}" for name in op}
    for name in names:
        _require(name in OPS, f"there is no op '{name}'{did_you_mean(name, OPS)}")
    level = Level(sizes or num_threads, bool(num_threads), kind, interchange, [*map(_processor, mapping)], fuse, peel)

    with tidying(module):
        for candidate in reversed(module.walk()):  # consumers first, so that they can take their producers along
            if candidate.parent and _is_wanted(candidate, names):
                for piece in tile_where_possible(candidate, level, target if auto else None):
                    _promote(piece, promote)


def _is_wanted(op: Operation, names: Collection[str]) -> bool:
    """A softmax is tiled only if it is asked for by name."""
    return tiling_of(op) is not None and (op.name in names if names else not isinstance(op, linalg.Softmax))


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise Error(f"-tile: {message}")


def _processor(word: str) -> DeviceMapping:
    """`#gpu.block<y>`, or just `block<y>`"""
    kind, _, dimension = word.strip("[] ").removeprefix("#").removeprefix("gpu.").removesuffix(">").partition("<")
    return PROCESSORS[one_of(kind, list(PROCESSORS))].of(dimension)


def _promote(op: Operation, positions: Sequence[int]) -> None:
    if not positions:
        return
    if not isinstance(op, linalg.Structured):
        op.warn("has no operands to promote: it is not a structured op")
        return
    usable = [at for at in dict.fromkeys(positions) if at < len(op.operands) and is_array(op.operands[at])]
    for at in sorted(set(positions) - set(usable)):
        op.remark(f"has no tensor or memref as operand {at}, so that is not promoted")
    with refusals_as("warning"):
        promote_operands(op, usable)


def tile_where_possible(op: Operation, level: Level, target: Target | None = None) -> list[Operation]:
    """Tile an op that has a tiling, and give the ops that compute its tiles.

    If the level has no sizes, there are several levels: those that suit the target, or else the default ones.
    """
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
    mapping: Sequence[DeviceMapping]
    fuse: bool
    peel: bool
    skips_short_loops: bool = False  # cut only the loops that are longer than their tile size
    warned: set[int] = field(default_factory=set)  # the op's loops that an outer level has already left whole

    def repeat(self, op: Operation, levels: Sequence[Sequence[int]]) -> list[Operation]:
        """Tile once for each list of sizes. Only the outermost level fuses, and the inner ones are all scf.for."""
        level, ops = replace(self, skips_short_loops=True), [op]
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
                if bound != 0 and not (self.skips_short_loops and bound is not None and bound <= number):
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
            forall.verify()  # a mapping that repeats itself is the user's error, and not an internal one
        return pieces


def _tiling(op: Operation) -> Tileable:
    tiling = tiling_of(op, may_gather=False)
    assert tiling is not None
    return tiling
