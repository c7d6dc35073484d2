"""Buffers that last as long as the program."""

from __future__ import annotations

from itertools import product
from operator import mul

from pyopt.conversions.strided_metadata import Layout
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import make_memref
from pyopt.conversions.to_llvm.types import has_llvm_type, llvm_type
from pyopt.dialects import llvm, memref
from pyopt.ir import Block, ComplexType, DenseElements, MemRefType, TensorType
from pyopt.ir.attributes import part_type
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(memref.Global)
def lower_global(op: memref.Global, b: Lowering) -> Outcome:
    """memref.global  →  llvm.mlir.global, of one flat array"""
    if not has_llvm_type(op.type):
        return None
    offset, strides = _global_layout(op.type)
    reaches = [(size - 1) * stride for size, stride in zip(op.type.static_shape, strides, strict=True)]
    first, last = (offset + sum(end(reach, 0) for reach in reaches) for end in (min, max))
    op.require(first >= 0 or not op.type.size, "has a layout that reaches before the start of its memory")
    count, dense = last + 1 if op.type.size else 0, None
    if isinstance(op.initial_value, DenseElements) and count:
        dense = _flat(_scattered(op.initial_value, op.type, count))
    contents = dense.type if dense else MemRefType((count,), op.type.element)
    type = llvm.ArrayType(contents.size, llvm_type(contents.element))
    lowered = llvm.Global(sym_name=op.sym_name, global_type=type, value=dense, constant=op.constant)
    lowered.alignment = op.alignment
    lowered.linkage = "external" if op.is_public or op.initial_value is None else "private"
    if op.initial_value and not dense:
        initializer = b.at(lowered.regions[0].insert(Block()))
        initializer.insert(llvm.Return(initializer(llvm.Zero(res=type))))
    calls.replace_symbol(b, op, lowered)
    return []


def _global_layout(type: MemRefType) -> tuple[int, list[int]]:
    """The offset and the strides. Each dynamic stride gets a value that keeps the elements from overlapping."""
    assert type.strided is not None
    given, sizes = type.strided.strides, type.static_shape
    span = 1 + sum(abs(stride or 0) * (size - 1) for stride, size in zip(given, sizes, strict=True))
    strides = []
    for stride, size in zip(given[::-1], sizes[::-1], strict=True):
        strides.append(span if stride is None else stride)
        span *= size if stride is None else 1
    return type.strided.offset or 0, strides[::-1]


def _scattered(dense: DenseElements, type: MemRefType, count: int) -> DenseElements:
    """The `count` elements that the memory holds, with zeros where the layout has gaps."""
    data = dense.data
    if type.layout and not dense.is_splat:
        (offset, strides), width = _global_layout(type), len(data) // type.size
        slots = [bytes(width)] * count
        for number, position in enumerate(product(*map(range, type.static_shape))):
            slots[offset + sum(map(mul, position, strides))] = data[number * width : (number + 1) * width]
        data = b"".join(slots)
    return DenseElements(TensorType((count,), dense.type.element), data)


def _flat(dense: DenseElements) -> DenseElements:
    """As a row of plain numbers, of which a complex one is two."""
    count, data = dense.type.size, dense.data
    if isinstance(dense.type.element, ComplexType):
        if dense.is_splat:  # its two parts may differ, so the row is no splat
            data *= count
        count *= 2
    return DenseElements.from_data(TensorType((count,), llvm_type(part_type(dense.type.element))), data)


@RULES.on(memref.GetGlobal)
def lower_get_global(op: memref.GetGlobal, b: Lowering) -> Outcome:
    type: MemRefType = op.result.type
    address, (offset, strides) = b(llvm.AddressOf(global_name=op.symbol)), _global_layout(type)
    return make_memref(b, type, address, address, Layout(offset, type.static_shape, strides))
