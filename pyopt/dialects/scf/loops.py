"""The sequential loops, and the families through which passes see every kind of loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.checks import check_types, terminator_of
from pyopt.dialects.scf.branches import Yield
from pyopt.ir import (
    Block,
    Body,
    Builder,
    Flag,
    Index,
    Operand,
    Operands,
    Operation,
    Results,
    Type,
    Value,
    as_int,
    index,
    types_of,
)
from pyopt.ir.attributes import to_bits, to_signed
from pyopt.ir.constraints import BOOL, INDEX, SIGNLESS


class Loop(Operation):
    """An op that may run its regions many times."""

    is_pure = True
    outputs = Results()


class RangeLoop(Loop):
    """An scf loop whose variables each run from a lower bound, in steps, to just below an upper bound."""

    body = Body()

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        """The lower bound, upper bound and step of each variable."""
        raise NotImplementedError

    @property
    def induction_variables(self) -> list[Value]:
        return self.body.arguments[: len(self.ranges)]

    def trip_counts(self) -> list[int | None]:
        """For each variable, the number of values that it takes, if that is known."""
        return [0 if bounds[0] is bounds[1] else count_trips(*map(as_int, bounds)) for bounds in self.ranges]

    def can_trap(self) -> bool:
        return any((as_int(step) or 0) <= 0 for _, _, step in self.ranges)


def count_trips(lower: int | None, upper: int | None, step: int | None) -> int | None:
    if lower is None or upper is None:
        return None
    if upper <= lower:
        return 0
    return -((lower - upper) // step) if step and step > 0 else None


class CountedLoop(Loop):
    """What scf.for and affine.for share: one variable, and values carried from each iteration to the next."""

    yield_kind: ClassVar[type[Operation]] = Yield
    body = Body()
    init_args: Operands  # each member declares it after its bounds

    @property
    def induction_variable(self) -> Value:
        return self.body.arguments[0]

    @property
    def iter_args(self) -> list[Value]:
        return self.body.arguments[1:]

    def trip_count(self) -> int | None:
        raise NotImplementedError

    def first_value(self, b: Builder) -> Value:
        """Where the variable starts, in a loop whose trip count is known."""
        raise NotImplementedError

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.init_args)

    def verify(self) -> None:
        self.require(self.body.arguments, "expects its body to take the induction variable")
        yielded = terminator_of(self, self.body, self.yield_kind).operands
        for what, values in ("initial values", self.init_args), ("iter_args", self.iter_args), ("yields", yielded):
            check_types(self, what, values, "results", self.outputs)


class For(CountedLoop, RangeLoop, name="scf.for"):
    lower_bound = Operand(SIGNLESS | INDEX)
    upper_bound = Operand()
    step = Operand()
    init_args = Operands()
    unsigned_cmp = Flag(key="unsignedCmp")

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        return [(self.lower_bound, self.upper_bound, self.step)]

    def trip_counts(self) -> list[int | None]:
        return [self.trip_count()]

    def trip_count(self) -> int | None:
        return 0 if self.lower_bound is self.upper_bound else count_trips(*map(self._as_compared, self.operands[:3]))

    def first_value(self, b: Builder) -> Value:
        return self.lower_bound

    def _as_compared(self, bound: Value) -> int | None:
        if (number := as_int(bound)) is None:
            return None
        return to_bits(number, bound.type) if self.unsigned_cmp else to_signed(number, bound.type.width)

    def verify(self) -> None:
        super().verify()
        types = types_of([self.induction_variable, *self.operands[:3]])
        self.require(len(set(types)) == 1, "expects one type for its induction variable, bounds and step")


class Condition(Operation, name="scf.condition"):
    is_terminator = is_pure = True
    parent_names = ("scf.while",)
    condition = Operand(BOOL)
    args = Operands()


class While(Loop, name="scf.while"):
    """`before` ends in a condition, whose values go on to `after`, or else become the results."""

    inits = Operands()
    before = Body()
    after = Body()

    def can_trap(self) -> bool:
        return True  # it may never end

    def verify(self) -> None:
        passed = terminator_of(self, self.before, Condition).args
        yielded = terminator_of(self, self.after, Yield).values
        check_types(self, "'before' arguments", self.before.arguments, "initial values", self.inits)
        check_types(self, "yielded values", yielded, "initial values", self.inits)
        check_types(self, "condition values", passed, "results", self.outputs)
        check_types(self, "'after' arguments", self.after.arguments, "results", self.outputs)


def for_loop(b: Builder, lower: Index, upper: Index, step: Index, inits: Sequence[Value] = ()) -> For:
    """Insert an scf.for whose body yields the carried values unchanged."""
    bounds = lower, upper, step
    type = next((bound.type for bound in bounds if isinstance(bound, Value)), index)
    body = Block([type, *types_of(inits)])
    body.insert(Yield(body.arguments[1:]))
    values = [b.constant(bound, type) if isinstance(bound, int) else bound for bound in bounds]
    return b.insert(For(*values, inits, body=body))
