"""Poison."""

from __future__ import annotations

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, ub
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(ub.Poison)
def lower_poison(op: ub.Poison, b: Lowering) -> Outcome:
    return b(llvm.Poison(res=llvm_type(op.result.type)))
