"""The passes on affine loops. Each drives a transform in `pyopt.transforms.loops`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pyopt.analysis.dependence import BufferOrigins
from pyopt.dialects import affine
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Operation
from pyopt.ir.interfaces.loops import CountedLoop, Loop
from pyopt.passes.loops import children, fusion_candidates, innermost, outermost
from pyopt.rewrite import canonical_patterns, refusals_as, simplify
from pyopt.transforms import loops
from pyopt.transforms.loops.bounds import perfect_nest, trip_count
from pyopt.transforms.loops.fusion import Mode
from pyopt.transforms.loops.hoist import Speculation, hoist_invariant_accesses
from pyopt.transforms.loops.tiling import DEFAULT_SIZE, sizes_for_cache, tileable_band
from pyopt.transforms.utils.tidy import tidying

NO_PRIVATE_BUFFERS = "refused, since fusion here makes no private buffers"


def _require_at_least(least: int, **options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value >= least:
            raise Error(f"the option '{name.replace('_', '-')}' must be at least {least}, and is {value}")


def tile(
    module: Module,
    *,
    tile_size: Annotated[int, "one size for every loop"] = 0,
    tile_sizes: Annotated[Sequence[int], f"a size for each loop of a nest, and {DEFAULT_SIZE} for the rest"] = (),
    cache_size: Annotated[int, "without sizes, choose them as MLIR does for a cache of this many KiB"] = 512,
    separate: Annotated[bool, "give partial tiles a nest of their own, under an affine.if"] = False,
) -> None:
    """Tile each outermost perfect nest of affine.for loops.

    A nest is left alone, with a warning that names the two accesses, if tiling would change the order of a dependence.
    """
    _require_at_least(0, tile_size=tile_size, cache_size=cache_size)
    _require_at_least(1, tile_sizes=min(tile_sizes, default=None))
    buffers = BufferOrigins(module)
    for loop in outermost(module, affine.For):
        band = tileable_band(loop) or [loop]
        if tile_size:
            sizes = [tile_size] * len(band)
        elif tile_sizes:
            sizes = [*tile_sizes, *[DEFAULT_SIZE] * len(band)][: len(band)]
        else:
            sizes = sizes_for_cache(band, cache_size * 1024)
        with refusals_as("warning"):
            loops.tile_nest(loop, sizes, separate, buffers)


def unroll(
    module: Module,
    *,
    unroll_factor: Annotated[int, "how many copies of the body to make; -1 unrolls fully"] = 4,
    unroll_up_to_factor: Annotated[bool, "unroll fully a loop with fewer iterations than the factor"] = False,
    unroll_full: Annotated[bool, "an older way to write unroll-factor=-1"] = False,
    unroll_full_threshold: Annotated[int | None, "unroll fully every loop of at most so many iterations"] = None,
    unroll_num_reps: Annotated[int, "how many times to unroll the loops that are innermost by then"] = 1,
    cleanup_unroll: Annotated[bool, "unroll the loop for the remaining iterations fully, where possible"] = False,
) -> None:
    """Unroll each innermost affine.for. A second loop does the iterations that remain."""
    is_full = unroll_full or unroll_factor == -1
    _require_at_least(1, unroll_factor=None if is_full else unroll_factor)
    _require_at_least(0, unroll_num_reps=unroll_num_reps, unroll_full_threshold=unroll_full_threshold)
    if unroll_full_threshold is not None and not is_full:
        raise Error("the option 'unroll-full-threshold' needs unroll-factor=-1")

    def unroll_one(loop: affine.For) -> None:
        if is_full:
            return loops.unroll_fully(loop)
        factor = min(unroll_factor, trip_count(loop) or unroll_factor) if unroll_up_to_factor else unroll_factor
        remainder = loops.unroll(loop, factor).remainder
        if remainder is loop:
            loop.remark(f"is not unrolled, because it has fewer than {factor} iterations")
        elif remainder and cleanup_unroll:
            loops.unroll_fully(remainder)

    with tidying(module):
        for _ in range(unroll_num_reps if unroll_full_threshold is None else 1):
            if unroll_full_threshold is None:
                chosen = innermost(module, affine.For)
            else:
                counts = {loop: trip_count(loop) for loop in reversed(module.walk(affine.For))}
                chosen = [loop for loop, n in counts.items() if n is not None and n <= unroll_full_threshold]
            size = len(module.walk())
            for loop in chosen:
                with refusals_as("remark"):
                    unroll_one(loop)
            if len(module.walk()) == size:
                break


def unroll_and_jam(
    module: Module, *, unroll_jam_factor: Annotated[int, "how many iterations share the inner loops"] = 4
) -> None:
    """Unroll each outermost affine.for, and let the copies share its inner loops."""
    _require_at_least(1, unroll_jam_factor=unroll_jam_factor)
    buffers = BufferOrigins(module)
    with tidying(module):
        for loop in outermost(module, affine.For):
            with refusals_as("warning"):
                loops.unroll_and_jam(loop, unroll_jam_factor, buffers)


def fuse(
    module: Module,
    *,
    mode: Annotated[Mode, "fuse producers into consumers, siblings that read one buffer, or both"] = "greedy",
    maximal: Annotated[bool, "fuse even if one iteration of the consumer needs the whole producer"] = False,
    compute_tolerance: Annotated[float, "has no effect, since no work is ever repeated"] = 0.3,
    fast_mem_space: Annotated[int | None, NO_PRIVATE_BUFFERS] = None,
    local_buf_threshold: Annotated[int | None, NO_PRIVATE_BUFFERS] = None,
) -> None:
    """Fuse affine nests that share data, as deeply as their dependences allow.

    Nothing is computed twice. Run -affine-scalrep afterwards to be rid of a buffer between two fused nests.
    """
    _require_at_least(0, compute_tolerance=compute_tolerance)
    if fast_mem_space is not None or local_buf_threshold is not None:
        raise Error("fast-mem-space and local-buf-threshold are not supported: fusion here makes no private buffers")
    buffers = BufferOrigins(module)

    def fuse_one_into(consumer: affine.For) -> bool:
        touched = _buffers_of(consumer, buffers)
        for producer in fusion_candidates(consumer):
            if touched & _buffers_of(producer, buffers):
                with refusals_as("remark"):
                    loops.fuse_nests(producer, consumer, mode, maximal, buffers)
                    return True
        return False

    def fuse_within(holder: Operation) -> None:
        for op in children(holder):
            while isinstance(op, affine.For) and fuse_one_into(op):
                pass
        for op in children(holder):
            fuse_within(op)

    with tidying(module):
        fuse_within(module)


def _buffers_of(loop: Operation, buffers: BufferOrigins) -> set[object]:
    return {buffers.origin(buffer) for _, buffer in loop.all_effects() if buffer is not None}


def normalize(
    module: Module, *, promote_single_iter: Annotated[bool, "replace a loop of one iteration by its body"] = False
) -> None:
    """Make every affine.for and affine.parallel count from 0 in steps of 1."""
    with tidying(module):
        for loop in module.walk(Loop):
            if isinstance(loop, affine.For) and promote_single_iter and loops.promote_if_one_iteration(loop):
                continue
            if isinstance(loop, affine.For | affine.Parallel):
                with refusals_as("remark"):
                    loops.normalize(loop)


def coalesce(module: Module) -> None:
    """Merge each perfect nest of affine.for or scf.for loops into one loop."""
    with tidying(module):
        pending = outermost(module, CountedLoop)
        while pending:
            nest = perfect_nest(pending.pop())
            pending += outermost(nest[-1], CountedLoop)
            if len(nest) > 1:
                with refusals_as("remark"):
                    loops.coalesce(nest[0])


def hoist_invariants(module: Module) -> None:
    """Move what is the same in every iteration out of affine.for loops, loads and stores included.

    An access moves only out of a loop that surely runs, and in which nothing else writes or needs its element.
    """
    buffers, speculation = BufferOrigins(module), Speculation()
    for loop in reversed(module.walk(affine.For)):  # inner ones first
        loops.hoist_invariants(loop, speculation)
        hoist_invariant_accesses(loop, buffers)


def parallelize(
    module: Module,
    *,
    max_nested: Annotated[int | None, "the most affine.parallel loops to nest in each other"] = None,
    parallel_reductions: Annotated[
        bool, "also take loops that carry a sum or the like, whose order then changes"
    ] = False,
) -> None:
    """Turn each affine.for whose iterations are independent into an affine.parallel."""
    _require_at_least(0, max_nested=max_nested)
    buffers = BufferOrigins(module)
    for loop in module.walk(affine.For):
        if max_nested is None or sum(isinstance(op, affine.Parallel) for op in loop.ancestors()) < max_nested:
            with refusals_as("remark"):
                loops.parallelize(loop, parallel_reductions, buffers)


def replace_scalars(module: Module) -> None:
    """Forward affine stores and loads to later loads. Erase overwritten stores, and buffers that nothing reads."""
    loops.replace_scalars(module)


def simplify_structures(module: Module) -> None:
    """Simplify the maps and sets of affine ops, and remove each affine.if whose outcome is known."""
    buffers = BufferOrigins(module)
    for op in module.walk(affine.If):
        with refusals_as("remark"):
            loops.simplify_condition(op, buffers)
    simplify(module, canonical_patterns().where(lambda op: op.dialect == "affine" and not isinstance(op, CountedLoop)))
