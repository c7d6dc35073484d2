"""The arm_sve dialect: widening multiplications on scalable registers."""

from __future__ import annotations

from pyopt.dialects.common.arm import ArmIntrinsic, Instruction, MultiplyAccumulate
from pyopt.ir import ScalarType, VectorType, bf16, f32, i8, i16, i32, i64


def register(element: ScalarType) -> VectorType:
    """The type that fills a register: vscale times 128 bits."""
    return VectorType((128 // element.width,), element, frozenset({0}))


DOT = {register(i8): register(i32), register(i16): register(i64)}
MMLA = {register(i8): register(i32)}
BFMMLA = {register(bf16): register(f32)}


class Portable(MultiplyAccumulate):
    """The form that users write. It lowers to the `intr` op of the same instruction.

    %r = {name} %acc, %a, %b : vector<[16]xi8> to vector<[4]xi32>
    """


class Sdot(Portable, name="arm_sve.sdot"):
    """Adds to each lane the dot product of four signed numbers from each factor."""

    instruction = Instruction("sdot", "dot", DOT, ("sve",))


class Udot(Portable, name="arm_sve.udot"):
    """Adds to each lane the dot product of four unsigned numbers from each factor."""

    instruction = Instruction("udot", "dot", DOT, ("sve",))


class Smmla(Portable, name="arm_sve.smmla"):
    """In each 128 bits, adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of signed bytes."""

    instruction = Instruction("smmla", "mmla", MMLA, ("sve", "i8mm"))


class Ummla(Portable, name="arm_sve.ummla"):
    """In each 128 bits, adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of unsigned bytes."""

    instruction = Instruction("ummla", "mmla", MMLA, ("sve", "i8mm"))


class Usmmla(Portable, name="arm_sve.usmmla"):
    """In each 128 bits, adds to a 2x2 matrix the product of 2x8 and 8x2 matrices of unsigned and signed bytes."""

    instruction = Instruction("usmmla", "mmla", MMLA, ("sve", "i8mm"))


class Bfmmla(MultiplyAccumulate, ArmIntrinsic, name="arm_sve.intr.bfmmla"):
    """In each 128 bits, adds to a 2x2 matrix the product of 2x4 and 4x2 matrices of bf16.

    %r = arm_sve.intr.bfmmla %acc, %a, %b : vector<[8]xbf16> to vector<[4]xf32>
    """

    instruction = Instruction("bfmmla", "mmla", BFMMLA, ("sve", "bf16"))


class Lowered(MultiplyAccumulate, ArmIntrinsic):
    """The form of `arm_sve.{mnemonic}` that stands for LLVM's intrinsic.

    %r = "{name}"(%acc, %a, %b) : (vector<[4]xi32>, vector<[16]xi8>, vector<[16]xi8>) -> vector<[4]xi32>
    """

    format = None

    @classmethod
    def mnemonic(cls) -> str:
        """For the docstring."""
        return cls.instruction.mnemonic


class SdotIntr(Lowered, name="arm_sve.intr.sdot"):
    instruction = Sdot.instruction


class UdotIntr(Lowered, name="arm_sve.intr.udot"):
    instruction = Udot.instruction


class SmmlaIntr(Lowered, name="arm_sve.intr.smmla"):
    instruction = Smmla.instruction


class UmmlaIntr(Lowered, name="arm_sve.intr.ummla"):
    instruction = Ummla.instruction


class UsmmlaIntr(Lowered, name="arm_sve.intr.usmmla"):
    instruction = Usmmla.instruction


INTRINSICS = {kind.instruction.mnemonic: kind for kind in (SdotIntr, UdotIntr, SmmlaIntr, UmmlaIntr, UsmmlaIntr)}
