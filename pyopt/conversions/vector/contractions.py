"""Unrolls contractions, outer products and n-D reductions. All three accumulate terms over a nest of loops.

One loop, the lane, runs along the rows. If the result has it, each step updates a whole row of the result. If it is
reduced, each step reduces a row to one element. Either way the terms are accumulated in the order of the loops.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from pyopt.conversions.vector.operands import OperandRows, Point
from pyopt.conversions.vector.rows import Position, Rows, assemble, extract, positions, row_positions, splat, transposed
from pyopt.dialects import arith, vector
from pyopt.dialects.vector.kinds import check_kind
from pyopt.ir import Builder, FloatType, Type, Value, VectorType, element_of
from pyopt.rewrite import Outcome, Rules

PRODUCTS = Rules()
REDUCTIONS = Rules()

Loops = Sequence[int]


class Accumulation(NamedTuple):
    """result[kept] = kind(acc[kept], the product of the operands), over all loops"""

    kind: str
    axes: Sequence[vector.Axis]  # of each loop
    operands: Sequence[tuple[Value, Loops]]
    acc: Value | None
    kept: Loops
    lane: int
    type: Type  # of the result


@PRODUCTS.on(vector.Contraction, vector.OuterProduct)
def unroll_product(op: vector.Contraction | vector.OuterProduct, b: Builder) -> Outcome:
    """contract  →  for each step of the reduction and each row of the result: fma (broadcast scalar), row, acc"""
    return lower_product(b, op, None)


def lower_product(
    b: Builder, op: vector.Contraction | vector.OuterProduct, mask: Value | None, lane: int | None = None
) -> Value:
    """The mask has one dimension for each loop. The lane is the result's last loop, unless it is given."""
    type = op.result.type
    axes: Sequence[vector.Axis]
    if isinstance(op, vector.Contraction):
        axes, (lhs, rhs, kept) = op.loop_axes, op.loops
    else:
        axes, kept = vector.axes_of(type), tuple(range(type.rank))
        lhs, rhs = kept[:1], kept[1:]
    scalable = [loop for loop, axis in enumerate(axes) if axis.is_scalable]
    if len(scalable) > 1:
        raise op.error("cannot be unrolled: it has more than one scalable loop")
    if lane is None:
        lane = (scalable or kept or lhs)[-1]
    spec = Accumulation(op.kind, axes, [(op.lhs, lhs), (op.rhs, rhs)], op.acc, kept, lane, type)
    return _Unroller(b, spec, mask).result()


@REDUCTIONS.on(vector.MultiDimReduction)
def unroll_reduction(op: vector.MultiDimReduction, b: Builder) -> Outcome:
    """multi_reduction  →  an elementwise op, or a 1-D reduction, for each row"""
    return lower_reduction(b, op, lane=op.source.type.rank - 1)


def lower_reduction(b: Builder, op: vector.MultiDimReduction, lane: int) -> Value:
    check_kind(op, op.kind, op.source.type.element)
    axes = vector.axes_of(op.source.type)
    loops = range(len(axes))
    kept = [loop for loop in loops if loop not in op.reduction_dims]
    spec = Accumulation(op.kind, axes, [(op.source, loops)], op.acc, kept, lane, op.result.type)
    return _Unroller(b, spec).result()


class _Unroller:
    def __init__(self, b: Builder, spec: Accumulation, mask: Value | None = None) -> None:
        self.b, self.spec = b, spec
        self.row = vector.vector_of([spec.axes[spec.lane]], element_of(spec.type))
        self.factors = [OperandRows(b, value, loops, spec.lane, self.row) for value, loops in spec.operands]
        self.mask = mask and OperandRows(b, mask, range(len(spec.axes)), spec.lane, vector.mask_type(self.row))

    def result(self) -> Value:
        b, type = self.b, self.spec.type
        if not isinstance(type, VectorType):
            return self.reduce_rows(())
        if self.spec.lane in self.spec.kept:
            return assemble(b, type, self.update_rows(type).__getitem__)
        lanes = range(type.shape[-1])
        return assemble(b, type, lambda row: b(vector.FromElements([self.reduce_rows((*row, at)) for at in lanes])))

    def steps(self) -> Iterator[dict[int, int]]:
        """The points of the reduced loops, but for the lane."""
        spec = self.spec
        loops = [loop for loop in range(len(spec.axes)) if loop not in (*spec.kept, spec.lane)]
        for step in positions([spec.axes[loop].extent for loop in loops]):
            yield dict(zip(loops, step, strict=True))

    def term(self, point: Point) -> Value:
        first, *others = (factor.at(point) for factor in self.factors)
        return vector.combine(self.b, "mul", first, *others) if others else first

    def update_rows(self, type: VectorType) -> dict[Position, Value]:
        b, spec = self.b, self.spec
        rows: dict[Position, Value] = Rows(b, spec.acc) if spec.acc else {}
        for step in self.steps():
            for position in row_positions(type):
                point = step | dict(zip(spec.kept, position, strict=False))
                rows[position] = self.updated(rows[position], point) if spec.acc else self.term(point)
        return rows

    def updated(self, row: Value, point: Point) -> Value:
        b, kind = self.b, self.spec.kind
        if kind == "add" and len(self.factors) == 2 and isinstance(self.row.element, FloatType):
            new = b(vector.FMA(*(factor.at(point) for factor in self.factors), row))
        else:
            new = vector.combine(b, kind, row, self.term(point))
        return b(arith.Select(self.mask.at(point), new, row)) if self.mask else new

    def reduce_rows(self, position: Position) -> Value:
        b, spec = self.b, self.spec
        assert spec.acc is not None
        total = extract(b, spec.acc, *position) if position else spec.acc
        for step in self.steps():
            point = step | dict(zip(spec.kept, position, strict=True))
            row = self.term(point)
            if self.mask:
                nothing = b.constant(vector.neutral(spec.kind, self.row.element), self.row)
                row = b(arith.Select(self.mask.at(point), row, nothing))
            total = b(vector.Reduction(row, total, kind=spec.kind))
        return total


@REDUCTIONS.on(vector.Scan)
def unroll_scan(op: vector.Scan, b: Builder) -> Outcome:
    """scan  →  with the scanned dimension outermost: total = total + part, for each part in turn"""
    type, dim, start = op.source.type, op.reduction_dim, op.initial_value
    if dim in type.scalable:
        return None
    order = [dim, *(other for other in range(type.rank) if other != dim)]
    source = transposed(b, op.source, order)
    parts = [extract(b, source, position) for position in range(type.shape[dim])]
    if not op.inclusive:
        parts = [start if start.type.rank else extract(b, start), *parts[:-1]]
    totals = list(accumulate(parts, lambda total, part: vector.combine(b, op.kind, total, part)))
    result = source
    for position, total in enumerate(totals):
        result = b(vector.Insert.at(total, result, [position]))
    return [transposed(b, result, [order.index(at) for at in range(type.rank)]), splat(b, totals[-1], start.type)]
