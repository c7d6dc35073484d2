"""The older forms of the llvm dialect, and a printer for its spelling of 2020. Typed pointers are in pointers.py."""

from __future__ import annotations

import re
from typing import Any, NoReturn

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.llvm.attributes import FASTMATH, OVERFLOW_FLAGS
from pyopt.dialects.llvm.syntax.instructions import read_insert_value
from pyopt.dialects.llvm.types import FLAT_VECTOR, FLOAT_NAMES, LLVMType
from pyopt.ir import (
    OPS,
    Attribute,
    Builder,
    Error,
    FloatType,
    IntegerAttr,
    IntegerType,
    Operation,
    Type,
    VectorType,
    scalar,
)
from pyopt.ir.codecs import BOOL, I32
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES, Outcome, completes, old_notation, renamed, upgrades
from pyopt.syntax.legacy.vector import TYPED_POSITION, Position
from pyopt.syntax.printer import Printer, print_generic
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
# The attributes of intrinsics that were their last operands.
SETTINGS = {
    "abs": ["is_int_min_poison"],
    **{name: ["is_zero_poison"] for name in ("ctlz", "cttz")},
    **{name: ["isVolatile"] for name in ("memcpy", "memmove", "memset")},
    "prefetch": ["rw", "hint", "cache"],
}

OLD_ATTRIBUTES["#llvm.fastmath<>"] = FASTMATH.encode("none")
for number, flags in OVERFLOW_FLAGS.items():
    OLD_ATTRIBUTES[f"#llvm.overflow<{flags}>"] = I32.encode(number)
for old, new in INTRINSICS.items():
    renamed(old, new)


@old_notation("old_scalar", "the scalar types of the llvm dialect")
def _scalar(text: str) -> Type:
    name = text.removeprefix("!llvm.")
    return FLOATS.get(name) or IntegerType(int(name[1:]))


@old_notation("old_vector", "the vector types of the llvm dialect")
def _vector(opening: str, element: Type) -> Type:
    return VectorType(tuple(map(int, re.findall(r"\d+", opening))), element, frozenset([0] if "?" in opening else []))


@builds("OLD_QUOTED")
def _refuse_quoted(_: str) -> NoReturn:
    raise Error("quoted LLVM types have no equivalent in MLIR 22; a pointer, for one, is now just !llvm.ptr")


def _numbers(position: Position) -> list[int]:
    """Each had a type, as in [0 : index]."""
    numbers = [at for at, _ in position if isinstance(at, int)]
    if len(numbers) < len(position):
        raise Error("expected a position of numbers")
    return numbers


@reads("old_extract_form", llvm.ExtractValue, spelled=["llvm.extractvalue"], before=TYPED_POSITION)
def read_old_extract_value(r: Reader, kind: Kind, name: Name, position: Position, type: Type) -> Operation:
    return kind(r.value(name, type), position=_numbers(position))


@reads("old_insert_form", llvm.InsertValue, spelled=["llvm.insertvalue"], before=TYPED_POSITION)
def read_old_insert_value(
    r: Reader, kind: Kind, value: Name, into: Name, position: Position, _: Type | None, type: Type
) -> Operation:
    return read_insert_value(r, kind, value, into, _numbers(position), type)


@completes(llvm.Call, llvm.CallIntrinsic)
def count_arguments(op: Operation, b: Builder) -> Outcome:
    """it had no operand bundles"""
    if op.segments:
        return None
    op.segments = (len(op.operands), 0)
    return op


@upgrades(Module)
def type_variadic_calls(module: Module, b: Builder) -> None:
    """A call of a variadic function did not give that function's type."""
    types = {op.properties.get("sym_name"): op.properties.get("function_type") for op in module.body}
    for call in module.walk(llvm.Call):
        type = types.get(call.callee)
        if isinstance(type, llvm.FunctionType) and type.is_vararg and not call.var_callee_type:
            call.var_callee_type = type
            call.remark(f"was upgraded to say vararg({type})")


@completes(*(OPS[f"llvm.intr.{name}"] for name in SETTINGS))
def take_settings(op: Operation, b: Builder) -> Outcome:
    """its last operands, which had to be constants, are attributes today"""
    keys = SETTINGS[op.name.removeprefix("llvm.intr.")]
    count = len(op.operand_fields)
    if len(op.operands) != count + len(keys):
        return None
    for key, setting in zip(keys, op.operands[count:], strict=True):
        if not isinstance(setting.constant, IntegerAttr):
            raise op.error(f"has an equivalent in MLIR 22 only if its operand for '{key}' is a constant")
        op.absorb({key: scalar(setting.constant.value, setting.type)})
    op.set_operands(op.operands[:count])
    return op


@upgrades(OPS["llvm.intr.vector.reduce.fadd"], OPS["llvm.intr.vector.reduce.fmul"])
def allow_reassociation(op: Operation, b: Builder) -> Outcome:
    """'reassoc' is one of its fast-math flags today"""
    if "reassoc" not in op.attributes:
        return None
    if BOOL.decode(op.attributes.pop("reassoc")):
        op.properties["fastmath_flags"] = "reassoc"
    return op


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

    def form_of(self, kind: type[Operation], default_dialect: str) -> tuple[str, Any]:
        name, printer = super().form_of(kind, default_dialect)

        def print_old(p: Printer, op: Operation) -> str:
            if op.name in OLD_NAMES:
                return print_generic(p, op).replace(op.name, OLD_NAMES[op.name], 1)
            if op.dialect != "llvm" and ".intr." not in op.name and not isinstance(op, Module):
                raise op.error("is not in the llvm dialect, which is all that has a 2020 spelling; add -lower-to-llvm")
            text = print_generic(p, op) if (rest := printer(p, op)) is None else name + rest
            if isinstance(op, llvm.ShuffleVector) and not p.options.generic:
                return f"{text.rstrip()}, {p[op.v2.type]}"
            return text.replace(op.name, "llvm.mlir.undef", 1) if op.name == "llvm.mlir.poison" else text

        return "", print_old


def _spell_nested(type: Attribute) -> str:
    if isinstance(type, VectorType):
        return f"vec<{'? x ' * bool(type.scalable)}{type.size} x {_spell_nested(type.element)}>"
    return type.spell_nested(_spell_nested) if isinstance(type, LLVMType) else str(type)
