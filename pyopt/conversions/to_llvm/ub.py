"""Poison, and places that cannot be reached."""

from __future__ import annotations

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, ub
from pyopt.ir import MemRefType, UnrankedMemRefType
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(ub.Poison)
def lower_poison(op: ub.Poison, b: Lowering) -> Outcome:
    if isinstance(type := op.result.type, UnrankedMemRefType):  # its descriptor may be copied, and so must exist
        return b.packed([b.i64(0), b.stack_slot(llvm_type(MemRefType((), type.element)))], type)
    return b(llvm.Poison(res=llvm_type(op.result.type)))


@RULES.on(ub.Unreachable)
def lower_unreachable(op: ub.Unreachable, b: Lowering) -> Outcome:
    return b.insert(llvm.Unreachable())
