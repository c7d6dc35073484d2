"""Dropping loops and dimensions of extent 1, which keep other transforms from recognizing an op."""

from __future__ import annotations

from functools import partial
from typing import Annotated

from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, memref, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, MemRefType, Value, split_indices
from pyopt.ir.affine import Constant, Dim, as_expr
from pyopt.rewrite import Outcome, Rules, simplify
from pyopt.transforms.structured.generic import rebuild
from pyopt.transforms.views.tensor_slices import FOLD_EMPTY


def fold_unit_extent_dims(
    module: Module,
    *,
    use_rank_reducing_slices: Annotated[bool, "drop dimensions with slices, and not with reshapes"] = False,
) -> None:
    """Drop the loops of extent 1 from each linalg.generic, and the dimensions of size 1 from its operands."""
    simplify(module, VIA_SLICES if use_rank_reducing_slices else VIA_RESHAPES)


def drop_unit_dims(op: linalg.Generic, b: Builder, by_slices: bool) -> Outcome:
    """generic(%a : 1x5)  →  expand_shape(generic(collapse_shape %a : 5))"""
    loops = [loop for loop, extent in enumerate(op.static_extents) if extent != 1]
    old_loops = [Dim(loops.index(loop)) if loop in loops else as_expr(0) for loop in range(len(op.iterators))]
    subscripts = [map.substitute(old_loops) for map in op.maps]
    dropped = [
        [dim for dim, expr in enumerate(exprs) if expr is Constant(0) and _can_drop(operand, dim, by_slices)]
        for operand, exprs in zip(op.operands, subscripts, strict=True)
    ]
    if len(loops) == len(op.iterators) and not any(dropped):
        return None
    operands = [_without(b, operand, dims, by_slices) for operand, dims in zip(op.operands, dropped, strict=True)]
    maps = [
        AffineMap.of(len(loops), [expr for dim, expr in enumerate(exprs) if dim not in dims])
        for exprs, dims in zip(subscripts, dropped, strict=True)
    ]
    new = rebuild(b, op, operands, maps, [op.iterators[loop] for loop in loops], old_loops)
    outputs = zip(new.results, op.outputs, dropped[len(op.inputs) :], strict=False)
    return [_restored(b, result, output, dims, by_slices) for result, output, dims in outputs]


VIA_RESHAPES = Rules([(linalg.Generic, partial(drop_unit_dims, by_slices=False))]) + FOLD_EMPTY
VIA_SLICES = Rules([(linalg.Generic, partial(drop_unit_dims, by_slices=True))]) + FOLD_EMPTY


def _can_drop(operand: Value, dim: int, by_slices: bool) -> bool:
    type = operand.type
    if isinstance(type, MemRefType):
        return type.shape[dim] == 1 and (type.layout is None or (by_slices and type.strided is not None))
    return is_array(operand) and type.shape[dim] == 1 and type.encoding is None


def _groups(rank: int, dropped: list[int]) -> tuple[tuple[int, ...], ...]:
    return shaped.groups_around([dim for dim in range(rank) if dim not in dropped], rank)


def _without(b: Builder, value: Value, dropped: list[int], by_slices: bool) -> Value:
    if not dropped:
        return value
    if by_slices:
        return shaped.take_slice(b, value, [0] * value.type.rank, shaped.sizes(b, value), drop=dropped)
    kind = memref.CollapseShape if isinstance(value.type, MemRefType) else tensor.CollapseShape
    return b(kind(value, reassociation=_groups(value.type.rank, dropped)))


def _restored(b: Builder, result: Value, output: Value, dropped: list[int], by_slices: bool) -> Value:
    if not dropped:
        return result
    sizes = shaped.sizes(b, output)
    if by_slices:
        kept = [size for dim, size in enumerate(sizes) if dim not in dropped]
        result = shaped.cast(b, result, result.type.replace(shape=split_indices(kept)[0]))
        return shaped.insert_slice(b, result, output, [0] * len(sizes), sizes)
    return shaped.cast(b, shaped.expand(b, result, _groups(len(sizes), dropped), sizes), output.type)
