"""Common subexpression elimination: an op is replaced by an equal one that dominates it."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from typing import NamedTuple

from pyopt.ir import Block, Effect, Operation, Region, Value, types_of
from pyopt.ir.dominance import dominator_tree
from pyopt.ir.interfaces.flow import RegionFlow
from pyopt.rewrite import is_dead, is_masked, may_be_isolated

MAX_COMPARED = 1000  # an op with more ops inside is not compared, or each level of a deep nest would read them all
WRITES = frozenset({Effect.WRITE, Effect.FREE, Effect.UNKNOWN})
Known = dict[Hashable, Operation]


def cse(root: Operation) -> None:
    """Compute each value once, and erase ops that are unused.

    Two ops that read memory count as the same when nothing may write between them.
    """
    _Eliminator().visit_regions(root, {})


class Contents(NamedTuple):
    """The effects of an op and of all ops within it, and their number."""

    effects: frozenset[Effect] = frozenset()
    size: int = 0

    def plus(self, other: Contents) -> Contents:
        return Contents(self.effects | other.effects, self.size + other.size)


class _Eliminator:
    """Walks down the dominator tree. `known` holds the ops that dominate the current one, by their structure.

    Each write to memory starts a new *epoch*, and two ops that read memory are equal only within one epoch.
    """

    def __init__(self) -> None:
        self.epochs = count()
        self.epoch = next(self.epochs)

    def visit_regions(self, op: Operation, known: Known) -> Contents:
        epoch, contents = self.epoch, Contents()
        for region in op.regions:
            # A loop or an unknown op may run its region again, after a write that is further down.
            self.epoch = epoch if isinstance(op, RegionFlow) and not op.may_repeat else next(self.epochs)
            if region.blocks:
                contents = contents.plus(self.visit_region(region, {} if may_be_isolated(op) else known))
        self.epoch = epoch
        return contents

    def visit_region(self, region: Region, known: Known) -> Contents:
        tree = dominator_tree(region) if len(region.blocks) > 1 else {region.entry: []}
        has_unreachable = len(tree) < len(region.blocks)  # those blocks are not visited, so assume the worst
        contents = Contents(WRITES if has_unreachable else frozenset())
        pending: list[Block | int] = [region.entry]
        while pending:  # a block to enter, or, on leaving one, the size to shrink `known` back to
            step = pending.pop()
            if isinstance(step, Block):
                pending += [len(known), *tree[step][::-1]]
                for op in step:
                    contents = contents.plus(self.visit(op, known))
                self.epoch = next(self.epochs)
            else:
                while len(known) > step:
                    known.popitem()
        return contents

    def visit(self, op: Operation, known: Known) -> Contents:
        if is_dead(op):
            op.erase()
            return Contents()
        contents = Contents(frozenset(effect for effect, _ in op.effects()), 1)
        if op.regions:
            contents = contents.plus(self.visit_regions(op, known))
        if contents.effects & WRITES:
            self.epoch = next(self.epochs)
        elif op.results and Effect.ALLOCATE not in contents.effects and contents.size <= MAX_COMPARED:
            key = _structure(op, {}), self.epoch if contents.effects else None
            if not is_masked(op) and (earlier := known.setdefault(key, op)) is not op:
                op.replace_with(earlier.results)
        return contents


def _structure(op: Operation, numbers: dict[Value | Block, int]) -> Hashable:
    """Equal for ops that compute the same. What is defined within the outermost op is numbered in order."""
    operands = tuple([numbers.get(operand, operand) for operand in op.operands])
    regions = []
    for region in op.regions:
        for block in region.blocks:
            numbers[block] = len(numbers)
            for value in block.arguments + [result for inner in block for result in inner.results]:
                numbers[value] = len(numbers)
        blocks = [(types_of(b.arguments), *(_structure(inner, numbers) for inner in b)) for b in region.blocks]
        regions.append(tuple(blocks))
    return (
        op.name,
        frozenset(operands) if op.is_commutative and len(operands) == 2 else operands,
        op.segments,
        frozenset(op.properties.items()),
        frozenset(op.attributes.items()),
        types_of(op.results),
        *map(numbers.get, op.successors),
        *regions,
    )
