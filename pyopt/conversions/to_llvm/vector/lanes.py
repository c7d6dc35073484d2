"""Lowers the ops that make vectors and move their elements."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.elementwise import by_rows
from pyopt.conversions.to_llvm.types import llvm_row_type
from pyopt.dialects import llvm, vector
from pyopt.ir import DenseElements, Value, VectorType, i32, i64
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


def shuffle(b: Lowering, first: Value, second: Value, lanes: Iterable[int]) -> Value:
    return b(llvm.ShuffleVector(first, second, mask=tuple(lanes)))


def splat(b: Lowering, scalar: Value, type: VectorType) -> Value:
    poison = b(llvm.Poison(res=type))
    return shuffle(b, b(llvm.InsertElement(poison, scalar, b.constant(0, i32))), poison, [0] * type.size)


def steps(b: Lowering, type: VectorType) -> Value:
    """0, 1, 2, ..."""
    return b(llvm.StepVector(res=type)) if type.scalable else b.materialize(DenseElements.of(type, range(type.size)))


@RULES.on(vector.VectorScale)
def lower_vscale(op: vector.VectorScale, b: Lowering) -> Outcome:
    return b(llvm.VScale(res=i64))


@RULES.on(vector.Step)
def lower_step(op: vector.Step, b: Lowering) -> Outcome:
    return steps(b, llvm_row_type(op.result.type))


@RULES.on(vector.Broadcast)
def lower_broadcast(op: vector.Broadcast, b: Lowering) -> Outcome:
    if isinstance(op.source.type, VectorType) or op.result.type.rank > 1:
        return None
    return splat(b, b.lowered(op.source), llvm_row_type(op.result.type))


@RULES.on(vector.CreateMask)
def lower_create_mask(op: vector.CreateMask, b: Lowering) -> Outcome:
    """create_mask %n  →  [0, 1, 2, ...] < %n"""
    if op.result.type.rank > 1:
        return None
    type, zero = llvm_row_type(op.result.type), b.i64(0)
    bound = b(llvm.intrinsic("smax")(b.lowered(op.values[0]), zero))
    if type.scalable:
        return b(llvm.GetActiveLaneMask(zero, bound, res=type))
    # Once it is clamped, the bound fits in lanes of half the width, which take half as many comparisons.
    narrow = b(llvm.Trunc(b(llvm.intrinsic("smin")(bound, b.i64(type.size))), res=i32))
    numbers = type.replace(element=i32)
    return b(llvm.ICmp(steps(b, numbers), splat(b, narrow, numbers), predicate="slt"))


def _has_static_row(op: vector.Extract | vector.Insert) -> bool:
    """Whether the position is static in all but the lane."""
    outer = op.static_position[: op.whole_type.rank - 1]
    return None not in outer and vector.POISON_INDEX not in outer


def _span(op: vector.Extract | vector.Insert) -> slice:
    """Which of the vector's rows the op's position selects, as a slice of the list of all rows."""
    start, outer = 0, op.whole_type.shape[:-1]
    for at, extent in zip(op.known_position, outer, strict=False):
        start = start * extent + at
    count = math.prod(outer[len(op.static_position) :])
    return slice(start * count, (start + 1) * count)


def _lane(b: Lowering, op: vector.Extract | vector.Insert) -> Value:
    return b.i64(op.position[-1] if op.static_position else 0)


@RULES.on(vector.Extract)
def lower_extract(op: vector.Extract, b: Lowering) -> Outcome:
    if not (op.is_exact and _has_static_row(op)):
        return None
    rows = b.unpacked(op.source)[_span(op)]
    if isinstance(op.result.type, VectorType):
        return b.packed(rows, op.result.type)
    return b(llvm.ExtractElement(rows[0], _lane(b, op)))


def _feeds_next_insert(op: vector.Insert) -> bool:
    """Whether its only use is as the destination of another vector.insert, so that the two form a chain."""
    user = next(iter(op.result.users), None)
    if len(op.result.users) != 1 or not isinstance(user, vector.Insert):
        return False
    return (
        user.value_to_store is not op.result
        and user.block is op.block
        and _has_static_row(user)
        and _has_static_row(op)
    )


@RULES.on(vector.Insert)
def lower_insertions(op: vector.Insert, b: Lowering) -> Outcome:
    """A chain of insertions is lowered at its end, all at once, since each link would copy the list of rows."""
    if not _has_static_row(op) or _feeds_next_insert(op):
        return None
    chain = [op]
    while isinstance(link := chain[-1].dest.owner, vector.Insert) and _feeds_next_insert(link):
        chain.append(link)
    op.dest = chain[-1].dest
    rows = list(b.unpacked(op.dest))
    for link in reversed(chain):
        span, part = _span(link), b.unpacked(link.value_to_store)
        if not isinstance(link.value_to_store.type, VectorType):
            part = [b(llvm.InsertElement(rows[span.start], part[0], _lane(b, link)))]
        rows[span] = part
    for link in chain[1:]:
        link.erase()
    return b.packed(rows, op.result.type)


@RULES.on(vector.FromElements)
def lower_from_elements(op: vector.FromElements, b: Lowering) -> Outcome:
    type, rows = llvm_row_type(op.result.type), list[Value]()
    for number, element in enumerate(b.all_lowered(op.elements)):
        lane = number % type.size
        row = rows.pop() if lane else b(llvm.Poison(res=type))
        rows.append(b(llvm.InsertElement(row, element, b.i64(lane))))
    return b.packed(rows, op.result.type)


@RULES.on(vector.ToElements)
def lower_to_elements(op: vector.ToElements, b: Lowering) -> Outcome:
    return [b(llvm.ExtractElement(row, b.i64(lane))) for row in b.unpacked(op.source) for lane in range(row.type.size)]


@RULES.on(vector.Shuffle)
def lower_shuffle(op: vector.Shuffle, b: Lowering) -> Outcome:
    """LLVM wants two vectors of one length, so the shorter is padded with poison."""
    if op.v1.type.rank > 1:
        return None
    width, count = max(op.counts), op.counts[0]

    def padded(row: Value) -> Value:
        size = row.type.size
        return row if size == width else shuffle(b, row, row, [*range(size), *[vector.POISON_INDEX] * (width - size)])

    first, second = map(padded, b.all_lowered(op.operands))
    return shuffle(b, first, second, (lane if lane < count else lane - count + width for lane in op.mask))


@RULES.on(vector.Interleave)
def lower_interleave(op: vector.Interleave, b: Lowering) -> Outcome:
    def row(pair: Sequence[Value], type: VectorType) -> Value:
        if type.scalable:
            return b(llvm.Interleave2(*pair))
        return shuffle(b, pair[0], pair[1], (lane // 2 + lane % 2 * type.size // 2 for lane in range(type.size)))

    return by_rows(b, op, row)


@RULES.on(vector.Deinterleave)
def lower_deinterleave(op: vector.Deinterleave, b: Lowering) -> Outcome:
    def halves(row: Value) -> list[Value]:
        if row.type.scalable:
            both = b(llvm.Deinterleave2(row))
            return [llvm.extract_value(b, both, parity) for parity in (0, 1)]
        return [shuffle(b, row, row, range(parity, row.type.size, 2)) for parity in (0, 1)]

    return [b.packed(rows, op.res1.type) for rows in zip(*map(halves, b.unpacked(op.source)), strict=True)]


@RULES.on(vector.BitCast)
def lower_bitcast(op: vector.BitCast, b: Lowering) -> Outcome:
    return by_rows(b, op, lambda rows, type: b(llvm.Bitcast(rows[0], res=type)))


@RULES.on(vector.ScalableExtract)
def lower_scalable_extract(op: vector.ScalableExtract, b: Lowering) -> Outcome:
    return b(llvm.VectorExtract(b.lowered(op.source), pos=op.pos, res=llvm_row_type(op.result.type)))


@RULES.on(vector.ScalableInsert)
def lower_scalable_insert(op: vector.ScalableInsert, b: Lowering) -> Outcome:
    return b(llvm.VectorInsert(b.lowered(op.dest), b.lowered(op.value_to_store), pos=op.pos))
