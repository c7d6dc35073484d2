"""x86's instructions for narrow products: vpdpbusd (VNNI) for unsigned by signed bytes, and pmaddwd for the rest."""

from __future__ import annotations

from functools import partial

from pyopt.conversions.dot_products.operands import NarrowInput, bitcast
from pyopt.conversions.dot_products.product import Instruction, lower_products, splat_group
from pyopt.dialects import arith, llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Value, i8, i16
from pyopt.target import Target

# By the lanes of i32 in the result: the feature that brings the instruction, and its intrinsic.
PMADDWD = {
    16: ("avx512bw", "llvm.x86.avx512.pmaddw.d.512"),
    8: ("avx2", "llvm.x86.avx2.pmadd.wd"),
    4: ("sse2", "llvm.x86.sse2.pmadd.wd"),
}


def lower_to_x86(module: Module, *, target: Target) -> None:
    """Turn each vector.contract that widens i8 or i16 to i32 into x86's vpdpbusd or pmaddwd."""
    lower_products(module, partial(_choose, target.features))


def _choose(features: frozenset[str], a: NarrowInput, b: NarrowInput) -> Instruction | str:
    if "sse2" not in features or b.is_scalable:
        return "it is not for x86"
    if a.element is i8 and a.is_unsigned != b.is_unsigned and features & {"avx512vnni", "avxvnni"}:
        lanes = 16 if "avx512vnni" in features else 8
        return Instruction(4, 1, lanes, partial(_spread_bytes, lanes), partial(_vpdpbusd, a.is_unsigned))
    if a.element is not i8 and (a.element is not i16 or a.is_unsigned or b.is_unsigned):
        return "pmaddwd takes only what fits in a signed i16"
    lanes = next(lanes for lanes, (feature, _) in PMADDWD.items() if feature in features)
    return Instruction(2, 1, lanes, partial(_spread_words, lanes), partial(_pmaddwd, b.is_unsigned))


def _spread_bytes(lanes: int, b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    return splat_group(b, a.register(row, 1, start, 4), 0, lanes)


def _spread_words(lanes: int, b: Builder, a: NarrowInput, row: int, start: int) -> Value:
    return splat_group(b, _as_words(b, a.register(row, 1, start, 2), a.is_unsigned), 0, lanes)


def _as_words(b: Builder, row: Value, is_unsigned: bool) -> Value:
    return arith.convert(b, row, row.type.replace(element=i16), is_unsigned)


def _vpdpbusd(lhs_is_unsigned: bool, b: Builder, acc: Value, lhs: Value, rhs: Value) -> Value:
    inputs = [bitcast(b, row, i8) for row in ((lhs, rhs) if lhs_is_unsigned else (rhs, lhs))]
    name = f"llvm.x86.avx512.vpdpbusd.{acc.type.size * 32}"
    return b(llvm.CallIntrinsic([acc, *inputs], intrin=name, output=acc.type))


def _pmaddwd(rhs_is_unsigned: bool, b: Builder, acc: Value, lhs: Value, rhs: Value) -> Value:
    inputs = [lhs, _as_words(b, rhs, rhs_is_unsigned)]
    return b(arith.AddI(acc, b(llvm.CallIntrinsic(inputs, intrin=PMADDWD[acc.type.size][1], output=acc.type))))
