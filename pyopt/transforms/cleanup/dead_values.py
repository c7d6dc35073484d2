"""Dead code elimination that takes every value to be dead until something with an effect is shown to need it."""

from __future__ import annotations

from typing import Annotated

from pyopt.analysis.calls import argument_channels, call_channels, internal_calls, result_channels
from pyopt.ir import Operation, Value
from pyopt.ir.interfaces.flow import Channel, RegionFlow, all_channels, erase_channels
from pyopt.rewrite.driver import has_own_purpose
from pyopt.transforms.utils.signatures import drop_from_signature


def remove_dead_values(
    root: Operation,
    *,
    canonicalize: Annotated[bool, "also erase what loops and branches carry in vain"] = True,
) -> None:
    """Erase the values that nothing needs, even those that feed each other round a loop.

    That includes block arguments, and the arguments and results of private functions that are called.
    """
    functions = internal_calls(root)
    channels = [channel for channel in all_channels(root) if _may_go(channel, root, canonicalize)]
    liveness = _Liveness(root, channels + call_channels(functions))
    erase_channels([channel for channel in channels if not liveness.needs(channel)])
    for function, calls in functions.items():
        arguments, results = (
            {position for position, channel in enumerate(group) if not liveness.needs(channel)}
            for group in (argument_channels(function, calls), result_channels(function, calls))
        )
        drop_from_signature(function, calls, arguments, results)
    for op in root.walk()[1:]:
        if op.parent and op not in liveness.ops:
            op.erase()


def _may_go(channel: Channel, root: Operation, of_regions: bool) -> bool:
    if any(op is root or (op.parent_op is root and not op.successors) for op, _ in channel.sources):
        return False  # what is around the root is not ours to change
    return of_regions or all(op.successors for op, _ in channel.sources)


class _Liveness:
    """A live op needs its operands. But one that it only hands on is needed only if a value that receives it is."""

    def __init__(self, root: Operation, channels: list[Channel]) -> None:
        self.ops: set[Operation] = set()
        self.values: set[Value] = set()
        self.sources = {use for channel in channels for use in channel.sources}
        self.channel_of = {target: channel for channel in channels for target in channel.targets}
        self.within = set(root.walk())
        self.pending: list[Operation | Value] = [root, *filter(has_own_purpose, self.within)]
        while self.pending:
            item = self.pending.pop()
            if isinstance(item, Value):
                self.mark_value(item)
            else:
                self.mark_op(item)

    def needs(self, channel: Channel) -> bool:
        return not self.values.isdisjoint(channel.targets)

    def mark_value(self, value: Value) -> None:
        if value in self.values:
            return
        self.values.add(value)
        if isinstance(value.owner, Operation):
            self.pending.append(value.owner)
        if channel := self.channel_of.get(value):
            self.pending += channel.incoming
            for target in channel.targets:
                del self.channel_of[target]

    def mark_op(self, op: Operation) -> None:
        if op in self.ops or op not in self.within:
            return
        self.ops.add(op)
        self.pending += filter(None, [op.parent_op])
        self.pending += [value for position, value in enumerate(op.operands) if (op, position) not in self.sources]
        for block in (block for region in op.regions for block in region.blocks if block.last):
            if not isinstance(op, RegionFlow) and not op.is_isolated:
                self.pending += block  # the op alone knows what its body means
            elif block.terminator.is_terminator:
                self.pending.append(block.terminator)
