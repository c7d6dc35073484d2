"""One pack, unpack or softmax as simpler ops, each of which is given back."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import linalg, shaped, tensor
from pyopt.ir import Builder, FloatType, Index, Operation, ScalarType, Value, split_indices
from pyopt.rewrite import Outcome, Refused, Rules
from pyopt.transforms.structured.decompose import ExpandedShape, decompose_softmax, pad_high
from pyopt.transforms.structured.generic import transposed

SINGLE_TILES = Rules()  # MLIR's decompose_pack_unpack


class LoweredPack(NamedTuple):
    pad: Operation
    expand: Operation | None
    transpose: Operation | None


class LoweredUnPack(NamedTuple):
    empty: Operation | None
    transpose: Operation | None
    collapse: Operation | None
    slice: Operation


def lower_pack(op: Operation, insert_if_padlike: bool = True) -> LoweredPack:
    """pack  →  transpose(expand_shape(pad(source))), or insert_slice(pad(source)) if it only adds unit dimensions"""
    if not isinstance(op, linalg.Pack) or not _moves_numbers(op):
        raise Refused(op, "it is not a linalg.pack that keeps its type of number", "lowered")
    b = Builder(op)
    expanded = ExpandedShape(op, b)
    padded = pad_high(
        b, op.source, expanded.collapsed_sizes(b), op.padding_value or b.constant(0, op.source.type.element)
    )
    if insert_if_padlike and op.dest.type.is_static and _only_pads(op):
        shape = op.dest.type.static_shape
        op.replace_with([shaped.insert_slice(b, padded.result, op.dest, [0] * len(shape), shape)], padded)
        return LoweredPack(padded, None, None)
    expand = b.insert(expanded.expansion(b, padded.result))
    transpose = b.insert(
        linalg.Transpose(expand.result, op.dest, permutation=linalg.inverse_permutation(expanded.order))
    )
    op.replace_with(transpose.results, transpose)
    return LoweredPack(padded, expand, transpose)


def lower_unpack(op: Operation, extract_if_unpadlike: bool = True) -> LoweredUnPack:
    """unpack  →  copy(extract_slice(collapse_shape(transpose(source)))), or extract_slice(source) if that is enough"""
    if not isinstance(op, linalg.UnPack) or not _moves_numbers(op):
        raise Refused(op, "it is not a linalg.unpack that keeps its type of number", "lowered")
    b = Builder(op)
    sizes = shaped.sizes(b, op.dest)
    if extract_if_unpadlike and _only_pads(op):
        inner = [sizes[dim] for dim in op.inner_dims_pos]
        taken = _leading_slice(b, op.source, [*[1] * len(sizes), *inner], sizes)
        op.replace_with([shaped.cast(b, taken.result, op.result.type)], taken)
        return LoweredUnPack(None, None, None, taken)
    expanded = ExpandedShape(op, b)
    empty = b.insert(tensor.Empty(expanded.dynamic_sizes(b), result=expanded.type))
    transpose = b.insert(linalg.Transpose(op.source, empty.result, permutation=expanded.order))
    collapse = b.insert(tensor.CollapseShape(transpose.result, reassociation=expanded.groups))
    taken = _leading_slice(b, collapse.result, sizes, sizes)
    op.replace_with([b(linalg.copy(taken.result, op.dest))], transpose)
    return LoweredUnPack(empty, transpose, collapse, taken)


def decompose(op: Operation) -> list[linalg.Structured]:
    """softmax  →  the structured ops that it is made of. The last one gives its result."""
    if not isinstance(op, linalg.Softmax):
        raise Refused(op, "it is not made of other ops", "decomposed")
    if not isinstance(op.input.type.element, FloatType) or type(op.input.type) is not type(op.output.type):
        raise Refused(op, "it does not work on floats, in either tensors or memrefs", "decomposed")
    b = Builder(op)
    decompose_softmax(op, b)
    steps = [step for step in b.created if isinstance(step, linalg.Structured)]
    op.replace_with(steps[-1].results, steps[-1])
    return steps


def _moves_numbers(op: linalg.Relayout) -> bool:
    return op.source.type.element is op.dest.type.element and isinstance(op.source.type.element, ScalarType)


def _only_pads(op: linalg.Relayout) -> bool:
    """Whether the packed tensor is one tile, with the plain one's dimensions in their order."""
    shape, rank = op.packed.type.shape, op.plain.type.rank
    return set(shape[:rank]) == {1} and list(op.inner_dims_pos) == list(range(rank))


def _leading_slice(b: Builder, value: Value, sizes: list[Index], kept: list[Index]) -> Operation:
    """An extract_slice, even if it takes everything. `kept` are the sizes without those that it drops."""
    type = value.type.replace(shape=split_indices(kept)[0])
    return b.insert(tensor.ExtractSlice.of([value], [0] * len(sizes), sizes, [1] * len(sizes), result=type))


def _has_single_tiles(op: linalg.Relayout) -> bool:
    return _moves_numbers(op) and all(op.packed.type.shape[op.packed_dims[dim][0]] == 1 for dim in op.inner_dims_pos)


def _tile_order(op: linalg.Relayout) -> list[int]:
    """The plain dimensions in the order that they have when packed, leaving aside the counts of 1."""
    return [*(dim for dim in op.outer_order if dim not in op.inner_dims_pos), *op.inner_dims_pos]


@SINGLE_TILES.on(linalg.Pack)
def pack_single_tile(op: linalg.Pack, b: Builder) -> Outcome:
    """A pack with one tile along each tiled dimension  →  insert_slice(transpose(pad(source)))"""
    if not _has_single_tiles(op):
        return None
    sizes = shaped.sizes(b, op.dest)
    source, plain = op.source, [sizes[group[-1]] for group in op.packed_dims]
    if op.padding_value:
        source = pad_high(b, source, plain, op.padding_value).result
    source = shaped.cast(b, source, source.type.replace(shape=split_indices(plain)[0]))
    return shaped.insert_slice(b, transposed(b, source, _tile_order(op)), op.dest, [0] * len(sizes), sizes)


@SINGLE_TILES.on(linalg.UnPack)
def unpack_single_tile(op: linalg.UnPack, b: Builder) -> Outcome:
    """An unpack with one tile along each tiled dimension  →  insert_slice(extract_slice(transpose(extract_slice)))"""
    if not _has_single_tiles(op):
        return None
    rank, shape, sizes = op.dest.type.rank, op.source.type.shape, shaped.sizes(b, op.dest)
    units = [dim for dim in range(rank) if shape[dim] == 1]
    kept = [dim for dim in _tile_order(op) if op.packed_dims[dim][-1] not in units]
    tile = shaped.take_slice(b, op.source, [0] * len(shape), shaped.sizes(b, op.source), drop=units)
    tile = transposed(b, tile, linalg.inverse_permutation(kept))
    part = shaped.take_slice(b, tile, [0] * len(kept), [sizes[dim] for dim in sorted(kept)])
    return shaped.insert_slice(
        b, part, op.dest, [0] * rank, [size if dim in kept else 1 for dim, size in enumerate(sizes)]
    )
