"""Fusing an affine nest into a later one, so that data is used soon after it is made.

Each iteration of the producer is given to one iteration of the consumer's outermost loop, at whose start it then runs.
Nothing is computed twice. That share of the producer and the consumer's inner loops are then siblings, and can be fused
in their turn.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Literal, NamedTuple

from pyopt.analysis.dependence import BufferOrigins, Conflict, Dependences, Statement, analysing
from pyopt.analysis.dependence.conflicts import MAX_DEPTH
from pyopt.analysis.dependence.formulas import Formulas, conjunction, names, numbered, precedes, relation
from pyopt.analysis.dependence.origins import Overlap
from pyopt.analysis.indices import Bounds
from pyopt.dialects import affine
from pyopt.ir import Builder
from pyopt.ir.affine import Expr
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused
from pyopt.transforms.loops.bounds import affine_if, bounds_of, check_step, rectangular, set_bounds
from pyopt.transforms.loops.siblings import followers_of, move_after
from pyopt.transforms.loops.tiling import tileable_band
from pyopt.transforms.loops.unroll import promote_if_one_iteration

if TYPE_CHECKING:
    from pyopt.analysis.dependence.integer_sets import Map

Mode = Literal["greedy", "producer", "sibling"]


class Share(NamedTuple):
    """The iterations of the producer that one iteration of the consumer takes."""

    bounds: list[Bounds]  # for each loop of the producer's band
    guard: list[Expr]  # all at least 0 in the iterations that take any


def fuse_nests(
    producer: affine.For,
    consumer: affine.For,
    mode: Mode = "greedy",
    maximal: bool = False,
    buffers: BufferOrigins | None = None,
) -> affine.For:
    """for i { a[i] = ... };  for j { ... a[n - j] }  →  for j { a[n - j] = ...;  ... a[n - j] }

    A producer shares with the consumer memory that one of them writes; a sibling only reads what the other reads.
    Without `maximal`, it refuses to put the whole producer into one iteration, which would gain nothing.
    """
    if producer.parent is not consumer.parent or not producer.is_before(consumer):
        raise Refused(producer, "the other nest does not follow it in its block", "fused")
    if producer.results:
        raise Refused(producer, "it carries values", "fused")
    band = rectangular(tileable_band(producer))[:MAX_DEPTH]
    for loop in (*band, consumer):
        check_step(loop, "fused")
    with analysing(producer, "fused", buffers) as analysis:
        in_producer, in_consumer = analysis.statements(producer), analysis.statements(consumer)
        followers = followers_of(producer, in_producer, consumer, in_consumer, analysis)
        share = _Planner(analysis, band, consumer, in_producer, in_consumer).plan(mode, maximal)

    move_after(consumer, followers)
    b = Builder(consumer).at_start(consumer.body)
    if share.guard:
        b = b.at_start(affine_if(b, analysis.indices, share.guard).then_block)
    b.insert(producer)
    for loop, bounds in zip(band, share.bounds, strict=True):
        set_bounds(loop, analysis.indices, bounds.lowers, bounds.uppers)
    for loop in reversed(band):
        promote_if_one_iteration(loop)
    return consumer


class _Planner:
    """Tries schedules until one is legal.

    A *schedule* is a relation from each iteration of the producer's band (its perfectly nested outer loops) to the
    iteration of the consumer in which it will run.
    """

    def __init__(
        self,
        analysis: Dependences,
        band: list[CountedLoop],
        consumer: CountedLoop,
        in_producer: list[Statement],
        in_consumer: list[Statement],
    ) -> None:
        self.analysis, self.band, self.consumer, self.in_producer, self.in_consumer = (
            analysis,
            band,
            consumer,
            in_producer,
            in_consumer,
        )
        self.conflicts = analysis.conflicts(in_producer, in_consumer)
        self.bounds = [bounds_of(loop, analysis.indices) for loop in band]

    def plan(self, mode: Mode, maximal: bool) -> Share:
        analysis = self.analysis
        dependences = self._occurring(self.conflicts)
        kind = "producer" if dependences else "sibling"
        if mode not in ("greedy", kind):
            raise analysis.refusal(f"mode={mode} does not fuse a {kind}")
        if not (uses := dependences or self._occurring(self._common_reads())):
            raise analysis.refusal("the two nests have no data in common")
        refusal = analysis.refusal("its iterations cannot be shared out evenly among those of the other nest")
        for schedule in self._schedules(uses):
            try:
                if self._covers_producer(schedule) and (share := self._share(schedule, maximal)):
                    self._check_order(schedule)
                    return share
            except Refused as reason:
                refusal = reason
        analysis.forbid([each for each in dependences if each.overlap is Overlap.ANY])  # the likelier reason, if any
        raise refusal

    def _occurring(self, conflicts: Sequence[Conflict]) -> list[Conflict]:
        sure = (each for each in conflicts if each.overlap is not Overlap.IF_PASSED_TWICE)
        return [each for each in sure if self.analysis.occurs(each.pairs)]

    def _common_reads(self) -> list[Conflict]:
        """The first read of each buffer in one nest, with the first in the other."""
        in_producer, in_consumer = (
            {s.buffer: s for s in side[::-1] if not s.is_write} for side in (self.in_producer, self.in_consumer)
        )
        return [
            Conflict(read, in_consumer[buffer], Overlap.SAME)
            for buffer, read in in_producer.items()
            if buffer in in_consumer
        ]

    def _schedules(self, uses: Sequence[Conflict]) -> Iterator[Map]:
        """First try iteration i in iteration i. Then try each iteration just before its data is first used."""
        in_step = relation(f"{names('x', len(self.band))} -> [x0]")
        yield self._relation(self.bounds).reverse().intersect(in_step)
        yield reduce(lambda a, b: a.union(b), (each.outermost(len(self.band), 1) for each in uses)).coalesce().lexmin()

    def _relation(self, bounds: Sequence[Bounds], guard: Sequence[Expr] = (), bounds_consumer: bool = True) -> Map:
        """From each iteration of the consumer that passes the guard, to the iterations of the band in these bounds."""
        variables = [loop.induction_variable for loop in (self.consumer, *self.band)]
        formulas = Formulas(self.analysis, self.consumer, variables)
        constraints = [f"{formulas.spell(expr)} >= 0" for expr in guard]
        constraints += formulas.in_loop(self.consumer) if bounds_consumer else []
        for variable, own in zip(variables[1:], bounds, strict=True):
            constraints += formulas.within(variable, own)
        band = ", ".join(f"x{at}" for at in range(1, len(variables)))
        return relation(f"[x0] -> [{band}] : {conjunction(constraints)}")

    def _covers_producer(self, schedule: Map) -> bool:
        iterations = self._relation(self.bounds, bounds_consumer=False).range()
        return iterations.intersect_params(self.analysis.context).is_subset(schedule.domain())

    def _share(self, schedule: Map, maximal: bool) -> Share | None:
        """New bounds for the band, if bounds can say what the schedule does."""
        from pyopt.analysis.dependence.integer_sets import extremes

        analysis = self.analysis
        taken = schedule.reverse().intersect_params(analysis.context).coalesce()
        variable = analysis.indices.expr(self.consumer.induction_variable)
        known = {name: expr for expr, name in analysis.parameters.items()} | {"x0": variable}
        if taken.is_empty():
            return None

        def is_exact(bounds: Sequence[Bounds], guard: Sequence[Expr]) -> bool:
            return self._relation(bounds, guard).intersect_params(analysis.context).is_equal(taken)

        bounds = []
        for at, own in enumerate(self.bounds):
            lowers, lasts = extremes(taken, at, known)
            bounds.append(Bounds(lowers, [(last + 1).simplified() for last in lasts], own.step))
        if is_exact(bounds, []):
            return Share(bounds, [])
        firsts, lasts = extremes(relation("[] -> [x0]").intersect_range(taken.domain()), 0, known)
        guard = [*(variable - first for first in firsts), *(last - variable for last in lasts)]
        return Share(bounds, guard) if (maximal or firsts != lasts) and is_exact(bounds, guard) else None

    def _check_order(self, schedule: Map) -> None:
        """Refuse if an iteration of the producer would run after one that depends on it, in either nest."""
        depth, analysis = len(self.band), self.analysis
        too_late = schedule.apply_range(relation("[x0] -> [y0] : y0 < x0"))
        analysis.forbid(self.conflicts, lambda each: each.outermost(depth, 1).intersect(too_late))
        xs, ys = numbered("x", depth), numbered("y", depth)
        in_order = relation(f"{names('x', depth)} -> {names('y', depth)} : {precedes(xs, ys)}")
        swapped = too_late.apply_range(schedule.reverse()).intersect(in_order)
        if analysis.occurs(swapped):
            own = analysis.conflicts(self.in_producer, self.in_producer)
            analysis.forbid(own, lambda each: each.outermost(depth, depth).intersect(swapped))
