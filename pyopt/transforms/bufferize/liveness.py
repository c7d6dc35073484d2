"""Which tensors an op reads, and until when each has to stay as it is."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import linalg, scf, shaped, vector
from pyopt.ir import Operation, Value
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.flow import RunsOnce

RUN_ONCE = (RunsOnce, scf.InParallel, vector.Mask)  # they run their regions once at most


def reads(op: Operation, position: int) -> bool:
    """Whether the op needs the elements of that operand, and not only its shape."""
    if isinstance(op, DestinationStyle):
        return op.reads_operand(position)
    return not isinstance(op, shaped.Dim | shaped.Rank)


def is_elementwise_access(op: Operation, read: int, written: int) -> bool:
    """Whether the op needs each element of one operand only to compute that same element of another."""
    if not isinstance(op, linalg.Structured):
        return False
    return read < len(op.inputs) and op.maps[read] is op.maps[written] and op.maps[read].is_permutation


class LiveUntil(NamedTuple):
    """A value is needed until `op` has ended. That is the user, or a loop that repeats the user (`position` None)."""

    op: Operation
    position: int | None


class Timeline:
    """Numbers the ops in the order of the text. An op ends when the last op within it does."""

    def __init__(self, root: Operation) -> None:
        ops = root.walk()
        self.start = {op: time for time, op in enumerate(ops)}
        self.end = dict(self.start)
        for op in reversed(ops):
            if (parent := op.parent_op) in self.end and parent is not None:
                self.end[parent] = max(self.end[parent], self.end[op])

    def use(self, value: Value, user: Operation, position: int) -> LiveUntil:
        use, home, op = LiveUntil(user, position), value.block, user
        while op.block is not home:
            assert op.block.parent is not None and op.parent_op is not None
            if op.block.parent is home.parent:  # another block, from which any path might lead back here
                return LiveUntil(op.parent_op, None)
            has_branches, op = len(op.block.parent.blocks) > 1, op.parent_op
            if has_branches or not isinstance(op, RUN_ONCE):
                use = LiveUntil(op, None)
        return use

    def exclude_each_other(self, earlier: Operation, later: Operation) -> bool:
        """Whether the two ops are in different branches of one scf.if or switch, so that only one of them runs."""
        op = earlier
        while op.parent_op is not None and self.end[op.block.terminator] < self.start[later]:
            op = op.parent_op
            if self.start[later] <= self.end[op]:
                return isinstance(op, scf.Choice)
        return False
