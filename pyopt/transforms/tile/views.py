"""A slice of a cast, a slice or a reshape is made from a slice of that op's source."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt.analysis.bounds import divides
from pyopt.dialects import affine, shaped, tensor
from pyopt.ir import Builder, Index, Operation, TensorType, Value, as_int, split_indices
from pyopt.ir.affine import as_expr, dims
from pyopt.transforms.tile.interface import Slicer, Window

VIEWS = (tensor.Cast, tensor.ExtractSlice, tensor.ExpandShape, tensor.CollapseShape)
Span = tuple[Index, Index]  # an offset and a size

d0, d1 = dims(2)


def slice_of_view(slicer: Slicer, view: Operation, window: Window) -> Value | None:
    """The window must have strides of 1. None, with nothing built, if it is no box in the view's source."""
    b, source = slicer.b, view.operands[0]
    type = view.result.type.replace(shape=split_indices(window.sizes)[0])
    spans = list(zip(window.offsets, window.sizes, strict=True))
    match view:
        case tensor.Cast() if isinstance(source.type, TensorType):
            return shaped.cast(b, slicer.take(source, window), type)
        case tensor.ExtractSlice() if not view.dropped_dims and set(map(as_int, view.mixed_strides)) == {1}:
            offsets = [affine.apply(b, d0 + d1, pair) for pair in zip(view.mixed_offsets, window.offsets, strict=True)]
            return slicer.take(source, Window.dense(offsets, window.sizes))
        case tensor.ExpandShape() if view.reassociation:
            shape = view.result.type.shape
            groups = [([spans[dim] for dim in group], [shape[dim] for dim in group]) for group in view.reassociation]
            if all(_is_contiguous(*group) for group in groups):
                part = slicer.take(source, Window.dense(*zip(*(_merged(b, *group) for group in groups), strict=True)))
                static, dynamic = split_indices(window.sizes)
                return b(
                    tensor.ExpandShape(part, dynamic, reassociation=view.reassociation, static_output_shape=static)
                )
        case tensor.CollapseShape() if view.reassociation:
            extents = [[source.type.shape[dim] for dim in group] for group in view.reassociation]
            boxes = [_box_sizes(span, group) for span, group in zip(spans, extents, strict=True)]
            if None not in boxes:
                offsets = [at for span, group in zip(spans, extents, strict=True) for at in _digits(b, span[0], group)]
                part = slicer.take(source, Window.dense(offsets, [size for box in boxes for size in box or ()]))
                return shaped.cast(b, b(tensor.CollapseShape(part, reassociation=view.reassociation)), type)
    return None


def _is_contiguous(spans: Sequence[Span], extents: Sequence[int | None]) -> bool:
    """Leading sizes of 1, then any size, and then whole dimensions."""
    first = next((dim for dim, (_, size) in enumerate(spans) if size != 1), len(spans))
    is_whole = all(span == (0, extent) for span, extent in zip(spans[first + 1 :], extents[first + 1 :], strict=True))
    return is_whole and None not in extents[1:]


def _merged(b: Builder, spans: Sequence[Span], extents: Sequence[int | None]) -> Span:
    offsets, sizes = zip(*spans, strict=True)
    position = as_expr(0)
    for dim, extent in zip(dims(len(spans)), extents, strict=True):
        position = position * (extent or 0) + dim
    return affine.apply(b, position, offsets), affine.apply(b, prod(dims(len(spans)), start=as_expr(1)), sizes)


def _box_sizes(span: Span, extents: Sequence[int | None]) -> list[Index] | None:
    """The sizes of the box that a run of elements makes in dimensions of these extents, if it makes one."""
    offset, size = span
    if len(extents) == 1:
        return [size]
    if not isinstance(size, int) or not all(extents[1:]):
        return None
    *outer, last = extents
    assert last is not None
    if size == 0 or not divides(min(size, last), offset):
        return None
    if last % size == 0:
        return [*[1] * len(outer), size]
    rows = size // last
    fits = size % last == 0 and (len(outer) == 1 or divides(size, offset))
    box = _box_sizes((0, rows), outer) if fits else None
    return box and [*box, last]


def _digits(b: Builder, offset: Index, extents: Sequence[int | None]) -> list[Index]:
    """The subscripts of the element that has this position in row-major order."""
    rest, digits = as_expr(d0), []
    for extent in reversed(extents[1:]):
        assert extent is not None
        digits.append(rest % extent)
        rest //= extent
    return [affine.apply(b, digit, [offset]) for digit in (rest, *reversed(digits))]
