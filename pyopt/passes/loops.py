"""The passes on loops of any kind, and on those of scf. Each drives a transform in `pyopt.transforms.loops`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Annotated

from pyopt.analysis.dependence import BufferOrigins
from pyopt.dialects import scf
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Operation
from pyopt.ir.interfaces.loops import CountedLoop, Loop
from pyopt.ir.operation import OpT
from pyopt.rewrite import refusals_as, simplify
from pyopt.transforms import loops
from pyopt.transforms.loops.forall import normalize_forall
from pyopt.transforms.loops.hoist import Speculation
from pyopt.transforms.utils.tidy import tidying

# Fusion looks back no further, and grows no loop larger, so that it takes linear time.
FUSION_WINDOW, FUSION_CANDIDATES, MAX_FUSED_OPS = 100, 8, 200


def children(op: Operation) -> list[Operation]:
    return [inner for region in op.regions for block in region.blocks for inner in block]


def outermost(root: Operation, kind: type[OpT]) -> list[OpT]:
    """The ops of a kind within `root` that stand in no other."""
    return [found for op in children(root) for found in ([op] if isinstance(op, kind) else outermost(op, kind))]


def innermost(root: Operation, kind: type[OpT]) -> list[OpT]:
    return [op for op in root.walk(kind) if not outermost(op, kind)]


def fusion_candidates(loop: OpT) -> Iterator[OpT]:
    """The loops of its kind that come shortly before it in its block, nearest first."""
    room, op, found = MAX_FUSED_OPS - len(loop.walk()), loop.previous, 0
    for _ in range(FUSION_WINDOW):
        if op is None or room < 0 or found == FUSION_CANDIDATES:
            return
        if isinstance(op, type(loop)):
            found += 1
            if len(op.walk()) <= room:
                yield op
        op = op.previous


def hoist_invariants(module: Module) -> None:
    """Move what is the same in every iteration out of its loops.

    A loop may not run at all, so an op stays if it touches memory or can trap, as a division by a variable can.
    """
    speculation = Speculation()
    for loop in reversed(module.walk(Loop)):  # inner ones first
        loops.hoist_invariants(loop, speculation)


def hoist_subsets(module: Module) -> None:
    """Where a loop updates one fixed slice of a tensor, extract it before the loop and insert it afterwards.

    The same goes for a vector that is read and written. A loop that may never run is put under an scf.if, unless the
    slice is known to be in bounds.
    """
    for loop in reversed(module.walk(CountedLoop)):
        loops.hoist_loop_invariant_subsets(loop)


def peel(
    module: Module,
    *,
    peel_front: Annotated[bool, "peel the first iteration instead of the last"] = False,
    skip_partial: Annotated[bool, "do not peel the loops inside a partial iteration"] = True,
) -> None:
    """Give the partial last iteration of each scf.for a loop of its own, so that the main loop needs no affine.min."""
    with tidying(module):
        pending = outermost(module, scf.For)
        while pending:
            loop = pending.pop()
            parts: list[Operation | None] = [loop]
            with refusals_as("remark"):
                main, remainder = loops.peel_front(loop) if peel_front else loops.peel(loop)
                parts = [main] if skip_partial and not peel_front else [main, remainder]
            pending += [inner for part in parts if part for inner in outermost(part, scf.For)]


def canonicalize_loops(module: Module) -> None:
    """Simplify affine.min and affine.max by the bounds of loops, and take sizes from what a loop starts with."""
    simplify(module, loops.FOR_LOOP_CANONICALIZATION)


def for_to_while(module: Module) -> None:
    """Turn every scf.for into an scf.while."""
    for loop in module.walk(scf.For):
        loops.for_to_while(loop)


def tile_parallel_loops(
    module: Module,
    *,
    parallel_loop_tile_sizes: Annotated[Sequence[int], "the tile size of each variable, and 1 for the rest"] = (),
    no_min_max_bounds: Annotated[bool, "keep the inner bounds fixed, and guard the body with an scf.if"] = False,
) -> None:
    """Split each innermost scf.parallel into a loop over tiles and a loop within a tile."""
    if any(size < 1 for size in parallel_loop_tile_sizes):
        raise Error("-scf-parallel-loop-tiling: tile sizes must be positive")
    with tidying(module):
        for loop in innermost(module, scf.Parallel):
            with refusals_as("remark"):
                loops.tile_parallel(loop, parallel_loop_tile_sizes, no_min_max_bounds)


def fuse_parallel_loops(module: Module) -> None:
    """Fuse each scf.parallel with the one before, if their bounds are equal and no dependence crosses iterations."""
    buffers = BufferOrigins(module)
    for loop in module.walk(scf.Parallel):
        if earlier := next(fusion_candidates(loop), None):
            with refusals_as("remark"):
                loops.fuse_sibling(earlier, loop, buffers)


def normalize_foralls(module: Module) -> None:
    """Make every scf.forall count from 0 in steps of 1."""
    for op in module.walk(scf.Forall):
        normalize_forall(op)


def forall_to_for(module: Module) -> None:
    """Turn every scf.forall into a nest of scf.for loops, which carry its shared outputs."""
    for op in reversed(module.walk(scf.Forall)):
        loops.forall_to_for(op)


def forall_to_parallel(module: Module) -> None:
    """Turn every scf.forall on buffers into an scf.parallel, which keeps its mapping as an attribute."""
    for op in reversed(module.walk(scf.Forall)):
        with refusals_as("warning"):
            loops.forall_to_parallel(op)
