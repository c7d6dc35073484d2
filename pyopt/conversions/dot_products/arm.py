"""Neon's and SVE's instructions for byte products: sdot and udot, and smmla, ummla and usmmla."""

from __future__ import annotations

from functools import partial

from pyopt.conversions.dot_products.operands import NarrowInput, register_type
from pyopt.conversions.dot_products.product import Instruction, lower_products, splat_group
from pyopt.dialects import arm_neon, arm_sve, llvm, ub, vector  # noqa: F401 (the Arm ops are looked up by name)
from pyopt.dialects.builtin import Module
from pyopt.ir import OPS, Builder, Value, i8, i64
from pyopt.target import Target

LANES = 4  # of i32, in 128 bits
PREFIXES = {(False, False): "s", (True, True): "u", (True, False): "us"}  # by which inputs are unsigned


def lower_to_neon(module: Module, *, target: Target) -> None:
    """Turn each vector.contract that widens bytes to i32 into Neon's mmla or dot instructions.

    It takes mmla with +i8mm, and dot with +dotprod. For a target that is not AArch64, it assumes both.
    """
    lower_products(module, partial(_choose, _features(target), False))


def lower_to_sve(module: Module, *, target: Target) -> None:
    """Turn each scalable vector.contract that widens bytes to i32 into SVE's mmla or dot instructions.

    It takes mmla if the target has +i8mm, which it assumes for a target that is not AArch64.
    """
    lower_products(module, partial(_choose, _features(target), True))


def _features(target: Target) -> frozenset[str]:
    return target.features if target.architecture == "aarch64" else frozenset({"dotprod", "i8mm"})


def _choose(features: frozenset[str], is_sve: bool, a: NarrowInput, b: NarrowInput) -> Instruction | str:
    if a.element is not i8 or b.is_scalable != is_sve:
        return f"it does not multiply {'scalable' if is_sve else 'fixed-length'} vectors of i8"
    prefix = PREFIXES.get((a.is_unsigned, b.is_unsigned))
    has_dot = (is_sve or "dotprod" in features) and prefix in ("s", "u")
    if "i8mm" in features and prefix and (a.depth > 4 or not has_dot):
        spread = _pair_in_every_segment if is_sve else _pair
        instruction = Instruction(8, 2, LANES, spread, partial(_emit, f"{prefix}mmla", is_sve))
    elif has_dot:
        spread = _group_in_every_lane if is_sve else _group_from_four
        instruction = Instruction(4, 1, LANES, spread, partial(_emit, f"{prefix}dot", is_sve))
    else:
        return "the target has no instruction for inputs of these signs; see -mattr=+dotprod,+i8mm"
    if is_sve and (b.count % LANES or not b.can_give(instruction.group)):
        return "its columns do not fill whole registers"
    return instruction


def _emit(mnemonic: str, is_sve: bool, b: Builder, acc: Value, lhs: Value, rhs: Value) -> Value:
    if mnemonic.endswith("dot"):
        lhs, rhs = rhs, lhs  # it is the second factor that can be a lane of a register
    if kind := OPS.get(f"arm_sve.{mnemonic}" if is_sve else f"arm_neon.intr.{mnemonic}"):
        return b(kind(acc, lhs, rhs))
    # MLIR has no op for Neon's udot.
    return b(llvm.CallIntrinsic([acc, lhs, rhs], intrin=f"llvm.aarch64.neon.{mnemonic}", output=acc.type))


def _pair(b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    return a.register(row, 2, start, 8)


def _pair_in_every_segment(b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    """Two rows of A, repeated in each 128 bits of a register. LLVM turns the ops for this into one ld1rqb."""
    type = register_type(16, i8, is_scalable=True)
    first = b(vector.ScalableInsert(_pair(b, a, row, start), b(ub.Poison(result=type)), pos=0))
    return b(llvm.CallIntrinsic([first, b.constant(0, i64)], intrin="llvm.aarch64.sve.dupq.lane", output=type))


def _group_from_four(b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    """Four bytes of a row of A, in every lane. Four rows share one load, since the instruction can pick a lane."""
    return splat_group(b, a.register(row - row % LANES, LANES, start, 4), row % LANES, LANES)


def _group_in_every_lane(b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    return splat_group(b, a.register(row, 1, start, 4), 0, LANES, is_scalable=True)
