"""Canonical patterns for the ops that give the same elements another shape."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from pyopt.dialects import arith, memref, shaped, tensor
from pyopt.dialects.shaped.building import cast, uncast
from pyopt.dialects.shaped.extents import is_extent, known
from pyopt.dialects.shaped.ops import ExpandShape, Groups, Regroup, collapsed_shape
from pyopt.ir import Builder, Dialect, Index, MemRefType, Operation, Shape, ShapedType, Value, index, split_indices
from pyopt.rewrite import Outcome

DIALECT = Dialect("tensor")  # they serve memrefs too

Cuts = list[tuple[int, int]]  # (i, j) says that the first i dimensions of one shape hold what the first j of another do


@DIALECT.pattern(Regroup)
def regroup_once(op: Regroup, b: Builder) -> Outcome:
    """collapse_shape (expand_shape x), and every other pair  →  one op or none, if that can do the same"""
    if not isinstance(inner := op.src.owner, Regroup):
        return None
    old, new = inner.src.type.shape, op.result.type.shape
    onward = dict(_cuts(op))
    cuts = [(first, onward[middle]) for first, middle in _cuts(inner) if middle in onward]
    if None not in old + new or not (inner.reassociation and op.reassociation):
        cuts = [(0, 0), (len(old), len(new))]
    if len(old) >= len(new):
        groups = _groups_between(old, new, cuts)
        return None if groups is None else _regrouped(b, op, inner.src, groups, None)
    groups, sizes = _groups_between(new, old, [(j, i) for i, j in cuts]), _result_sizes(op, inner)
    return None if groups is None or sizes is None else _regrouped(b, op, inner.src, groups, sizes)


def _cuts(op: Regroup) -> Cuts:
    ends = enumerate(accumulate(map(len, op.reassociation), initial=0))
    return [(few, many) if isinstance(op, ExpandShape) else (many, few) for few, many in ends]


def _groups_between(expanded: Shape, collapsed: Shape, cuts: Cuts) -> Groups | None:
    """Between two cuts, several collapsed dimensions can be told apart only by static extents."""
    groups: list[range] = []
    for (start, first), (end, last) in pairwise(cuts):
        if last - first != 1 and not all(expanded[start:end] + collapsed[first:last]):
            return None
        for extent in collapsed[first : last - 1] if last > first else ():
            stops = (
                stop for stop in range(start + 1, end) if collapsed_shape(expanded, [range(start, stop)]) == (extent,)
            )
            if (stop := next(stops, None)) is None:
                return None
            groups.append(range(start, stop))
            start = stop
        groups += [range(start, end)] if last > first else []
    return [tuple(group) for group in groups]


def _result_sizes(op: Regroup, inner: Regroup) -> list[Index] | None:
    """If they are at hand, without any arithmetic."""
    if isinstance(op, ExpandShape):
        return op.mixed_sizes
    assert isinstance(inner, ExpandShape)
    sizes: list[Index] = []
    for extent, group in zip(op.result.type.shape, op.reassociation, strict=True):
        factors = (
            [extent] if extent is not None else [inner.mixed_sizes[dim] for dim in group if inner.mixed_sizes[dim] != 1]
        )
        if len(factors) != 1:
            return None
        sizes += factors
    return sizes


def _regrouped(b: Builder, op: Regroup, source: Value, groups: Groups, sizes: Sequence[Index] | None) -> Value | None:
    """What `op` gives, by collapsing the source, or by expanding it to `sizes`. None if the types do not work out."""
    old, is_memref = source.type, isinstance(source.type, MemRefType)
    if sizes is None:
        type = (
            memref.collapsed_type(old, groups) if is_memref else old.replace(shape=collapsed_shape(old.shape, groups))
        )
    else:
        shape = split_indices(sizes)[0]
        if collapsed_shape(shape, groups) != old.shape or (not groups and set(shape) != {1}):
            return None
        type = memref.expanded_type(old, groups, shape) if is_memref else old.replace(shape=shape)
    if type is None or not (
        type is op.result.type or (memref.Cast if is_memref else tensor.Cast).connects(type, op.result.type)
    ):
        return None
    dialect = memref if is_memref else tensor
    if type.rank == old.rank:
        made = source
    elif sizes is None:
        made = b(dialect.CollapseShape(source, reassociation=groups, result=type))
    else:
        made = b(
            dialect.ExpandShape(
                source, split_indices(sizes)[1], reassociation=groups, static_output_shape=shape, result=type
            )
        )
    return cast(b, made, op.result.type)


@DIALECT.pattern(Regroup)
def regroup_before_cast(op: Regroup, b: Builder) -> Outcome:
    """collapse_shape (cast x)  →  cast (collapse_shape x),  when the type of x says more"""
    if (source := uncast(op.src)) is op.src or not op.reassociation:
        return None
    sizes = list(map(known, op.mixed_sizes)) if isinstance(op, ExpandShape) else None
    return _regrouped(b, op, source, op.reassociation, sizes)


@DIALECT.pattern(tensor.CollapseShape, tensor.ExpandShape, tensor.Reshape)
def make_in_new_shape(op: Operation, b: Builder) -> Outcome:
    """expand_shape (splat x)  →  splat x,  and likewise from_elements"""
    inner, type = op.operands[0].owner, op.result.type
    if not isinstance(inner, tensor.Splat | tensor.FromElements) or not inner.result.type.is_static:
        return None
    return b(inner.remade(types=[type])) if isinstance(type, ShapedType) and type.is_static else None


@DIALECT.pattern(tensor.Reshape)
def reshape_once(op: tensor.Reshape, b: Builder) -> Outcome:
    """reshape (reshape t)  →  reshape t,  and  reshape t to its own shape  →  t"""
    if isinstance(inner := op.source.owner, tensor.Reshape):
        op.source = inner.source
        return op
    if op.source.type is not op.result.type or not isinstance(op.source.type, ShapedType):
        return None
    sizes = op.shape.owner.elements if isinstance(op.shape.owner, tensor.FromElements) else None
    is_same = op.source.type.is_static or (
        sizes and all(is_extent(size, op.source, dim) for dim, size in enumerate(sizes))
    )
    return op.source if is_same else None


@DIALECT.pattern(shaped.Dim)
def read_extent_from_shape(op: shaped.Dim, b: Builder) -> Outcome:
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
