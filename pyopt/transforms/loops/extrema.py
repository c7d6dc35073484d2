"""Simplifying affine.min and affine.max with what is known of the loop variables in them."""

from __future__ import annotations

from collections.abc import Mapping

from pyopt.analysis.indices import Bounds, Indices, is_unsigned
from pyopt.dialects import affine, shaped
from pyopt.dialects.affine.builders import MAX_COMPARED
from pyopt.dialects.shaped.patterns import ask_producer
from pyopt.ir import Block, Builder, Value
from pyopt.ir.affine import Constant, Expr
from pyopt.ir.interfaces.loops import Loop
from pyopt.rewrite import Outcome, Rules

Limits = Mapping[Expr, tuple[Expr, Expr]]  # the least and the greatest value of some variables

FOR_LOOP_CANONICALIZATION = Rules([(shaped.Dim, ask_producer)])


@FOR_LOOP_CANONICALIZATION.on(affine.Extremum)
def use_loop_bounds(op: affine.Extremum, b: Builder) -> Outcome:
    """for i = 0 to n * 4 step 4 { min(4, n * 4 - i) }  →  for ... { 4 }"""
    indices = Indices()
    limits = {}
    for variable in indices.operands(indices.results(op.map, op.operands)):
        if (bounds := _bounds_of_variable(variable, indices)) and bounds.is_simple:
            limits[indices.expr(variable)] = (
                bounds.lower,
                bounds.upper - (bounds.step if step_divides_range(bounds) else 1),
            )
    return prune_results(op, b, indices, limits)


def _bounds_of_variable(value: Value, indices: Indices) -> Bounds | None:
    loop = value.owner.parent_op if isinstance(value.owner, Block) else None
    if not isinstance(loop, Loop) or is_unsigned(loop):
        return None
    return dict(zip(loop.induction_variables, indices.bounds(loop), strict=True)).get(value)


def step_divides_range(bounds: Bounds) -> bool:
    """Whether the last step is known to end exactly on the upper bound."""
    extent, step = (bounds.upper - bounds.lower).simplified(), bounds.step
    return isinstance(step, Constant) and step.value > 0 and extent.divisor % step.value == 0


def prune_results(op: affine.Extremum, b: Builder, indices: Indices, limits: Limits) -> Value | None:
    """The same min or max without the results that can never be chosen, or None if there are no such results."""

    def is_never_negative(expr: Expr) -> bool:
        terms, _ = expr.terms()
        least = expr
        for variable in terms.keys() & limits.keys():
            low, high = limits[variable]
            least += ((low if terms[variable] > 0 else high) - variable) * terms[variable]
        return indices.range(expr).low >= 0 or indices.range(least).low >= 0

    results = indices.results(op.map, op.operands)
    sign = 1 if isinstance(op, affine.Min) else -1
    kept = list(dict.fromkeys(results))
    for result in kept[::-1] if len(kept) <= MAX_COMPARED else ():
        if any(other is not result and is_never_negative((result - other) * sign) for other in kept):
            kept.remove(result)
    return indices.build(b, *kept, kind=type(op)) if len(kept) < len(results) else None
