"""Canonical patterns that skip a view which changes nothing, or make one op of two."""

from __future__ import annotations

from pyopt.dialects import func, memref, shaped_ops, tensor
from pyopt.dialects.shaped.building import cast
from pyopt.dialects.shaped.extents import is_extent
from pyopt.dialects.shaped_ops import refines
from pyopt.ir import AffineMap, Builder, MemRefType, TensorType, as_int, split_indices
from pyopt.rewrite import CANONICAL, Outcome


@CANONICAL.on(tensor.ExtractSlice, memref.SubView)
def skip_whole_slice(op: shaped_ops.Slice, b: Builder) -> Outcome:
    """slice x[0] [dim x] [1]  →  x"""
    if op.source.type is not op.result.type or set(op.static_offsets) != {0} or set(op.static_strides) != {1}:
        return None
    return op.source if all(is_extent(size, op.source, dim) for dim, size in enumerate(op.mixed_sizes)) else None


@CANONICAL.on(tensor.Cast)
def make_with_sharper_type(op: tensor.Cast, b: Builder) -> Outcome:
    """cast (empty(%n)) to tensor<4xf32>  →  empty() : tensor<4xf32>,  and likewise pad and extract_slice"""
    inner, type = op.source.owner, op.result.type
    if not isinstance(inner, tensor.Empty | tensor.Pad | tensor.ExtractSlice) or not isinstance(type, TensorType):
        return None
    if (
        len(op.source.users) > 1
        or not refines(type.shape, op.source.type.shape)
        or type.encoding is not op.source.type.encoding
    ):
        return None
    if isinstance(inner, tensor.Pad):
        return b(inner.remade(types=[type]))
    if isinstance(inner, tensor.Empty):
        return b(
            tensor.Empty(
                [n for n, extent in zip(inner.mixed_sizes, type.shape, strict=True) if extent is None], result=type
            )
        )
    sizes = inner.mixed_sizes
    for dim, extent in zip(inner.kept_dims, type.shape, strict=True):
        sizes[dim] = sizes[dim] if extent is None else extent
    if (
        shaped_ops.overrun(inner.source.type.shape, inner.static_offsets, split_indices(sizes)[0], inner.static_strides)
        is not None
    ):
        return None
    return b(tensor.ExtractSlice.of([inner.source], inner.mixed_offsets, sizes, inner.mixed_strides, result=type))


@CANONICAL.on(memref.ReinterpretCast)
def reinterpret_origin(op: memref.ReinterpretCast, b: Builder) -> Outcome:
    """reinterpret_cast (subview m)  →  reinterpret_cast m,  and one that restates the layout of m  →  m"""
    inner = op.source.owner
    if isinstance(inner, memref.ReinterpretCast | memref.Cast | memref.SubView | memref.ExtractStridedMetadata):
        is_restated = isinstance(inner, memref.ExtractStridedMetadata) and op.operands[1:] == inner.results[1:]
        if is_restated and memref.Cast.connects(inner.source.type, op.result.type):
            return cast(b, inner.source, op.result.type)
        if not isinstance(inner, memref.ExtractStridedMetadata) or _restates(op, inner.source.type):
            op.source = inner.source
            return op
    return cast(b, op.source, op.result.type) if _restates(op, op.source.type) else None


def _restates(op: memref.ReinterpretCast, type: object) -> bool:
    if not isinstance(type, MemRefType) or type.strided is None or not memref.Cast.connects(type, op.result.type):
        return False
    facts = [type.strided.offset, *type.shape, *type.strided.strides]
    return None not in facts and facts == list(map(as_int, op.mixed_offsets + op.mixed_sizes + op.mixed_strides))


@CANONICAL.on(memref.Transpose)
def transpose_once(op: memref.Transpose, b: Builder) -> Outcome:
    """transpose (transpose m)  →  transpose m"""
    if not isinstance(inner := op.source.owner, memref.Transpose):
        return None
    op.permutation = AffineMap.picking(len(op.source_dims), [inner.source_dims[dim] for dim in op.source_dims])
    op.source = inner.source
    return op


@CANONICAL.on(memref.View)
def skip_whole_view(op: memref.View, b: Builder) -> Outcome:
    """view m[0], as the same type  →  m"""
    return op.source if op.source.type is op.result.type and not op.sizes and as_int(op.byte_shift) == 0 else None


@CANONICAL.on(memref.AllocaScope)
def open_needless_scope(op: memref.AllocaScope, b: Builder) -> Outcome:
    """alloca_scope { a }  →  a,  if it puts nothing on the stack, or the function ends there anyway"""
    if isinstance(op.next, func.Return) or not any(isinstance(inner, memref.Alloca) for inner in op.walk()):
        return b.move_body(op.body, [])
    return None
