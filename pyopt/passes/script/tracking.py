"""What each handle stands for. A handle follows an op that is replaced, and is invalidated if its op is consumed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyopt.dialects.transform.base import Step
from pyopt.dialects.transform.handles import OpHandle
from pyopt.ir import Block, Location, Operation, Value
from pyopt.rewrite import Listener

Payload = list[Any]  # ops, values or attributes

# If an op is replaced by one of these, a handle looks through it for the real replacement.
WRAPPERS = (
    *("tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "tensor.reshape", "tensor.insert_slice"),
    *("memref.cast", "builtin.unrealized_conversion_cast"),
)


class Invalidation(NamedTuple):
    consumer: Operation
    operand: int
    consumed: Location | None  # of the payload op, if the handle is not itself the one that was consumed


class Handles(Listener):
    def __init__(self) -> None:
        self._payloads: dict[Value, Payload] = {}
        self._invalidations: dict[Value, Invalidation] = {}
        self.lost: dict[Value, Operation] = {}  # for some handles, an op that was replaced by nothing of its kind

    def __getitem__(self, handle: Value) -> Payload:
        """A copy, which stays as it is while the payload changes."""
        return list(self._payloads[handle])

    def bind(self, handle: Value, payload: Payload) -> None:
        self._payloads[handle] = list(payload)
        self._invalidations.pop(handle, None)

    def forget(self, block: Block) -> None:
        for handle in (*block.arguments, *(result for step in block for result in step.results)):
            self._payloads.pop(handle, None)
            self.lost.pop(handle, None)

    # Consuming.

    def check_valid(self, step: Operation) -> None:
        for handle in step.operands:
            if invalidation := self._invalidations.get(handle):
                error = step.error("uses a handle invalidated by a previously executed transform op")
                error.with_note("the handle is made here", place_of(handle))
                reason = f"invalidated by this transform op that consumes its operand #{invalidation.operand}"
                if invalidation.consumed is None:
                    raise error.with_note(reason, invalidation.consumer.location)
                error.with_note(f"{reason}, and so all handles to its ops or into them", invalidation.consumer.location)
                raise error.with_note("the payload op that was consumed", invalidation.consumed)

    def consume(self, step: Step) -> None:
        """Call it before the step runs, while the ops are still where they were."""
        for handle in step.consumed():
            position, ops = step.operands.index(handle), self._payloads[handle]
            if not step.allows_repeats and len(set(ops)) < len(ops) and isinstance(handle.type, OpHandle):
                raise step.error(f"consumes operand #{position}, which points to a payload op more than once")
            self._invalidations[handle] = Invalidation(step, position, None)
            consumed = {holder for item in ops for holder in _enclosing_ops(item)[:1]}
            for other, payload in self._payloads.items():
                if other not in self._invalidations:
                    holders = (holder for item in payload for holder in _enclosing_ops(item) if holder in consumed)
                    if holder := next(holders, None):
                        self._invalidations[other] = Invalidation(step, position, holder.location)

    # Following.

    def replaced(self, op: Operation, values: Sequence[Value], successor: Operation | None) -> None:
        for old, new in zip(op.results, values, strict=True):
            for handle in self._holding(old):
                self._substitute(handle, old, new)
        for handle in self._holding(op):
            new_op = successor or _successor(op, values)
            if new_op is not None and handle.type.admits(new_op):
                self._substitute(handle, op, new_op)
            elif values:
                self.lost[handle] = op

    def erased(self, op: Operation) -> None:
        arguments = (argument for region in op.regions for block in region.blocks for argument in block.arguments)
        for item in (op, *op.results, *arguments):
            for handle in self._holding(item):
                self._payloads[handle] = [other for other in self._payloads[handle] if other is not item]

    def _holding(self, item: object) -> list[Value]:
        return [
            handle
            for handle, payload in self._payloads.items()
            if item in payload and handle not in self._invalidations
        ]

    def _substitute(self, handle: Value, old: object, new: object) -> None:
        self._payloads[handle] = [new if item is old else item for item in self._payloads[handle]]


def _enclosing_ops(item: object) -> list[Operation]:
    """The op itself or the one that defines the value, and the ops around that."""
    if isinstance(item, Value):
        item = item.owner.parent_op if isinstance(item.owner, Block) else item.owner
    return [item, *item.ancestors()] if isinstance(item, Operation) else []


def _successor(op: Operation, values: Sequence[Value]) -> Operation | None:
    """The op of the same name that gives the new values, or a constant."""
    for value in values:
        while isinstance(owner := value.owner, Operation):
            if owner.name == op.name or (len(values) == 1 and owner.constant_value() is not None):
                return owner
            if owner.name not in WRAPPERS or not owner.operands:
                break
            value = owner.operands[0]
    return None


def place_of(item: Operation | Value) -> Location:
    if isinstance(item, Operation):
        return item.location
    return item.owner.location_of(item) if isinstance(item.owner, Block) else item.owner.location
