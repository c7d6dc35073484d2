"""Canonical patterns for the ops that only fill, pad or move elements."""

from __future__ import annotations

from pyopt.dialects import affine, shaped, tensor
from pyopt.dialects.linalg.composite import Pack, Relayout, UnPack
from pyopt.dialects.linalg.pointwise import Copy, Fill, fill
from pyopt.dialects.linalg.primitives import Broadcast, Rearranging, Transpose
from pyopt.ir import Builder, DenseElements, Dialect, Error, Operation, Value, as_int, split_indices
from pyopt.ir.affine import dims
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.rewrite import Outcome

DIALECT = Dialect("linalg")
MOST_INSERTIONS = 16  # how many earlier insertions to look through for the fill under them


@DIALECT.pattern(Transpose)
def merge_transposes(op: Transpose, b: Builder) -> Outcome:
    """transpose(transpose(%a))  →  transpose(%a)"""
    if isinstance(inner := op.input.owner, Transpose):
        return b.insert(Transpose(inner.input, op.init, permutation=[inner.permutation[at] for at in op.permutation]))
    return None


@DIALECT.pattern(tensor.Extract)
def extract_from_fill(op: tensor.Extract, b: Builder) -> Outcome:
    """extract(fill %x)  →  %x"""
    return filling.inputs[0] if isinstance(filling := op.tensor.owner, Fill) else None


@DIALECT.pattern(Pack, UnPack)
def fill_directly(op: Relayout, b: Builder) -> Outcome:
    """pack(fill %x) into %dest  →  fill %x into %dest, unless it pads with something else"""
    if isinstance(filling := op.source.owner, Fill):
        value = filling.inputs[0]
        if not isinstance(op, Pack) or op.padding_value in (None, value):
            return b.insert(fill(value, op.dest))
    return None


@DIALECT.pattern(Pack, UnPack)
def undo_relayout(op: Relayout, b: Builder) -> Outcome:
    """unpack(pack(%a))  →  %a, and the reverse where there is no padding to restore"""
    inner = op.source.owner
    if not isinstance(inner, Relayout) or type(inner) is type(op) or (isinstance(op, Pack) and op.padding_value):
        return None
    same_tiles = inner.inner_dims_pos == op.inner_dims_pos and shaped.same_indices(inner.tiles, op.tiles)
    same_type = inner.source.type is op.result.type
    if not (same_tiles and same_type and list(inner.outer_order) == list(op.outer_order)):
        return None
    same_extents = (shaped.trace(inner.source, dim) == shaped.trace(op.dest, dim) for dim in range(op.dest.type.rank))
    return inner.source if isinstance(op, Pack) or all(same_extents) else None  # an unpack may drop more than padding


@DIALECT.pattern(Broadcast, Transpose)
def broadcast_once(op: Rearranging, b: Builder) -> Outcome:
    """transpose(broadcast(%a))  →  broadcast(%a),  if the dimensions of %a stay in order"""
    if not isinstance(inner := op.input.owner, Broadcast):
        return None
    kept = [(op.input_map.projected_dims or ())[dim] for dim in inner.input_map.projected_dims or ()]
    if kept != sorted(kept):
        return None
    added = [dim for dim in range(op.init.type.rank) if dim not in kept]
    return b.insert(Broadcast(inner.input, op.init, dimensions=added))


def _filling(value: Value) -> Value | None:
    """What a tensor has been filled with, if that is of its element type."""
    op = value.owner
    return op.inputs[0] if isinstance(op, Fill) and op.inputs[0].type is value.type.element else None


def _padding(op: tensor.Pad) -> Value | None:
    """The value that it pads with, if that is the same everywhere and the op may be folded into another."""
    crops = any((as_int(amount) or 0) < 0 for amount in op.mixed_low + op.mixed_high)
    return None if op.yielded.block is op.body or op.nofold or crops else op.yielded


@DIALECT.pattern(Copy, Rearranging)
def fill_in_place_of_moving(op: Copy | Rearranging, b: Builder) -> Outcome:
    """transpose(fill %x) into %dest  →  fill %x into %dest"""
    value, dest = _filling(op.inputs[0]), op.outputs[0]
    return b.insert(fill(value, dest)) if value and value.type is dest.type.element else None


@DIALECT.pattern(Copy, Rearranging, Relayout)
def skip_overwritten_fill(op: DestinationStyle, b: Builder) -> Outcome:
    """copy %a into (fill %x into %dest)  →  copy %a into %dest"""
    if not isinstance(filling := op.operands[1].owner, Fill):
        return None
    op.set_operand(1, filling.outputs[0])
    return op


@DIALECT.pattern(tensor.Concat)
def fill_after_concatenating(op: tensor.Concat, b: Builder) -> Outcome:
    """concat(fill %x into %a, fill %x into %b)  →  fill %x into concat(%a, %b)"""
    fills = [value.owner for value in op.inputs if isinstance(value.owner, Fill)]
    if len(fills) < max(len(op.inputs), 2) or len({each.inputs[0] for each in fills}) > 1:
        return None
    return b.insert(fill(fills[0].inputs[0], b(op.remade([each.outputs[0] for each in fills]))))


@DIALECT.pattern(tensor.Pad)
def pad_once(op: tensor.Pad, b: Builder) -> Outcome:
    """pad(pad %a with %x) with %x  →  pad %a with %x,  and  pad(fill %x) with %x  →  fill %x"""
    if (value := _padding(op)) is None:
        return None
    if value is _filling(op.source) and op.result.type.is_static:
        return b.insert(fill(value, b(tensor.Empty(result=op.result.type))))
    if not isinstance(inner := op.source.owner, tensor.Pad) or value is not _padding(inner):
        return None
    first, second = dims(2)
    low = [affine.apply(b, first + second, pair) for pair in zip(op.mixed_low, inner.mixed_low, strict=True)]
    high = [affine.apply(b, first + second, pair) for pair in zip(op.mixed_high, inner.mixed_high, strict=True)]
    return shaped.cast(b, b(op.padding(inner.source, low, high)), op.result.type)


@DIALECT.pattern(tensor.InsertSlice)
def insert_without_padding(op: tensor.InsertSlice, b: Builder) -> Outcome:
    """insert_slice (pad %a with %x) into (fill %x)  →  insert_slice %a into (fill %x)"""
    pad = op.source.owner
    if not isinstance(pad, tensor.Pad) or op.dropped_dims or (value := _padding(pad)) is None:
        return None
    dest = op.dest
    for _ in range(MOST_INSERTIONS):
        if not (isinstance(earlier := dest.owner, tensor.InsertSlice) and _are_apart(op, earlier)):
            break
        dest = earlier.dest
    if value is not _filling(dest):
        return None
    offset, low, stride = dims(3)
    windows = zip(op.mixed_offsets, pad.mixed_low, op.mixed_strides, strict=True)
    offsets = [affine.apply(b, offset + low * stride, window) for window in windows]
    return shaped.insert_slice(b, pad.source, op.dest, offsets, shaped.sizes(b, pad.source), op.mixed_strides)


def _are_apart(first: shaped.Slice, second: shaped.Slice) -> bool:
    """Whether static numbers show, along some dimension, that one ends before the other starts."""
    for dim, strides in enumerate(zip(first.static_strides, second.static_strides, strict=True)):
        for one, other in (first, second), (second, first):
            offset, size, start = one.static_offsets[dim], one.static_sizes[dim], other.static_offsets[dim]
            if strides != (1, 1) or offset is None or size is None or start is None:
                continue
            if offset + size <= start:
                return True
    return False


@DIALECT.pattern(Relayout)
def relayout_splat(op: Relayout, b: Builder) -> Outcome:
    """pack(dense<x>)  →  dense<x>,  unless it pads with something else"""
    dense, padding = op.source.constant, op.padding_value if isinstance(op, Pack) else None
    if not (isinstance(dense, DenseElements) and dense.is_splat and op.result.type.is_static):
        return None
    if padding and padding.constant is not dense.part(0, padding.type):
        return None
    return b.materialize(DenseElements(op.result.type, dense.data))


@DIALECT.pattern(Pack)
def drop_needless_padding(op: Pack, b: Builder) -> Outcome:
    """There is nothing to pad where the tiles divide the extents."""
    extents = (op.source.type.shape[dim] for dim in op.inner_dims_pos)
    pairs = zip(extents, op.static_inner_tiles, strict=True)
    if not op.padding_value or not all(extent is not None and tile and extent % tile == 0 for extent, tile in pairs):
        return None
    op.padding_value = None
    return op


@DIALECT.pattern(Relayout)
def absorb_relayout_casts(op: Relayout, b: Builder) -> Outcome:
    """pack(cast %a) into (cast %b), with a tile of %c8  →  cast (pack(%a) into %b, with a tile of 8)"""
    operands = [*map(shaped.uncast, op.operands[:2]), *op.operands[2:]]
    if operands == op.operands:
        return None
    static = op.remade(operands, [operands[1].type])
    stated = static.packed.type.shape[static.plain.type.rank :]
    tiles = [
        extent if extent is not None and shaped.known(tile) == extent else tile
        for tile, extent in zip(op.tiles, stated, strict=True)
    ]
    static.static_inner_tiles, static.inner_tiles = split_indices(tiles)
    return insert_if_valid(b, op, static)


def insert_if_valid(b: Builder, op: Operation, static: Operation) -> Outcome:
    """Insert `static`, a copy of `op` with more static types, and cast its results to the old types."""
    try:
        static.verify()
    except Error:  # code that never runs may hold extents that disagree, and some ops want equal shapes
        static.erase()
        return None
    b.insert(static)
    return [shaped.cast(b, new, old.type) for new, old in zip(static.results, op.results, strict=True)]
