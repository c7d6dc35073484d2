"""Tidying regions of several blocks, and laying nested regions out as blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyopt.dialects import cf, scf
from pyopt.ir import Block, Builder, Operation, Region, Value, types_of
from pyopt.ir.dominance import reverse_postorder, successors
from pyopt.ir.interfaces.flow import block_channels, erase_channels, unused_channels


class Flattener(Builder):
    """Rebuilds a region in one sweep, moving each op to the end of the newest block.

    On the way it *opens up* each scf.execute_region: the op's blocks become the region's own. A subclass may open up
    more kinds of op, as -convert-scf-to-cf does.
    """

    def __init__(self, region: Region) -> None:
        super().__init__(region.entry)
        self.region = region

    def run(self) -> None:
        self.emit_blocks(self.region)

    def start(self, block: Block) -> list[Value]:
        """Go on in a block that is in no region. Gives its arguments."""
        self.place = self.region.insert(block)
        return block.arguments

    def jump(self, block: Block, values: Sequence[Value] = ()) -> None:
        self.insert(cf.Branch(values, dest=block))

    def emit(self, op: Operation) -> None:
        outer, self.location = self.location, op.location
        if (results := self.open_up(op)) is None:
            self.block.insert(op)
        else:
            op.replace_with(results)
        self.location = outer

    def open_up(self, op: Operation) -> Sequence[Value] | None:
        """Emit what the op does and give its results, or give None to keep it."""
        return self.execute(op) if isinstance(op, scf.ExecuteRegion) and not op.no_inline else None

    def execute(self, op: scf.ExecuteRegion) -> list[Value]:
        end = Block(types_of(op.outputs))
        for block in op.region.blocks:
            if isinstance(last := block.terminator, scf.Yield):
                Builder(last).insert(cf.Branch(last.values, dest=end))
                last.erase()
        self.jump(op.region.entry)
        self.emit_blocks(op.region)
        return self.start(end)

    def emit_blocks(self, region: Region) -> None:
        for block in region.take_blocks():
            ops = block.ops
            for op in ops:
                block.remove(op)
            self.start(block)
            for op in ops:
                self.emit(op)


def tidy_blocks(region: Region) -> bool:
    """Drop needless blocks and arguments, and join blocks that follow each other. Says if anything changed."""
    count, is_changed = len(region.blocks), False
    drop_unreachable(region)
    for step in _decide_repeated_branches, _drop_needless_arguments, _bypass_empty_blocks:
        if step(region):
            is_changed = True
            drop_unreachable(region)
    _join_blocks(region)
    return is_changed or len(region.blocks) < count


def drop_unreachable(region: Region) -> None:
    reachable = set(reverse_postorder(region))
    for block in region.take_blocks():
        if block in reachable:
            region.insert(block)
        else:
            for op in block:
                op.erase()


def _decide_repeated_branches(region: Region) -> bool:
    """cond_br c, ^a, ^b;  ^a: cond_br c, ^x, ^y  →  ^a: br ^x,  if nothing else goes to ^a"""
    arrivals = Counter(successor for block in region.blocks for successor in successors(block))
    forks = [block.last for block in region.blocks if isinstance(block.last, cf.CondBranch)]
    decided = [
        (later, later.edges[way])
        for fork in forks
        for way, block in enumerate(fork.successors)
        if arrivals[block] == 1 and isinstance(later := block.last, cf.CondBranch) and later.condition is fork.condition
    ]
    for fork, (block, values) in decided:
        Builder(fork).insert(cf.Branch(values, dest=block))
        fork.erase()
    return bool(decided)


def _drop_needless_arguments(region: Region) -> bool:
    """An argument goes if it is unused, or if every branch passes the same value for it."""
    channels = block_channels(region)
    for channel in channels:
        (argument,) = channel.targets
        if len(values := set(channel.incoming) - {argument}) == 1:
            argument.replace_uses(values.pop())
    erase_channels(unused := unused_channels(channels))
    return bool(unused)


def _bypass_empty_blocks(region: Region) -> bool:
    """br ^a;  ^a: br ^b  →  br ^b"""
    onward: dict[Block, Block] = {}
    for block in reversed(reverse_postorder(region)):
        only = block.first
        if isinstance(only, cf.Branch) and not only.operands and not block.arguments:
            onward[block] = onward.get(only.dest, only.dest)
    # A circle of empty blocks is an endless loop, and stays.
    onward = {block: target for block, target in onward.items() if target not in onward}
    jumps = [block.last for block in region.blocks if isinstance(block.last, cf.Jump)]
    detours = [jump for jump in jumps if any(successor in onward for successor in jump.successors)]
    for jump in detours:
        jump.successors = [onward.get(successor, successor) for successor in jump.successors]
    return bool(detours)


def _join_blocks(region: Region) -> None:
    """br ^a(x);  ^a(y): ...  →  ..., with x for y, if nothing else goes to ^a"""
    arrivals = Counter(successor for block in region.blocks for successor in successors(block))
    for block in reverse_postorder(region):
        while isinstance(branch := block.last, cf.Branch) and arrivals[branch.dest] == 1:
            for argument, value in zip(branch.dest.arguments, branch.operands, strict=True):
                argument.replace_uses(value)
            for op in branch.dest:
                block.insert(op)
            branch.erase()
    drop_unreachable(region)
