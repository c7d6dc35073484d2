"""Builds the types in types_llvm.lark. Each type prints itself."""

from __future__ import annotations

from types import EllipsisType
from typing import TypeVar

from pyopt.dialects import llvm
from pyopt.ir import Error, Type
from pyopt.ir.codecs import one_of
from pyopt.syntax.tree import builds

T = TypeVar("T")

builds("llvm_void")(llvm.VoidType)
builds("llvm_pointer")(lambda space: llvm.PointerType(space or 0))
builds("llvm_ellipsis")(lambda: ...)
builds("LLVM_ARRAY", "LLVM_NESTED_ARRAY")(lambda text: int(text[text.index("<") + 1 : -1]))
builds("llvm_array")(llvm.ArrayType)


@builds("llvm_struct")
def _struct(name: str | None, packed: str | None, members: list[Type]) -> Type:
    return llvm.StructType(tuple(members), bool(packed and one_of(packed, ["packed"])), name)


@builds("llvm_function")
def _function(result: Type, inputs: list[Type | EllipsisType]) -> Type:
    fixed, is_vararg = split_ellipsis(inputs)
    return llvm.FunctionType(result, tuple(fixed), is_vararg)


def split_ellipsis(items: list[T | EllipsisType]) -> tuple[list[T], bool]:
    """The fixed parameters, and whether more may follow."""
    if ... in items[:-1]:
        raise Error("'...' must come after all other arguments")
    return [item for item in items if not isinstance(item, EllipsisType)], ... in items
