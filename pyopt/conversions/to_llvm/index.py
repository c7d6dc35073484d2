"""The index dialect, by way of the arith ops that mean the same."""

from __future__ import annotations

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.dialects import index
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(index.LikeArith)
def lower_as_arith(op: index.LikeArith, b: Lowering) -> Outcome:
    return b.insert(op.as_arith())


@RULES.on(index.Constant, index.BoolConstant)
def lower_constant(op: index.Constant | index.BoolConstant, b: Lowering) -> Outcome:
    return b.constant(op.value, b.lowered_type(op.result.type))


@RULES.on(index.SizeOf)
def lower_size(op: index.SizeOf, b: Lowering) -> Outcome:
    return b.i64(op.result.type.width)
