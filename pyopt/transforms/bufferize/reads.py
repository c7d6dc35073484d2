"""Which tensors an op reads, and until when each has to stay as it is."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.dialects import bufferization, linalg, memref, scf, shaped, tensor, vector
from pyopt.ir import Operation, Value, as_int

YIELD_ONCE = (scf.Choice, scf.ExecuteRegion, memref.AllocaScope)  # their results are what one of their regions yields
RUN_ONCE = (*YIELD_ONCE, scf.InParallel, vector.Mask)  # they run their regions once at most


def reads(op: Operation, position: int) -> bool:
    """Whether the op needs the elements of that operand, and not only its shape."""
    match op:
        case linalg.Structured():
            return bool(op.body_arguments[position].users) or (position >= len(op.inputs) and _keeps_some(op, position))
        case tensor.InsertSlice():
            return position == 0 or not op.is_everything
        case bufferization.MaterializeInDestination():
            return position == 0
        case vector.TransferWrite():
            return not _covers_all(op)
    return not isinstance(op, shaped.Dim | shaped.Rank)


def _keeps_some(op: linalg.Structured, position: int) -> bool:
    """Whether an element of this output might not be written."""
    loops = op.maps[position].picked
    return loops is None or not all(extent for loop, extent in enumerate(op.static_extents) if loop not in loops)


def _covers_all(op: vector.TransferWrite) -> bool:
    written, type = op.operands[0].type, op.result.type
    plain = op.mask is None and not isinstance(op.parent_op, vector.Mask) and op.permutation_map.is_identity
    return plain and written.shape == type.shape and all(as_int(index) == 0 for index in op.indices)


def in_step(op: Operation, read: int, written: int) -> bool:
    """Whether the op needs each element of one operand only to compute that same element of another."""
    if not isinstance(op, linalg.Structured):
        return False
    return read < len(op.inputs) and op.maps[read] is op.maps[written] and op.maps[read].is_permutation


class Use(NamedTuple):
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
            if (holder := op.parent_op) in self.end and holder is not None:
                self.end[holder] = max(self.end[holder], self.end[op])

    def use(self, value: Value, user: Operation, position: int) -> Use:
        use, home, op = Use(user, position), value.block, user
        while op.block is not home:
            assert op.block.parent is not None and op.parent_op is not None
            if op.block.parent is home.parent:  # another block, from which any path might lead back here
                return Use(op.parent_op, None)
            has_branches, op = len(op.block.parent.blocks) > 1, op.parent_op
            if has_branches or not isinstance(op, RUN_ONCE):
                use = Use(op, None)
        return use

    def exclude_each_other(self, earlier: Operation, later: Operation) -> bool:
        """Whether they are in different branches of one choice."""
        op = earlier
        while op.parent_op is not None and self.end[op.block.terminator] < self.start[later]:
            op = op.parent_op
            if self.start[later] <= self.end[op]:
                return isinstance(op, scf.Choice)
        return False
