"""Vectorizing with given sizes, as a transform script does. That also takes the ops that only move elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

from pyopt.dialects import linalg, memref, shaped, tensor, vector
from pyopt.ir import (
    AffineMap,
    Builder,
    Index,
    Operation,
    ScalarType,
    Shape,
    ShapedType,
    TensorType,
    Value,
    VectorType,
    as_int,
    i1,
)
from pyopt.rewrite import Refused
from pyopt.transforms.vectorize.plan import Width, check_size, refuse
from pyopt.transforms.vectorize.structured import Vectorized, assert_fit, vectorize_structured

MAX_GIVEN_ELEMENTS = 1 << 30  # whoever gives the sizes may unroll the vectors afterwards
Widths = Sequence[Width]


def vectorize_with_sizes(op: Operation, sizes: Sequence[int] = (), scalable: Collection[int] = ()) -> Vectorized:
    """With these lanes for its loops, times vscale for the loops in `scalable`. No sizes mean its static extents.

    The loops of a pad or an insert_slice are its dimensions, those of a pack are the outer ones of its result, and
    those of an unpack are all of its source's. If an extent might exceed its size, a cf.assert checks at run time.
    """
    extents = _static_extents(op)
    if not sizes and None in extents:
        raise refuse(op, "its shape is dynamic, and no vector sizes are given")
    lanes = list(sizes) or [extent or 0 for extent in extents]
    if len(lanes) != len(extents):
        raise refuse(op, f"it has {len(extents)} loops, but is given {len(lanes)} vector sizes")
    for loop, (count, extent) in enumerate(zip(lanes, extents, strict=True)):
        if count <= 0 or ((extent or 0) > count and loop not in scalable):
            raise refuse(op, f"a vector size of {count} cannot hold loop {loop}")
    widths = [Width(count, loop in scalable) for loop, count in enumerate(lanes)]
    check_size(op, widths, MAX_GIVEN_ELEMENTS)
    if isinstance(op, linalg.Structured):
        return vectorize_structured(op, widths)
    if not isinstance(op.operands[0].type.element, ScalarType):
        raise refuse(op, "its elements are not numbers")
    if scalable:
        raise refuse(op, "only structured ops can have scalable sizes")
    write = _VECTORIZERS[type(op)](op, Builder(op), widths)
    op.replace_with([shaped.cast(Builder(op), write.result, result.type) for result in op.results], write)
    return Vectorized([write], [])


def vectorize_within(root: Operation, pads: bool = False) -> list[Vectorized]:
    """Every linalg op and memref.copy inside that has a static shape and can be vectorized, and perhaps every pad."""
    done = []
    for op in root.walk()[1:]:
        is_wanted_pad = pads and isinstance(op, tensor.Pad)
        if op.parent and (is_wanted_pad or isinstance(op, linalg.Structured | linalg.Relayout | memref.Copy)):
            try:
                done.append(vectorize_with_sizes(op))
            except Refused as refusal:
                op.remark(f"is not vectorized: {refusal.reason}")
    return done


def _static_extents(op: Operation) -> Shape:
    match op:
        case linalg.Structured():
            return op.static_extents
        case linalg.Pack():
            return op.dest.type.shape[: op.source.type.rank]
        case tensor.Pad():
            return op.result.type.shape
        case linalg.UnPack() | tensor.InsertSlice() | memref.Copy() if isinstance(op.source.type, ShapedType):
            return op.source.type.shape
    raise refuse(op, "it has no vector form")


# Transfers that are not in bounds read padding, and write nothing, past the edge. So these need no masks.


def _read(b: Builder, source: Value, shape: Sequence[int], padding: Value | None = None) -> Value:
    type, zeros = VectorType(tuple(shape), source.type.element), b.indices([0] * len(shape))
    read = vector.TransferRead(source, zeros, padding or b.constant(0, type.element), result=type)
    read.in_bounds = read.provably_in_bounds
    return b(read)


def _write(b: Builder, value: Value, dest: Value, offsets: Sequence[Index] = (), **fields: object) -> Operation:
    write = vector.TransferWrite(value, dest, b.indices(offsets or [0] * dest.type.rank), **fields)
    write.in_bounds = write.provably_in_bounds
    return b.insert(write)


def _assert_fit(b: Builder, value: Value, widths: Widths) -> None:
    assert_fit(b, {dim: (shaped.reify(b, value, dim), width) for dim, width in enumerate(widths)})


def _lanes(widths: Widths) -> list[int]:
    return [width.lanes for width in widths]


def _copy(op: memref.Copy, b: Builder, widths: Widths) -> Operation:
    if not isinstance(op.target.type, ShapedType):
        raise refuse(op, "its target is unranked")
    _assert_fit(b, op.source, widths)
    return _write(b, _read(b, op.source, _lanes(widths)), op.target)


def _insert(op: tensor.InsertSlice, b: Builder, widths: Widths) -> Operation:
    if any(as_int(stride) != 1 for stride in op.mixed_strides):
        raise refuse(op, "it has strides")
    _assert_fit(b, op.source, widths)
    value, mask = _read(b, op.source, _lanes(widths)), None
    if value.type.shape != op.source.type.shape:
        mask = b(vector.CreateMask(b.indices(shaped.sizes(b, op.source)), result=value.type.replace(element=i1)))
    map = AffineMap.projection(op.dest.type.rank, op.kept_dims)
    return _write(b, value, op.dest, op.mixed_offsets, permutation_map=map, mask=mask)


def _pad(op: tensor.Pad, b: Builder, widths: Widths) -> Operation:
    """The source is read with the padding past its end. With low padding too, it is written over a splat."""
    padding, constant = op.yielded, op.yielded.constant
    if padding.is_defined_in(op) and constant is None:
        raise refuse(op, "its padding is not the same everywhere")
    _assert_fit(b, op.result, widths)
    padding = b.materialize(constant) if constant else padding
    sizes = [shaped.reify(b, op.result, dim) for dim in range(len(widths))]
    value, dest = _read(b, op.source, _lanes(widths), padding), shaped.allocate(b, TensorType, sizes, padding.type)
    if all(as_int(low) == 0 for low in op.mixed_low):
        return _write(b, value, dest)
    return _write(b, value, _write(b, b(vector.Broadcast(padding, result=value.type)), dest).result, op.mixed_low)


def _static_tiles(op: linalg.Relayout) -> list[int]:
    tiles = [tile for tile in map(as_int, op.tiles) if tile]
    if len(tiles) < len(op.tiles) or op.source.type.element is not op.dest.type.element:
        raise refuse(op, "its tile sizes are dynamic, or it changes the element type")
    return tiles


def _split_shapes(op: linalg.Relayout, packed: Sequence[int]) -> tuple[list[int], list[int]]:
    """For a packed vector: its shape in the order of the plain dimensions, and with each of those in one piece."""
    groups = [[packed[dim] for dim in group] for group in op.packed_dims]
    return [size for group in groups for size in group], [math.prod(group) for group in groups]


def _pack(op: linalg.Pack, b: Builder, widths: Widths) -> Operation:
    """read with padding, shape_cast, transpose, write"""
    split, plain = _split_shapes(op, [*_lanes(widths), *_static_tiles(op)])
    _assert_fit(b, op.dest, widths)
    value = _read(b, op.source, plain, op.padding_value)
    value = b(vector.ShapeCast(value, result=value.type.replace(shape=tuple(split))))
    order = linalg.inverse_permutation([dim for group in op.packed_dims for dim in group])
    return _write(b, b(vector.Transpose(value, permutation=order)), op.dest)


def _unpack(op: linalg.UnPack, b: Builder, widths: Widths) -> Operation:
    """read, transpose, shape_cast, write what is not padding"""
    if _lanes(widths)[op.dest.type.rank :] != _static_tiles(op):
        raise refuse(op, "its last vector sizes must be its tile sizes")
    _, plain = _split_shapes(op, _lanes(widths))
    _assert_fit(b, op.source, widths)
    order = [dim for group in op.packed_dims for dim in group]
    value = b(vector.Transpose(_read(b, op.source, _lanes(widths)), permutation=order))
    return _write(b, b(vector.ShapeCast(value, result=value.type.replace(shape=tuple(plain)))), op.dest)


_VECTORIZERS: dict[type[Operation], Callable[[Any, Builder, Widths], Operation]] = {
    memref.Copy: _copy,
    tensor.InsertSlice: _insert,
    tensor.Pad: _pad,
    linalg.Pack: _pack,
    linalg.UnPack: _unpack,
}
