"""Lowers vector ops to those that LLVM has: ops on the rows of a vector, which are 1-D. The passes are in this file.

Only printing and transfers on memrefs of vectors need control flow. All else is unrolled, and masked where need be.

    rows.py          takes rows out of vectors and puts them in. Start here, since all rules build on it.
    shapes.py        broadcasts, slices, shape casts and transposes
    transfers.py     transfer_read and transfer_write; memory.py has the other loads and stores
    contractions.py  contractions and reductions; operands.py gives them the rows of their operands
    masks.py         vector.mask, and the ops that make masks
    printing.py      vector.print

For the rule sets of transform scripts:

    stages.py        lowers one kind of op by one level
    raising.py       goes the other way, and forms contractions
    maskable.py      lets one rule serve an op with and without a vector.mask
"""

from __future__ import annotations

import math

from pyopt.conversions.vector import contractions, masks, memory, printing, shapes, transfers
from pyopt.conversions.vector.rows import is_unrollable
from pyopt.dialects import vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, VectorType
from pyopt.rewrite import Rules, apply_rules, is_dead, is_masked

SCAFFOLDING = ("vector", "arith", "ub")  # the dialects of the ops that unrolling may leave unused
MANY_STEPS = 10_000  # from here on, lowering one op takes seconds


def lower_masks(module: Module) -> None:
    """Replace each vector.mask by ops that take the mask as an operand, or select with it."""
    _lower(module, masks.REGIONS)


def lower_multi_reductions(module: Module) -> None:
    """Unroll vector.multi_reduction to elementwise ops on rows, and 1-D reductions."""
    _lower(module, contractions.REDUCTIONS)


def lower_transfers(module: Module) -> None:
    """Lower transfers on memrefs to loads and stores of rows, and vector.print to loops over the elements."""
    masked_transfers = masks.REGIONS.where(lambda op: isinstance(op.masked_op, vector.Transfer))
    _lower(module, masked_transfers, transfers.RULES + printing.RULES)


def lower_to_1d(module: Module) -> None:
    """Unroll vector ops until only those that -convert-to-llvm takes are left.

    Transfers on tensors are left alone, and so are vectors with a scalable dimension that is not the last.
    """
    _warn_of_long_unrolling(module)
    # Contractions go first, while they can still see which transfers their operands come from.
    arithmetic = masks.REGIONS + contractions.PRODUCTS + contractions.REDUCTIONS
    _lower(module, arithmetic, masks.RULES + transfers.RULES + printing.RULES + memory.RULES + shapes.RULES)


def _lower(module: Module, *phases: Rules) -> None:
    for rules in phases:
        apply_rules(module, rules.where(lambda op: not is_masked(op) and is_unrollable(op)))
        for op in reversed(module.walk()):
            if op.parent and op.dialect in SCAFFOLDING and is_dead(op):
                op.erase()


def _warn_of_long_unrolling(module: Module) -> None:
    for op in module.walk():
        shapes = [value.type.shape for value in op.operands + op.results if isinstance(value.type, VectorType)]
        if isinstance(op, vector.Contraction):
            shapes.append(tuple(axis.extent for axis in op.loop_axes))
        if (steps := max((math.prod(shape[:-1]) for shape in shapes), default=0)) > MANY_STEPS:
            op.warn(f"unrolls to some {steps} ops, which is slow to compile: tile before vectorizing")
            return
