"""Rules that go the other way: they gather vector ops into contractions, and drop needless dimensions."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.conversions.vector.maskable import insert_masked, maskable
from pyopt.conversions.vector.operands import source_of
from pyopt.conversions.vector.rows import extract, splat, transposed
from pyopt.conversions.vector.transfers import dims_in_memory_order
from pyopt.dialects import arith, vector
from pyopt.ir import AffineMap, Builder, Operation, Value, VectorType
from pyopt.rewrite import Outcome, Rules

Loops = Sequence[int]


def _contraction(factors: Sequence[tuple[Value, Loops]], acc: Value, kept: Loops, rank: int, kind: str) -> Operation:
    maps = [AffineMap.projection(rank, loops) for loops in (*(loops for _, loops in factors), kept)]
    iterators = ["parallel" if loop in kept else "reduction" for loop in range(rank)]
    values = [value for value, _ in factors]
    return vector.Contraction(*values, acc, indexing_maps=maps, iterator_types=iterators, kind=kind)


def sum_of_products(op: vector.MultiDimReduction, b: Builder, mask: Value | None) -> Outcome:
    """multi_reduction <add> (mul a, b)  →  contract a, b"""
    product, loops = op.source.owner, range(op.source.type.rank)
    if op.kind != "add" or not op.reduction_dims or not isinstance(product, arith.MulF | arith.MulI):
        return None
    kept = [loop for loop in loops if loop not in op.reduction_dims]
    return insert_masked(
        b, mask, _contraction([(value, loops) for value in product.operands], op.acc, kept, len(loops), "add")
    )


def absorb_layouts(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract (transpose a), (broadcast b)  →  contract a, b, with other maps"""
    *loops, kept = op.loops
    factors: list[tuple[Value, Loops]] = list(zip(op.operands, loops, strict=False))
    rank = len(op.iterator_types)
    for side in (0, 1):
        if (source := source_of(*factors[side])) is None:
            continue
        value, along = source
        lost, other = set(factors[side][1]) - set(along), factors[1 - side][1]
        # A factor cannot be a scalar. A loop needs a factor that runs along it, and a reduction needs both.
        if along and lost <= set(kept) & set(other):
            factors[side] = value, along
            return insert_masked(b, mask, _contraction(factors, op.acc, kept, rank, op.kind))
    return None


def absorb_extensions(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract (extsi a), (extsi b)  →  contract a, b, and the same for extf"""
    lhs, rhs = op.lhs.owner, op.rhs.owner
    if not isinstance(lhs, arith.ExtF | arith.ExtSI) or not isinstance(rhs, type(lhs)):
        return None
    narrow = lhs.operands + rhs.operands
    return (
        insert_masked(b, mask, op.remade([*narrow, op.acc]))
        if narrow[0].type.element is narrow[1].type.element
        else None
    )


TO_CONTRACTIONS = maskable(vector.MultiDimReduction, sum_of_products) + maskable(vector.Contraction, absorb_layouts)
EXTENSIONS = maskable(vector.Contraction, absorb_extensions)


# Leading dimensions of extent 1. Each rule drops one, and the extract and the broadcast between two ops cancel.

LEADING_ONES = Rules()


def _leads_with_one(type: object) -> bool:
    return isinstance(type, VectorType) and type.rank > 1 and vector.axes_of(type)[0] == vector.Axis(1)


def _without_first(b: Builder, value: Value) -> Value:
    return extract(b, value, 0) if isinstance(value.type, VectorType) else value


@LEADING_ONES.on(Operation)
def drop_from_elementwise(op: Operation, b: Builder) -> Outcome:
    """addf a, b : vector<1x4>  →  broadcast (addf a[0], b[0] : vector<4>)"""
    if not op.is_elementwise or len(op.results) != 1 or not _leads_with_one(type := op.result.type):
        return None
    operands = [_without_first(b, value) for value in op.operands]
    return splat(b, b(op.remade(operands, [vector.part_type(type, 1)])), type)


@LEADING_ONES.on(vector.Transfer)
def drop_from_transfer(op: vector.Transfer, b: Builder) -> Outcome:
    """transfer_read : vector<1x4>  →  broadcast (transfer_read : vector<4>), if that one row is in bounds"""
    type, map = op.vector_type, op.permutation_map
    if not _leads_with_one(type) or op.base.type.element is not type.element or not op.provably_in_bounds[0]:
        return None
    order = dims_in_memory_order(op)
    if op.mask and (order[:1] != [0] or len(order) == 1):  # its mask does not lead with the same dimension
        return None
    fields = {
        "mask": op.mask and _without_first(b, op.mask),
        "permutation_map": map.replace(results=map.results[1:]),
        "in_bounds": op.in_bounds[1:],
    }
    if isinstance(op, vector.TransferRead):
        read = vector.TransferRead(op.base, op.indices, op.padding, result=vector.part_type(type, 1), **fields)
        return splat(b, b(read), type)
    return b.insert(vector.TransferWrite(_without_first(b, op.operands[0]), op.base, op.indices, **fields))


def drop_from_contraction(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract into vector<1x4>  →  broadcast (contract into vector<4>), without that loop"""
    *loops, kept = op.loops
    if not _leads_with_one(op.acc.type) or (kept[0],) in loops:
        return None
    gone, rank = kept[0], len(op.iterator_types)

    def without(value: Value, along: Loops) -> tuple[Value, Loops]:
        rest = [loop for loop in along if loop != gone]
        if gone in along:
            value = extract(b, transposed(b, value, [along.index(loop) for loop in (gone, *rest)]), 0)
        return value, [loop - (loop > gone) for loop in rest]

    *factors, acc = map(without, op.operands, op.loops)
    smaller = _contraction(factors, *acc, rank - 1, op.kind)
    return splat(b, insert_masked(b, mask and without(mask, range(rank))[0], smaller).result, op.result.type)


LEADING_ONES += maskable(vector.Contraction, drop_from_contraction)
