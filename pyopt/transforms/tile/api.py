"""Tiling one op. Each function gives the new ops and loops, or raises Refused having changed nothing."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import NamedTuple

from pyopt.analysis.code_motion import is_defined_before
from pyopt.dialects import affine, scf
from pyopt.dialects.gpu import DeviceMapping
from pyopt.ir import Block, Builder, Error, Index, Operation, Value, as_int, index
from pyopt.ir.affine import dims
from pyopt.rewrite import Refused
from pyopt.transforms.tile.interface import Tile, Tileable
from pyopt.transforms.tile.nest import Nest
from pyopt.transforms.tile.ops import tiling_of
from pyopt.transforms.tile.tensor_fusion import FusedTiling

d0, d1 = dims(2)


class Tiled(NamedTuple):
    ops: list[Operation]  # those that compute the tiles: one, unless loops were peeled
    loops: list[Operation]  # in the order of the text, so outermost first
    producers: Sequence[Operation] = ()  # the tiles of the producers that were fused


class Parts(NamedTuple):
    first: Operation
    second: Operation | None  # None if the first has all the iterations


def tile(op: Operation, sizes: Sequence[Index], *, interchange: Sequence[int] = (), peel: bool = False) -> Tiled:
    """op  →  scf.for { scf.for { op on slices } }, with a loop for each size that is not 0

    `interchange` orders the loops, outermost first. With `peel`, full tiles get loops of their own.
    """
    nest, cuts = _plan_cuts(op, sizes, interchange, peel)
    if not cuts:
        return Tiled([op], [])
    pieces = nest.sequential(cuts, peel=cuts if peel else ())
    return Tiled(pieces, nest.loops)


def tile_to_forall(
    op: Operation,
    sizes: Sequence[Index] = (),
    *,
    num_threads: Sequence[Index] = (),
    mapping: Sequence[DeviceMapping] | None = None,
) -> Tiled:
    """op  →  scf.forall { op on slices }, whose variables count tiles. Give the tiles' sizes, or their numbers."""
    if sizes and num_threads:
        raise Refused(op, "it is given both tile sizes and numbers of threads", "tiled")
    nest, cuts = _plan_cuts(op, sizes or num_threads, are_counts=bool(num_threads))
    if not cuts:
        return Tiled([op], [])
    require_parallel(nest.target, cuts)
    check_mapping(op, mapping, len(cuts))
    counts = cuts if num_threads else None
    if counts:
        cuts = {loop: nest.share_of(loop, count) for loop, count in counts.items()}
    return Tiled(nest.parallel(cuts, "forall", normalized=True, counts=counts, mapping=mapping or None), nest.loops)


def tile_and_fuse(
    op: Operation,
    sizes: Sequence[Index],
    *,
    interchange: Sequence[int] = (),
    forall: bool = False,
    through_views: bool = False,
) -> Tiled:
    """As `tile`, and each tile computes the slices that it needs of the op's producers, of theirs, and so on.

    A producer that has other users stays for them. `through_views` looks past slices, casts and reshapes.
    """
    nest, cuts = _plan_cuts(op, sizes, interchange)
    if not op.results:
        raise Refused(op, "it works on memrefs, which have no producers", "fused")
    if forall:
        require_parallel(nest.target, cuts)

    # The op that initializes a reduction must not run again for each tile of the reduction loop. So the leading
    # independent loops are one nest, which takes in all producers, and the rest a second, which takes only the inputs'.
    outer = {loop: cuts[loop] for loop in takewhile(nest.target.is_independent, cuts)}
    inner = {loop: size for loop, size in cuts.items() if loop not in outer}
    loops: list[Operation] = []
    producers: list[Operation] = []
    for level in filter(None, (outer, inner)):
        fused = FusedTiling(_require_tiling(op), shared=True, through_views=through_views, inits=level is outer)
        nest = Nest(fused)
        [op] = nest.parallel(level, "forall") if forall else nest.sequential(level)
        loops += nest.loops
        producers += fused.pieces
    return Tiled([op], loops, [producer for producer in producers if producer.parent])


def split(op: Operation, loop: int, point: Index) -> Parts:
    """op  →  the op on the first `point` iterations of one loop, and then the op on the rest"""
    tiling = _require_tiling(op, "split")
    if not 0 <= loop < len(tiling.loop_names):
        raise Refused(op, f"it has no loop {loop}", "split")
    _check_size(op, point, "split")
    number, known = as_int(point), tiling.known_extents()[loop]
    if number == 0 or (number is not None and isinstance(known, int) and number >= known):
        return Parts(op, None)
    nest = Nest(tiling)
    nest.require_possible({loop: None}, "split")
    b, extent, whole = nest.b, nest.extents[loop], Tile.whole(nest.extents)
    middle = affine.maximum(b, [d0, 0], [affine.minimum(b, [d0, d1], [point, extent])])
    rest = affine.maximum(b, [d0 - d1, 0], [extent, middle])
    return Parts(*nest.unrolled([whole.narrowed(loop, 0, middle), whole.narrowed(loop, middle, rest)]))


def _require_tiling(op: Operation, action: str = "tiled") -> Tileable:
    if (tiling := tiling_of(op)) is None:
        raise Refused(op, "it has no iteration space to cut", action)
    return tiling


def _plan_cuts(
    op: Operation, sizes: Sequence[Index], interchange: Sequence[int] = (), peel: bool = False, are_counts: bool = False
) -> tuple[Nest, dict[int, Index]]:
    """A nest that has built nothing yet, and the size of each loop to cut, outermost first."""
    nest = Nest(_require_tiling(op))
    cuts = cuts_from(op, len(nest.target.loop_names), sizes, interchange)
    nest.require_possible(dict.fromkeys(cuts) if are_counts else cuts, "tiled", cuts if peel else ())
    return nest, cuts


def cuts_from(
    op: Operation, rank: int, sizes: Sequence[Index], interchange: Sequence[int] = (), action: str = "tiled"
) -> dict[int, Index]:
    """The loops whose sizes are not 0, outermost first."""
    if len(sizes) > rank:
        raise Refused(op, f"it has {rank} loops, but is given {len(sizes)} sizes", action)
    if sorted(interchange) != list(range(len(interchange))) or len(interchange) > rank:
        raise Refused(op, f"{list(interchange)} is not an order of its loops", action)
    cuts: dict[int, Index] = {}
    for loop in (*interchange, *range(len(interchange), rank)):
        size = sizes[loop] if loop < len(sizes) else 0
        _check_size(op, size, action)
        if (number := as_int(size)) != 0:
            cuts[loop] = number or size
    return cuts


def _check_size(op: Operation, size: Index, action: str) -> None:
    if isinstance(size, Value) and not (size.type is index and is_defined_before(size, op)):
        raise Refused(op, "a size is not an index that is computed before it", action)
    if (as_int(size) or 0) < 0:
        raise Refused(op, f"the size {as_int(size)} is negative", action)


def require_parallel(tiling: Tileable, loops: Collection[int]) -> None:
    for loop in loops:
        if not tiling.is_independent(loop):
            reason = f"the tiles along loop {tiling.loop_names[loop]} write the same elements, so threads would race"
            raise Refused(tiling.op, reason, "tiled")


def check_mapping(op: Operation, mapping: Sequence[DeviceMapping] | None, rank: int) -> None:
    """Refuse a mapping that the verifier would reject, by trying it on a scratch loop."""
    try:
        scf.forall_loop(Builder(Block()), [0] * rank, [1] * rank, [1] * rank, mapping=mapping or None).verify()
    except Error as error:
        raise Refused(op, f"its loop would be invalid: {error.diagnostic.message}", "tiled") from None
