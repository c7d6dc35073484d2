"""Which values flow into and out of an op's regions, and along branches between blocks.

MLIR calls these RegionBranchOpInterface and BranchOpInterface. Here both are told as channels. This loop has one,
whose sources are %zero and %next, and whose targets are %sum and %total:

    %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
      ...
      scf.yield %next : f32
    }
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import count, islice
from typing import ClassVar, NamedTuple

from pyopt.ir.graph import Block, Region, Value
from pyopt.ir.operation import Operation

Use = tuple[Operation, int]  # an op, and the position of one of its operands


class Channel(NamedTuple):
    """Each target, a block argument or a result, always holds what one of the sources handed on."""

    sources: list[Use]
    targets: list[Value]

    @property
    def incoming(self) -> list[Value]:
        return [op.operands[position] for op, position in self.sources]


class RegionFlow(Operation):
    """An op that only decides which of its regions run, and how often. Values pass through it unchanged."""

    may_repeat: ClassVar[bool] = False  # a region may run more than once
    is_concurrent: ClassVar[bool] = False  # and those runs may come in any order, or all at once

    def channels(self) -> list[Channel]:
        """An argument or result that is in no channel is made by the op, as an induction variable or a sum is."""
        return []

    def known_choice(self) -> int | None:
        """The number of the only region that runs, if its constant operands tell."""
        return None


class RunsOnce(RegionFlow):
    """An op that runs at most one of its regions, once. Its results are what that region yields."""

    def channels(self) -> list[Channel]:
        ends = [block.last for region in self.regions for block in region.blocks if block.last]
        return channels_between(filter(is_yield, ends), self.results)


class Branching(Operation):
    """A terminator that only decides which block runs next. Its last operands are what it passes, in order."""

    def known_successor(self) -> int | None:
        """The number of the successor that runs next, if its constant operands tell."""
        return None

    def set_successor_operands(self, passed: Sequence[Sequence[Value]]) -> None:
        raise NotImplementedError


def is_yield(op: Operation) -> bool:
    """Whether it ends a region by going back to the op around it, unlike a branch or ub.unreachable."""
    return op.is_terminator and bool(op.parent_names)


def channels_between(senders: Iterable[Operation], *receivers: Sequence[Value]) -> list[Channel]:
    """The last operands of each sender go, in order, to the values in each list of receivers."""
    starts = [(op, len(op.operands) - len(receivers[0])) for op in senders]
    columns = enumerate(zip(*receivers, strict=True))
    return [Channel([(op, start + at) for op, start in starts], list(targets)) for at, targets in columns]


def passed_positions(branch: Operation) -> list[list[int]]:
    """For each successor, the positions of the operands that it is given."""
    passed = branch.successor_operands()
    positions = count(len(branch.operands) - sum(map(len, passed)))
    return [list(islice(positions, len(values))) for values in passed]


def block_channels(region: Region) -> list[Channel]:
    """A channel for each argument of each block in the region that only Branching ops lead to."""
    channels = {block: [Channel([], [argument]) for argument in block.arguments] for block in region.blocks[1:]}
    for branch in (block.last for block in region.blocks if block.last and block.last.successors):
        for successor, positions in zip(branch.successors, passed_positions(branch), strict=True):
            if not isinstance(branch, Branching):
                channels[successor] = []
            for channel, position in zip(channels[successor], positions, strict=False):
                channel.sources.append((branch, position))
    return [channel for group in channels.values() for channel in group]


def all_channels(root: Operation) -> list[Channel]:
    """The channels of `root`, and of every op and block within it."""
    channels = []
    for op in root.walk():
        if isinstance(op, RegionFlow):
            channels += op.channels()
        for region in op.regions:
            if len(region.blocks) > 1:
                channels += block_channels(region)
    return channels


def unused_channels(channels: Sequence[Channel]) -> list[Channel]:
    """The channels whose targets have no use, except as the sources of other such channels."""
    sources = {use for channel in channels for use in channel.sources}
    number_of = {target: number for number, channel in enumerate(channels) for target in channel.targets}
    users = {user for target in number_of for user in target.users}
    pending = [value for op in users for at, value in enumerate(op.operands) if (op, at) not in sources]
    used: set[int] = set()
    while pending:
        if (number := number_of.get(pending.pop())) is not None and number not in used:
            used.add(number)
            pending += channels[number].incoming
    return [channel for number, channel in enumerate(channels) if number not in used]


def erase_channels(channels: Iterable[Channel]) -> None:
    """Remove the sources and the targets of the channels. Nothing else may use the targets."""
    positions: dict[Operation, set[int]] = defaultdict(set)
    targets: set[Value] = set()
    for channel in channels:
        targets.update(channel.targets)
        for op, position in channel.sources:
            positions[op].add(position)
    for op, erased in positions.items():
        erase_operands(op, erased)
    for owner in {target.owner for target in targets}:
        if isinstance(owner, Block):
            owner.arguments = [value for value in owner.arguments if value not in targets]
        else:
            owner.results = [value for value in owner.results if value not in targets]


def erase_operands(op: Operation, positions: Collection[int]) -> None:
    """Remove some of the operands that it hands on."""
    if isinstance(op, Branching):
        kept = [[op.operands[at] for at in group if at not in positions] for group in passed_positions(op)]
        op.set_successor_operands(kept)
        return
    op.set_operands([value for at, value in enumerate(op.operands) if at not in positions])
    if op.segments:
        op.segments = (*op.segments[:-1], op.segments[-1] - len(positions))


def append_operands(op: Operation, values: Sequence[Value]) -> None:
    """Make a RegionFlow op, or the terminator of one of its regions, hand on more values."""
    op.set_operands([*op.operands, *values])
    if op.segments:
        op.segments = (*op.segments[:-1], op.segments[-1] + len(values))
