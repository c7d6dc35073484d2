"""Serial loops over any range of the iterations of a parallel loop."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from pyopt.dialects import arith, scf
from pyopt.ir import Builder, Value


def share_start(b: Builder, total: Value, parts: Value, part: Value) -> Value:
    """Where a part begins, when `total` things are cut into parts whose sizes differ by one at most."""
    size, left_over = b(arith.DivUI(total, parts)), b(arith.RemUI(total, parts))
    return b(arith.AddI(b(arith.MulI(part, size)), b(arith.MinSI(part, left_over))))


def combine(b: Builder, op: scf.RangeLoop, earlier: Sequence[Value], later: Sequence[Value]) -> list[Value]:
    """Apply each of the loop's reductions to a pair of values."""
    regions = op.reduce.reductions if isinstance(op, scf.Parallel) else []
    return [b.copy_body(region.entry, pair)[0] for region, *pair in zip(regions, earlier, later, strict=True)]


class IterationSpace:
    """The iterations of a loop, numbered from 0 to `total` with the last variable changing fastest."""

    def __init__(self, b: Builder, op: scf.RangeLoop) -> None:
        self.op = op
        self.counts = []
        for lower, upper, step in map(b.indices, op.ranges):
            span = b(arith.MaxSI(b(arith.SubI(upper, lower)), b.index(0)))
            self.counts.append(b(arith.CeilDivUI(span, step)))
        self.total = reduce(lambda lhs, rhs: b(arith.MulI(lhs, rhs)), self.counts)

    def run_one(self, b: Builder, number: Value) -> list[Value]:
        """Run one iteration. Gives the values that it hands to the reductions."""
        return self._run_at(b, _digits(b, number, self.counts))

    def run(self, b: Builder, begin: Value, end: Value, partials: Sequence[Value] = ()) -> list[Value]:
        """Run the iterations from `begin` up to `end`, and reduce their values into `partials`.

        It goes row by row, so that the innermost loop has no division in it and can be vectorized.
        """
        if len(self.counts) == 1:
            return self._run_row(b, [], begin, end, partials)
        width = b(arith.MaxSI(self.counts[-1], b.index(1)))
        rows = scf.for_loop(b, b(arith.DivUI(begin, width)), b(arith.CeilDivUI(end, width)), 1, partials)
        b, row = b.at(rows.body.terminator), rows.induction_variable
        row_start = b(arith.MulI(row, width))
        first = b(arith.MaxSI(b(arith.SubI(begin, row_start)), b.index(0)))
        stop = b(arith.MinSI(b(arith.SubI(end, row_start)), width))
        outer = _digits(b, row, self.counts[:-1])
        rows.body.terminator.set_operands(self._run_row(b, outer, first, stop, rows.iter_args))
        return rows.results

    def _run_row(
        self, b: Builder, outer: list[Value], first: Value, stop: Value, partials: Sequence[Value]
    ) -> list[Value]:
        loop = scf.for_loop(b, first, stop, 1, partials)
        b = b.at(loop.body.terminator)
        values = self._run_at(b, [*outer, loop.induction_variable])
        loop.body.terminator.set_operands(combine(b, self.op, loop.iter_args, values))
        return loop.results

    def _run_at(self, b: Builder, trips: Sequence[Value]) -> list[Value]:
        variables = [
            b(arith.AddI(b(arith.MulI(trip, b.index(step))), b.index(lower)))
            for trip, (lower, _, step) in zip(trips, self.op.ranges, strict=True)
        ]
        return b.copy_body(self.op.body, variables)


def _digits(b: Builder, number: Value, counts: Sequence[Value]) -> list[Value]:
    """The number in a mixed radix, most significant digit first."""
    digits = []
    for count in counts[:0:-1]:
        digits.append(b(arith.RemUI(number, count)))
        number = b(arith.DivUI(number, count))
    return [number, *digits[::-1]]
