"""Simplifying the condition of an affine.if with what is known of its operands."""

from __future__ import annotations

from pyopt.analysis.dependence import BufferOrigins, analysing
from pyopt.analysis.dependence.formulas import Formulas, conjunction, relation
from pyopt.dialects import affine
from pyopt.ir.affine import Constant

ALWAYS, NEVER = (Constant(0), True), (Constant(1), True)  # 0 == 0, and 1 == 0


def simplify_condition(op: affine.If, buffers: BufferOrigins | None = None) -> None:
    """Drop each constraint that follows from the others and the loops around. If they cannot all hold, say so."""
    with analysing(op, "simplified", buffers) as analysis:

        def can_hold(text: str) -> bool:
            return analysis.occurs(relation(f"[] -> [] : {text}"))

        kept = dict(zip(op.condition.constraints, Formulas(analysis, op).constraints(op), strict=True))
        is_possible = can_hold(conjunction(kept.values()))
        for constraint, text in list(kept.items())[::-1] if is_possible else ():
            others = conjunction(other for key, other in kept.items() if key != constraint)
            if not can_hold(f"{others} and not ({text})"):
                del kept[constraint]
    op.condition = op.condition.replace(constraints=(tuple(kept) or (ALWAYS,)) if is_possible else (NEVER,))
