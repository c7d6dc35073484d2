"""A sparse, optimistic, forward dataflow analysis, which finds one fact about each value.

Sparse: facts travel along use lists, not through every op. Optimistic: a block counts as unreachable, and a value as
having no fact yet, until the opposite is shown. So a loop can be proved to keep a value as it is.

A subclass says what its facts are. This one finds the even integers:

    class Evenness(ForwardAnalysis[bool]):
        unknown = False

        def join(self, a, b):
            return a and b

        def transfer(self, op, facts):
            if isinstance(op, arith.Constant):
                return [as_int(op.result) in (0, 2, 4)]
            return [all(facts)] if isinstance(op, arith.AddI) else None

    facts = Evenness(module).run()
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from pyopt.analysis.calls import call_channels, internal_calls
from pyopt.ir import Block, Operation, Value
from pyopt.ir.interfaces.flow import Branching, RegionFlow, all_channels, passed_positions

Fact = TypeVar("Fact")


class ForwardAnalysis(Generic[Fact]):
    """Facts pass through branches, loops and the calls of private functions without the subclass seeing those ops."""

    unknown: Fact  # the fact that is true of any value

    def join(self, a: Fact, b: Fact) -> Fact:
        """What is true of a value that has one fact or the other. Joining again and again must come to an end."""
        return a if a == b else self.unknown

    def transfer(self, op: Operation, facts: list[Fact]) -> Sequence[Fact] | None:
        """The facts of an op's results, from those of its operands. None says that nothing is known."""
        raise NotImplementedError

    def choice(self, op: RegionFlow | Branching, facts: list[Fact]) -> int | None:
        """The number of the only region or successor that the op can go to, with these facts of its own operands."""
        return None

    def __init__(self, root: Operation) -> None:
        self.root = root
        self.facts: dict[Value, Fact] = {}
        self.reached: set[Block] = set()
        self._queue: deque[Operation] = deque()
        self._queued: set[Operation] = set()
        self._targets: dict[Operation, dict[int, list[Value]]] = defaultdict(dict)  # by the position of an operand
        self._received: set[Value] = set()
        for channel in all_channels(root) + call_channels(internal_calls(root)):
            self._received.update(channel.targets)
            for op, position in channel.sources:
                self._targets[op][position] = channel.targets

    def run(self) -> dict[Value, Fact]:
        """The facts. A value that has none is never computed."""
        for value in self.root.operands + self.root.captured_values():
            self._learn(value, self.unknown)
        self._enqueue([self.root])
        while self._queue:
            op = self._queue.popleft()
            self._queued.remove(op)
            self._visit(op)
        return self.facts

    def _visit(self, op: Operation) -> None:
        targets = self._targets.get(op, {})
        own = [value for position, value in enumerate(op.operands) if position not in targets]  # not handed on
        if not all(value in self.facts for value in own):
            return  # it is visited again when they are known
        facts = [self.facts[value] for value in own]
        chosen = self.choice(op, facts) if isinstance(op, RegionFlow | Branching) else None
        next_blocks: list[Block | None] = [*op.successors, *(next(iter(region.blocks), None) for region in op.regions)]
        for block in filter(None, next_blocks if chosen is None else [next_blocks[chosen]]):
            self._reach(block)
        passed = passed_positions(op)[chosen] if op.successors and chosen is not None else targets
        for position in passed:
            if op.operands[position] in self.facts:
                for target in targets.get(position, ()):
                    self._learn(target, self.facts[op.operands[position]])
        if made := [result for result in op.results if result not in self._received]:
            known = None if targets or op.regions else self.transfer(op, facts)
            for result, fact in zip(made, known or [self.unknown] * len(made), strict=True):
                self._learn(result, fact)

    def _reach(self, block: Block) -> None:
        if block not in self.reached:
            self.reached.add(block)
            self._enqueue(block)
            for argument in block.arguments:
                if argument not in self._received:
                    self._learn(argument, self.unknown)
            if block.parent_op and block.parent_op.has_graph_regions:  # there, ops may wait for each other in a circle
                for result in (result for op in block if op.operands for result in op.results):
                    self._learn(result, self.unknown)

    def _learn(self, value: Value, fact: Fact) -> None:
        if value in self.facts:
            fact = self.join(self.facts[value], fact)
            if fact == self.facts[value]:
                return
        self.facts[value] = fact
        self._enqueue(user for user in value.users if user.parent in self.reached)

    def _enqueue(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if op not in self._queued:
                self._queued.add(op)
                self._queue.append(op)
