"""The arm_sve dialect: widening multiplications on scalable registers."""

from __future__ import annotations

from pyopt.dialects.arm import ArmIntrinsic, Instruction, MultiplyAccumulate
from pyopt.ir import ScalarType, VectorType, bf16, f32, i8, i16, i32, i64


def register(element: ScalarType) -> VectorType:
    """The type that fills a register: vscale times 128 bits."""
    return VectorType((128 // element.width,), element, frozenset({0}))


DOT = {register(i8): register(i32), register(i16): register(i64)}
MMLA = {register(i8): register(i32)}
BFMMLA = {register(bf16): register(f32)}


class Portable(MultiplyAccumulate):
    """The form that users write. It lowers to the `intr` op of the same instruction."""


class Sdot(Portable, name="arm_sve.sdot"):
    instruction = Instruction("sdot", "dot", DOT, ("sve",))


class Udot(Portable, name="arm_sve.udot"):
    instruction = Instruction("udot", "dot", DOT, ("sve",))


class Smmla(Portable, name="arm_sve.smmla"):
    instruction = Instruction("smmla", "mmla", MMLA, ("sve", "i8mm"))


class Ummla(Portable, name="arm_sve.ummla"):
    instruction = Instruction("ummla", "mmla", MMLA, ("sve", "i8mm"))


class Usmmla(Portable, name="arm_sve.usmmla"):
    instruction = Instruction("usmmla", "mmla", MMLA, ("sve", "i8mm"))


class Bfmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.bfmmla"):
    instruction = Instruction("bfmmla", "mmla", BFMMLA, ("sve", "bf16"))


class SdotIntr(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.sdot"):
    instruction = Sdot.instruction


class UdotIntr(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.udot"):
    instruction = Udot.instruction


class SmmlaIntr(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.smmla"):
    instruction = Smmla.instruction


class UmmlaIntr(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.ummla"):
    instruction = Ummla.instruction


class UsmmlaIntr(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.usmmla"):
    instruction = Usmmla.instruction


INTRINSICS = {kind.instruction.mnemonic: kind for kind in (SdotIntr, UdotIntr, SmmlaIntr, UmmlaIntr, UsmmlaIntr)}
