"""The LLVM type that stands for each of MLIR's. Pointers and indices have 64 bits, and all memory is one space."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any

from pyopt.dialects import llvm
from pyopt.ir import (
    ComplexType,
    CustomType,
    Error,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    Type,
    UnrankedMemRefType,
    VectorType,
    i64,
)

Position = tuple[int, ...]  # of a member, in nested structs and arrays


def llvm_type(type: Type) -> Any:
    if (lowered := _lowered(type)) is None:
        raise Error(f"type '{type}' has no counterpart in LLVM")
    return lowered


def has_llvm_type(type: Type) -> bool:
    return _lowered(type) is not None


@cache
def _lowered(type: Type) -> Type | None:
    lowered = type
    match type:
        case CustomType() if inner := type.representation():
            return _lowered(inner)
        case IntegerType() | IndexType():
            lowered = IntegerType(type.width)
        case FloatType() if not llvm.is_compatible(type):
            lowered = IntegerType(type.width)  # a float that LLVM lacks can still be stored and moved
        case ComplexType() if has_llvm_type(type.element):
            lowered = llvm.StructType((llvm_type(type.element),) * 2)
        case VectorType() if has_llvm_type(type.element) and type.scalable <= {type.rank - 1}:
            return _rows(type)
        case MemRefType() if has_llvm_type(type.element) and type.strided:
            extents = (llvm.ArrayType(type.rank, i64),) * 2 if type.rank else ()
            lowered = llvm.StructType((llvm.ptr, llvm.ptr, i64, *extents))
        case UnrankedMemRefType() if has_llvm_type(type.element):
            lowered = llvm.StructType((i64, llvm.ptr))
        case FunctionType() if all(map(has_llvm_type, type.inputs + type.results)):
            lowered = llvm.ptr
    return lowered if llvm.is_compatible(lowered) else None


def llvm_row_type(type: VectorType) -> VectorType:
    """The type of one row of an n-D vector, along its last dimension. LLVM has only 1-D vectors."""
    return VectorType(type.shape[-1:] or (1,), llvm_type(type.element), frozenset({0} if type.scalable else ()))


def _rows(type: VectorType) -> Type | None:
    nested: Type = llvm_row_type(type)
    if not llvm.is_compatible(nested):
        return None
    for extent in reversed(type.shape[:-1]):
        nested = llvm.ArrayType(extent, nested)
    return nested


@cache
def part_positions(type: Type) -> list[Position]:
    """Where the fields of a memref, or the rows of an n-D vector, lie in its LLVM type. Other types have no parts."""
    match type:
        case MemRefType():
            return [(0,), (1,), (2,), *product((3, 4), range(type.rank))]
        case UnrankedMemRefType():
            return [(0,), (1,)]
        case VectorType() if type.rank > 1:
            return list(product(*map(range, type.shape[:-1])))
    return []


def is_memref(type: Type) -> bool:
    return isinstance(type, MemRefType | UnrankedMemRefType)
