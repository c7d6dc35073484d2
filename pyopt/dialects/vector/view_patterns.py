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
from pyopt.dialects.vector.axes import Axis, axes_of
from pyopt.dialects.vector.elements import CONSTANT, POISON_INDEX, Broadcast, Extract, FromElements, Insert
from pyopt.dialects.vector.masks import ConstantMask, CreateMask
from pyopt.dialects.vector.shapes import ExtractStridedSlice, InsertStridedSlice, ShapeCast, Shuffle, Transpose
from pyopt.ir import Builder, DenseElements, Dialect, Index, Operation, Type, Value, VectorType, as_int
from pyopt.rewrite import Outcome

DIALECT = Dialect("vector")
UNIT = Axis(1)
REACH = 12  # ops to look back through, which keeps long chains linear
VIEWING = (Extract, ExtractStridedSlice, Transpose, Broadcast, ShapeCast)
PASSING = (*VIEWING, Insert, InsertStridedSlice, Shuffle)
ORIGINS = (FromElements, CreateMask, ConstantMask, ub.Poison)


class Run(NamedTuple):
    """How a view goes along one dimension of its source: from `start`, in step with one of its own, or not at all."""

    start: Index = 0
    along: int | None = None


class View(NamedTuple):
    type: Type
    source: Value
    runs: Sequence[Run]  # one for each dimension of the source

    @staticmethod
    def whole(value: Value) -> View:
        runs = [Run(0, None if axis == UNIT else dim) for dim, axis in enumerate(axes_of(value.type))]
        return View(value.type, value, runs)

    def of(self, source: Value, runs: Sequence[Run]) -> View:
        """The same lanes, found in another value."""
        return View(
            self.type,
            source,
            [Run() if axis == UNIT else run for run, axis in zip(runs, axes_of(source.type), strict=True)],
        )

    @property
    def taken(self) -> tuple[Axis, ...]:
        """How much of each dimension of the source it covers."""
        return tuple(UNIT if run.along is None else axes_of(self.type)[run.along] for run in self.runs)

    @property
    def is_in_order(self) -> bool:
        """Whether it neither repeats nor reorders lanes."""
        return [run.along for run in self.runs if run.along is not None] == _long_dims(self.type)

    @property
    def is_complete(self) -> bool:
        return self.taken == axes_of(self.source.type)

    @property
    def is_static(self) -> bool:
        return all(isinstance(run.start, int) for run in self.runs)


def _long_dims(type: Type) -> list[int]:
    return [dim for dim, axis in enumerate(axes_of(type)) if axis != UNIT]


@DIALECT.pattern(*VIEWING)
def look_through_producers(op: Operation, b: Builder) -> Outcome:
    """transpose (transpose %v)  →  transpose %v,  extract (create_mask ...)  →  create_mask ...,  and so on"""
    source = op.operands[0]
    if not isinstance(source.owner, PASSING + ORIGINS) and not isinstance(source.constant, DenseElements):
        return None
    views: list[View] = []
    view = _earlier(View.whole(op.result))
    while view and len(views) < REACH:
        views.append(view)
        view = _earlier(view)
    if views and (made := _from_origin(views[-1], b)):
        return made
    return next((made for view in views[:0:-1] if (made := _as_one_op(view, b))), None)


@DIALECT.pattern(*VIEWING)
def merge_reshapes(op: Operation, b: Builder) -> Outcome:
    """extract (shape_cast %v : 3x4 to 1x12)[0]  →  shape_cast %v"""
    inner = op.operands[0].owner
    if isinstance(inner, FromElements) and isinstance(op, ShapeCast):
        return b(FromElements(inner.elements, result=op.result.type))
    if (
        isinstance(inner, VIEWING)
        and ShapeCast in (type(op), type(inner))
        and _only_reshapes(op)
        and _only_reshapes(inner)
    ):
        return b(ShapeCast(inner.operands[0], result=op.result.type))
    return None


def _only_reshapes(op: Operation) -> bool:
    if isinstance(op, ShapeCast):
        return True
    view = _earlier(View.whole(op.result))
    are_vectors = all(isinstance(value.type, VectorType) for value in (op.operands[0], op.result))
    return view is not None and are_vectors and view.is_complete and view.is_in_order


# One step back.


def _earlier(view: View) -> View | None:
    """The same lanes as a view of an operand of the op that made the source."""
    runs = view.runs
    match op := view.source.owner:
        case Extract() if op.is_exact and POISON_INDEX not in op.static_position:
            return view.of(op.source, [*map(Run, op.position), *runs])
        case ExtractStridedSlice():
            return _shifted(view, op.source, op.offsets)
        case Transpose():
            return view.of(op.vector, [runs[op.permutation.index(dim)] for dim in range(len(runs))])
        case Broadcast():
            return view.of(op.source, runs[len(runs) - len(axes_of(op.source.type)) :])
        case ShapeCast():
            old, new = axes_of(op.source.type), axes_of(op.result.type)
            if [axis for axis in old if axis != UNIT] == [axis for axis in new if axis != UNIT]:
                moved = dict(zip(_long_dims(op.source.type), _long_dims(op.result.type), strict=True))
                return view.of(op.source, [runs[moved[dim]] if dim in moved else Run() for dim in range(len(old))])
        case Insert() if op.is_static:
            return _past_insertion(view, op.value_to_store, op.dest, op.known_position)
        case InsertStridedSlice():
            return _past_insertion(view, op.value_to_store, op.dest, op.offsets)
        case Shuffle() if op.v1.type.rank and isinstance(start := runs[0].start, int):
            rows = op.mask[start : start + view.taken[0].extent]
            for operand, first, count in (op.v1, 0, op.counts[0]), (op.v2, *op.counts):
                if first <= rows[0] <= first + count - len(rows) and rows == tuple(range(rows[0], rows[0] + len(rows))):
                    return view.of(operand, [Run(rows[0] - first, runs[0].along), *runs[1:]])
    return None


def _shifted(view: View, source: Value, offsets: Sequence[int]) -> View | None:
    runs = list(view.runs)
    for dim, offset in enumerate(offsets):
        if isinstance(start := runs[dim].start, int):
            runs[dim] = Run(start + offset, runs[dim].along)
        elif offset:
            return None
    return view.of(source, runs)


def _past_insertion(view: View, part: Value, dest: Value, offsets: Sequence[int]) -> View | None:
    """It lies wholly in the inserted part, or wholly beside it."""
    lead, runs, is_inside = len(view.runs) - len(axes_of(part.type)), list(view.runs), True
    windows = zip(offsets, (UNIT,) * lead + axes_of(part.type), view.taken, strict=False)
    for dim, (offset, written, taken) in enumerate(windows):
        if written.is_scalable:
            continue  # that is always the whole dimension
        if not isinstance(start := runs[dim].start, int) or taken.is_scalable:
            return None
        if start + taken.extent <= offset or offset + written.extent <= start:
            return view.of(dest, view.runs)
        is_inside &= offset <= start and start + taken.extent <= offset + written.extent
        runs[dim] = Run(start - offset, runs[dim].along)
    return view.of(part, runs[lead:]) if is_inside else None


# From a view to an op.


def _as_one_op(view: View, b: Builder) -> Value | None:
    source, type, runs = view.source, view.type, view.runs
    old, new = axes_of(source.type), axes_of(type)
    dropped, along = len(old) - len(new), [run.along for run in runs]
    if not isinstance(type, VectorType):
        return b(Extract.at(source, [run.start for run in runs])) if isinstance(source.type, VectorType) else source
    if view.is_complete and dropped <= 0 and all(own in (None, dim - dropped) for dim, own in enumerate(along)):
        return b(Broadcast(source, result=type))
    if view.is_in_order:
        if new and dropped > 0 and old[dropped:] == view.taken[dropped:] == new:
            return b(Extract.at(source, [run.start for run in runs[:dropped]]))
        if view.is_complete:
            return b(ShapeCast(source, result=type))
        if view.taken == new and view.is_static:
            offsets = [run.start for run in runs]
            return b(ExtractStridedSlice(source, offsets=offsets, sizes=type.shape, strides=[1] * len(new)))
    elif view.is_complete and not dropped and len(_long_dims(type)) == len(_long_dims(source.type)):
        units = (dim for dim, own in enumerate(along) if own is None)
        return b(
            Transpose(
                source, permutation=[along.index(dim) if dim in along else next(units) for dim in range(len(new))]
            )
        )
    return None


def _from_origin(view: View, b: Builder) -> Value | None:
    """The view's lanes made directly, if its source is made of nothing but numbers."""
    op, type, dense = view.source.owner, view.type, view.source.constant
    if isinstance(op, ub.Poison):
        return b(ub.Poison(result=type))
    if isinstance(op, CreateMask | ConstantMask) and axes_of(type) and view.runs:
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
    runs = [(as_int(run.start) or 0, run.along, math.prod(shape[dim + 1 :])) for dim, run in enumerate(view.runs)]
    points = product(*(range(axis.extent) for axis in axes_of(view.type)))
    return [sum((start + (0 if own is None else point[own])) * step for start, own, step in runs) for point in points]


def _as_mask(view: View, op: CreateMask | ConstantMask, b: Builder) -> Value | None:
    new, is_constant = axes_of(view.type), isinstance(op, ConstantMask)
    old_bounds: Sequence[Index] = op.mask_dim_sizes if isinstance(op, ConstantMask) else op.values
    bounds: dict[int, Index] = {}
    for (start, along), bound, axis in zip(view.runs, old_bounds, axes_of(op.result.type), strict=True):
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
