"""What passes may ask of any loop, whichever dialect it comes from.

Loop            scf.while, affine.parallel, and the following
  RangeLoop     scf.for, scf.forall, scf.parallel: each bound is a number or a value
  CountedLoop   scf.for, affine.for: one variable, and values carried from each iteration to the next
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.ir.builder import Builder, Index, as_int
from pyopt.ir.fields import Body, Operands, Results
from pyopt.ir.graph import Value, types_of
from pyopt.ir.interfaces.flow import Channel, RegionFlow, channels_between, erase_channels
from pyopt.ir.interned import Type
from pyopt.ir.operation import Operation


class Loop(RegionFlow):
    """An op that may run its regions many times."""

    is_pure = may_repeat = True
    outputs = Results()

    @property
    def induction_variables(self) -> list[Value]:
        return []

    def trip_counts(self) -> list[int | None]:
        """For each variable, the number of values that it takes, if that is known."""
        return [None for _ in self.induction_variables]

    def initial_values(self) -> dict[Value, Value]:
        """For each block argument that the loop carries or shares, the operand that it starts from."""
        return {}


class RangeLoop(Loop):
    """A loop whose variables each run from a lower bound, in steps, to just below an upper bound."""

    body = Body()

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        """The lower bound, upper bound and step of each variable."""
        raise NotImplementedError

    @property
    def induction_variables(self) -> list[Value]:
        return self.body.arguments[: len(self.ranges)]

    def trip_counts(self) -> list[int | None]:
        return [0 if bounds[0] is bounds[1] else count_trips(*map(as_int, bounds)) for bounds in self.ranges]

    def can_trap(self) -> bool:
        return any((as_int(step) or 0) <= 0 for _, _, step in self.ranges)


class CountedLoop(Loop):
    """A sequential loop over one variable. What its body yields is carried to the next iteration, or is its results."""

    yield_kind: ClassVar[type[Operation]]
    body = Body()
    init_args: Operands  # each member declares it after its bounds

    @property
    def induction_variable(self) -> Value:
        return self.body.arguments[0]

    @property
    def induction_variables(self) -> list[Value]:
        return self.body.arguments[:1]

    @property
    def iter_args(self) -> list[Value]:
        return self.body.arguments[1:]

    def trip_count(self) -> int | None:
        raise NotImplementedError

    def trip_counts(self) -> list[int | None]:
        return [self.trip_count()]

    def first_value(self, b: Builder) -> Value:
        """Where the variable starts."""
        raise NotImplementedError

    def initial_values(self) -> dict[Value, Value]:
        return dict(zip(self.iter_args, self.init_args, strict=True))

    def channels(self) -> list[Channel]:
        return channels_between([self, self.body.terminator], self.iter_args, self.outputs)

    def add_carried(self, initial: Value, updated: Value) -> tuple[Value, Value]:
        """Carry one more value. Gives it as the body sees it, and as the loop's result."""
        self.init_args = [*self.init_args, initial]
        self.body.terminator.set_operands([*self.body.terminator.operands, updated])
        self.results.append(Value(initial.type, self))
        return self.body.add_argument(initial.type), self.results[-1]

    def drop_carried(self, argument: Value) -> None:
        """Stop carrying a value that neither the body nor anything after the loop uses."""
        erase_channels([self.channels()[self.iter_args.index(argument)]])

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.init_args)


def count_trips(lower: int | None, upper: int | None, step: int | None) -> int | None:
    if lower is None or upper is None:
        return None
    if upper <= lower:
        return 0
    return -((lower - upper) // step) if step and step > 0 else None
