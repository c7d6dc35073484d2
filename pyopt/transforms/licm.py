"""Loop-invariant code motion."""

from __future__ import annotations

from pyopt.dialects.builtin import Module
from pyopt.ir import Operation
from pyopt.ir.interfaces.loops import Loop


def hoist_invariants(module: Module) -> None:
    """Move what is the same in every iteration out of its loops.

    A loop may not run at all, so an op stays if it touches memory or can trap, as a division by a variable can.
    """
    speculatable: dict[Operation, bool] = {}

    def is_speculatable(op: Operation) -> bool:
        if op not in speculatable:
            inner = (inner for region in op.regions for block in region.blocks for inner in block)
            speculatable[op] = not op.effects() and not op.can_trap() and all(map(is_speculatable, inner))
        return speculatable[op]

    for loop in reversed(module.walk(Loop)):  # inner ones first
        blocks = [region.entry for region in loop.regions]
        for op in (op for block in blocks for op in block.ops[:-1]):
            if any(operand.block in blocks for operand in op.operands) or not is_speculatable(op):
                continue
            if not (op.regions and any(value.block in blocks for value in op.captured_values())):
                op.move_before(loop)
