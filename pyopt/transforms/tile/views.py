"""Fusion through views: a slice of a cast, a slice or a reshape is built from a slice of that op's source."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from pyopt.analysis.bounds import divides
from pyopt.dialects import affine, shaped, tensor
from pyopt.ir import Builder, Index, Operation, TensorType, Value, as_int, split_indices
from pyopt.ir.affine import as_expr, dims
from pyopt.transforms.tile.interface import Slicer, Window

VIEWS = (tensor.Cast, tensor.ExtractSlice, tensor.ExpandShape, tensor.CollapseShape)
Interval = tuple[Index, Index]  # an offset and a size

d0, d1 = dims(2)


def slice_of_view(slicer: Slicer, view: Operation, window: Window) -> Value | None:
    """The window, which has strides of 1, of the view's result. None if no slice of the source has those elements."""
    b, source = slicer.b, view.operands[0]
    type = view.result.type.replace(shape=split_indices(window.sizes)[0])
    intervals = list(zip(window.offsets, window.sizes, strict=True))
    match view:
        case tensor.Cast() if isinstance(source.type, TensorType):
            return shaped.cast(b, slicer.take(source, window), type)
        case tensor.ExtractSlice() if not view.dropped_dims and set(map(as_int, view.mixed_strides)) == {1}:
            offsets = [affine.apply(b, d0 + d1, pair) for pair in zip(view.mixed_offsets, window.offsets, strict=True)]
            return slicer.take(source, Window.dense(offsets, window.sizes))
        case tensor.ExpandShape() if view.reassociation:
            shape = view.result.type.shape
            groups = [
                ([intervals[dim] for dim in group], [shape[dim] for dim in group]) for group in view.reassociation
            ]
            if all(_is_contiguous(*group) for group in groups):
                part = slicer.take(
                    source, Window.dense(*zip(*(_linearized(b, *group) for group in groups), strict=True))
                )
                static, dynamic = split_indices(window.sizes)
                return b(
                    tensor.ExpandShape(part, dynamic, reassociation=view.reassociation, static_output_shape=static)
                )
        case tensor.CollapseShape() if view.reassociation:
            extents = [[source.type.shape[dim] for dim in group] for group in view.reassociation]
            boxes = [_box_sizes(interval, group) for interval, group in zip(intervals, extents, strict=True)]
            if None not in boxes:
                offsets = [
                    at
                    for interval, group in zip(intervals, extents, strict=True)
                    for at in _delinearized(b, interval[0], group)
                ]
                part = slicer.take(source, Window.dense(offsets, [size for box in boxes for size in box or ()]))
                return shaped.cast(b, b(tensor.CollapseShape(part, reassociation=view.reassociation)), type)
    return None


def _is_contiguous(intervals: Sequence[Interval], extents: Sequence[int | None]) -> bool:
    """Whether a box is one run in row-major order: sizes of 1, then any one size, and then whole dimensions."""
    first = next((dim for dim, (_, size) in enumerate(intervals) if size != 1), len(intervals))
    is_whole = all(
        interval == (0, extent) for interval, extent in zip(intervals[first + 1 :], extents[first + 1 :], strict=True)
    )
    return is_whole and None not in extents[1:]


def _linearized(b: Builder, intervals: Sequence[Interval], extents: Sequence[int | None]) -> Interval:
    offsets, sizes = zip(*intervals, strict=True)
    position = as_expr(0)
    for dim, extent in zip(dims(len(intervals)), extents, strict=True):
        position = position * (extent or 0) + dim
    return affine.apply(b, position, offsets), affine.apply(b, prod(dims(len(intervals)), start=as_expr(1)), sizes)


def _box_sizes(interval: Interval, extents: Sequence[int | None]) -> list[Index] | None:
    """The sizes of the box that a run of elements makes in dimensions of these extents, if it makes one."""
    offset, size = interval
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


def _delinearized(b: Builder, offset: Index, extents: Sequence[int | None]) -> list[Index]:
    """The subscripts of the element that has this position in row-major order."""
    rest, subscripts = as_expr(d0), []
    for extent in reversed(extents[1:]):
        assert extent is not None
        subscripts.append(rest % extent)
        rest //= extent
    return [affine.apply(b, subscript, [offset]) for subscript in (rest, *reversed(subscripts))]
