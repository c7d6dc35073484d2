"""The part of a buffer that an op reads or writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis.indices import Indices
from pyopt.dialects import affine, memref, shaped, vector
from pyopt.ir import Effect, MemRefType, Operation, Value, VectorType
from pyopt.ir.affine import Constant, Expr

ONE = Constant(1)


class Span(NamedTuple):
    """Consecutive subscripts along one dimension."""

    start: Expr
    size: Expr = ONE


Spans = Sequence[Span | None]  # for each dimension; None stands for all of it


class Access(NamedTuple):
    op: Operation
    is_write: bool
    buffer: Value | None = None  # None if the op may do anything, as a call may
    spans: Spans = ()  # none if it may touch the whole buffer


def accesses_of(op: Operation, indices: Indices) -> list[Access]:
    """The accesses of the op itself, and not of its regions. To free a buffer counts as writing all of it."""
    found = []
    for effect, view in op.effects():
        if effect is Effect.UNKNOWN or view is None:
            found.append(Access(op, True))
        elif effect in (Effect.READ, Effect.WRITE, Effect.FREE):
            found.append(Access(op, effect is not Effect.READ, *_through_views(view, spans_of(op, indices), indices)))
    return found


def spans_of(op: Operation, indices: Indices) -> Spans:
    """Where a load, a store, a transfer or a slice lies in its memref or tensor."""
    match op:
        case affine.Access():
            starts = indices.results(op.map, op.map_operands)
            return _row_spans(starts, op.memref, op.moved_type, indices) if op.is_vector else list(map(Span, starts))
        case memref.Load() | memref.Store():
            return [Span(indices.expr(subscript)) for subscript in op.indices]
        case vector.Load() | vector.Store():
            return _row_spans(list(map(indices.expr, op.indices)), op.base, op.vector_type, indices)
        case vector.Transfer() if not op.vector_type.scalable and not isinstance(op.base.type.element, VectorType):
            sizes = dict(zip(op.base_dims, op.vector_type.shape, strict=True))
            return [Span(indices.expr(start), Constant(sizes.get(dim) or 1)) for dim, start in enumerate(op.indices)]
        case shaped.Slice():
            return _in_whole(op, (), indices)
    return ()


def _row_spans(starts: list[Expr], buffer: Value, moved: VectorType, indices: Indices) -> Spans:
    """The spans of a vector load or store. Empty unless it is known not to run on from one row into the next."""
    if moved is buffer.type.element:
        return list(map(Span, starts))
    if moved.scalable or moved.rank > len(starts):
        return ()
    sizes = [1] * (len(starts) - moved.rank) + [size or 1 for size in moved.shape]
    for start, size, extent in list(zip(starts, sizes, buffer.type.shape, strict=True))[1:]:
        if size > 1 and (extent is None or indices.range(start).high + size > extent):
            return ()
    return [Span(start, Constant(size)) for start, size in zip(starts, sizes, strict=True)]


def _through_views(view: Value, spans: Spans, indices: Indices) -> tuple[Value, Spans]:
    """The same elements, in the buffer that subviews and casts lead back to."""
    while isinstance(op := view.owner, memref.SubView | memref.Cast | memref.AssumeAlignment):
        if isinstance(op, memref.SubView):
            spans = _in_whole(op, spans, indices)
        view = op.operands[0]
    return view, spans if _has_distinct_elements(view) else ()


def _in_whole(op: shaped.Slice, spans: Spans, indices: Indices) -> Spans:
    """Translate spans within a slice to spans within the slice's source."""
    given = dict(zip(op.kept_dims, spans, strict=False))
    found: list[Span | None] = []
    for dim, parts in enumerate(zip(op.mixed_offsets, op.mixed_sizes, op.mixed_strides, strict=True)):
        offset, size, stride = map(indices.expr, parts)
        start, size = given.get(dim) or Span(Constant(0), size)
        is_forwards = size is ONE or (isinstance(stride, Constant) and stride.value > 0)
        span = Span((offset + start * stride).simplified(), ((size - 1) * stride + 1).simplified())
        found.append(span if is_forwards else None)
    return found


def _has_distinct_elements(buffer: Value) -> bool:
    """Whether different subscripts mean different addresses. With a stride of 0, for example, they do not."""
    type = buffer.type
    if not isinstance(type, MemRefType):
        return False
    if type.layout is None or type.strided is None:
        return True
    reach = 1  # how many elements the dimensions with smaller strides span
    dims = [(stride, extent) for stride, extent in zip(type.strided.strides, type.shape, strict=True) if extent != 1]
    for stride, extent in sorted((abs(stride), extent or 1) for stride, extent in dims if stride is not None):
        if stride < reach:
            return False
        reach += stride * (extent - 1)
    return None not in type.strided.strides or not isinstance(buffer.owner, memref.ReinterpretCast)


def are_apart(these: Spans, those: Spans, indices: Indices) -> bool:
    """Whether a quick test, without isl, shows that they have no element in common, as for `[i]` and `[i + 1]`."""
    for a, b in zip(these, those, strict=False):
        if a and b and any(indices.range(y.start - x.start - x.size).low >= 0 for x, y in ((a, b), (b, a))):
            return True
    return False
