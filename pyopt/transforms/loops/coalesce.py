"""Other ways to count the same iterations: from 0 in steps of 1, and with one variable for a whole nest."""

from __future__ import annotations

import math

from pyopt.analysis.indices import Indices
from pyopt.dialects import affine, arith, scf
from pyopt.ir import Builder, Operation
from pyopt.ir.affine import Constant, Expr, ceildiv
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import (
    are_symbols,
    bounds_of,
    check_simple,
    counted,
    make_simple,
    perfect_nest,
    rectangular,
    redefine,
    set_bounds,
    trip_count,
)

ZERO, ONE = Constant(0), Constant(1)


def normalize(loop: affine.For | affine.Parallel) -> None:
    """for i = a to b step s  →  for j = 0 to (b - a) ceildiv s, with a + j * s for i"""
    indices = Indices()
    all_bounds = indices.bounds(loop)
    if any(len(bounds.lowers) > 1 for bounds in all_bounds):
        raise Refused(loop, "its lower bound is a max", "normalized")
    if any(indices.range(bounds.step).low <= 0 for bounds in all_bounds):
        raise Refused(loop, "its step is not positive", "normalized")
    if all((bounds.lower, bounds.step) == (ZERO, ONE) for bounds in all_bounds):
        return
    counts = [[ceildiv((upper - each.lower).simplified(), each.step) for upper in each.uppers] for each in all_bounds]
    if isinstance(loop, affine.For):
        set_bounds(loop, indices, [ZERO], counts[0], ONE)
    else:
        uppers = [count for group in counts for count in group]
        loop.rebind([indices.as_map([ZERO] * len(counts)), indices.as_map(uppers)])
        loop.lower_bounds_groups, loop.upper_bounds_groups = (1,) * len(counts), tuple(map(len, counts))
        loop.steps = (1,) * len(counts)
    for variable, bounds in zip(loop.induction_variables, all_bounds, strict=True):
        redefine(variable, indices, bounds.lower + indices.expr(variable) * bounds.step)


def coalesce(op: Operation) -> CountedLoop:
    """for i = 0 to m { for j = 0 to n { a(i, j) } }  →  for k = 0 to m * n { a(k floordiv n, k mod n) }

    It merges as much of the perfect nest as it can, which may leave several loops. Gives the outermost.
    """
    loop = counted(op, "coalesced")
    nest, bands = perfect_nest(loop), []
    if len(nest) == 1:
        raise Refused(loop, "its body is not just another loop", "coalesced")
    while nest:
        bands.append(_band(nest))
        nest = nest[len(bands[-1]) :]
    if all(len(band) == 1 for band in bands):
        reason = "its inner loop depends on it for its bounds, carries other values, or has a range that is not plain"
        raise Refused(loop, reason, "coalesced")
    for band in reversed(bands):
        if len(band) > 1:
            _merge(band)
    return loop


def _band(nest: list[CountedLoop]) -> list[CountedLoop]:
    """The first loops of the nest that can become one."""
    band = nest[:1]
    if _can_be_counted(nest[0]):
        for inner in rectangular(nest)[1:]:
            if not (_can_be_counted(inner) and _passes_through(band[-1], inner)):
                break
            band.append(inner)
    return band


def _can_be_counted(loop: CountedLoop) -> bool:
    """Affine maps divide only by symbols, so the trip count of an affine.for must be one."""
    try:
        check_simple(loop, "coalesced")
    except Refused:
        return False
    if (count := trip_count(loop)) is not None or isinstance(loop, scf.For):
        return count != 0
    bounds = bounds_of(loop, indices := Indices())
    return are_symbols(indices.operands([*bounds.lowers, *bounds.uppers]))


def _passes_through(outer: CountedLoop, inner: CountedLoop) -> bool:
    """Whether what the outer loop carries goes into the inner one, and comes back from it in the same order."""
    return inner.init_args == outer.iter_args and outer.body.terminator.operands == inner.results


def _merge(band: list[CountedLoop]) -> None:
    outer, indices = band[0], Indices()
    b = Builder(outer)
    all_bounds = [make_simple(loop, indices, b) for loop in band]
    # Two negative counts must not multiply to a positive one.
    counts = [indices.expr(indices.build(b, bounds.trips, ZERO, kind=affine.Max)) for bounds in all_bounds]
    set_bounds(outer, indices, [ZERO], [math.prod(counts, start=ONE)], ONE)
    rest: Expr = indices.expr(outer.induction_variable)
    values = []
    for bounds, count in zip(reversed(all_bounds[1:]), reversed(counts[1:]), strict=True):
        values.append(bounds.lower + rest % count * bounds.step)
        rest //= count
    redefine(outer.induction_variable, indices, all_bounds[0].lower + rest * all_bounds[0].step)
    selects = []
    for depth in range(len(band) - 1):
        selects += _keep_outer_values(band, depth, indices, math.prod(counts[depth + 1 :], start=ONE))
    for loop, value in zip(band[1:], reversed(values), strict=True):
        b = Builder(loop)
        loop.replace_with(b.move_body(loop.body, [indices.build(b, value), *loop.init_args]))
    for select in selects:
        earlier, _ = outer.add_carried(select.operands[2], select.result)
        select.set_operand(2, earlier)


def _keep_outer_values(band: list[CountedLoop], depth: int, indices: Indices, period: Expr) -> list[Operation]:
    """Handle an outer loop's iter_arg that the innermost body reads directly.

    It changes only when the inner loops begin again, which is every `period` iterations of the merged loop. So a select
    chooses between the current value and the one kept from before. Gives the selects, whose last operand the caller
    still has to make a carried value.
    """
    outer = band[0]
    selects: list[Operation] = []
    for position, argument in enumerate(band[depth].iter_args):
        if users := [user for user in argument.users if user is not band[depth + 1]]:
            b = Builder(outer).at_start(outer.body)
            phase = indices.build(b, indices.expr(outer.induction_variable) % period)
            inner_loops_begin = b(arith.CmpI(phase, b.index(0), predicate="eq"))
            selects.append(
                b.insert(arith.Select(inner_loops_begin, outer.iter_args[position], outer.init_args[position]))
            )
            argument.replace_uses(selects[-1].result, users)
    return selects
