"""Lowers vector.mask, and the ops that make masks."""

from __future__ import annotations

from functools import cache

from pyopt.conversions.vector.contractions import lower_product
from pyopt.conversions.vector.rows import Position, assemble, mask_bounds, row_type
from pyopt.conversions.vector.transfers import in_vector_order, intersect
from pyopt.dialects import arith, vector
from pyopt.ir import Builder, Operation, Value, i1, types_of, with_element
from pyopt.rewrite import Outcome, Rules

REGIONS = Rules()
RULES = Rules()


@REGIONS.on(vector.Mask)
def dissolve_region(op: vector.Mask, b: Builder) -> Outcome:
    """mask %m { op }  →  ops that take %m as an operand"""
    if op.passthru and not op.masked_op:
        type = op.passthru.type
        fits = types_of(op.outputs) == (type,) and with_element(type, i1) is op.mask.type
        op.require(fits, "needs its passthru value and its result to have the shape of its mask")
    match inner := op.masked_op:
        case vector.Contraction() | vector.OuterProduct():
            return lower_product(b, inner, op.mask)
        case vector.Transfer() | vector.Gather():
            inner.mask = intersect(b, op.mask, inner.mask)
        case vector.Reduction() | vector.MultiDimReduction():
            _neutralize(b, inner, inner.kind, op.mask)
    results = b.move_body(op.body, ())
    if op.passthru is None:
        return results
    lanes = in_vector_order(b, inner, op.mask) if isinstance(inner, vector.Transfer) else op.mask
    return b(arith.Select(lanes, results[0], op.passthru))


def _neutralize(b: Builder, op: Operation, kind: str, mask: Value) -> None:
    """Make the lanes that are masked off count for nothing in a reduction."""
    source = op.operands[0]
    nothing = b.constant(vector.neutral(kind, source.type.element), source.type)
    op.set_operand(0, b(arith.Select(mask, source, nothing)))


@RULES.on(vector.CreateMask, vector.ConstantMask)
def unroll_mask(op: vector.CreateMask | vector.ConstantMask, b: Builder) -> Outcome:
    """create_mask %m, %n  →  for each row i: create_mask (i < %m ? %n : 0)"""
    type = op.result.type
    if folded := b.folded(op):
        return folded
    if type.rank <= 1 and isinstance(op, vector.CreateMask):
        return None
    *outer, length = mask_bounds(b, op)
    zero = b.index(0)

    @cache
    def length_at(position: Position) -> Value:
        if not position:
            return length
        is_inside = b(arith.CmpI(b.index(position[-1]), outer[len(position) - 1], predicate="slt"))
        return b(arith.Select(is_inside, length_at(position[:-1]), zero))

    @cache
    def row_of(length: Value) -> Value:
        return b(vector.CreateMask([length], result=row_type(type)))

    return assemble(b, type, lambda position: row_of(length_at(position)))
