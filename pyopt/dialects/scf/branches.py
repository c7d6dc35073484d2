"""Ops that run one of their regions, once, and the yield that ends a region."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from pyopt.dialects.common.checks import check_types, terminator_of
from pyopt.dialects.common.formats import YIELD
from pyopt.ir import (
    AnyRegion,
    Block,
    Body,
    Builder,
    Flag,
    Operand,
    Operands,
    Operation,
    OptionalBody,
    Property,
    Regions,
    Results,
    Type,
    Value,
    as_int,
)
from pyopt.ir.codecs import I64_ARRAY
from pyopt.ir.constraints import BOOL, INDEX
from pyopt.ir.interfaces.flow import RunsOnce


class Yield(Operation, name="scf.yield"):
    """Ends a region of an scf op, and hands values back to that op.

    %sum = scf.for %i = %from to %to step %step iter_args(%acc = %zero) -> (index) {
      %next = arith.addi %acc, %i : index
      scf.yield %next : index
    }
    """

    is_terminator = is_pure = True
    parent_names = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")
    values = Operands()
    format = YIELD


class Choice(RunsOnce):
    """An op that runs one of its regions. Its results are what that region yields."""

    is_pure = True
    yield_kind: ClassVar[type[Operation]] = Yield
    outputs = Results()

    @property
    def blocks(self) -> list[Block]:
        return [block for region in self.regions for block in region.blocks]

    def verify(self) -> None:
        for block in self.blocks:
            self.require(not block.arguments, "regions should have no arguments")
            yielded = terminator_of(self, block, self.yield_kind).operands
            check_types(self, "yielded values", yielded, "results", self.outputs)


class Conditional(Choice):
    """What scf.if and affine.if share."""

    then_block = Body()
    else_block = OptionalBody()

    def verify(self) -> None:
        self.require(self.else_block or not self.outputs, "must have an else block if defining values")
        super().verify()


class If(Conditional, name="scf.if"):
    """Runs one of two regions, as a condition chooses.

    %r = scf.if %condition -> (f32) {
      scf.yield %x : f32
    } else {
      scf.yield %y : f32
    }
    """

    condition = Operand(BOOL)

    def known_choice(self) -> int | None:
        condition = as_int(self.condition)
        return None if condition is None else 1 - condition


class IndexSwitch(Choice, name="scf.index_switch"):
    """Runs the region whose case equals an index, or else the default one.

    %r = scf.index_switch %i -> f32
    case 2 {
      scf.yield %x : f32
    }
    default {
      scf.yield %y : f32
    }
    """

    arg = Operand(INDEX)
    cases = Property(I64_ARRAY)
    default_block = Body()
    case_regions = Regions()

    def known_choice(self) -> int | None:
        if (value := as_int(self.arg)) is None:
            return None
        return 1 + self.cases.index(value) if value in self.cases else 0

    def verify(self) -> None:
        if len(self.cases) != len(self.case_regions):
            raise self.error(f"has {len(self.case_regions)} case regions but {len(self.cases)} case values")
        self.require(len(set(self.cases)) == len(self.cases), "has a duplicate case value")
        self.require(all(len(region.blocks) == 1 for region in self.case_regions), "each case must have one block")
        super().verify()


class ExecuteRegion(RunsOnce, name="scf.execute_region"):
    """Runs its region once. That may have many blocks, so branches can stand where only one block is allowed.

    %r = scf.execute_region -> f32 {
      scf.yield %x : f32
    }
    """

    is_pure = True
    no_inline = Flag()
    outputs = Results()
    region = AnyRegion()
    format = "(-> result_types($outputs))? (no_inline $no_inline)? $region attrs"

    def can_trap(self) -> bool:
        return len(self.region.blocks) > 1  # its blocks may loop forever

    def verify(self) -> None:
        self.require(self.region.blocks, "region needs to have at least one block")
        self.require(not self.region.entry.arguments, "region cannot have any arguments")
        for block in self.region.blocks:
            if isinstance(block.last, Yield):
                check_types(self, "yielded values", block.last.values, "results", self.outputs)


def if_then(b: Builder, condition: Value, types: Sequence[Type] = (), with_else: bool = False) -> If:
    """Insert an scf.if whose blocks yield nothing yet. One with results always has an else block."""
    op = If(condition, outputs=types, then_block=Block(), else_block=Block() if with_else or types else None)
    for block in op.blocks:
        block.insert(Yield())
    return b.insert(op)
