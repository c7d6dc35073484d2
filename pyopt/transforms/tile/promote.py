"""Copies of tiles in buffers of their own."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.bounds import upper_bound
from pyopt.dialects import linalg, memref, scf, shaped
from pyopt.ir import Builder, Index, MemRefType, Operation, TensorType, Type, Value


def scratch_buffer(first: Operation, last: Operation, sizes: Sequence[Index], element: Type) -> Value:
    """A buffer that lasts from one op to another of its block. If its size is bounded, loops around them share one."""
    b, whole = Builder(first), list(sizes)
    bounds = [bound for size in sizes if (bound := upper_bound(size)) is not None]
    if len(bounds) == len(sizes):
        whole = [*bounds]
        while isinstance(loop := first.parent_op, scf.For):
            first = last = loop
    buffer = shaped.allocate(b.at(first), MemRefType, whole, element)
    b.after(last).insert(memref.Dealloc(buffer))
    return buffer if whole == list(sizes) else shaped.take_slice(b, buffer, [0] * len(sizes), sizes)


def promote(op: linalg.Structured, positions: Sequence[int]) -> linalg.Structured:
    """op(tile)  →  copy(tile, buffer); op(buffer), and for an output also copy(buffer, tile)"""
    b, operands, first_output = Builder(op), [*op.inputs, *op.outputs], len(op.inputs)
    for at in positions:
        tile = operands[at]
        sizes = shaped.sizes(b, tile)
        if isinstance(tile.type, TensorType):
            operands[at] = b(linalg.copy(tile, shaped.allocate(b, TensorType, sizes, tile.type.element)))
            continue
        operands[at] = scratch_buffer(op, op, sizes, tile.type.element)
        b.insert(linalg.copy(tile, operands[at]))
        if at >= first_output:
            b.after(op).insert(linalg.copy(operands[at], tile))
    promoted = b.insert(op.on(operands[:first_output], operands[first_output:]))
    op.replace_with([shaped.cast(b, new, old.type) for new, old in zip(promoted.results, op.results, strict=True)])
    return promoted
