"""Canonical patterns that skip a view which changes nothing, or make one op of two."""

from __future__ import annotations

from pyopt.dialects import func, memref, scf, shaped, tensor
from pyopt.dialects.shaped.building import cast, uncast
from pyopt.dialects.shaped.extents import is_extent, trace
from pyopt.dialects.shaped.ops import refines
from pyopt.ir import AffineMap, Builder, Dialect, MemRefType, Operation, Shape, TensorType, Value, as_int, split_indices
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("tensor")  # they serve memrefs too


@DIALECT.pattern(tensor.ExtractSlice, memref.SubView)
def skip_whole_slice(op: shaped.Slice, b: Builder) -> Outcome:
    """slice x[0] [dim x] [1]  →  x"""
    if op.source.type is not op.result.type or set(op.static_offsets) != {0} or set(op.static_strides) != {1}:
        return None
    return op.source if all(is_extent(size, op.source, dim) for dim, size in enumerate(op.mixed_sizes)) else None


@DIALECT.pattern(tensor.Cast)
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
    if not _fits(inner, split_indices(sizes)[0], inner.source):
        return None
    return b(tensor.ExtractSlice.of([inner.source], inner.mixed_offsets, sizes, inner.mixed_strides, result=type))


@DIALECT.pattern(scf.For, scf.Forall)
def carry_sharper_type(op: scf.For | scf.Forall, b: Rewriter) -> Outcome:
    """for iter_args(%t = cast %a)  →  cast (for iter_args(%t = %a)),  if no iteration changes the shape"""
    first = len(op.operands) - len(op.results)
    for position, result in enumerate(op.results):
        init, argument = op.operands[first + position], op.body.arguments[position - len(op.results)]
        if (
            not isinstance(init.owner, tensor.Cast)
            or (sharp := uncast(init)) is init
            or not _keeps_shape(op, result, sharp)
        ):
            continue
        op.set_operand(first + position, sharp)
        for value, place in (argument, b.at_start(op.body)), (result, b.after(op)):
            users = [user for user in value.users if not _inserts_into(user, value)]
            value.type = sharp.type
            value.replace_uses(place.insert(tensor.Cast(value, result=init.type)).result, users)
            b.touched += users
        if isinstance(op, scf.For):
            end = op.body.terminator
            end.set_operand(position, cast(b.at(end), end.operands[position], sharp.type))
        return op
    return None


def _inserts_into(op: Operation, shared: Value) -> bool:
    return isinstance(op, tensor.ParallelInsertSlice) and op.dest is shared


def _keeps_shape(op: scf.For | scf.Forall, result: Value, sharp: Value) -> bool:
    if not isinstance(result.type, TensorType):
        return False
    if isinstance(op, scf.For):
        return all(trace(result, dim) == trace(sharp, dim) for dim in range(sharp.type.rank))
    shared = op.shared_args[result.position]
    windows = (user for user in shared.users if isinstance(user, tensor.ParallelInsertSlice))
    return all(_fits(window, window.static_sizes, sharp) and window.source is not shared for window in windows)


def _fits(window: shaped.Slice, sizes: Shape, whole: Value) -> bool:
    """A slice that is static must be in bounds, even in code that never runs."""
    return shaped.overrun(whole.type.shape, window.static_offsets, sizes, window.static_strides) is None


@DIALECT.pattern(memref.ReinterpretCast)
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


@DIALECT.pattern(memref.Transpose)
def transpose_once(op: memref.Transpose, b: Builder) -> Outcome:
    """transpose (transpose m)  →  transpose m"""
    if not isinstance(inner := op.source.owner, memref.Transpose):
        return None
    op.permutation = AffineMap.projection(len(op.source_dims), [inner.source_dims[dim] for dim in op.source_dims])
    op.source = inner.source
    return op


@DIALECT.pattern(memref.View)
def skip_whole_view(op: memref.View, b: Builder) -> Outcome:
    """view m[0], as the same type  →  m"""
    return op.source if op.source.type is op.result.type and not op.sizes and as_int(op.byte_shift) == 0 else None


@DIALECT.pattern(memref.AllocaScope)
def open_needless_scope(op: memref.AllocaScope, b: Builder) -> Outcome:
    """alloca_scope { a }  →  a,  if it puts nothing on the stack, or the function ends there anyway"""
    if isinstance(op.next, func.Return) or not any(isinstance(inner, memref.Alloca) for inner in op.walk()):
        return b.move_body(op.body, [])
    return None
