"""Merges neighbouring loops of a step that run through contiguous memory in every operand.

The height and width of a 1x1 convolution become the rows of a matmul, and an elementwise op becomes one long loop.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from pyopt.analysis import structured
from pyopt.dialects import linalg, memref, shaped
from pyopt.ir import AffineMap, Builder, MemRefType, Operation, Value
from pyopt.ir.affine import Dim
from pyopt.schedule.kernels.group import Group

Pair = tuple[int, int]  # two loops, of which the second is to join the first
Reassociation = tuple[tuple[int, ...], ...]
Views = dict[tuple[Value, Reassociation], Value]


def collapse_loops(group: Group) -> Group:
    """Gives the group of new ops, or the same group if no loops can be merged."""
    loops = [structured.result_loops(op) for op in group.ops]
    if None in loops or any(op.index_ops or structured.has_side_effects(op) for op in group.ops):
        return group
    anchor, pairs_by_dim = group.anchor, zip(*(pairwise(own or ()) for own in loops), strict=True)
    joined = [pairs for pairs in pairs_by_dim if all(map(_can_join, group.ops, pairs))]
    reductions = [pair for pair in pairwise(structured.carried_loops(anchor)) if _can_join(anchor, pair)]
    if not joined and not reductions:
        return group
    b, views, ops = group.builder, Views(), []
    for number, op in enumerate(group.ops):
        pairs = [pairs[number] for pairs in joined] + (reductions if op is anchor else [])
        ops.append(_collapsed(b, op, pairs, views))
    for old, new in zip(group.ops, ops, strict=True):
        old.replace_with([], Builder(old).insert(new))
    temporaries = [_collapsed_temporary(buffer, views, ops[-1]) for buffer in group.temporaries]
    return Group(ops, group.anchor_at, frozenset(temporaries))


def _can_join(op: linalg.Structured, pair: Pair) -> bool:
    """Whether each operand has either none of the two loops, or both as neighbouring dimensions that can collapse."""
    outer, inner = map(Dim, pair)
    for operand, indexing in zip(op.operands, op.maps, strict=True):
        uses = [(dim, expr) for dim, expr in enumerate(indexing.results) if expr.dims & set(pair)]
        if not uses:
            continue
        dim = uses[0][0]
        if uses != [(dim, outer), (dim + 1, inner)] or not _can_collapse(operand.type, dim):
            return False
    return op.iterators[pair[0]] == op.iterators[pair[1]]


def _can_collapse(type: MemRefType, dim: int) -> bool:
    """Whether this dimension's stride is known to be the next one's times its extent."""
    if type.layout is None:
        return True
    if type.strided is None:
        return False
    outer_stride, inner_stride = type.strided.strides[dim : dim + 2]
    inner_extent = type.shape[dim + 1]
    return bool(inner_extent and inner_stride and outer_stride == inner_extent * inner_stride)


def _collapsed(b: Builder, op: linalg.Structured, pairs: Sequence[Pair], views: Views) -> linalg.Structured:
    gone = {Dim(inner) for _, inner in pairs}
    kept = [loop for loop in range(len(op.iterators)) if Dim(loop) not in gone]
    renamed = [Dim(kept.index(loop)) if loop in kept else 0 for loop in range(len(op.iterators))]
    operands, maps = [], []
    for operand, indexing in zip(op.operands, op.maps, strict=True):
        kept_dims = [dim for dim, expr in enumerate(indexing.results) if expr not in gone]
        if len(kept_dims) < len(indexing.results):
            key = operand, shaped.groups_around(kept_dims, operand.type.rank)
            if key not in views:
                views[key] = b(memref.CollapseShape(operand, reassociation=key[1]))
            operand = views[key]
        operands.append(operand)
        maps.append(AffineMap.of(len(kept), (e.substitute(renamed) for e in indexing.results if e not in gone)))
    count, iterators = len(op.inputs), tuple(op.iterators[loop] for loop in kept)
    fields = {"indexing_maps": tuple(maps), "iterator_types": iterators, "body": op.regions[0].clone()}
    new = linalg.Generic(operands[:count], operands[count:], **fields)
    new.location = op.location
    return new


def _collapsed_temporary(temporary: Value, views: Views, last: Operation) -> Value:
    """Allocate the temporary in its collapsed shape: only a whole allocation can later shrink to a scratch buffer."""
    for (buffer, _), view in views.items():
        if buffer is temporary and isinstance(collapse := view.owner, memref.CollapseShape):
            b = Builder(collapse)
            sizes = [shaped.reify(b, view, dim) for dim in range(view.type.rank)]
            temporary = shaped.allocate(b, MemRefType, sizes, view.type.element)
            b.after(last).insert(memref.Dealloc(temporary))
            collapse.replace_with([temporary])
    return temporary
