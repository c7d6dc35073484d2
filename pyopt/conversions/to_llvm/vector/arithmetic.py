"""Lowers fused multiply-adds and 1-D reductions to LLVM's intrinsics."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from pyopt.conversions.narrow_floats import compute_wide
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.elementwise import across_lanes, as_instruction, fastmath_flags, has_native_numbers
from pyopt.dialects import llvm, vector
from pyopt.ir import OPS, FloatType, Value
from pyopt.rewrite import Outcome, Rules

RULES = Rules()

# For each kind: the name of its llvm.intr.vector.reduce op, and the op that takes in the accumulator.
REDUCTIONS = {
    **{kind: (kind, f"llvm.{kind}") for kind in ("add", "mul", "and", "or", "xor")},
    "minsi": ("smin", "llvm.intr.smin"),
    "maxsi": ("smax", "llvm.intr.smax"),
    "minui": ("umin", "llvm.intr.umin"),
    "maxui": ("umax", "llvm.intr.umax"),
    "minnumf": ("fmin", "llvm.intr.minnum"),
    "maxnumf": ("fmax", "llvm.intr.maxnum"),
    "minimumf": ("fminimum", "llvm.intr.minimum"),
    "maximumf": ("fmaximum", "llvm.intr.maximum"),
}
ORDERED_STARTS = {"add": 0.0, "mul": 1.0}  # on floats, these intrinsics take the accumulator themselves


@RULES.on(vector.FMA)
def lower_fma(op: vector.FMA, b: Lowering) -> Outcome:
    """fmuladd is fused where the CPU can do that; llvm.fma would become a library call where it cannot."""
    return as_instruction(b, op, llvm.intrinsic("fmuladd")) or compute_wide(op, b)


@RULES.on(vector.Reduction)
def lower_reduction(op: vector.Reduction, b: Lowering) -> Outcome:
    if op.is_masked:
        return None
    if not has_native_numbers(op):
        return _reduce_by_elements(op, b)
    row, acc, type = b.lowered(op.vector), op.acc and b.lowered(op.acc), op.result.type
    flags = {"fastmath_flags": fastmath_flags(op.fastmath)} if isinstance(type, FloatType) else {}
    if op.kind == "mul" and row.type.scalable:  # SVE has no such instruction, and LLVM no expansion
        return across_lanes(b, "product", [row], acc or b.constant(1, row.type.element), _multiply_lane)
    if flags and op.kind in ORDERED_STARTS:
        start = acc or b.constant(ORDERED_STARTS[op.kind], type)
        return b(llvm.intrinsic(f"vector.reduce.f{op.kind}")(start, row, **flags))
    name, combiner = REDUCTIONS[op.kind]
    total = b(llvm.intrinsic(f"vector.reduce.{name}")(row, **flags))
    return b(OPS[combiner](acc, total)) if acc else total


def _reduce_by_elements(op: vector.Reduction, b: Lowering) -> Value | None:
    """With arith ops, whose own rules know the floats that LLVM does not."""
    type = op.vector.type
    if type.scalable:
        return None
    elements = [b(vector.Extract.at(op.vector, [lane] * type.rank)) for lane in range(type.size)]
    return reduce(partial(vector.combine, b, op.kind), [op.acc, *elements] if op.acc else elements)


def _multiply_lane(b: Lowering, rows: Sequence[Value], lane: Value, product: Value) -> Value:
    multiply = llvm.FMul if isinstance(product.type, FloatType) else llvm.Mul
    return b(multiply(product, b(llvm.ExtractElement(rows[0], lane))))
