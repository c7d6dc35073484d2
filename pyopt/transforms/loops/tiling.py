"""Tiling a nest of affine.for loops, and an scf.parallel."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from pyopt.analysis.dependence import BufferOrigins, accesses_of, analysing
from pyopt.analysis.dependence.formulas import Formulas, numbered, precedes
from pyopt.analysis.footprints import bytes_of_element
from pyopt.analysis.indices import Indices
from pyopt.dialects import affine, arith, scf
from pyopt.dialects.affine.ranges import Range
from pyopt.ir import Block, Builder, Region, Value, as_int, index
from pyopt.ir.affine import Expr, ceildiv, dims
from pyopt.ir.attributes import element_bytes
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import (
    affine_if,
    bounds_of,
    check_step,
    perfect_nest,
    rectangular,
    set_bounds,
    trip_count,
)
from pyopt.transforms.loops.extrema import step_divides_range

DEFAULT_SIZE = 4


class TiledLoops(NamedTuple):
    tile_loops: list[CountedLoop]  # from one tile to the next
    point_loops: list[CountedLoop]  # within a tile: the loops that were there before


def tileable_band(outermost: affine.For) -> list[CountedLoop]:
    """Its perfect nest, up to the first loop that carries values."""
    band = []
    for loop in perfect_nest(outermost):
        if loop.results:
            break
        band.append(loop)
    return band


def tile_nest(
    outermost: affine.For, sizes: Sequence[int], separate: bool = False, buffers: BufferOrigins | None = None
) -> TiledLoops:
    """for i, j { a }  →  for ii step s, jj step t { for i = ii to ii + s, j = jj to jj + t { a } }

    There is a size for each loop to tile. With `separate`, an affine.if gives the partial tiles a nest of their own.
    """
    band = tileable_band(outermost)[: len(sizes)]
    if not band or len(band) < len(sizes):
        reason = "it carries values" if outermost.results else f"it is not a perfect nest of {len(sizes)} loops"
        raise Refused(outermost, reason, "tiled")
    if rectangular(band) != band:
        raise Refused(outermost, "the bounds of its inner loops depend on the outer ones", "tiled")
    for loop, size in zip(band, sizes, strict=True):
        if size < 1:
            raise Refused(loop, f"a tile size must be positive, and one is {size}", "tiled")
        check_step(loop, "tiled", size)
    _check_order(band, sizes, buffers)

    indices, b = Indices(), Builder(outermost)
    tile_loops, ends, limits = [], [], list[Expr]()
    for loop, size in zip(band, sizes, strict=True):
        bounds, count = bounds_of(loop, indices), trip_count(loop)
        body = Block([loop.induction_variable.type])
        body.insert(affine.Yield())
        tile_loop = b.insert(loop.remade(regions=[Region([body])]))
        tile_loop.attributes = {}
        set_bounds(tile_loop, indices, step=bounds.step * size)
        b = b.at(body.terminator)
        start = indices.expr(tile_loop.induction_variable)
        end = start + bounds.step * min(size, count or size)
        is_always_full = count is not None and (count <= size or count % size == 0)
        uppers = [] if is_always_full else bounds.uppers
        set_bounds(loop, indices, [start], [end, *uppers])
        tile_loops.append(tile_loop)
        ends.append(end)
        limits += [upper - end for upper in uppers]
    b.insert(outermost)
    if separate and limits:
        branch = affine_if(b, indices, limits, with_else=True)
        b.at_start(branch.blocks[1]).insert(outermost.clone())
        b.at_start(branch.then_block).insert(outermost)
        for loop, end in zip(band, ends, strict=True):
            set_bounds(loop, indices, uppers=[end])
    return TiledLoops(tile_loops, band)


def _check_order(band: list[CountedLoop], sizes: Sequence[int], buffers: BufferOrigins | None) -> None:
    """Of two iterations that touch one element, the later must not fall into an earlier tile."""
    if len(band) == 1:
        return
    xs, ys = numbered("x", len(band)), numbered("y", len(band))
    goes_back = f"{precedes(xs, ys)} and ({' or '.join(f'{y} < {x}' for x, y in zip(xs, ys, strict=True))})"
    with analysing(band[0], "tiled", buffers) as analysis:
        formulas, statements = Formulas(analysis, band[0]), analysis.statements(band[0])

        def tile_of(point: list[str]) -> list[str]:
            found = []
            for name, loop, size in zip(point, band, sizes, strict=True):
                bounds = bounds_of(loop, analysis.indices)
                first = f"max({', '.join(map(formulas.spell, bounds.lowers))})"
                found.append(f"floor(({name} - {first})/{bounds.step * size})")
            return found

        # Only a dependence that goes backwards along some loop can be broken, and that is much quicker to ask.
        suspects = [
            each for each in analysis.conflicts(statements, statements) if analysis.occurs(each.where(goes_back))
        ]
        analysis.forbid(
            suspects, lambda each: each.where(f"{precedes(xs, ys)} and {precedes(tile_of(ys), tile_of(xs))}")
        )


def sizes_for_cache(band: Sequence[CountedLoop], cache_bytes: int) -> list[int]:
    """MLIR's rule: the sizes multiply to the number of times that the nest's data would fill the cache."""
    if cache_bytes == 0:
        return [1] * len(band)
    sizes = [DEFAULT_SIZE] * len(band)
    if (footprint := _footprint(band[0])) is not None:
        excess = max(1, ceildiv(footprint, cache_bytes))
        each = int(excess ** (1 / len(band)))
        sizes = [each] * (len(band) - 1) + [max(1, excess // each ** (len(band) - 1))]
    return [_dividing(size, trip_count(loop)) for size, loop in zip(sizes, band, strict=True)]


def _dividing(size: int, count: int | None) -> int:
    """The nearest smaller size that gives two or more tiles, all of them full."""
    if not count:
        return size
    return next(smaller for smaller in range(min(size, max(count // 2, 1), 2**16), 0, -1) if count % smaller == 0)


def _footprint(loop: CountedLoop) -> int | None:
    """The bytes in the smallest box around what it touches of each buffer."""
    indices, boxes = Indices(), dict[Value, list[Range]]()
    for _, _, buffer, spans in (access for op in loop.walk() for access in accesses_of(op, indices)):
        if buffer and spans:
            box = boxes.setdefault(buffer, [Range(math.inf, -math.inf) for _ in spans])
            for dim, (span, extent) in enumerate(zip(spans, buffer.type.shape, strict=True)):
                low = max(indices.range(span.start).low, 0) if span else 0
                high = min(indices.range(span.start + span.size).high if span else math.inf, extent or math.inf)
                box[dim] = Range(min(box[dim].low, low), max(box[dim].high, high))
    extents = {buffer: [max(high - low, 1) for low, high in box] for buffer, box in boxes.items()}
    total = sum(math.prod(box) * (bytes_of_element(buffer) or element_bytes(index)) for buffer, box in extents.items())
    return None if math.isinf(total) else int(total)


def tile_parallel(loop: scf.Parallel, sizes: Sequence[int], with_guard: bool = False) -> scf.Parallel:
    """parallel i = a to b step s  →  parallel ii = a to b step s * n { parallel j = 0 to min(s * n, b - ii) step s }

    A missing size is 1. `with_guard` keeps the inner bounds fixed, and puts an scf.if around the body instead.
    Gives the outer loop; the inner is the one that was there before.
    """
    if loop.results:
        raise Refused(loop, "it has reductions", "tiled")
    if any(not 0 < size * (as_int(step) or 1) < 2**62 for size, step in zip(sizes, loop.step_sizes, strict=False)):
        raise Refused(loop, "a tile size is not positive, or too large", "tiled")
    b, indices, (d0, d1) = Builder(loop), Indices(), dims(2)
    all_bounds, points = indices.bounds(loop), loop.induction_variables
    strides = [bounds.step * size for bounds, size in zip(all_bounds, [*sizes, *[1] * len(all_bounds)], strict=False)]
    outer = scf.parallel_loop(b, loop.lower_bounds, loop.upper_bounds, [indices.build(b, each) for each in strides])
    b = b.at(outer.body.terminator)
    body, inside = loop.body.ops[:-1], b.at_start(loop.body)
    extents, tests = [], []
    for point, start, bounds, stride in zip(points, outer.induction_variables, all_bounds, strides, strict=True):
        users = list(point.users)
        position = inside.index(affine.apply(inside, d0 + d1, [start, point]))
        point.replace_uses(position, users)
        is_full = step_divides_range(bounds._replace(step=stride))
        rest = [] if is_full or with_guard else [bounds.upper - indices.expr(start)]
        extents.append(indices.build(b, stride, *rest))
        if with_guard and not is_full:
            tests.append(inside(arith.CmpI(position, indices.build(b, bounds.upper), predicate="slt")))
    if tests:
        guard = scf.if_then(inside, reduce(lambda x, y: inside(arith.AndI(x, y)), tests))
        for op in body:
            op.move_before(guard.then_block.terminator)
    loop.set_ranges([b.index(0)] * len(extents), extents, loop.step_sizes)
    b.insert(loop)
    return outer
