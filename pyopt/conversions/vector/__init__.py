"""Lowers vector ops to those that LLVM has: ops on the rows of a vector, which are 1-D.

Only printing and transfers on memrefs of vectors need control flow. All else is unrolled, and masked where need be.
"""

from __future__ import annotations

from pyopt.conversions.vector import contractions, masks, memory, printing, shapes, transfers
from pyopt.conversions.vector.rows import has_rows
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Operation
from pyopt.rewrite import Outcome, Rules, apply_rules, is_dead, is_masked

SCAFFOLDING = ("vector", "arith", "ub")  # the dialects of the ops that unrolling may leave unused


def lower_masks(module: Module) -> None:
    """Replace each vector.mask by ops that take the mask as an operand, or select with it."""
    _lower(module, masks.REGIONS)


def lower_multi_reductions(module: Module) -> None:
    """Unroll vector.multi_reduction to elementwise ops on rows, and 1-D reductions."""
    _lower(module, contractions.REDUCTIONS)


def lower_transfers(module: Module) -> None:
    """Lower transfers on memrefs to loads and stores of rows, and vector.print to loops over the elements."""
    _lower(module, masks.REGIONS, transfers.RULES + printing.RULES)


def lower_to_1d(module: Module) -> None:
    """Unroll vector ops until only those that -convert-to-llvm takes are left.

    Transfers on tensors are left alone, and so are vectors with a scalable dimension that is not the last.
    """
    # Contractions go first, while they can still see which transfers their operands come from.
    arithmetic = masks.REGIONS + contractions.PRODUCTS + contractions.REDUCTIONS
    _lower(module, arithmetic, masks.RULES + transfers.RULES + printing.RULES + memory.RULES + shapes.RULES)


def _lower(module: Module, *phases: Rules) -> None:
    for rules in phases:
        apply_rules(module, _where_unrollable(rules))
        for op in reversed(module.walk()):
            if op.parent and op.dialect in SCAFFOLDING and is_dead(op):
                op.erase()


def _where_unrollable(rules: Rules) -> Rules:
    guarded = Rules()

    @guarded.on(Operation)
    def first_that_applies(op: Operation, b: Builder) -> Outcome:
        if not (candidates := rules[type(op)]) or is_masked(op):
            return None
        mask = getattr(op, "mask", None)  # a mask can often be made again with its dimensions in another order
        if not all(has_rows(v.type) for inner in op.walk() for v in inner.operands + inner.results if v is not mask):
            return None
        return next((outcome for rule in candidates if (outcome := rule(op, b)) is not None), None)

    return guarded
