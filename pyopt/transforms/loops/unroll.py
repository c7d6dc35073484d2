"""Unrolling, unroll-and-jam, and replacing a loop of one iteration by its body."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from pyopt.analysis.dependence import BufferOrigins, Conflict, analysing
from pyopt.analysis.dependence.formulas import precedes
from pyopt.analysis.indices import Indices
from pyopt.dialects.affine.builders import demote_symbols
from pyopt.ir import Block, Builder, Operation, Value
from pyopt.ir.affine import Constant
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import (
    Split,
    bound_operands,
    bounds_of,
    check_simple,
    check_step,
    counted,
    make_simple,
    set_bounds,
    split_remainder,
    trip_count,
)

if TYPE_CHECKING:
    from pyopt.analysis.dependence.integer_sets import Map

MAX_OPS = 200_000  # in an unrolled body

Copy = dict[Value, Value]  # from the values of a body to those of one copy of it


def promote_if_one_iteration(op: Operation) -> bool:
    """for i = a to a + 1 { body }  →  body, with a for i.  Says whether the loop was known to run just once."""
    if trip_count(loop := counted(op, "promoted")) != 1:
        return False
    b, indices = Builder(loop), Indices()
    first = loop.first_value(b) if loop.trip_count() else indices.build(b, bounds_of(loop, indices).lower)
    ops = loop.body.walk()[:-1]
    loop.replace_with(b.move_body(loop.body, [first, *loop.init_args]))
    demote_symbols(ops)
    return True


def unroll(op: Operation, factor: int) -> Split:
    """for i { a(i) }  →  for i step 2 { a(i); a(i + 1) }, and a loop for the iterations that remain.

    A loop that has fewer iterations than the factor is all remainder, and stays as it is.
    """
    loop = counted(op, "unrolled")
    _check_factor(loop, factor, "unrolled")
    if (count := trip_count(loop)) is not None and count < factor:
        return Split(None, loop)
    return _unroll(loop, factor, _repeat)


def unroll_fully(op: Operation) -> None:
    loop = counted(op, "unrolled fully")
    if (count := trip_count(loop)) is None:
        raise Refused(loop, "its trip count is not a constant", "unrolled fully")
    if count == 0:
        loop.replace_with(loop.init_args)
    else:
        unroll(loop, count)


def unroll_and_jam(op: Operation, factor: int, buffers: BufferOrigins | None = None) -> Split:
    """for i { for j { a(i, j) } }  →  for i step 2 { for j { a(i, j); a(i + 1, j) } }, and a loop for the rest."""
    action = "unrolled and jammed"
    loop = counted(op, action)
    factor = min(factor, trip_count(loop) or factor)
    _check_factor(loop, factor, action)
    if factor == 1 or not any(isinstance(inner, CountedLoop) for inner in loop.body):
        return unroll(loop, factor)
    if loop.results:
        raise Refused(loop, "each of its iterations needs the values that the one before carries", action)
    if not (jammed := _jammable(loop, [])):
        raise Refused(loop, "the bounds of its inner loops change from one iteration to the next", action)
    _check_jam(loop, factor, jammed, action, buffers)
    return _unroll(loop, factor, lambda _, ops, copies: _jam(ops, copies, jammed))


def _check_factor(loop: CountedLoop, factor: int, action: str) -> None:
    if factor < 1:
        raise Refused(loop, f"the factor must be positive, and is {factor}", action)
    check_simple(loop, action)
    if (count := trip_count(loop)) is None or count >= factor:
        if factor * len(loop.body.walk()) > MAX_OPS:
            raise Refused(loop, f"{factor} copies of its body would be more than {MAX_OPS} ops", action)
        check_step(loop, action, factor)


def _unroll(loop: CountedLoop, factor: int, fill: Callable[[CountedLoop, list[Operation], list[Copy]], None]) -> Split:
    """`fill` adds copies of the body's ops, given the value that the variable has in each."""
    remainder = None
    if factor > 1:
        bounds = make_simple(loop, indices := Indices())
        stride = bounds.step * factor
        if bounds.trips.divisor % factor:
            remainder = split_remainder(loop, indices, bounds, bounds.lower + bounds.trips // factor * stride)
        set_bounds(loop, indices, step=stride)
        variable, ops = loop.induction_variable, loop.body.ops[:-1]
        b = Builder(loop).at_start(loop.body)
        later = [indices.expr(variable) + bounds.step * n for n in range(1, factor)]
        copies = [{variable: indices.build(b, expr)} if variable.users else {} for expr in later]
        fill(loop, ops, copies)
        demote_symbols(loop.walk())
    return Split(_unless_promoted(loop), _unless_promoted(remainder))


def _unless_promoted(loop: CountedLoop | None) -> CountedLoop | None:
    return None if loop is None or promote_if_one_iteration(loop) else loop


def _repeat(loop: CountedLoop, ops: list[Operation], copies: list[Copy]) -> None:
    """Each copy follows the one before, and takes over what that would have yielded."""
    end = loop.body.terminator
    yielded = carried = end.operands
    for copy in copies:
        copy.update(zip(loop.iter_args, carried, strict=True))
        for op in ops:
            loop.body.insert(op.clone(copy), end)
        carried = [copy.get(value, value) for value in yielded]
    end.set_operands(carried)


def _jammable(outer: CountedLoop, around: list[CountedLoop]) -> list[CountedLoop]:
    """The inner loops that run alike in every iteration of `outer`, so that its copies can share them."""
    found = []
    shared = {loop.induction_variable for loop in around}
    for op in (around[-1] if around else outer).body:
        if isinstance(op, CountedLoop) and all(
            value in shared or value.constant is not None or not value.is_defined_in(outer)
            for value in bound_operands(op)
        ):
            found += [op, *_jammable(outer, [*around, op])]
    return found


def _jam(body: list[Operation], copies: list[Copy], jammed: Sequence[CountedLoop]) -> None:
    """Each run of ops between the inner loops is followed by its copies, and each inner loop is shared by all."""
    for is_loop, group in groupby(body, key=jammed.__contains__):
        ops = list(group)
        if is_loop:
            for loop in ops:
                assert isinstance(loop, CountedLoop)
                _jam_inner_loop(loop, copies, jammed)
        else:
            b = Builder(ops[-1]).after(ops[-1])
            for copy in copies:
                for op in ops:
                    b.insert(op.clone(copy))


def _jam_inner_loop(loop: CountedLoop, copies: list[Copy], jammed: Sequence[CountedLoop]) -> None:
    """One loop runs the bodies of all copies, so it carries its values once for each of them."""
    end = loop.body.terminator
    carried, yielded = list(zip(loop.init_args, loop.iter_args, loop.results, strict=True)), end.operands
    for copy in copies:
        for initial, argument, result in carried:
            copy[argument], copy[result] = loop.add_carried(copy.get(initial, initial), argument)
    _jam(loop.body.ops[:-1], copies, jammed)
    end.set_operands([*yielded, *(copy.get(value, value) for copy in copies for value in yielded)])


def _check_jam(
    loop: CountedLoop, factor: int, jammed: list[CountedLoop], action: str, buffers: BufferOrigins | None
) -> None:
    """Refuse if jamming would reorder two accesses to one element.

    Before, the outer iteration decides which access comes first. Afterwards, among the iterations that become copies of
    each other, the inner loops decide, and then the run of ops between those loops that an access is in.
    """
    step = bounds_of(loop, Indices()).step
    are_close = f"x0 < y0 < x0 + {step.value * factor}" if isinstance(step, Constant) else "x0 < y0"
    run_of: dict[Operation, int] = {}  # numbered in the order of the text

    def number_runs(body: Block, run: int) -> int:
        for op in body:
            if isinstance(op, CountedLoop) and op in jammed:
                run = number_runs(op.body, run + 1) + 1
            else:
                run_of.update(dict.fromkeys(op.walk(), run))
        return run

    def reordered_pairs(conflict: Conflict) -> Map:
        shared = [at for at, inner in enumerate(conflict.common_loops) if inner in jammed]
        on_tie = run_of[conflict.second.op] < run_of[conflict.first.op]
        return conflict.where(
            f"{are_close} and {precedes([f'y{at}' for at in shared], [f'x{at}' for at in shared], on_tie)}"
        )

    number_runs(loop.body, 0)
    with analysing(loop, action, buffers) as analysis:
        statements = analysis.statements(loop)
        analysis.forbid(analysis.conflicts(statements, statements), reordered_pairs)
