"""Lowers Arm ops to their `intr` forms, which stand among the ops of the llvm dialect."""

from __future__ import annotations

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.dialects import arm_neon, arm_sve, llvm
from pyopt.ir import Value
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(arm_sve.Portable)
def lower_sve(op: arm_sve.Portable, b: Lowering) -> Outcome:
    """arm_sve.sdot  →  arm_sve.intr.sdot"""
    return b(arm_sve.INTRINSICS[op.instruction.mnemonic](*op.operands))


@RULES.on(arm_neon.Sdot2d)
def flatten_sdot(op: arm_neon.Sdot2d, b: Lowering) -> Outcome:
    """arm_neon.2d.sdot  →  arm_neon.intr.sdot, with the rows of each factor joined"""

    def joined(rows: list[Value]) -> Value:
        if len(rows) == 1:
            return rows[0]
        halves = joined(rows[: len(rows) // 2]), joined(rows[len(rows) // 2 :])
        return b(llvm.ShuffleVector(*halves, mask=tuple(range(2 * halves[0].type.size))))

    return b(arm_neon.Sdot(op.acc, joined(b.unpacked(op.src1)), joined(b.unpacked(op.src2))))
