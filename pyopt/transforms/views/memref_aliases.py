"""Makes loads and stores go straight to a buffer, rather than through views of it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.dialects import affine, memref, shaped, vector
from pyopt.dialects.affine.builders import compose
from pyopt.dialects.affine.roles import Roles
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, Index, Value, VectorType, as_int
from pyopt.ir.affine import Dim, Expr, as_expr, dims
from pyopt.rewrite import Outcome, Rules, simplify

RULES = Rules()
View = memref.SubView | memref.ExpandShape | memref.CollapseShape


def fold_aliases(module: Module) -> None:
    """Fold memref.subview, expand_shape and collapse_shape into the indices of the loads and stores that use them."""
    simplify(module, RULES)


class Indexing(NamedTuple):
    """Indices into a view's source. The dimensions are the indices into the view, followed by `extras`."""

    exprs: list[Expr]
    extras: list[Index]

    def at(self, b: Builder, indices: Sequence[Index]) -> list[Index]:
        return [affine.apply(b, expr, [*indices, *self.extras]) for expr in self.exprs]


def _indexing(b: Builder, view: View | shaped.Slice) -> Indexing:
    """How the indices into a view translate to indices into its source."""
    rank, indexing = (view.part if isinstance(view, shaped.Slice) else view.result).type.rank, Indexing([], [])

    def extra(value: Index) -> Expr:
        indexing.extras.append(value)
        return Dim(rank + len(indexing.extras) - 1)

    if isinstance(view, shaped.Slice):
        kept = dict(zip(view.kept_dims, dims(rank), strict=True))
        for dim, (offset, stride) in enumerate(zip(view.mixed_offsets, view.mixed_strides, strict=True)):
            indexing.exprs.append(extra(offset) + extra(stride) * kept.get(dim, 0))
    elif isinstance(view, memref.ExpandShape):
        for first, *others in view.reassociation:
            total: Expr = Dim(first)
            for dim in others:
                total = total * extra(view.mixed_sizes[dim]) + Dim(dim)
            indexing.exprs.append(total)
    else:
        indexing.exprs.extend([as_expr(0)] * view.src.type.rank)
        for position, (first, *others) in enumerate(view.reassociation):
            rest: Expr = Dim(position)
            for dim in reversed(others):
                size = extra(shaped.dim(b, view.src, dim))
                rest, indexing.exprs[dim] = rest // size, rest % size
            indexing.exprs[first] = rest
    return indexing


def _keeps_rows(view: object, rank: int) -> bool:
    """Whether it is a subview whose last `rank` dimensions are those of its source, with no element skipped."""
    if not isinstance(view, memref.SubView) or isinstance(view.source.type.element, VectorType):
        return False
    last = range(view.source.type.rank)[::-1][:rank]
    return all(dim in view.kept_dims and as_int(view.mixed_strides[dim]) == 1 for dim in last)


@RULES.on(memref.Load, memref.Store)
def fold_into_access(op: memref.Load | memref.Store, b: Builder) -> Outcome:
    """load (subview m[o] [n] [s])[i]  →  load m[o + i * s]"""
    if not isinstance(view := op.memref.owner, View):
        return None
    op.memref, op.indices = view.viewed, b.indices(_indexing(b, view).at(b, op.indices))
    return op


@RULES.on(affine.Access)
def fold_into_affine_access(op: affine.Access, b: Builder) -> Outcome:
    """affine.load (subview m[o] [n] [1])[i]  →  affine.load m[o + i],  if `o` is a dimension or a symbol"""
    view, moved = op.memref.owner, op.moved_type
    if not isinstance(view, View) or (op.is_vector and not _keeps_rows(view, moved.rank)):
        return None
    exprs, extras = _indexing(Builder(view), view)
    leaves = dims(op.map.num_inputs + len(extras))
    inner = [*op.map.substitute(leaves), *leaves[op.map.num_inputs :]]
    binding = compose(AffineMap.of(len(leaves), [expr.substitute(inner) for expr in exprs]), op.map_operands + extras)
    if Roles().first_misuse([binding]):
        return None
    op.memref = view.viewed
    op.rebind([binding])
    return op


@RULES.on(vector.Load, vector.Store, vector.MaskedLoad, vector.MaskedStore)
def fold_into_vector_access(
    op: vector.Load | vector.Store | vector.MaskedLoad | vector.MaskedStore, b: Builder
) -> Outcome:
    """vector.load (subview m[o] [n] [1])[i]  →  vector.load m[o + i]"""
    view = op.base.owner
    rank = max(value.type.rank for value in op.operands + op.results if isinstance(value.type, VectorType))
    if not isinstance(view, memref.SubView) or not _keeps_rows(view, max(rank, 1)):
        return None
    op.base, op.indices = view.source, b.indices(_indexing(b, view).at(b, op.indices))
    return op


@RULES.on(vector.TransferRead, vector.TransferWrite)
def fold_into_transfer(op: vector.TransferRead | vector.TransferWrite, b: Builder) -> Outcome:
    """As for vector.load, but only if in bounds: the end of the view is not the end of its source."""
    view = op.base.owner
    return fold_transfer(b, op, view) if isinstance(view, memref.SubView) and can_fold_transfer(op, view) else None


def can_fold_transfer(op: vector.Transfer, view: shaped.Slice) -> bool:
    is_dense = all(as_int(view.mixed_strides[view.kept_dims[dim]]) == 1 for dim in op.permutation_map.dims)
    return is_dense and all(op.provably_in_bounds) and not isinstance(view.whole.type.element, VectorType)


def fold_transfer(b: Builder, op: vector.Transfer, view: shaped.Slice) -> vector.Transfer:
    """Make a transfer that accesses a slice access the whole tensor or buffer instead."""
    op.in_bounds = op.provably_in_bounds
    op.permutation_map = op.permutation_map.after(AffineMap.projection(view.whole.type.rank, view.kept_dims))
    op.base, op.indices = view.whole, b.at(op).indices(_indexing(b, view).at(b.at(op), op.indices))
    return op


@RULES.on(memref.SubView)
def fold_into_subview(op: memref.SubView, b: Builder) -> Outcome:
    """subview (subview m[o] [n] [s]) [p] [k] [t]  →  subview m[o + p * s] [k] [s * t]"""
    return merge_slices(b, op, view) if isinstance(view := op.source.owner, memref.SubView) else None


def merge_slices(b: Builder, op: shaped.Slice, view: shaped.Slice) -> Value:
    """What `op` takes of `view`, taken straight from the view's source."""
    offsets, sizes, strides = _indexing(b, view).at(b, op.mixed_offsets), view.mixed_sizes, view.mixed_strides
    for dim, size, stride in zip(view.kept_dims, op.mixed_sizes, op.mixed_strides, strict=True):
        sizes[dim], strides[dim] = size, affine.apply(b, Dim(0) * Dim(1), [strides[dim], stride])
    drop = [*view.dropped_dims, *(view.kept_dims[dim] for dim in op.dropped_dims)]
    return shaped.cast(b, shaped.take_slice(b, view.source, offsets, sizes, strides, drop), op.result.type)
