"""Sparse conditional constant propagation, after Wegman and Zadeck."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from pyopt.analysis.dataflow import ForwardAnalysis
from pyopt.ir import Block, Builder, Operation, Value
from pyopt.ir.interfaces.flow import Branching, RegionFlow
from pyopt.rewrite import is_dead, is_masked
from pyopt.rewrite.driver import constant_block

Fact = Operation | None  # an op that makes the constant, or None if the value varies


def propagate_constants(root: Operation) -> None:
    """Replace each value that is the same constant on every path that can be taken.

    Unlike -canonicalize, it sees through loops, branches and the calls of private functions, and finds constants
    that depend on themselves. It leaves the branches in place, with constant conditions.
    """
    copies: dict[tuple[Block, Operation], Value] = {}
    replaced = []
    for value, constant in _Constants(root).run().items():
        if constant and value.constant is None and value.is_defined_in(root):
            key = constant_block(value.block, root), constant
            if value.users:
                if key not in copies:
                    copies[key] = Builder(key[0]).at_start(key[0]).insert(constant.clone()).result
                value.replace_uses(copies[key])
            replaced.append(value.owner)
    for op in reversed(replaced):
        if isinstance(op, Operation) and op.parent and is_dead(op):
            op.erase()


class _Constants(ForwardAnalysis[Fact]):
    """It needs no rule for any op: it calls the op's own fold, with the known constants as operands."""

    unknown = None

    def __init__(self, root: Operation) -> None:
        super().__init__(root)
        self.constants: dict[Hashable, Operation] = {}

    def transfer(self, op: Operation, facts: list[Fact]) -> Sequence[Fact] | None:
        if op.constant_value() is not None:
            return [self.shared(op)]
        if is_masked(op):
            return None
        with _on_constants(op, facts):
            folded = Builder(Block()).folded(op)  # the op's dialect makes any constants, in a block that is dropped
        return None if folded is None else [self.fact_of(value) for value in folded]

    def choice(self, op: RegionFlow | Branching, facts: list[Fact]) -> int | None:
        with _on_constants(op, facts):
            return op.known_choice() if isinstance(op, RegionFlow) else op.known_successor()

    def fact_of(self, value: Value) -> Fact:
        op = value.owner
        return self.shared(op) if isinstance(op, Operation) and op.constant_value() is not None else None

    def shared(self, op: Operation) -> Operation:
        """One op for all equal constants, so that facts can be compared. It stands in no block."""
        key = op.name, op.constant_value(), op.result.type
        if key not in self.constants:
            self.constants[key] = op.remade()
        return self.constants[key]


@contextmanager
def _on_constants(op: Operation, facts: Sequence[Fact]) -> Iterator[None]:
    """For a moment, put constants in place of those of the op's first operands that the facts tell."""
    operands = op.operands
    known = [fact.result if fact else value for value, fact in zip(operands, facts, strict=False)]
    op.operands = known + operands[len(known) :]  # the use lists need not know
    try:
        yield
    finally:
        op.operands = operands
