"""The arm_neon dialect: widening multiplications on 64-bit and 128-bit registers."""

from __future__ import annotations

from pyopt.dialects.arm import ArmIntrinsic, Instruction, MultiplyAccumulate
from pyopt.ir import Operand, Result, VectorType, bf16, f32, i8, i16, i32, i64
from pyopt.ir.constraints import VECTOR

MULL = {VectorType((n,), a): VectorType((n,), b) for n, a, b in ((8, i8, i16), (4, i16, i32), (2, i32, i64))}
DOT = {VectorType((4 * n,), i8): VectorType((n,), i32) for n in (4, 2)}
DOT_2D = {VectorType((n, 4), i8): VectorType((n,), i32) for n in (4, 2)}
MMLA = {VectorType((16,), i8): VectorType((4,), i32)}
BFMMLA = {VectorType((8,), bf16): VectorType((4,), f32)}


class SMull(ArmIntrinsic, name="arm_neon.intr.smull"):
    instruction = Instruction("smull", "mull", MULL, ("neon",))
    src1 = Operand(VECTOR)
    src2 = Operand(VECTOR)
    result = Result(VECTOR)


class Sdot(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.sdot"):
    instruction = Instruction("sdot", "dot", DOT, ("neon", "dotprod"))


class Sdot2d(MultiplyAccumulate, name="arm_neon.2d.sdot"):
    instruction = Sdot.instruction._replace(typings=DOT_2D)


class Smmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.smmla"):
    instruction = Instruction("smmla", "mmla", MMLA, ("neon", "i8mm"))


class Ummla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.ummla"):
    instruction = Instruction("ummla", "mmla", MMLA, ("neon", "i8mm"))


class Usmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.usmmla"):
    instruction = Instruction("usmmla", "mmla", MMLA, ("neon", "i8mm"))


class Bfmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.bfmmla"):
    instruction = Instruction("bfmmla", "mmla", BFMMLA, ("neon", "bf16"))
