"""Tries one set of flags after another until the time is up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from time import monotonic
from typing import NamedTuple

from pyopt.checking.outcomes import difference, tolerance_for
from pyopt.ir import Error
from pyopt.ir.diagnostics import reporting_to
from pyopt.passes import expand, parse_steps
from pyopt.target.machine import machine_of
from pyopt.tuning.spaces import spaces_for
from pyopt.tuning.timing import Failure, Measurement, TimedFunction

UNTRANSFORMED, BASELINE = "", "-optimize"
DURATION = 0.1  # seconds of calls, for each candidate
TURNS_OF_THE_LEADER = 3  # the space with the best time so far gets this many turns for each one of the other space


class Trial(NamedTuple):
    flags: str
    seconds: float | None
    fault: str = ""  # why it has no time


class Search:
    """`deadline` is on the monotonic clock. Without a `timeout`, a candidate gets a few times what -optimize took."""

    def __init__(self, timed: TimedFunction, deadline: float, timeout: float | None, extras: Sequence[str]) -> None:
        self.timed, self.deadline, self.timeout, self.extras = timed, deadline, timeout, extras
        self.tolerance = tolerance_for(timed.module.walk())
        self.trials: list[Trial] = []

    @property
    def seconds(self) -> dict[str, float]:
        """The time of each trial that gave the right result, by its flags."""
        return {trial.flags: trial.seconds for trial in self.trials if trial.seconds is not None}

    @property
    def best(self) -> str:
        seconds = self.seconds
        return min(seconds, key=seconds.__getitem__)

    @property
    def time_left(self) -> float:
        return max(self.deadline - monotonic(), 1e-3)

    def run(self) -> Iterator[str]:
        """Fills `trials`, and gives the flags of each just before it is tried."""
        yield UNTRANSFORMED
        start = monotonic()
        reference = self._reference()
        self.trials.append(Trial(UNTRANSFORMED, reference.seconds))
        default_timeout = 10 + 3 * (monotonic() - start)
        for step in expand(parse_steps(f"{BASELINE} -tile -lower-to-llvm"), self.timed.target):
            _ = step.definition.function  # imported here once, rather than in every child
        for flags in self._candidates():
            if self.time_left < DURATION:
                return
            yield flags
            start = monotonic()
            trial = self._try(flags, reference, min(self.timeout or default_timeout, self.time_left))
            if trial.fault and monotonic() >= self.deadline:  # cut short, through no fault of its own
                return
            self.trials.append(trial)
            if flags == BASELINE:
                default_timeout = 2 + 5 * (monotonic() - start)

    def _reference(self) -> Measurement:
        function = self.timed.compile(UNTRANSFORMED)  # in this process, where an error keeps its location
        try:
            return self.timed.measure(lambda: function, DURATION, self.time_left)
        except Failure as failure:
            error = Error(f"without any passes, {self.timed} {failure.diagnostic.message}")
            is_late = monotonic() >= self.deadline
            advice = "raise --budget, or lower --size" if is_late else "it must be safe to call on random arguments"
            raise error.with_note(f"its result is what the candidates are checked against; {advice}") from None

    def _candidates(self) -> Iterator[str]:
        spaces = spaces_for(self.timed.work, machine_of(self.timed.target))
        yield from filter(None, [spaces[0].propose({}), *self.extras])
        for turn in count():
            seconds = self.seconds
            slower_goes_first = turn % (TURNS_OF_THE_LEADER + 1) == 0
            ranked = sorted(spaces, key=lambda space: space.best(seconds), reverse=slower_goes_first)
            if not (flags := next(filter(None, (space.propose(seconds) for space in ranked)), None)):
                return
            yield flags

    def _try(self, flags: str, reference: Measurement, limit: float) -> Trial:
        try:
            with reporting_to(lambda _: None):
                found = self.timed.measure(partial(self.timed.compile, flags), DURATION, limit)
        except Failure as failure:
            return Trial(flags, None, failure.diagnostic.message)
        if wrong := difference(reference.outcome, found.outcome, self.tolerance):
            return Trial(flags, None, f"wrong: {wrong}")
        return Trial(flags, found.seconds)
