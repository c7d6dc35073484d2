"""Lowering one kind of vector op at a time, and by one level, as a transform script asks for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from pyopt.conversions.vector import masks, shapes, transfers
from pyopt.conversions.vector.contractions import lower_product, lower_reduction
from pyopt.conversions.vector.maskable import insert_masked, maskable
from pyopt.conversions.vector.rows import extract, is_unrollable, positions, splat, transposed
from pyopt.dialects import arith, vector
from pyopt.dialects.vector.memory import has_contiguous_rows
from pyopt.dialects.vector.transfers import minor_identity
from pyopt.ir import AffineMap, Builder, DenseElements, Value, element_of, index
from pyopt.rewrite import Outcome, Rules

TRANSPOSES = Rules([(vector.Transpose, shapes.unroll_transpose)]).where(is_unrollable)
SHAPE_CASTS = Rules([(vector.ShapeCast, shapes.unroll_shape_cast)]).where(is_unrollable)
BROADCASTS = Rules([(vector.Broadcast, shapes.unroll_broadcast)]).where(is_unrollable)
OUTER_PRODUCTS = maskable(vector.OuterProduct, lambda op, b, mask: lower_product(b, op, mask)).where(is_unrollable)
MASKED_TRANSFERS = masks.REGIONS.where(lambda op: isinstance(op.masked_op, vector.Transfer | vector.Gather))


# Contractions and reductions.


def contractions(strategy: str) -> Rules:
    rule = {"outerproduct": to_outer_products, "dot": to_dot_products}.get(strategy, to_rows)
    return maskable(vector.Contraction, rule)


def to_rows(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract  →  a multiply-add for each step of the reduction and each row of the result"""
    scalable = sum(axis.is_scalable for axis in op.loop_axes)
    return lower_product(b, op, mask) if is_unrollable(op) and scalable <= 1 else None


def to_dot_products(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract  →  for each element of the result: reduction (row * column)"""
    if any(axis.is_scalable for axis in op.loop_axes):
        return to_rows(op, b, mask)
    lhs, rhs, kept = op.loops
    return lower_product(b, op, mask, lane=[loop for loop in lhs if loop in rhs and loop not in kept][-1])


def to_outer_products(op: vector.Contraction, b: Builder, mask: Value | None) -> Outcome:
    """contract  →  for each step k of the reduction: outerproduct lhs[:, k], rhs[k, :], acc

    With one loop in the result, the second factor is a scalar. With more than two, the others are unrolled.
    """
    axes, (lhs, rhs, kept) = op.loop_axes, op.loops
    # Each factor keeps the last loop of the result that only it has, if there is one. All other loops are unrolled.
    lhs_own = [loop for loop in kept if loop in lhs and loop not in rhs][-1:]
    rhs_own = [loop for loop in kept if loop in rhs and loop not in lhs][-1:]

    def rank(own: list[int]) -> tuple[bool, bool, int]:
        """An outer product takes a scalar, or else a scalable vector, as its second factor."""
        return (False, axes[own[0]].is_scalable, kept.index(own[0])) if own else (True, False, 0)

    factors, inner = [(op.lhs, lhs), (op.rhs, rhs)], lhs_own + rhs_own
    if rank(rhs_own) < rank(lhs_own):
        factors, inner = factors[::-1], rhs_own + lhs_own
    unrolled = [loop for loop in kept if loop not in inner]
    outer = unrolled + [loop for loop in range(len(axes)) if loop not in kept]
    if not inner or any(axes[loop].is_scalable for loop in outer):
        return to_rows(op, b, mask)

    def slices_of(value: Value, loops: tuple[int, ...]) -> Callable[[dict[int, int]], Value]:
        """Puts the loops that are unrolled first, so that each step takes a slice."""
        order = [loop for loop in outer + inner if loop in loops]
        whole = transposed(b, value, [loops.index(loop) for loop in order])
        return lambda point: extract(b, whole, *(point[loop] for loop in order if loop in outer))

    element = element_of(op.acc.type)
    parts = [slices_of(arith.convert(b, value, element), loops) for value, loops in factors]
    mask_at = slices_of(mask, tuple(range(len(axes)))) if mask else lambda _: None
    order = unrolled + inner
    total = transposed(b, op.acc, [kept.index(loop) for loop in order])
    for step in positions([axes[loop].extent for loop in outer]):
        point, place = dict(zip(outer, step, strict=True)), step[: len(unrolled)]
        product = vector.OuterProduct(*(part(point) for part in parts), extract(b, total, *place), kind=op.kind)
        updated = insert_masked(b, mask_at(point), product).result
        total = b(vector.Insert.at(updated, total, place)) if place else updated
    return transposed(b, total, [order.index(loop) for loop in kept])


def reductions(strategy: str) -> Rules:
    unmask = masks.REGIONS.where(lambda op: isinstance(op.masked_op, vector.MultiDimReduction))
    return (unmask + Rules([(vector.MultiDimReduction, partial(unroll_reduction, strategy))])).where(is_unrollable)


def unroll_reduction(strategy: str, op: vector.MultiDimReduction, b: Builder) -> Outcome:
    """multi_reduction  →  elementwise ops on rows of the result, or with innerreduction 1-D reductions"""
    type = op.source.type
    wanted = [dim for dim in range(type.rank) if (dim in op.reduction_dims) == (strategy == "innerreduction")]
    return lower_reduction(b, op, lane=type.rank - 1 if type.scalable or not wanted else wanted[-1])


# Masks.

MASK_ROWS = Rules([(vector.CreateMask, masks.unroll_mask)]).where(is_unrollable)
MASK_COMPARISONS = Rules()


@MASK_ROWS.on(vector.ConstantMask)
def spell_out_mask(op: vector.ConstantMask, b: Builder) -> Outcome:
    """constant_mask [2] : vector<3xi1>  →  constant dense<[true, true, false]>"""
    type = op.result.type
    if type.scalable:
        return masks.unroll_mask(op, b) if is_unrollable(op) else None
    ends = op.mask_dim_sizes
    bits = (all(at < end for at, end in zip(position, ends, strict=False)) for position in positions(type.shape))
    return b.materialize(DenseElements.from_data(type, bytes(bits)))


@MASK_COMPARISONS.on(vector.CreateMask)
def compare_with_bound(op: vector.CreateMask, b: Builder) -> Outcome:
    """create_mask %n  →  [0, 1, 2, ...] < broadcast %n"""
    type = op.result.type.replace(element=index)
    if type.rank > 1:
        return None
    lanes = b(vector.Step(result=type)) if type.rank else b.constant(0, type)
    return b(arith.CmpI(lanes, splat(b, op.values[0], type), predicate="slt"))


# Transfers.


def plain_transfers(most_rank: int) -> Rules:
    """Lowers only the transfers that are one load or store as they stand."""

    def is_plain(op: vector.Transfer) -> bool:
        base, type = op.base.type, op.vector_type
        if type.rank > (min(most_rank, 1) if op.mask else most_rank) or not all(op.provably_in_bounds):
            return False
        is_row_major = transfers.is_on_scalars(op) and has_contiguous_rows(base)
        return base.element is type or (is_row_major and op.permutation_map is minor_identity(base, type))

    return transfers.RULES.where(is_plain).where(is_unrollable)


def transfers_above(rank: int) -> Rules:
    return transfers.RULES.where(lambda op: op.vector_type.rank > rank).where(is_unrollable)


def transfer_in_order(op: vector.Transfer, b: Builder, mask: Value | None) -> Outcome:
    """transfer_read with (d0, d1) -> (d1, 0, d0)  →  transpose (broadcast (transfer_read with (d0, d1) -> (d0, d1)))"""
    axes, order = vector.axes_of(op.vector_type), transfers.dims_in_memory_order(op)
    if order == list(range(len(axes))) or not order or op.base.type.element is not op.vector_type.element:
        return None
    plain = vector.vector_of([axes[dim] for dim in order], op.vector_type.element)
    fields = {
        "mask": op.mask,
        "permutation_map": AffineMap.projection(op.base.type.rank, sorted(d for d in op.base_dims if d is not None)),
        "in_bounds": [op.in_bounds[dim] for dim in order],
    }
    if isinstance(op, vector.TransferWrite):
        value = transposed(b, op.value_to_store, order)
        return insert_masked(b, mask, vector.TransferWrite(value, op.base, op.indices, **fields))
    assert isinstance(op, vector.TransferRead)
    read = insert_masked(b, mask, vector.TransferRead(op.base, op.indices, op.padding, result=plain, **fields)).result
    order = [dim for dim in range(len(axes)) if dim not in order] + order
    wide = splat(b, read, vector.vector_of([axes[dim] for dim in order], plain.element))
    return transposed(b, wide, [order.index(dim) for dim in range(len(axes))])


PERMUTATIONS = maskable(vector.Transfer, transfer_in_order)
