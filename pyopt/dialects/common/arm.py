"""What the arm_neon and arm_sve dialects share: each op is one instruction, described by one row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from pyopt.dialects import llvm
from pyopt.ir import Operand, Operation, Result, Type, VectorType
from pyopt.ir.constraints import VECTOR

Typings = dict[VectorType, VectorType]  # for each type that the two factors may have, the result's type


class Instruction(NamedTuple):
    """The form says which products go into a lane of the result:

    mull   lane i is src1[i] * src2[i], at twice the width.
    dot    lane i is acc[i] plus the dot product of the i-th groups of four.
    mmla   each 128 bits hold a 2x2 matrix acc, and matrices src1 and src2 of two rows: acc + src1 * transpose(src2).
    """

    mnemonic: str
    form: Literal["mull", "dot", "mmla"]
    typings: Typings
    features: tuple[str, ...]  # as -mattr spells them, without the +

    @property
    def signed(self) -> tuple[bool, bool]:
        """Whether each of the two factors is read as signed."""
        if self.mnemonic.startswith("us"):
            return False, True
        return (False, False) if self.mnemonic.startswith("u") else (True, True)


class ArmOp(Operation):
    """An op for one multiplying instruction. Its last two operands are the factors."""

    is_pure = True
    instruction: ClassVar[Instruction]

    def infer_types(self) -> Sequence[Type]:
        return [self.instruction.typings[self.operands[-1].type]]

    def verify(self) -> None:
        *accumulators, src1, src2 = self.operands
        typings = self.instruction.typings
        self.require(src1.type is src2.type, "needs two factors of the same type")
        if src1.type not in typings:
            raise self.error(f"multiplies {' or '.join(map(str, typings))}, but got '{src1.type}'")
        if any(value.type is not typings[src1.type] for value in (*accumulators, self.result)):
            raise self.error(f"gives '{typings[src1.type]}' for factors of type '{src1.type}'")


class MultiplyAccumulate(ArmOp):
    acc = Operand(VECTOR)
    src1 = Operand(VECTOR)
    src2 = Operand(VECTOR)
    result = Result(VECTOR)
    format: ClassVar[str | None] = "operands attrs : one_type($src1, $src2) to one_type($result, $acc)"


class ArmIntrinsic(ArmOp, llvm.Intrinsic):
    """An op that stands among those of the llvm dialect, and becomes a call in LLVM IR."""

    def __init_subclass__(cls, name: str = "") -> None:
        super().__init_subclass__(name)
        if not name:
            return
        mnemonic, form, _, cls.features = cls.instruction
        # The types that LLVM wants in the intrinsic's name: none, the result's and a factor's, or only the result's.
        if mnemonic == "bfmmla":
            cls.overloaded = ()
        else:
            cls.overloaded = (0, 2) if "neon" in cls.features and form != "mull" else (0,)

    @property
    def intrinsic_name(self) -> str:
        return f"llvm.aarch64.{self.dialect.removeprefix('arm_')}.{self.instruction.mnemonic}"
