"""Rules that fold slices of tensors away, and that compute a result's extents from its op's operands."""

from __future__ import annotations

from typing import Annotated

from pyopt.dialects import linalg, shaped, tensor, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Operation, as_int
from pyopt.ir.affine import Dim
from pyopt.ir.interfaces.shape import DimOf, ReifiesShape
from pyopt.rewrite import Outcome, Rules, simplify
from pyopt.transforms.views.memref_aliases import can_fold_transfer, fold_transfer, merge_slices

FOLD_EMPTY = Rules()
MERGE_SLICES = Rules()
INTO_TRANSFERS = Rules()
RESOLVE_DIMS = Rules()


def fold_subset_ops(module: Module) -> None:
    """Fold tensor.extract_slice and insert_slice into the vector transfers and the slices next to them."""
    simplify(module, INTO_TRANSFERS + MERGE_SLICES)


def resolve_result_dims(
    module: Module,
    *,
    error_on_pattern_iteration_limit: Annotated[bool, "accepted as in mlir-opt; there is no limit"] = True,
) -> None:
    """Compute each tensor.dim and memref.dim of an op's result from that op's operands."""
    simplify(module, RESOLVE_DIMS)


@RESOLVE_DIMS.on(shaped.Dim)
def resolve_dim(op: shaped.Dim, b: Builder) -> Outcome:
    """dim (pad t low[2] high[%n]), 0  →  2 + dim t, 0 + %n"""
    source, producer = op.source, op.source.owner
    if op.axis is None or not isinstance(producer, ReifiesShape):
        return None
    if isinstance(producer, linalg.Structured):
        subscript = producer.maps[producer.tied_position(source)].results[op.axis]
        if isinstance(subscript, Dim):
            return b.index(producer.extent(b, subscript.position))
    axis = DimOf(source, op.axis)
    if shaped.trace(*axis) == axis and shaped.formula_for(axis) is None:
        return None
    return b.index(shaped.reify(b, *axis))


@FOLD_EMPTY.on(tensor.ExtractSlice, tensor.ExpandShape, tensor.CollapseShape, tensor.Concat)
def fold_view_of_empty(op: Operation, b: Builder) -> Outcome:
    """extract_slice (empty)  →  empty, and the same for reshapes and concat"""
    sources = op.operands if isinstance(op, tensor.Concat) else op.operands[:1]
    if not all(isinstance(source.owner, tensor.Empty) for source in sources):
        return None
    return shaped.allocate_as(
        b, op.result.type, [shaped.reify(b, op.result, dim) for dim in range(op.result.type.rank)]
    )


@FOLD_EMPTY.on(linalg.Pack, linalg.UnPack)
def fold_relayout_of_empty(op: linalg.Relayout, b: Builder) -> Outcome:
    """pack (empty) into t  →  t, unless it pads"""
    pads = isinstance(op, linalg.Pack) and op.padding_value is not None
    return op.dest if isinstance(op.source.owner, tensor.Empty) and not pads else None


@MERGE_SLICES.on(tensor.ExtractSlice)
def merge_extractions(op: tensor.ExtractSlice, b: Builder) -> Outcome:
    """extract_slice (extract_slice t)  →  extract_slice t"""
    return merge_slices(b, op, inner) if isinstance(inner := op.source.owner, tensor.ExtractSlice) else None


@MERGE_SLICES.on(tensor.Insertion)
def merge_insertions(op: tensor.Insertion, b: Builder) -> Outcome:
    """insert_slice (insert_slice s into t) into u  →  insert_slice s into u, if s takes the place of all of t"""
    inner = op.source.owner
    if not isinstance(inner, tensor.InsertSlice) or not shaped.same_indices(inner.mixed_sizes, op.part_sizes):
        return None
    if any(as_int(stride) != 1 for stride in inner.mixed_strides):
        return None
    sizes = op.mixed_sizes
    for dim, size in zip(op.kept_dims, inner.mixed_sizes, strict=True):
        sizes[dim] = size
    new = b.insert(op.of([inner.source, op.dest], op.mixed_offsets, sizes, op.mixed_strides))
    return new.results


@INTO_TRANSFERS.on(vector.TransferRead)
def read_from_source(op: vector.TransferRead, b: Builder) -> Outcome:
    """transfer_read (extract_slice t[o])[i]  →  transfer_read t[o + i]"""
    taken = op.base.owner
    if not isinstance(taken, tensor.ExtractSlice) or not can_fold_transfer(op, taken):
        return None
    return fold_transfer(b, op, taken)


@INTO_TRANSFERS.on(tensor.InsertSlice)
def write_to_destination(op: tensor.InsertSlice, b: Builder) -> Outcome:
    """insert_slice (transfer_write v, s) into t[o]  →  transfer_write v, t[o], if v takes the place of all of s"""
    write = op.source.owner
    if not isinstance(write, vector.TransferWrite) or not write.is_complete or not can_fold_transfer(write, op):
        return None
    lanes = dict(zip(write.base_dims, write.vector_type.shape, strict=False))
    shape = tuple(lanes.get(dim, 1) for dim in range(op.source.type.rank))
    if shape != op.source.type.shape or write.vector_type.scalable:
        return None
    return fold_transfer(b, b.insert(write.remade(types=[op.result.type])), op)
