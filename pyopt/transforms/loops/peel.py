"""Peeling: giving a loop's partial last iteration, or its first, a loop of its own."""

from __future__ import annotations

from pyopt.analysis.indices import Indices
from pyopt.dialects import affine
from pyopt.ir import Builder, Operation
from pyopt.ir.affine import Expr
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import (
    Split,
    bounds_of,
    check_simple,
    copy_after,
    counted,
    make_simple,
    set_bounds,
    split_remainder,
    trip_count,
)
from pyopt.transforms.loops.extrema import prune_results, step_divides_range


def peel(op: Operation) -> Split:
    """for i = 0 to 10 step 4 { min(4, 10 - i) }  →  for i = 0 to 8 step 4 { 4 };  for i = 8 to 10 step 4 { 10 - i }

    Both loops stay loops, even if they run once or never.
    """
    loop = counted(op, "peeled")
    check_simple(loop, "peeled")
    if (known := bounds_of(loop, Indices())).is_simple and step_divides_range(known):
        raise Refused(loop, "its step already divides its range", "peeled")
    bounds = make_simple(loop, indices := Indices())
    lower, upper, step = bounds.lower, bounds.upper, bounds.step
    remainder = split_remainder(loop, indices, bounds, lower + (upper - lower).simplified() // step * step)
    _simplify_within(loop, indices, lower, upper - step)
    _simplify_within(remainder, indices, upper - step + 1, upper - 1)
    return Split(loop, remainder)


def peel_front(op: Operation) -> Split:
    """for i = 0 to n  →  for i = 0 to min(1, n);  for i = 1 to n.  The remainder is the first of the two."""
    loop = counted(op, "peeled")
    check_simple(loop, "peeled")
    if trip_count(loop) in (0, 1):
        raise Refused(loop, "it has no second iteration", "peeled")
    bounds = make_simple(loop, indices := Indices())
    main, second = copy_after(loop), bounds.lower + bounds.step
    set_bounds(loop, indices, uppers=[second, bounds.upper])
    set_bounds(main, indices, lowers=[second])
    return Split(main, loop)


def _simplify_within(loop: CountedLoop, indices: Indices, least: Expr, greatest: Expr) -> None:
    """Use the new limits of its variable in each min and max."""
    limits = {indices.expr(loop.induction_variable): (least, greatest)}
    for op in loop.walk(affine.Extremum):
        if simpler := prune_results(op, Builder(op), indices, limits):
            op.replace_with([simpler])
