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
from pyopt.tuning.kernel import Failure, Kernel, Measurement
from pyopt.tuning.spaces import spaces_for

UNTRANSFORMED, BASELINE = "", "-optimize"
DURATION = 0.1  # seconds of calls, for each candidate
TURNS_OF_THE_LEADER = 3  # for each turn of the space that is behind


class Trial(NamedTuple):
    flags: str
    seconds: float | None
    fault: str = ""  # why it has no time


class Search:
    """`deadline` is on the monotonic clock. Without a `timeout` for each candidate, the first ones set it."""

    def __init__(self, kernel: Kernel, deadline: float, timeout: float | None, extras: Sequence[str]) -> None:
        self.kernel, self.deadline, self.timeout, self.extras = kernel, deadline, timeout, extras
        self.tolerance = tolerance_for(kernel.module.walk())
        self.trials: list[Trial] = []

    @property
    def seconds(self) -> dict[str, float]:
        """Of those that gave the right result, by their flags."""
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
        patience = 10 + 3 * (monotonic() - start)
        for step in expand(parse_steps(f"{BASELINE} -tile -lower-to-llvm"), self.kernel.target):
            _ = step.definition.function  # imported here once, rather than in every child
        for flags in self._candidates():
            if self.time_left < DURATION:
                return
            yield flags
            start = monotonic()
            trial = self._try(flags, reference, min(self.timeout or patience, self.time_left))
            if trial.fault and monotonic() >= self.deadline:  # cut short, through no fault of its own
                return
            self.trials.append(trial)
            if flags == BASELINE:
                patience = 2 + 5 * (monotonic() - start)

    def _reference(self) -> Measurement:
        function = self.kernel.compile(UNTRANSFORMED)  # in this process, where an error keeps its location
        try:
            return self.kernel.measure(lambda: function, DURATION, self.time_left)
        except Failure as failure:
            error = Error(f"without any passes, {self.kernel} {failure.diagnostic.message}")
            is_late = monotonic() >= self.deadline
            advice = "raise --budget, or lower --size" if is_late else "it must be safe to call on random arguments"
            raise error.with_note(f"its result is what the candidates are checked against; {advice}") from None

    def _candidates(self) -> Iterator[str]:
        spaces = spaces_for(self.kernel.work, machine_of(self.kernel.target))
        yield from filter(None, [spaces[0].propose({}), *self.extras])
        for turn in count():
            seconds = self.seconds
            is_chance = turn % (TURNS_OF_THE_LEADER + 1) == 0
            ranked = sorted(spaces, key=lambda space: space.best(seconds), reverse=is_chance)
            if not (flags := next(filter(None, (space.propose(seconds) for space in ranked)), None)):
                return
            yield flags

    def _try(self, flags: str, reference: Measurement, limit: float) -> Trial:
        try:
            with reporting_to(lambda _: None):
                found = self.kernel.measure(partial(self.kernel.compile, flags), DURATION, limit)
        except Failure as failure:
            return Trial(flags, None, failure.diagnostic.message)
        if wrong := difference(reference.outcome, found.outcome, self.tolerance):
            return Trial(flags, None, f"wrong: {wrong}")
        return Trial(flags, found.seconds)
