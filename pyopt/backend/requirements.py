"""What a module asks of the CPU. LLVM aborts on what the target lacks, so we look first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, Type, UnrankedMemRefType, UnrankedTensorType, VectorType
from pyopt.target import Target

# By the first part of an intrinsic's name.
ARCHITECTURES = {"aarch64": "aarch64", "x86": "x86_64"}
# For llvm.call_intrinsic: the feature that intrinsics with such names need.
INTRINSIC_FEATURES = {
    r"aarch64\.sve\.": "sve",
    r"aarch64\.neon\.[su]dot": "dotprod",
    r"aarch64\.\w+\.(smmla|ummla|usmmla|usdot)": "i8mm",
    r"aarch64\.\w+\.bf(mmla|dot)": "bf16",
    r"x86\.avx512\.vpdp\w+\.512": "avx512vnni",
    r"x86\.avx512\..*\.512": "avx512f",
    r"x86\.avx2\.": "avx2",
}
# LLVM's time grows faster than a vector does, and at 65,536 lanes it aborts. The widest register has 256 lanes.
MOST_LANES, MOST_ELEMENTS = 1 << 14, 1 << 16


class Requirement(NamedTuple):
    op: Operation
    architecture: str
    features: tuple[str, ...]
    reason: str = ""


def intrinsic_name(op: Operation) -> str:
    if isinstance(op, llvm.CallIntrinsic):
        return op.intrin
    return op.intrinsic_name if isinstance(op, llvm.Intrinsic) else ""


def requirements(module: Module) -> Iterator[Requirement]:
    """Those of intrinsics come first, since they name all that is needed."""
    ops = module.walk()
    for op in ops:
        if (name := intrinsic_name(op)) and (architecture := ARCHITECTURES.get(name.split(".")[1])):
            named = (feature for pattern, feature in INTRINSIC_FEATURES.items() if re.match(rf"llvm\.{pattern}", name))
            yield Requirement(op, architecture, op.features if isinstance(op, llvm.Intrinsic) else tuple(named))
    for op in ops:
        types = [op.function_type] if isinstance(op, llvm.Func) else [result.type for result in op.results]
        if isinstance(op, llvm.VScale) or any(map(_is_scalable, types)):
            yield Requirement(op, "aarch64", ("sve",), "uses scalable vectors, and so ")


@cache
def _is_scalable(type: Type) -> bool:
    match type:
        case llvm.ArrayType(_, element):
            return _is_scalable(element)
        case llvm.StructType(members):
            return any(map(_is_scalable, members))
        case llvm.FunctionType(result, inputs):
            return any(map(_is_scalable, (result, *inputs)))
    return isinstance(type, VectorType) and bool(type.scalable)


def check_types(module: Module, target: Target) -> None:
    """Refuse values that cannot be compiled, before any time is spent on lowering them."""
    obstacle = cache(lambda type: _obstacle(type, target))
    for op in module.walk():
        arguments = [value for region in op.regions for block in region.blocks for value in block.arguments]
        for value in op.results + arguments:
            if reason := obstacle(value.type):
                raise op.error(f"cannot be compiled: '{value.type}' {reason}")


def _obstacle(type: Type, target: Target) -> str | None:
    """Why a value of this type cannot be compiled, or None if it can."""
    if isinstance(type, UnrankedMemRefType | UnrankedTensorType) and not target.has_64_bit_pointers:
        return "is unranked, which needs a target with 64-bit pointers"
    count, inner = 1, type
    while isinstance(inner, llvm.ArrayType):  # what a vector of several dimensions is lowered to
        count, inner = count * inner.count, inner.element
    if isinstance(inner, VectorType) and (
        max(inner.shape[-1:], default=1) > MOST_LANES or count * inner.size > MOST_ELEMENTS
    ):
        return (
            f"is too large; a vector may have {MOST_LANES} elements in a row, and {MOST_ELEMENTS} in all. Tile it first"
        )
    return None


def check_target(module: Module, target: Target) -> None:
    for op, architecture, features, reason in requirements(module):
        if architecture != target.architecture:
            flags = f"-mtriple={architecture}-linux-gnu" + (f" -mattr={_attributes(features)}" if features else "")
            raise op.error(f"{reason}cannot be compiled for {target.architecture}; add {flags}")
        if missing := tuple(feature for feature in features if feature not in target.features):
            raise op.error(f"{reason}needs a CPU feature that the target lacks; add -mattr={_attributes(missing)}")


def with_needed_features(module: Module, target: Target) -> Target:
    """The target with all that the module needs, unless the user has said which features there are."""
    if target.given_cpu or target.given_attributes or target.is_this_cpu:
        return target
    needed = {f for need in requirements(module) if need.architecture == target.architecture for f in need.features}
    return Target(target.triple, None, _attributes(tuple(sorted(needed))))


def _attributes(features: tuple[str, ...]) -> str:
    return ",".join(f"+{feature}" for feature in features)
