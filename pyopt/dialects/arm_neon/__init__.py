"""The arm_neon dialect: widening multiplications on 64-bit and 128-bit registers."""

from __future__ import annotations

from pyopt.dialects.common.arm import ArmIntrinsic, Instruction, MultiplyAccumulate
from pyopt.ir import Operand, Result, VectorType, bf16, f32, i8, i16, i32, i64
from pyopt.ir.constraints import VECTOR

MULL = {VectorType((n,), a): VectorType((n,), b) for n, a, b in ((8, i8, i16), (4, i16, i32), (2, i32, i64))}
DOT = {VectorType((4 * n,), i8): VectorType((n,), i32) for n in (4, 2)}
DOT_2D = {VectorType((n, 4), i8): VectorType((n,), i32) for n in (4, 2)}
MMLA = {VectorType((16,), i8): VectorType((4,), i32)}
BFMMLA = {VectorType((8,), bf16): VectorType((4,), f32)}
BOTH_TYPES = "operands attrs : type($src1) , type($src2) to one_type($result, $acc)"


class SMull(ArmIntrinsic, name="arm_neon.intr.smull"):
    """The products of signed lanes, at twice their width.

    %r = arm_neon.intr.smull %a, %b : vector<8xi8> to vector<8xi16>
    """

    instruction = Instruction("smull", "mull", MULL, ("neon",))
    src1 = Operand(VECTOR)
    src2 = Operand(VECTOR)
    result = Result(VECTOR)
    format = "operands attrs : one_type(operands) to type($result)"


class Sdot(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.sdot"):
    """Adds to each lane the dot product of four signed bytes from each factor.

    %r = arm_neon.intr.sdot %acc, %a, %b : vector<16xi8>, vector<16xi8> to vector<4xi32>
    """

    instruction = Instruction("sdot", "dot", DOT, ("neon", "dotprod"))
    format = BOTH_TYPES


class Sdot2d(MultiplyAccumulate, name="arm_neon.2d.sdot"):
    """Adds to each lane the dot product of a row of four signed bytes from each factor.

    %r = arm_neon.2d.sdot %acc, %a, %b : vector<4x4xi8>, vector<4x4xi8> to vector<4xi32>
    """

    instruction = Sdot.instruction._replace(typings=DOT_2D)
    format = BOTH_TYPES


class Smmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.smmla"):
    """Adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of signed bytes.

    %r = arm_neon.intr.smmla %acc, %a, %b : vector<16xi8> to vector<4xi32>
    """

    instruction = Instruction("smmla", "mmla", MMLA, ("neon", "i8mm"))


class Ummla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.ummla"):
    """Adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of unsigned bytes.

    %r = arm_neon.intr.ummla %acc, %a, %b : vector<16xi8> to vector<4xi32>
    """

    instruction = Instruction("ummla", "mmla", MMLA, ("neon", "i8mm"))


class Usmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.usmmla"):
    """Adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of unsigned and signed bytes.

    %r = arm_neon.intr.usmmla %acc, %a, %b : vector<16xi8> to vector<4xi32>
    """

    instruction = Instruction("usmmla", "mmla", MMLA, ("neon", "i8mm"))


class Bfmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_neon.intr.bfmmla"):
    """Adds to a 2x2 matrix the product of 2x4 and 4x2 matrices of bf16.

    %r = arm_neon.intr.bfmmla %acc, %a, %b : vector<8xbf16> to vector<4xf32>
    """

    instruction = Instruction("bfmmla", "mmla", BFMMLA, ("neon", "bf16"))
