"""Vectorizing one structured op. All the choices are made, and may be refused, before anything is built."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.aliasing import may_alias
from pyopt.analysis.bounds import upper_bound, vscale_bound
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import affine, arith, cf, linalg, shaped, vector
from pyopt.ir import Builder, Index, Operation, ScalarType, Value
from pyopt.ir.affine import Dim
from pyopt.rewrite import Refused
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.interface import Tile
from pyopt.transforms.vectorize.emit import Update, emit
from pyopt.transforms.vectorize.hoist import hoist_accumulator
from pyopt.transforms.vectorize.plan import (
    Width,
    check_body,
    check_scalable,
    check_size,
    refuse,
    serial_loops,
    vector_loops,
    widths_from_bounds,
)
from pyopt.transforms.vectorize.space import IterationSpace, LoopAxis

GRANULE_BITS = 128  # a scalable register has vscale times this many bits
MAX_UNROLLED = 64  # copies of an op, one for each position in a convolution's window


class Vectorized(NamedTuple):
    writes: list[Operation]  # those that store the outputs
    loops: list[Operation]  # around them, for the op's loops that cannot be dimensions of vectors


def vectorize(op: Operation, *, scalable: bool = False, pad: bool = False, hoist: bool = True) -> Vectorized:
    """A small structured op  →  reads, vector arithmetic and writes, with a lane for each iteration that it may have

    `scalable` and `pad` are as for -vectorize. With `hoist`, accumulators stay in registers across the loops around.
    """
    if not isinstance(op, linalg.Structured):
        raise refuse(op, "it is not a structured op")
    check_body(op)
    extents = StructuredTiling(op).known_extents()
    if 0 in extents:
        op.replace_with(op.outputs if op.results else [])
        return Vectorized([], [])
    if scalable and (strip := _scalable_strip(op, extents)):
        loop, lanes = strip
        nest = Nest(StructuredTiling(op))
        nest.require_possible({loop: None}, "vectorized")
        [piece] = nest.sequential({loop: _lane_count(nest.b, Width(lanes, is_scalable=True))})
        writes, loops = vectorize(piece, scalable=scalable, pad=pad, hoist=hoist)
        return Vectorized(writes, [*nest.loops, *loops])
    widths = vector_loops(op, extents, widths_from_bounds(op, extents, scalable))
    check_size(op, widths.values())
    check_scalable(op, widths)
    if serial := _serial_loops(op, widths):
        nest = Nest(StructuredTiling(op))
        [piece] = nest.sequential(dict.fromkeys(serial, 1))
        writes, loops = vectorize(piece, scalable=scalable, pad=pad, hoist=hoist)
        return Vectorized(writes, [*nest.loops, *loops])
    if pad and not scalable and (found := match_matrix_product(op)) and found.column in widths:
        widths[found.column] = Width(1 << (widths[found.column].lanes - 1).bit_length())
    return Vectorized(_replace_with_vector_ops(op, widths, hoist), [])


def vectorize_structured(op: linalg.Structured, given: Sequence[Width]) -> Vectorized:
    """With these widths, and masks where a loop may be shorter. The positions of a small window are unrolled."""
    check_body(op)
    nest = Nest(StructuredTiling(op))
    extents = nest.target.known_extents()
    widths = vector_loops(op, extents, given)
    serial = _serial_loops(op, widths)
    assert_fit(nest.b, {loop: (nest.extents[loop], given[loop]) for loop in widths if loop not in serial})
    counts = [extent for loop in serial if isinstance(extent := extents[loop], int)]
    if not serial:
        pieces: list[Operation] = [op]
    elif len(counts) == len(serial) and 0 < math.prod(counts) <= MAX_UNROLLED:
        pieces = nest.unrolled([_one_iteration(nest, serial, point) for point in product(*map(range, counts))])
    else:
        pieces = nest.sequential(dict.fromkeys(serial, 1))
    rest = {loop: width for loop, width in widths.items() if loop not in serial}
    writes = []
    for piece in pieces:
        assert isinstance(piece, linalg.Structured)
        writes += _replace_with_vector_ops(piece, rest, hoist=False, stores_scalars=False)
    return Vectorized(writes, nest.loops)


def assert_fit(b: Builder, extents: dict[int, tuple[Index, Width]]) -> None:
    """Iterations beyond the lanes would be lost. Where that cannot be ruled out now, the program checks it."""
    for dim, (extent, width) in extents.items():
        bounds = upper_bound(extent), vscale_bound(extent) if width.is_scalable else None
        if not any(bound is not None and bound <= width.lanes for bound in bounds):
            fits = b(arith.CmpI(b.index(extent), b.index(_lane_count(b, width)), predicate="sle"))
            b.insert(cf.Assert(fits, msg=f"dimension {dim} is longer than its vector size"))


def _lane_count(b: Builder, width: Width) -> Index:
    return affine.apply(b, Dim(0) * width.lanes, [b(vector.VectorScale())]) if width.is_scalable else width.lanes


def _one_iteration(nest: Nest, loops: Sequence[int], point: Sequence[int]) -> Tile:
    tile = Tile.whole(nest.extents)
    for loop, position in zip(loops, point, strict=True):
        tile = tile.narrowed(loop, position, 1)
    return tile


def _serial_loops(op: linalg.Structured, loops: Iterable[int]) -> list[int]:
    serial = serial_loops(op, list(loops))
    Nest(StructuredTiling(op)).require_possible(dict.fromkeys(serial, 1), "vectorized")
    return serial


def _replace_with_vector_ops(
    op: linalg.Structured, widths: dict[int, Width], hoist: bool, stores_scalars: bool = True
) -> list[Operation]:
    """Gives the writes. With `hoist`, each accumulator is also moved out of the loops around the op."""
    b = Builder(op)
    extents = StructuredTiling(op).extents(b)
    axes = {loop: LoopAxis(extents[loop], *width) for loop, width in widths.items()}
    updates = emit(op, IterationSpace(b, axes, stores_scalars))
    accumulators = [(read, write) for at, (_, read, write) in enumerate(updates) if read and _is_unaliased(op, at)]
    writes = [update.write for update in updates]
    results = [_updated(b, op.outputs[at], updates[at]) for at in range(len(op.results))]
    op.replace_with(results, writes[0] if writes else None)
    for read, write in accumulators if hoist else ():
        hoist_accumulator(read, write, harmless=set(b.created))
    return writes


def _updated(b: Builder, output: Value, update: Update) -> Value:
    """All of an output tensor, of which the write may have seen only a slice."""
    written, window = update.write.result, update.addressing.window
    return shaped.insert_slice(b, written, output, *window) if window else written


def _scalable_strip(op: linalg.Structured, extents: Sequence[Index | None]) -> tuple[int, int] | None:
    """The loop to cut into strips of one scalable register each, and their lanes. None if that would not vectorize."""
    last = op.maps[-1].results[-1:] if op.outputs else ()
    if not last or not isinstance(last[0], Dim) or any(vscale_bound(extent) for extent in extents if extent):
        return None
    loop, elements = last[0].position, [linalg.scalar_type(operand.type) for operand in op.operands]
    lanes = GRANULE_BITS // max(8, *(element.width for element in elements if isinstance(element, ScalarType)))
    if (extent := extents[loop]) and (bound := upper_bound(extent)) is not None and bound < lanes:
        return None
    if any(loop in expr.dims for map in op.maps for expr in map.results[:-1]):
        return None
    try:
        widths = widths_from_bounds(op, [*extents[:loop], lanes, *extents[loop + 1 :]], may_scale=True)
        widths[loop] = Width(lanes, is_scalable=True)
        chosen = vector_loops(op, extents, widths)
        check_size(op, chosen.values())
        check_scalable(op, chosen)
        _serial_loops(op, chosen)
    except Refused:
        return None
    return loop, lanes


def _is_unaliased(op: linalg.Structured, output: int) -> bool:
    """Whether no other operand overlaps this output. In an op that reduces, an input never may."""
    if op.results:
        return True
    others = [*op.outputs[:output], *op.outputs[output + 1 :]]
    if linalg.REDUCTION not in op.iterators:
        others += filter(structured.is_array, op.inputs)
    return not any(may_alias(op.outputs[output], other) for other in others)
