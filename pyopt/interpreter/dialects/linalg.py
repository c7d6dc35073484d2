"""The linalg dialect. Every structured op is run from its maps and its body, never by its name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from pyopt.dialects import affine, arith, cf, linalg, tensor
from pyopt.dialects import math as functions
from pyopt.interpreter.dialects.arith import binary_kernel
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.math import function_kernel
from pyopt.interpreter.dialects.scf import points
from pyopt.interpreter.dialects.tensor import as_memref, claimed_sizes, require_sizes
from pyopt.interpreter.errors import Trap
from pyopt.interpreter.machine import ELEMENTS_PER_STEP, Frame, executes
from pyopt.interpreter.memory import MemRef, out_of_bounds
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import AffineMap, MemRefType, ScalarType, TensorType
from pyopt.ir.affine import Dim, ceildiv

MappedOperand = tuple[MemRef | None, AffineMap]  # its buffer, or None for a scalar, and its indexing map
RUN_ON_ARRAYS = (arith.Elementwise, arith.Constant, linalg.Index, linalg.Yield, affine.Apply, cf.Assert, tensor.Extract)

yields(linalg.Yield)
executes(linalg.Index)(lambda op, frame: frame.point[op.dim])


@executes(linalg.Structured)
def structured(op: linalg.Structured, frame: Frame) -> list[Data]:
    """Runs the body once for all iterations of the independent loops, and keeps the other loops in their order."""
    buffers = [as_memref(v, frame) if isinstance(v.type, TensorType | MemRefType) else None for v in op.operands]
    accesses = list(zip(buffers, op.maps, strict=True))
    outputs = accesses[len(op.inputs) :]
    extents = _extents(accesses, len(op.iterators))
    if 0 not in extents:
        frame.interpreter.spend(math.prod(extents) // ELEMENTS_PER_STEP)
        _check_bounds(accesses, extents)
        independent = _independent_loops(op, accesses, outputs)
        grid = dict(zip(independent, np.ix_(*(np.arange(extents[loop]) for loop in independent)), strict=True))
        outer = frame.point
        for point in points([range(1 if loop in grid else extent) for loop, extent in enumerate(extents)]):
            frame.point = [grid.get(loop, position) for loop, position in enumerate(point)]
            _run_body(op, accesses, frame)
        frame.point = outer
    return [np.asarray(buffer.read()) for buffer, _ in outputs if buffer and op.results]


def _run_body(op: linalg.Structured, accesses: Sequence[MappedOperand], frame: Frame) -> None:
    places = [tuple(map.evaluate(frame.point)) for _, map in accesses]
    arguments = [
        buffer.read(place) if buffer and argument.users else frame[operand]
        for argument, operand, (buffer, _), place in zip(op.body.arguments, op.operands, accesses, places, strict=False)
    ]
    for at, value in enumerate(frame.run(op.body, arguments), len(op.inputs)):
        if buffer := accesses[at][0]:
            buffer.write(places[at], value)


def _extents(accesses: Sequence[MappedOperand], count: int) -> list[int]:
    extents: dict[int, int] = {}
    for buffer, map in accesses:
        for result, size in zip(map.results, buffer.sizes if buffer else (), strict=False):
            if isinstance(result, Dim) and (extent := extents.setdefault(result.position, size)) != size:
                raise Trap(f"the operands disagree on the extent of loop {result}: {extent} and {size}")
    return [extents[loop] for loop in range(count)]


def _check_bounds(accesses: Sequence[MappedOperand], extents: Sequence[int]) -> None:
    grid = np.ix_(*(np.arange(extent) for extent in extents))
    for number, (buffer, map) in enumerate(accesses):
        for dim, size in enumerate(buffer.sizes if buffer else ()):
            if message := out_of_bounds(map.results[dim].evaluate(grid), size, f"dimension {dim} of operand #{number}"):
                raise Trap(message)


def _independent_loops(
    op: linalg.Structured, accesses: Sequence[MappedOperand], outputs: Sequence[MappedOperand]
) -> list[int]:
    """The loops whose iterations cannot see each other's work, if the body can take arrays at all."""
    tables = {inner.tensor for inner in op.body if isinstance(inner, tensor.Extract)}
    values = {*op.body.arguments, *(value for inner in op.body for value in inner.operands + inner.results)} - tables
    if not all(isinstance(v.type, ScalarType) for v in values) or not all(
        isinstance(o, RUN_ON_ARRAYS) for o in op.body
    ):
        return []
    for written, written_map in outputs:
        for buffer, map in accesses:
            if written and buffer and (buffer, map) != (written, written_map) and buffer.overlaps(written):
                return []
    return [loop for loop in range(len(op.iterators)) if all(Dim(loop) in map.results for _, map in outputs)]


def _packed_positions(op: linalg.Pack | linalg.UnPack, frame: Frame) -> tuple[list[Data], Data]:
    """Where each element of the packed tensor lies in the plain one, and whether it is there rather than padding."""
    plain, packed = (frame[value].shape[: value.type.rank] for value in (op.plain, op.packed))
    tiles = dict(zip(op.inner_dims_pos, frame.ints(op.tiles), strict=True))
    if min(tiles.values(), default=1) <= 0:
        raise Trap(f"tile sizes must be positive, but are {list(tiles.values())}")
    counts = [  # a tiled dimension may have more tiles than it needs
        max(ceildiv(plain[dim], tiles[dim]), packed[at]) if dim in tiles else plain[dim]
        for at, dim in enumerate(op.outer_order)
    ]
    claimed_sizes(op, frame, packed, (*counts, *tiles.values()), "the packed tensor")
    grid = np.indices(packed)
    tile, within_tile = dict(zip(op.outer_order, grid, strict=False)), dict(zip(tiles, grid[len(plain) :], strict=True))
    places = [tile[dim] * tiles.get(dim, 1) + within_tile.get(dim, 0) for dim in range(len(plain))]
    return places, np.all([place < size for place, size in zip(places, plain, strict=True)], axis=0)


@executes(linalg.Pack)
def pack(op: linalg.Pack, frame: Frame) -> Data:
    (places, is_data), result = _packed_positions(op, frame), np.array(frame[op.dest])
    if op.padding_value:
        result[...] = frame[op.padding_value]
    elif not is_data.all():
        frame.interpreter.false_claim(op, "the tiles do not divide the source, and there is no padding value")
    result[is_data] = frame[op.source][tuple(place[is_data] for place in places)]
    return result


@executes(linalg.UnPack)
def unpack(op: linalg.UnPack, frame: Frame) -> Data:
    (places, is_data), result = _packed_positions(op, frame), np.array(frame[op.dest])
    result[tuple(place[is_data] for place in places)] = frame[op.source][is_data]
    return result


@executes(linalg.Softmax)
def softmax(op: linalg.Softmax, frame: Frame) -> list[Data]:
    source, target, floats = as_memref(op.input, frame), as_memref(op.output, frame), numbers(op.input.type)
    require_sizes(source.sizes, target.sizes, "the input")
    if 0 not in source.sizes:
        rows = np.moveaxis(source.read(), op.dimension, 0)
        differences = rows - np.fmax.reduce(rows)
        if floats.format.specials == "ieee":  # other formats have no -inf to overflow to
            differences = floats.fit(differences)
        powers = function_kernel(functions.Exp, floats)(differences)
        total = reduce(binary_kernel(arith.AddF, op.input.type), powers)
        target.write(..., np.moveaxis(floats.fit(powers / total), 0, op.dimension))
    return [target.read() for _ in op.results]
