"""The sequential loops."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common.checks import check_types, terminator_of
from pyopt.dialects.scf.branches import Yield
from pyopt.ir import Block, Body, Builder, Flag, Index, Operand, Operands, Operation, Value, as_int, index, types_of
from pyopt.ir.attributes import to_bits, to_signed
from pyopt.ir.constraints import BOOL, INDEX, SIGNLESS
from pyopt.ir.interfaces.flow import Channel, channels_between
from pyopt.ir.interfaces.loops import CountedLoop, Loop, RangeLoop, count_trips


def check_carried_values(op: CountedLoop) -> None:
    """What the verifiers of scf.for and affine.for share."""
    body, results = op.body, op.results
    op.require(body.arguments, "expects its body to take the induction variable")
    yielded, inits, iter_args = terminator_of(op, body, op.yield_kind).operands, op.init_args, body.arguments[1:]
    if results or inits or iter_args or yielded:
        for what, values in ("initial values", inits), ("iter_args", iter_args), ("yields", yielded):
            check_types(op, what, values, "results", results)


class For(CountedLoop, RangeLoop, name="scf.for"):
    """Runs its body for each value of an induction variable, from the lower bound to just below the upper one.

    What an iteration yields becomes the `iter_args` of the next, and what the last yields becomes the results.

    %sum = scf.for %i = %from to %to step %step iter_args(%acc = %zero) -> (index) {
      %next = arith.addi %acc, %i : index
      scf.yield %next : index
    }
    """

    yield_kind = Yield
    lower_bound = Operand(SIGNLESS | INDEX)
    upper_bound = Operand()
    step = Operand()
    init_args = Operands()
    unsigned_cmp = Flag(key="unsignedCmp")

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        return [(self.lower_bound, self.upper_bound, self.step)]

    def trip_count(self) -> int | None:
        return 0 if self.lower_bound is self.upper_bound else count_trips(*map(self._as_compared, self.operands[:3]))

    def first_value(self, b: Builder) -> Value:
        return self.lower_bound

    def _as_compared(self, bound: Value) -> int | None:
        """A constant bound, as the signed or unsigned number that the loop takes it for."""
        if (number := as_int(bound)) is None:
            return None
        return to_bits(number, bound.type) if self.unsigned_cmp else to_signed(number, bound.type.width)

    def verify(self) -> None:
        check_carried_values(self)
        type = self.induction_variable.type
        if types_of(self.operands[:3]) != (type, type, type):
            raise self.error("expects one type for its induction variable, bounds and step")


class Condition(Operation, name="scf.condition"):
    """Ends the first region of an scf.while, and says whether the loop goes on.

    %r = scf.while (%n = %start) : (i32) -> i32 {
      %more = arith.cmpi slt, %n, %limit : i32
      scf.condition(%more) %n : i32
    } do {
    ^bb0(%m: i32):
      %twice = arith.addi %m, %m : i32
      scf.yield %twice : i32
    }
    """

    is_terminator = is_pure = True
    parent_names = ("scf.while",)
    condition = Operand(BOOL)
    args = Operands()
    format = "( $condition ) attrs ($args : type($args))?"


class While(Loop, name="scf.while"):
    """Runs two regions in turn, for as long as the first finds that a condition holds.

    `before` ends in an scf.condition. If that holds, its values go to `after`. If not, they become the results.

    %r = scf.while (%n = %start) : (i32) -> i32 {
      %more = arith.cmpi slt, %n, %limit : i32
      scf.condition(%more) %n : i32
    } do {
    ^bb0(%m: i32):
      %twice = arith.addi %m, %m : i32
      scf.yield %twice : i32
    }
    """

    inits = Operands()
    before = Body()
    after = Body()

    def initial_values(self) -> dict[Value, Value]:
        return dict(zip(self.before.arguments, self.inits, strict=True))

    def channels(self) -> list[Channel]:
        inwards = channels_between([self, self.after.terminator], self.before.arguments)
        return inwards + channels_between([self.before.terminator], self.after.arguments, self.outputs)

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
