"""Branches and assertions."""

from __future__ import annotations

from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import copy_unranked
from pyopt.conversions.to_llvm.types import has_llvm_type, llvm_type
from pyopt.dialects import cf, llvm
from pyopt.ir import Block, Region, UnrankedMemRefType, Value, i32
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
ASSERT = "pyopt.assert"
BRANCHES: dict[type[cf.Jump], type[cf.Jump]] = {cf.Branch: llvm.Br, cf.CondBranch: llvm.CondBr, cf.Switch: llvm.Switch}


def _lower_blocks(b: Lowering, region: Region) -> bool:
    """Lower the arguments of all blocks that can be branched to, or else of none, so that the branches agree."""
    if region not in b.lowered_regions:
        blocks = region.blocks[1:]
        b.lowered_regions[region] = all(has_llvm_type(value.type) for block in blocks for value in block.arguments)
        if b.lowered_regions[region]:
            for block in blocks:
                _copy_descriptors(b.at_start(block), block)
                b.lower_arguments(block)
    return b.lowered_regions[region]


def _copy_descriptors(b: Lowering, block: Block) -> None:
    """Copy the descriptor of each unranked memref that the block receives, since a loop may reuse its stack slot.

    All are first copied aside, since the block may be given its own arguments back in another order.
    """
    users = {value: list(value.users) for value in block.arguments if isinstance(value.type, UnrankedMemRefType)}
    aside = {value: copy_unranked(b, value, []) for value in users}
    for value in users:
        value.replace_uses(copy_unranked(b, aside[value], users[value]), users[value])


@RULES.on(*BRANCHES)
def lower_branch(op: cf.Jump, b: Lowering) -> Outcome:
    """cf.br, cf.cond_br, cf.switch  →  their namesakes in the llvm dialect"""
    assert op.block.parent is not None
    if not _lower_blocks(b, op.block.parent):
        return None
    if isinstance(op, cf.Switch) and len(set(op.cases)) < len(op.cases):
        # LLVM allows each case only once. The first one wins.
        first_edges = dict(reversed(list(zip(op.cases, op.edges[1:], strict=True))))
        return b.insert(cf.switch(op.flag, op.edges[0], list(first_edges.items())))
    branch = BRANCHES[type(op)].assemble(b.all_lowered(op.operands), (), segments=op.segments)
    branch.successors = op.successors
    if isinstance(op, cf.Switch) and isinstance(branch, llvm.Switch):
        dense, branch.case_operand_segments = op.case_values, op.case_operand_segments
        branch.case_values = dense and dense.replace(type=dense.type.replace(element=llvm_type(op.flag.type)))
    return b.insert(branch)


@RULES.on(cf.Assert)
def lower_assertion(op: cf.Assert, b: Lowering) -> Outcome:
    """assert c, "why"  →  if (!c) { puts("why"); abort(); }, in a helper that LLVM inlines"""
    calls.call(b, ASSERT, [op.arg, calls.string_address(b, op.msg)], define=_define_assert)
    return []


def _define_assert(b: Lowering, arguments: list[Value]) -> None:
    condition, message = arguments
    holds, fails = calls.new_block(b), calls.new_block(b)
    b.insert(llvm.CondBr(condition, true_dest=holds, false_dest=fails))
    b.at(holds).insert(llvm.Return())
    b = b.at(fails)
    calls.call(b, "puts", [message], i32)
    calls.call(b, "fflush", [b(llvm.Zero(res=llvm.ptr))], i32)  # abort would lose what is still buffered
    calls.call(b, "abort", [])
    b.insert(llvm.Unreachable())
