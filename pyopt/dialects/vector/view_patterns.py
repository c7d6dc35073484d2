"""Canonical patterns for the ops that only pick, repeat and reorder lanes.

What such an op gives is a *view* of its operand. Views compose, so we follow a chain of these ops backwards, and
replace the last one if a single op can give the same view of an earlier value:

    extract (transpose (broadcast %row))[3]  →  ...  →  a view of %row
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from pyopt.dialects import ub
from pyopt.dialects.arith.elementwise import MOST_FOLDED_ELEMENTS
from pyopt.dialects.vector.axes import UNIT, Axis, axes_of
from pyopt.dialects.vector.elements import (
    CONSTANT,
    POISON_INDEX,
    Broadcast,
    Extract,
    FromElements,
    Insert,
    flat_position,
)
from pyopt.dialects.vector.masks import ConstantMask, CreateMask
from pyopt.dialects.vector.shapes import ExtractStridedSlice, InsertStridedSlice, ShapeCast, Shuffle, Transpose
from pyopt.ir import Builder, DenseElements, Dialect, Index, Operation, Type, Value, VectorType, as_int
from pyopt.rewrite import Outcome

DIALECT = Dialect("vector")
MAX_STEPS = 12  # how many ops to look back through, which keeps long chains linear
VIEWING = (Extract, ExtractStridedSlice, Transpose, Broadcast, ShapeCast)  # the ops that these patterns replace
TRANSPARENT = (*VIEWING, Insert, InsertStridedSlice, Shuffle)  # those that a view can be followed through
ORIGINS = (FromElements, CreateMask, ConstantMask, ub.Poison)  # those whose lanes can be made again directly


class Subscript(NamedTuple):
    """Into one dimension of a view's source: `start`, plus the view's own index in dimension `along` if given."""

    start: Index = 0
    along: int | None = None


class View(NamedTuple):
    """A value of this type, made of lanes of `source`. For `extract %v[3]`, view[i] is source[3, i]."""

    type: Type
    source: Value
    subscripts: Sequence[Subscript]  # one for each dimension of the source

    @staticmethod
    def whole(value: Value) -> View:
        subscripts = [Subscript(0, None if axis == UNIT else dim) for dim, axis in enumerate(axes_of(value.type))]
        return View(value.type, value, subscripts)

    def of(self, source: Value, subscripts: Sequence[Subscript]) -> View:
        """The same lanes, found in another value."""
        pairs = zip(subscripts, axes_of(source.type), strict=True)
        return View(self.type, source, [Subscript() if axis == UNIT else each for each, axis in pairs])

    @property
    def taken(self) -> tuple[Axis, ...]:
        """How much of each dimension of the source it covers."""
        return tuple(UNIT if each.along is None else axes_of(self.type)[each.along] for each in self.subscripts)

    @property
    def is_in_order(self) -> bool:
        """Whether it neither repeats nor reorders lanes."""
        return [each.along for each in self.subscripts if each.along is not None] == _long_dims(self.type)

    @property
    def is_complete(self) -> bool:
        """Whether it has every lane of the source."""
        return self.taken == axes_of(self.source.type)

    @property
    def is_static(self) -> bool:
        return all(isinstance(each.start, int) for each in self.subscripts)


def _long_dims(type: Type) -> list[int]:
    return [dim for dim, axis in enumerate(axes_of(type)) if axis != UNIT]


@DIALECT.pattern(*VIEWING)
def look_through_producers(op: Operation, b: Builder) -> Outcome:
    """transpose (transpose %v)  →  transpose %v,  extract (create_mask ...)  →  create_mask ...,  and so on"""
    source = op.operands[0]
    if not isinstance(source.owner, TRANSPARENT + ORIGINS) and not isinstance(source.constant, DenseElements):
        return None
    views: list[View] = []
    view = _earlier(View.whole(op.result))
    while view and len(views) < MAX_STEPS:
        views.append(view)
        view = _earlier(view)
    if views and (made := _from_origin(views[-1], b)):
        return made
    for view in reversed(views[1:]):  # the earliest source first; views[0] would only give this op again
        if made := _as_one_op(view, b):
            return made
    return None


@DIALECT.pattern(*VIEWING)
def merge_reshapes(op: Operation, b: Builder) -> Outcome:
    """extract (shape_cast %v : 3x4 to 1x12)[0]  →  shape_cast %v"""
    inner = op.operands[0].owner
    if isinstance(inner, FromElements) and isinstance(op, ShapeCast):
        return b(FromElements(inner.elements, result=op.result.type))
    if not isinstance(inner, VIEWING) or ShapeCast not in (type(op), type(inner)):
        return None
    both_reshape = _only_reshapes(op) and _only_reshapes(inner)
    return b(ShapeCast(inner.operands[0], result=op.result.type)) if both_reshape else None


def _only_reshapes(op: Operation) -> bool:
    if isinstance(op, ShapeCast):
        return True
    view = _earlier(View.whole(op.result))
    are_vectors = all(isinstance(value.type, VectorType) for value in (op.operands[0], op.result))
    return view is not None and are_vectors and view.is_complete and view.is_in_order


# One step back.


def _earlier(view: View) -> View | None:
    """The same lanes as a view of an operand of the op that made the source."""
    subscripts = view.subscripts
    match op := view.source.owner:
        case Extract() if op.is_exact and POISON_INDEX not in op.static_position:
            return view.of(op.source, [*map(Subscript, op.position), *subscripts])
        case ExtractStridedSlice():
            return _shifted(view, op.source, op.offsets)
        case Transpose():
            return view.of(op.vector, [subscripts[op.permutation.index(dim)] for dim in range(len(subscripts))])
        case Broadcast():
            return view.of(op.source, subscripts[len(subscripts) - len(axes_of(op.source.type)) :])
        case ShapeCast():
            old, new = axes_of(op.source.type), axes_of(op.result.type)
            if [axis for axis in old if axis != UNIT] == [axis for axis in new if axis != UNIT]:
                moved = dict(zip(_long_dims(op.source.type), _long_dims(op.result.type), strict=True))
                return view.of(
                    op.source, [subscripts[moved[dim]] if dim in moved else Subscript() for dim in range(len(old))]
                )
        case Insert() if op.is_static:
            return _past_insertion(view, op.value_to_store, op.dest, op.known_position)
        case InsertStridedSlice():
            return _past_insertion(view, op.value_to_store, op.dest, op.offsets)
        case Shuffle() if op.v1.type.rank and isinstance(start := subscripts[0].start, int):
            rows = op.mask[start : start + view.taken[0].extent]
            for operand, first, count in (op.v1, 0, op.counts[0]), (op.v2, *op.counts):
                if first <= rows[0] <= first + count - len(rows) and rows == tuple(range(rows[0], rows[0] + len(rows))):
                    return view.of(operand, [Subscript(rows[0] - first, subscripts[0].along), *subscripts[1:]])
    return None


def _shifted(view: View, source: Value, offsets: Sequence[int]) -> View | None:
    subscripts = list(view.subscripts)
    for dim, offset in enumerate(offsets):
        if isinstance(start := subscripts[dim].start, int):
            subscripts[dim] = Subscript(start + offset, subscripts[dim].along)
        elif offset:
            return None
    return view.of(source, subscripts)


def _past_insertion(view: View, part: Value, dest: Value, offsets: Sequence[int]) -> View | None:
    """The view as one of the inserted part if it lies wholly inside that, or of `dest` if it lies wholly outside."""
    lead, subscripts, is_inside = len(view.subscripts) - len(axes_of(part.type)), list(view.subscripts), True
    windows = zip(offsets, (UNIT,) * lead + axes_of(part.type), view.taken, strict=False)
    for dim, (offset, written, taken) in enumerate(windows):
        if written.is_scalable:
            continue  # that is always the whole dimension
        if not isinstance(start := subscripts[dim].start, int) or taken.is_scalable:
            return None
        if start + taken.extent <= offset or offset + written.extent <= start:
            return view.of(dest, view.subscripts)
        is_inside &= offset <= start and start + taken.extent <= offset + written.extent
        subscripts[dim] = Subscript(start - offset, subscripts[dim].along)
    return view.of(part, subscripts[lead:]) if is_inside else None


# From a view to an op.


def _as_one_op(view: View, b: Builder) -> Value | None:
    source, type, subscripts = view.source, view.type, view.subscripts
    old, new = axes_of(source.type), axes_of(type)
    dropped, along = len(old) - len(new), [each.along for each in subscripts]
    if not isinstance(type, VectorType):
        return (
            b(Extract.at(source, [each.start for each in subscripts]))
            if isinstance(source.type, VectorType)
            else source
        )
    if view.is_complete and dropped <= 0 and all(own in (None, dim - dropped) for dim, own in enumerate(along)):
        return b(Broadcast(source, result=type))
    if view.is_in_order:
        if new and dropped > 0 and old[dropped:] == view.taken[dropped:] == new:
            return b(Extract.at(source, [each.start for each in subscripts[:dropped]]))
        if view.is_complete:
            return b(ShapeCast(source, result=type))
        if view.taken == new and view.is_static:
            offsets = [each.start for each in subscripts]
            return b(ExtractStridedSlice(source, offsets=offsets, sizes=type.shape, strides=[1] * len(new)))
    elif view.is_complete and not dropped and len(_long_dims(type)) == len(_long_dims(source.type)):
        units = (dim for dim, own in enumerate(along) if own is None)
        order = [along.index(dim) if dim in along else next(units) for dim in range(len(new))]
        return b(Transpose(source, permutation=order))
    return None


def _from_origin(view: View, b: Builder) -> Value | None:
    """The view's lanes made directly, if its source is a constant or one of the ORIGINS."""
    op, type, dense = view.source.owner, view.type, view.source.constant
    if isinstance(op, ub.Poison):
        return b(ub.Poison(result=type))
    if isinstance(op, CreateMask | ConstantMask) and axes_of(type) and view.subscripts:
        return _as_mask(view, op, b)
    if isinstance(dense, DenseElements) and dense.is_splat and CONSTANT.accepts(type):
        return b.materialize(dense.part(0, type))
    if not isinstance(type, VectorType) or type.scalable or type.size > MOST_FOLDED_ELEMENTS or not view.is_static:
        return None
    if isinstance(op, FromElements) and type.size <= len(op.elements):
        return b(FromElements([op.elements[lane] for lane in lanes_of(view)], result=type))
    if isinstance(dense, DenseElements) and type.size <= dense.type.size <= MOST_FOLDED_ELEMENTS:
        bits = dense.bits
        return b.materialize(DenseElements.from_bits(type, [bits[lane] for lane in lanes_of(view)]))
    return None


def lanes_of(view: View) -> list[int]:
    """For each lane of a static view, which one of the source it is, both in row-major order."""
    shape = view.source.type.shape
    first = flat_position([as_int(each.start) or 0 for each in view.subscripts], shape)
    steps = {along: math.prod(shape[dim + 1 :]) for dim, (_, along) in enumerate(view.subscripts) if along is not None}
    points = product(*(range(axis.extent) for axis in axes_of(view.type)))
    return [first + sum(point[along] * step for along, step in steps.items()) for point in points]


def _as_mask(view: View, op: CreateMask | ConstantMask, b: Builder) -> Value | None:
    """A view of a mask as a new mask, whose bounds are moved by where the view starts."""
    new, is_constant = axes_of(view.type), isinstance(op, ConstantMask)
    old_bounds: Sequence[Index] = op.mask_dim_sizes if isinstance(op, ConstantMask) else op.values
    bounds: dict[int, Index] = {}
    for (start, along), bound, axis in zip(view.subscripts, old_bounds, axes_of(op.result.type), strict=True):
        known = as_int(bound)
        if along is not None and start == 0:
            bounds[along] = bound
        elif known is not None and known >= axis.extent and (is_constant or not axis.is_scalable):
            continue  # all of this dimension is set
        elif known is None or not isinstance(start, int):
            return None
        elif known <= start:
            return b.constant(0, view.type)
        elif along is not None:
            bounds[along] = known - start
    sizes = [bounds.get(dim, axis.extent) for dim, axis in enumerate(new)]
    if is_constant:
        clipped = [min(as_int(size) or 0, axis.extent) for size, axis in zip(sizes, new, strict=True)]
        return b(ConstantMask(mask_dim_sizes=clipped, result=view.type))
    if any(axis.is_scalable and dim not in bounds for dim, axis in enumerate(new)):
        return None
    return b(CreateMask(b.indices(sizes), result=view.type))
