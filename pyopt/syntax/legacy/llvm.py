"""The llvm dialect as it was spelt in 2020: read, and printed on request."""

from __future__ import annotations

import re
from typing import Any, NoReturn

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.llvm.types import FLAT_VECTOR, FLOAT_NAMES, LLVMType
from pyopt.ir import Attribute, Error, FloatType, IntegerType, Operation, Type, VectorType
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.generic import print_generic
from pyopt.syntax.legacy.names import renamed
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, builds

FLOATS = {old: FloatType(name) for name, old in FLOAT_NAMES.items()}
INTRINSICS = {
    "llvm_neon.smull": "arm_neon.intr.smull",
    "llvm_sve.vscale": "llvm.intr.vscale",
    **{f"llvm_sve.{name}": f"arm_sve.intr.{name}" for name in ("sdot", "udot", "smmla", "ummla")},
}
OLD_NAMES = {new: old for old, new in INTRINSICS.items()}
TWO_TYPES = r"[^]\n]*\][^:\n]*:[^,\n/]*>\s*,"

for old, new in INTRINSICS.items():
    renamed(old, new)


@builds("OLD_SCALAR", "OLD_FLOAT")
def _scalar(text: str) -> Type:
    name = text.removeprefix("!llvm.")
    return FLOATS.get(name) or IntegerType(int(name[1:]))


@builds("old_vector")
def _vector(opening: str, element: Type) -> Type:
    return VectorType(tuple(map(int, re.findall(r"\d+", opening))), element, frozenset([0] if "?" in opening else []))


@builds("OLD_POINTER")
def _refuse_pointer(_: str) -> NoReturn:
    raise Error("typed pointers and quoted LLVM types have no twin in MLIR 22; a pointer is now just !llvm.ptr")


@reads("old_shuffle_form", llvm.ShuffleVector, spelled=["llvm.shufflevector"], before=TWO_TYPES)
def read_old_shuffle(
    r: Reader, kind: Kind, first: Name, second: Name, mask: list[tuple[Any, Any]], type: Type, second_type: Type
) -> Operation:
    if second_type is not type or not all(isinstance(lane, int) for lane, _ in mask):
        raise Error("expected a mask of numbers, and two vectors of one type")
    return kind(*r.values([first, second], r.expect(type, FLAT_VECTOR)), mask=[lane for lane, _ in mask])


class Printer2020(Printer):
    """Prints a module of the llvm dialect with the types and intrinsic names of the Neon and SVE RFC."""

    def __missing__(self, item: Any) -> str:
        if isinstance(item, FloatType):
            return f"!llvm.{FLOAT_NAMES[item.name]}" if item.name in FLOAT_NAMES else item.name
        if isinstance(item, IntegerType | VectorType | LLVMType):
            return f"!llvm.{_spell_nested(item)}"
        return str(item) if isinstance(item, Attribute) else super().__missing__(item)

    def op_without_results(self, op: Operation) -> str:
        if op.name in OLD_NAMES:
            return print_generic(self, op).replace(op.name, OLD_NAMES[op.name], 1)
        if op.dialect != "llvm" and ".intr." not in op.name and not isinstance(op, Module):
            raise op.error("is not in the llvm dialect, which is all that has a 2020 spelling; add -lower-to-llvm")
        text = super().op_without_results(op)
        if isinstance(op, llvm.ShuffleVector) and not self.options.generic:
            return f"{text.rstrip()}, {self[op.v2.type]}"
        return text.replace(op.name, "llvm.mlir.undef", 1) if op.name == "llvm.mlir.poison" else text


def _spell_nested(type: Attribute) -> str:
    if isinstance(type, VectorType):
        return f"vec<{'? x ' * bool(type.scalable)}{type.size} x {_spell_nested(type.element)}>"
    return type.spell_nested(_spell_nested) if isinstance(type, LLVMType) else str(type)
