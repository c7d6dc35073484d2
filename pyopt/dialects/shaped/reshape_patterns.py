"""Canonical patterns for the tensor and memref ops that give the same elements another shape."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from pyopt.dialects import arith, memref, tensor
from pyopt.dialects.common.tensor_memref import Dim, ExpandShape, Groups, Regroup, collapsed_shape
from pyopt.dialects.shaped.building import cast, uncast
from pyopt.dialects.shaped.extents import known
from pyopt.ir import Builder, Dialect, Index, MemRefType, Shape, ShapedType, Value, index, split_indices
from pyopt.ir.types import product
from pyopt.rewrite import Outcome

DIALECT = Dialect("memref")  # a pattern needs one dialect, and these serve tensors too

# Where two shapes of the same elements line up. The cut (i, j) says that the first i dimensions of one shape hold the
# same elements as the first j of the other. 2x3x4 and 6x4 have the cuts (0, 0), (2, 1) and (3, 2).
Cuts = list[tuple[int, int]]


@DIALECT.pattern(Regroup)
def regroup_once(op: Regroup, b: Builder) -> Outcome:
    """collapse_shape (expand_shape x), or any other pair of them  →  one op or none, if that can do the same"""
    if not isinstance(inner := op.src.owner, Regroup):
        return None
    old, new = inner.src.type.shape, op.result.type.shape
    onward = dict(_cuts(op))  # a cut survives both ops if they meet there in the shape between them
    cuts = [(first, onward[middle]) for first, middle in _cuts(inner) if middle in onward]
    if None not in old + new or not (inner.reassociation and op.reassociation):
        cuts = [(0, 0), (len(old), len(new))]  # the extents alone will tell the groups
    if len(old) >= len(new):
        groups = _groups_between(old, new, cuts)
        return None if groups is None else _regrouped(b, op, inner.src, groups, None)
    groups, sizes = _groups_between(new, old, [(j, i) for i, j in cuts]), _result_sizes(op, inner)
    return None if groups is None or sizes is None else _regrouped(b, op, inner.src, groups, sizes)


def _cuts(op: Regroup) -> Cuts:
    """Between the shape of its source and that of its result: one at each end of each group."""
    ends = enumerate(accumulate(map(len, op.reassociation), initial=0))
    return [(few, many) if isinstance(op, ExpandShape) else (many, few) for few, many in ends]


def _groups_between(expanded: Shape, collapsed: Shape, cuts: Cuts) -> Groups | None:
    """The reassociation from one shape to the other, if there is one.

    Where several collapsed dimensions lie between two cuts, only static extents can tell their groups apart.
    """
    groups: list[range] = []
    for (start, first), (end, last) in pairwise(cuts):
        if last - first != 1 and not all(expanded[start:end] + collapsed[first:last]):
            return None
        if last <= first:
            continue
        for extent in collapsed[first : last - 1]:
            stops = [stop for stop in range(start + 1, end) if product(expanded[start:stop]) == extent]
            if not stops:
                return None
            groups.append(range(start, stops[0]))
            start = stops[0]
        groups.append(range(start, end))
    return [tuple(group) for group in groups]


def _result_sizes(op: Regroup, inner: Regroup) -> list[Index] | None:
    """The sizes of the result of `op`, if one of the two ops has them. None if they would need multiplying out."""
    if isinstance(op, ExpandShape):
        return op.mixed_sizes
    assert isinstance(inner, ExpandShape)
    sizes: list[Index] = []
    for extent, group in zip(op.result.type.shape, op.reassociation, strict=True):
        factors = [inner.mixed_sizes[dim] for dim in group if inner.mixed_sizes[dim] != 1]
        if extent is None and len(factors) != 1:
            return None
        sizes.append(factors[0] if extent is None else extent)
    return sizes


def _regrouped(b: Builder, op: Regroup, source: Value, groups: Groups, sizes: Sequence[Index] | None) -> Value | None:
    """What `op` gives, by collapsing the source, or by expanding it to `sizes`. None if the types do not work out."""
    dialect = memref if isinstance(source.type, MemRefType) else tensor
    shape, dynamic = split_indices(sizes or ())
    type = _collapsed(source.type, groups) if sizes is None else _expanded(source.type, groups, shape)
    if type is None or not (type is op.result.type or dialect.Cast.connects(type, op.result.type)):
        return None
    if type.rank == source.type.rank:
        made = source
    elif sizes is None:
        made = b(dialect.CollapseShape(source, reassociation=groups, result=type))
    else:
        made = b(dialect.ExpandShape(source, dynamic, reassociation=groups, static_output_shape=shape, result=type))
    return cast(b, made, op.result.type)


def _collapsed(type: ShapedType, groups: Groups) -> ShapedType | None:
    if isinstance(type, MemRefType):
        return memref.collapsed_type(type, groups)
    return type.replace(shape=collapsed_shape(type.shape, groups))


def _expanded(type: ShapedType, groups: Groups, shape: Shape) -> ShapedType | None:
    if collapsed_shape(shape, groups) != type.shape or (not groups and set(shape) != {1}):
        return None
    return memref.expanded_type(type, groups, shape) if isinstance(type, MemRefType) else type.replace(shape=shape)


@DIALECT.pattern(Regroup)
def regroup_before_cast(op: Regroup, b: Builder) -> Outcome:
    """collapse_shape (cast x)  →  cast (collapse_shape x),  when the type of x says more"""
    if (source := uncast(op.src)) is op.src or not op.reassociation:
        return None
    sizes = list(map(known, op.mixed_sizes)) if isinstance(op, ExpandShape) else None
    return _regrouped(b, op, source, op.reassociation, sizes)


@DIALECT.pattern(Dim)
def read_extent_from_shape(op: Dim, b: Builder) -> Outcome:
    """dim (reshape x to shape), i  →  shape[i].  A memref of sizes is read where the reshape reads it."""
    reshape = op.source.owner
    if isinstance(reshape, tensor.Reshape):
        return arith.convert(b, b(tensor.Extract(reshape.shape, [op.index])), index)
    if not isinstance(reshape, memref.Reshape) or op.block is not reshape.block:
        return None
    constant = op.index.constant
    if not constant and op.index.block is op.block and op.index.owner is not op.block:
        return None  # the index may be computed only after the reshape
    b = b.after(reshape)
    position = b.materialize(constant) if constant else op.index
    return arith.convert(b, b(memref.Load(reshape.shape, [position])), index)
