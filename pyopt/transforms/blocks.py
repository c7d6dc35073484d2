"""Tidying regions of several blocks, and laying nested regions out as blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pyopt.dialects import cf, scf
from pyopt.ir import Block, Builder, Operation, Region, Value, types_of
from pyopt.ir.dominance import reverse_postorder, successors


class Flattener(Builder):
    """Rebuilds a region in one sweep. It stands at the end of the newest block, and each op is moved there once.

    It opens up scf.execute_region, and a subclass may open up more.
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
    """Bypass empty blocks, drop unreachable ones and join those that follow each other. Says if anything changed."""
    count = len(region.blocks)
    drop_unreachable(region)
    if bypassed := _bypass_empty_blocks(region):
        drop_unreachable(region)
    _join_blocks(region)
    return bypassed or len(region.blocks) < count


def drop_unreachable(region: Region) -> None:
    reachable = set(reverse_postorder(region))
    for block in region.take_blocks():
        if block in reachable:
            region.insert(block)
        else:
            for op in block:
                op.erase()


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
