"""Builds the builtin types from their rules in types.lark. Each type prints itself."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from pyopt.ir import (
    AffineMap,
    Attribute,
    ComplexType,
    CustomAttribute,
    DialectAttr,
    DictionaryAttr,
    Error,
    FloatType,
    FunctionType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Shape,
    StridedLayout,
    StringAttr,
    TensorType,
    Type,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    index,
)
from pyopt.ir.floats import FORMATS
from pyopt.ir.types import NoneType, TupleType
from pyopt.syntax.tree import builds

SIMPLE_SHAPED = re.compile(r"(memref|tensor|vector)<((?:\d++x|\?x)*+)(\w++)>")

builds("complex_type")(ComplexType)


@builds("SCALAR_TYPE")
@lru_cache(256)
def _scalar_type(text: str) -> Type:
    if text in FORMATS:
        return FloatType(text)
    if text in ("index", "none"):
        return index if text == "index" else NoneType()
    if not (integer := re.fullmatch(r"([su]?)i(\d{1,9})", text)):
        raise Error(f"unknown float type '{text}'")
    return IntegerType(int(integer[2]), integer[1])  # type: ignore[arg-type]


@builds("tuple_type")
def _tuple_type(members: list[Type]) -> Type:
    return TupleType(tuple(members))


@builds("function_type")
def _function_type(inputs: list[Type], results: list[Type]) -> Type:
    return FunctionType(tuple(inputs), tuple(results))


@lru_cache(4096)
def _extent(text: str) -> Any:
    if text == "?":
        return None
    if len(text) > 19 or int(text) >= 2**63:
        raise Error("this extent does not fit in 64 bits")
    return int(text)


@builds("MEMREF_SHAPE", "TENSOR_SHAPE")
@lru_cache(4096)
def _shape(text: str) -> Shape | None:
    """None if it is unranked."""
    extents = re.findall(r"\d+|[?*]", text)
    if "*" in extents:
        if len(extents) > 1:
            raise Error("'*' stands for the whole shape")
        return None
    return tuple(map(_extent, extents))


@builds("SIMPLE_SHAPED")
@lru_cache(4096)
def _simple_shaped(text: str) -> Type:
    if not (found := SIMPLE_SHAPED.fullmatch(text)):
        raise Error("expected a shaped type")
    container, extents, name = found.groups()
    if container == "vector":
        return _vector_type(extents, _scalar_type(name))
    shape = tuple(map(_extent, extents.split("x")[:-1]))
    return (
        TensorType(shape, _scalar_type(name), None)
        if container == "tensor"
        else MemRefType(shape, _scalar_type(name), None, None)
    )


@builds("vector_type")
def _vector_type(opening: str, element: Type) -> Type:
    if "?" in opening:
        raise Error("a vector's extents must be static")
    extents = re.findall(r"(\[?)\s*(\d+)", opening)
    scalable = frozenset(dim for dim, (bracket, _) in enumerate(extents) if bracket)
    return VectorType(tuple(_extent(digits) for _, digits in extents), element, scalable)


@builds("tensor_type")
def _tensor_type(shape: Shape | None, element: Type, encoding: Attribute | None) -> Type:
    if shape is None and encoding:
        raise Error("an unranked tensor cannot have an encoding")
    return UnrankedTensorType(element) if shape is None else TensorType(shape, element, encoding)


@builds("memref_type")
def memref_type(shape: Shape | None, element: Type, *extras: Attribute) -> Type:
    layout = space = None
    for extra in extras:
        if space is not None:
            raise Error("expected the memory space to be last in a memref type")
        if isinstance(extra, AffineMap | StridedLayout):
            layout = extra
        elif isinstance(extra, IntegerAttr | StringAttr | DictionaryAttr | DialectAttr | CustomAttribute):
            space = extra
        else:
            raise Error(f"'{extra}' is neither a layout nor a memory space")
    if isinstance(space, IntegerAttr) and space.value == 0:
        space = None
    if shape is None:
        if layout:
            raise Error("an unranked memref cannot have a layout")
        return UnrankedMemRefType(element, space)
    is_identity = isinstance(layout, AffineMap) and layout.is_identity and layout.num_dims == len(shape)
    return MemRefType(shape, element, None if is_identity else layout, space)
