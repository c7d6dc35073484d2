"""Allocating, copying and casting the memrefs that stand for tensors."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import arith, func, memref, scf, shaped
from pyopt.ir import (
    Builder,
    FunctionType,
    MemRefType,
    Operation,
    ShapedType,
    TensorType,
    Type,
    UnrankedMemRefType,
    UnrankedTensorType,
    Value,
    index,
    types_of,
)
from pyopt.ir.types import compatible_shapes, row_major_strides

TENSOR_TYPES = (TensorType, UnrankedTensorType)


def is_tensor(value: Value) -> bool:
    return isinstance(value.type, TENSOR_TYPES)


def _mentions_tensors(type: Type) -> bool:
    if isinstance(type, FunctionType):
        return any(map(_mentions_tensors, type.inputs + type.results))
    return isinstance(type, TENSOR_TYPES)


def touches_tensors(op: Operation) -> bool:
    """Whether it takes or gives tensors, or its blocks do."""
    arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
    types = (op.signature,) if isinstance(op, func.Func) else types_of(op.operands + op.results)
    return any(map(_mentions_tensors, types + types_of(arguments)))


def buffer_type(tensor: Any, strided: bool = False) -> Any:
    """The memref for a tensor of this type: contiguous, or with any strides."""
    if not isinstance(tensor, ShapedType):
        return UnrankedMemRefType(tensor.element)
    plain = MemRefType(tensor.shape, tensor.element)
    return memref.any_strides(plain) if strided else plain


def is_contiguous(type: Type) -> bool:
    """Whether it is known to be in row-major order at offset 0."""
    if not isinstance(type, MemRefType) or type.strided is None:
        return False
    strides = row_major_strides(type.shape)
    return type.layout is None or (None not in strides and (type.strided.offset, type.strided.strides) == (0, strides))


def always_casts(source: Any, target: Any) -> bool:
    """Whether a memref of one type always has the layout and memory space of another."""
    if source is target:
        return True
    if not memref.Cast.connects(source, target):
        return False
    if not isinstance(source, MemRefType) or not isinstance(target, MemRefType):
        return not isinstance(target, MemRefType)
    if target.layout is None or source.strided is None or target.strided is None:
        return is_contiguous(source)
    pairs = zip(
        (source.strided.offset, *source.strided.strides), (target.strided.offset, *target.strided.strides), strict=True
    )
    return all(wanted in (None, known) for known, wanted in pairs)


def shaped_as(b: Builder, buffer: Value, tensor: Any) -> Value:
    """The buffer under a type that says as much about its shape as the tensor type does."""
    type = buffer.type
    if not isinstance(tensor, ShapedType):
        return shaped.cast(b, buffer, UnrankedMemRefType(type.element, type.memory_space))
    if not isinstance(type, MemRefType):
        return shaped.cast(b, buffer, buffer_type(tensor, strided=True).replace(memory_space=type.memory_space))
    if not compatible_shapes(type.shape, tensor.shape):  # casts that cannot both hold, in code that must never run
        unranked = shaped_as(b, buffer, UnrankedTensorType(type.element))
        return shaped_as(b, unranked, tensor)
    return shaped.cast(b, buffer, type.replace(shape=tensor.shape))


def allocate_like(b: Builder, buffer: Value) -> Value:
    """A new contiguous buffer of the same shape."""
    type = buffer.type
    if isinstance(type, MemRefType):
        return shaped.allocate_as(b, buffer_type(type), shaped.sizes(b, buffer))
    # Unranked: count the elements, allocate that many, and give them the shape.
    rank = b(memref.Rank(buffer))
    shape = shaped.allocate(b, MemRefType, [rank], index)
    loop = scf.for_loop(b, 0, rank, 1, [b.index(1)])
    inside = b.at(loop.body.terminator)
    extent = inside(memref.Dim(buffer, loop.induction_variable))
    inside.insert(memref.Store(extent, shape, [loop.induction_variable]))
    loop.body.terminator.set_operands([inside(arith.MulI(loop.iter_args[0], extent))])
    flat = shaped.allocate(b, MemRefType, loop.results, type.element)
    result = b(memref.Reshape(flat, shape, result=buffer_type(type)))
    b.insert(memref.Dealloc(shape))
    return result


def copy(b: Builder, source: Value, target: Value) -> None:
    if source is not target:
        b.insert(memref.Copy(source, target))
