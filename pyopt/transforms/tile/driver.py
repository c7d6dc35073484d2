"""The -tile pass: it checks its options, and hands each op to `tile_where_possible` and `promote`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Annotated

from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.dialects.gpu import PROCESSOR_DIMENSIONS, PROCESSORS
from pyopt.ir import OPS, DialectAttr, Error, Operation
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import did_you_mean
from pyopt.target import Target
from pyopt.transforms.tidy import tidying
from pyopt.transforms.tile.levels import Level, tile_where_possible
from pyopt.transforms.tile.nest import LoopKind
from pyopt.transforms.tile.promotion import promote as promote_operands
from pyopt.transforms.tile.tilings import tiling_of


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


def _processor(word: str) -> DialectAttr:
    """`#gpu.block<y>`, or just `block<y>`"""
    kind, _, dimension = word.strip("[] ").removeprefix("#").removeprefix("gpu.").removesuffix(">").partition("<")
    return DialectAttr(one_of(f"gpu.{kind}", PROCESSORS), one_of(dimension, PROCESSOR_DIMENSIONS))


def _promote(op: Operation, positions: Sequence[int]) -> None:
    if not positions:
        return
    if not isinstance(op, linalg.Structured):
        op.warn("has no operands to promote: it is not a structured op")
        return
    usable = [at for at in dict.fromkeys(positions) if at < len(op.operands) and is_array(op.operands[at])]
    for at in sorted(set(positions) - set(usable)):
        op.remark(f"has no tensor or memref as operand {at}, so that is not promoted")
    promote_operands(op, usable)
