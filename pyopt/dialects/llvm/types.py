"""The types of the llvm dialect, and which builtin types it shares."""

from __future__ import annotations

from typing import Any

from pyopt.ir import Error, FloatType, IntegerType, Type, VectorType, element_of, i1
from pyopt.ir.attributes import quote
from pyopt.ir.constraints import FLOAT, SIGNLESS, VECTOR, Constraint, instance
from pyopt.ir.interned import Show
from pyopt.ir.types import DialectType

FLOAT_NAMES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "f80": "x86_fp80", "f128": "fp128"}
WIDEST_INTEGER = 1 << 23


class LLVMType(DialectType):
    def spell(self, show: Show) -> str:
        return f"!llvm.{self.spell_nested(show)}"

    def spell_nested(self, show: Show) -> str:
        """Inside another type of this dialect, the prefix is left out."""
        raise NotImplementedError


def _nested(type: Type, show: Show) -> str:
    return type.spell_nested(show) if isinstance(type, LLVMType) else show(type)


class VoidType(LLVMType):
    def spell_nested(self, show: Show) -> str:
        return "void"


class PointerType(LLVMType):
    address_space: int = 0

    def check(self) -> None:
        if not 0 <= self.address_space < 1 << 24:
            raise Error("an address space must fit in 24 bits")

    def spell_nested(self, show: Show) -> str:
        return f"ptr<{self.address_space}>" if self.address_space else "ptr"


class ArrayType(LLVMType):
    count: int
    element: Any

    def check(self) -> None:
        _check_members(self.element)
        if not 0 <= self.count < 1 << 63:
            raise Error("the length of an array must fit in 63 bits")

    def spell_nested(self, show: Show) -> str:
        return f"array<{self.count} x {_nested(self.element, show)}>"


class StructType(LLVMType):
    members: tuple[Any, ...]
    packed: bool = False
    name: str | None = None

    def check(self) -> None:
        _check_members(*self.members)

    def spell_nested(self, show: Show) -> str:
        name = "" if self.name is None else f"{quote(self.name)}, "
        return f"struct<{name}{'packed ' * self.packed}({', '.join(_nested(t, show) for t in self.members)})>"


class FunctionType(LLVMType):
    result: Any
    inputs: tuple[Any, ...]
    is_vararg: bool = False

    @property
    def results(self) -> tuple[Type, ...]:
        return () if self.result is void else (self.result,)

    def check(self) -> None:
        _check_members(*self.inputs, *self.results)

    def spell_nested(self, show: Show) -> str:
        inputs = [_nested(type, show) for type in self.inputs] + (["..."] if self.is_vararg else [])
        return f"func<{_nested(self.result, show)} ({', '.join(inputs)})>"


ptr, void = PointerType(), VoidType()


def is_compatible(type: Type) -> bool:
    """Whether a value of LLVM IR can have this type."""
    match type:
        case IntegerType():
            return 0 < type.width <= WIDEST_INTEGER
        case FloatType():
            return type.name in FLOAT_NAMES
        case VectorType():
            is_flat = type.rank == 1 and type.size < 1 << 32
            return is_flat and is_compatible(type.element) and not isinstance(type.element, ArrayType | StructType)
    return isinstance(type, PointerType | ArrayType | StructType)


def _check_members(*types: Type) -> None:
    for type in types:
        if not is_compatible(type):
            raise Error(f"expected an LLVM-compatible type, but got '{type}'")


def member_types(type: Type) -> list[Type]:
    """Those of a struct or an array. Any other type has none."""
    if isinstance(type, StructType):
        return list(type.members)
    return [type.element] * type.count if isinstance(type, ArrayType) else []


def member_type(aggregate: Type, position: tuple[int, ...]) -> Any:
    """The type that `position` leads to in nested arrays and structs."""
    for index in position:
        match aggregate:
            case ArrayType(count, element) if 0 <= index < count:
                aggregate = element
            case StructType(members) if 0 <= index < len(members):
                aggregate = members[index]
            case _:
                raise Error(f"position {index} is out of bounds for '{aggregate}'")
    return aggregate


def lanes(type: Type) -> Type | None:
    """The mask type of a vector, which stands for its length. A scalar has none."""
    return type.replace(element=i1) if isinstance(type, VectorType) else None


def _or_vector(element: Constraint[Any]) -> Constraint[Any]:
    return VALUE.where(f"{element.summary} or a 1-D vector of that", lambda t: element.accepts(element_of(t)))


VALUE: Constraint[Any] = Constraint("an LLVM-compatible type", is_compatible)
POINTER = instance(PointerType, "an LLVM pointer")
AGGREGATE = instance(ArrayType, "an LLVM array") | instance(StructType, "struct")
FLAT_VECTOR = VECTOR.where("a 1-D vector of an LLVM-compatible type", is_compatible)
INTEGERS, FLOATS, POINTERS = _or_vector(SIGNLESS), _or_vector(FLOAT), _or_vector(POINTER)
BOOLS = _or_vector(SIGNLESS.where("i1", lambda t: t is i1))
MASK = FLAT_VECTOR.of(BOOLS)
