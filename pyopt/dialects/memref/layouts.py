"""The type of each kind of view of a strided memref."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.dialects.common.tensor_memref import Groups, collapsed_shape
from pyopt.ir import AffineMap, Extent, MemRefType, Shape, StridedLayout


def _times(a: Extent, b: Extent) -> Extent:
    return 0 if 0 in (a, b) else None if a is None or b is None else a * b


def _plus(a: Extent, b: Extent) -> Extent:
    return None if a is None or b is None else a + b


def _strided(type: MemRefType) -> StridedLayout:
    assert type.strided is not None, type
    return type.strided


def static_metadata(type: MemRefType) -> Shape:
    """The offset, the sizes and the strides of a strided memref, as far as its type gives them."""
    layout = _strided(type)
    return layout.offset, *type.shape, *layout.strides


def has_identity_layout(type: MemRefType) -> bool:
    layout = type.layout
    return layout.is_identity if isinstance(layout, AffineMap) else layout in (None, StridedLayout((1,)))


def any_strides(type: MemRefType) -> MemRefType:
    """The type that every strided memref of this shape can be cast to."""
    return type.replace(layout=StridedLayout((None,) * type.rank, None))


def subview_type(
    source: MemRefType, offsets: Shape, sizes: Shape, strides: Shape, drop: Collection[int] = ()
) -> MemRefType:
    layout = _strided(source)
    start = layout.offset
    for offset, stride in zip(offsets, layout.strides, strict=True):
        start = _plus(start, _times(offset, stride))
    kept = [dim for dim in range(source.rank) if dim not in drop]
    steps = tuple(_times(layout.strides[dim], strides[dim]) for dim in kept)
    return source.replace(shape=tuple(sizes[dim] for dim in kept), layout=StridedLayout(steps, start))


def transposed_type(source: MemRefType, permutation: Sequence[int]) -> MemRefType:
    layout = _strided(source)
    strides = tuple(layout.strides[dim] for dim in permutation)
    return source.replace(shape=tuple(source.shape[dim] for dim in permutation), layout=layout.replace(strides=strides))


def expanded_type(source: MemRefType, groups: Groups, shape: Shape) -> MemRefType:
    if has_identity_layout(source):
        return source.replace(shape=shape, layout=None)
    layout = _strided(source)
    strides: list[Extent] = [1] * len(shape)
    for group, stride in zip(groups, layout.strides, strict=True):
        for dim in reversed(group):
            strides[dim], stride = stride, _times(stride, shape[dim])
    return source.replace(shape=shape, layout=layout.replace(strides=tuple(strides)))


def collapsed_type(source: MemRefType, groups: Groups, surely: bool = False) -> MemRefType | None:
    """None if a group is known not to be contiguous. With `surely`, also if dynamic numbers leave that open."""
    shape = collapsed_shape(source.shape, groups)
    if has_identity_layout(source):
        return source.replace(shape=shape, layout=None)
    layout, strides = _strided(source), []
    for group in groups:
        inner = next((dim for dim in reversed(group) if source.shape[dim] != 1), group[0])
        # A dynamic extent may be 1, and then its stride says nothing.
        stride = layout.strides[inner] if source.shape[inner] is not None or inner == group[0] else None
        strides.append(stride)
        for dim in reversed(group[:-1]):
            stride, actual = _times(stride, source.shape[dim + 1]), layout.strides[dim]
            has_gap = surely if None in (stride, actual) else stride != actual
            if has_gap and source.shape[dim] != 1:
                return None
    return source.replace(shape=shape, layout=layout.replace(strides=tuple(strides)))
