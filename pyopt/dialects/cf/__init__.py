"""The cf dialect: branches between blocks, and assertions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from pyopt.ir import (
    Block,
    DenseElements,
    IntegerType,
    Operand,
    Operands,
    Operation,
    Property,
    Successor,
    Successors,
    Value,
    VectorType,
    as_int,
)
from pyopt.ir.codecs import I32_ARRAY, STRING, attribute
from pyopt.ir.constraints import BOOL, INTEGER
from pyopt.ir.interfaces.flow import Branching

Edge = tuple[Block, Sequence[Value]]  # where a branch goes, and what it passes


class Assert(Operation, name="cf.assert"):
    """Stops the program with a message, unless a condition holds.

    cf.assert %ok, "the size must be even"
    """

    arg = Operand(BOOL)
    msg = Property(STRING)
    format = "$arg , $msg attrs"


class Jump(Branching):
    is_terminator = is_pure = True

    @property
    def edges(self) -> list[Edge]:
        return list(zip(self.successors, self.successor_operands(), strict=True))


class OneWay(Jump):
    """This family and the next two are shared with the llvm dialect. Their members declare the fields."""

    format = "$dest (( $dest_operands : type($dest_operands) ))? attrs"

    def successor_operands(self) -> Sequence[Sequence[Value]]:
        return [self.operands]

    def set_successor_operands(self, passed: Sequence[Sequence[Value]]) -> None:
        self.set_operands(list(passed[0]))


class TwoWay(Jump):
    true_dest_operands: Operands
    false_dest_operands: Operands
    branch_weights: Property[tuple[int, ...] | None]
    format = """
        $condition (weights ( $branch_weights ))?
        , $true_dest (( $true_dest_operands : type($true_dest_operands) ))?
        , $false_dest (( $false_dest_operands : type($false_dest_operands) ))? attrs
    """

    def successor_operands(self) -> Sequence[Sequence[Value]]:
        return [self.true_dest_operands, self.false_dest_operands]

    def set_successor_operands(self, passed: Sequence[Sequence[Value]]) -> None:
        self.true_dest_operands, self.false_dest_operands = passed

    def known_successor(self) -> int | None:
        if (condition := as_int(self.operands[0])) is None:
            return None
        return 0 if condition else 1

    def verify(self) -> None:
        if weights := self.branch_weights:
            self.require(len(weights) == 2, "expects one branch weight for each successor")
            self.require(any(weights), "branch weights cannot all be zero")


class ManyWay(Jump):
    default_operands: Operands
    case_operands: Operands
    case_values: Property[DenseElements | None]
    case_operand_segments: Property[tuple[int, ...]]

    @property
    def cases(self) -> list[int]:
        """The flag's value for each successor after the default one."""
        return self.case_values.all_values if self.case_values else []

    def successor_operands(self) -> Sequence[Sequence[Value]]:
        values = iter(self.case_operands)
        return [self.default_operands, *(list(islice(values, max(size, 0))) for size in self.case_operand_segments)]

    def set_successor_operands(self, passed: Sequence[Sequence[Value]]) -> None:
        self.default_operands, *cases = passed
        self.case_operands = [value for values in cases for value in values]
        self.case_operand_segments = tuple(map(len, cases))

    def known_successor(self) -> int | None:
        if (flag := as_int(self.operands[0])) is None:
            return None
        return 1 + self.cases.index(flag) if flag in self.cases else 0


class Branch(OneWay, name="cf.br"):
    """Jumps to another block, with values for its arguments.

    cf.br ^next(%x : f32)
    ^next(%y: f32):
    """

    dest_operands = Operands()
    dest = Successor()


class CondBranch(TwoWay, name="cf.cond_br"):
    """Jumps to the first block if a condition holds, and to the second if not.

    cf.cond_br %condition, ^next(%x : f32), ^next(%y : f32)
    ^next(%z: f32):
    """

    condition = Operand(BOOL)
    true_dest_operands = Operands()
    false_dest_operands = Operands()
    true_dest = Successor()
    false_dest = Successor()
    branch_weights = Property(I32_ARRAY, default=None)


class Switch(ManyWay, name="cf.switch"):
    """Jumps to the block whose case equals an integer, or else to the default one.

    cf.switch %n : i32, [default: ^next(%x : f32), 7: ^next(%y : f32)]
    ^next(%z: f32):
    """

    flag = Operand(INTEGER)
    default_operands = Operands()
    case_operands = Operands()
    case_values = Property(attribute(DenseElements, "dense integers"), default=None)
    case_operand_segments = Property(I32_ARRAY)
    default_destination = Successor()
    case_destinations = Successors()

    def verify(self) -> None:
        sizes, dense = self.case_operand_segments, self.case_values
        fits = sum(sizes) == len(self.case_operands) and min(sizes, default=0) >= 0
        self.require(fits, "has 'case_operand_segments' that do not match its operands")
        self.require(not dense or dense.type.element is self.flag.type, "case values must have the type of the flag")
        self.require((dense.type.size if dense else 0) == len(sizes), "needs one case value for each case destination")


def switch(flag: Value[IntegerType], default: Edge, cases: Sequence[tuple[int, Edge]]) -> Switch:
    """A cf.switch with these edges, which is not inserted yet."""
    numbers, edges = [number for number, _ in cases], [edge for _, edge in cases]
    return Switch(
        flag,
        default[1],
        [value for _, values in edges for value in values],
        default_destination=default[0],
        case_destinations=[block for block, _ in edges],
        case_values=DenseElements.of(VectorType((len(cases),), flag.type), numbers) if cases else None,
        case_operand_segments=[len(values) for _, values in edges],
    )
