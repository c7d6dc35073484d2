"""Spells out memref ops that do a lot at once, in terms of simpler ones."""

from __future__ import annotations

from functools import partial
from typing import Annotated

from pyopt.conversions.index_builder import IndexBuilder
from pyopt.dialects import arith, memref, scf, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index, MemRefType, StridedLayout, Type, Value, index
from pyopt.ir.types import product
from pyopt.rewrite import Outcome, Rules, apply_rules

RESHAPES, COPIES, REALLOCS, DMAS = Rules(), Rules(), Rules(), Rules()


def expand_memref(module: Module) -> None:
    """Rewrite memref.reshape of a known rank as memref.reinterpret_cast."""
    apply_rules(module, RESHAPES, IndexBuilder)


def copies_to_loops(module: Module) -> None:
    """Turn each memref.copy that is not of one run of elements into loops, which LLVM can vectorize."""
    apply_rules(module, COPIES)


def expand_realloc(
    module: Module, *, emit_deallocs: Annotated[bool, "free the old buffer; otherwise a later pass has to"] = True
) -> None:
    """Rewrite memref.realloc as an allocation, a copy and a deallocation."""
    apply_rules(module, Rules([(memref.Realloc, partial(move_to_new_buffer, frees=emit_deallocs))]))


def is_contiguous(type: Type) -> bool:
    """Whether a memref's elements are known to follow each other in row-major order."""
    if not isinstance(type, MemRefType) or type.strided is None:
        return False
    return type.layout is None or all(
        type.shape[dim] == 1 or (stride is not None and stride == product(type.shape[dim + 1 :]))
        for dim, stride in enumerate(type.strided.strides)
    )


@RESHAPES.on(memref.Reshape)
def reinterpret_reshape(op: memref.Reshape, b: IndexBuilder) -> Outcome:
    """reshape m(shape)  →  reinterpret_cast m to sizes [shape[0], shape[1]], strides [shape[1], 1]"""
    type = op.result.type
    if not isinstance(type, MemRefType) or not isinstance(op.source.type, MemRefType):
        return None
    sizes: list[Index] = [
        arith.convert(b, b(memref.Load(op.shape, [b.index(dim)])), index, unsigned=True) if extent is None else extent
        for dim, extent in enumerate(type.shape)
    ]
    return b(memref.ReinterpretCast.of([op.source], [0], sizes, b.row_major(sizes), result=type))


@COPIES.on(memref.Copy)
def copy_by_elements(op: memref.Copy, b: Builder) -> Outcome:
    """copy a, b  →  for i, j: b[i, j] = a[i, j]"""
    types = op.source.type, op.target.type
    if all(map(is_contiguous, types)) or not all(isinstance(type, MemRefType) for type in types):
        return None
    indices = []
    for size in shaped.sizes(b, op.source if op.source.type.is_static else op.target):
        loop = scf.for_loop(b, 0, size, 1)
        indices.append(loop.induction_variable)
        b = b.at(loop.body.terminator)
    b.insert(memref.Store(b(memref.Load(op.source, indices)), op.target, indices))
    return []


@REALLOCS.on(memref.Realloc)
def move_to_new_buffer(op: memref.Realloc, b: Builder, frees: bool = True) -> Outcome:
    """realloc m  →  a new buffer, with a copy of as much of m as fits"""
    new = b(memref.Alloc(op.operands[1:], alignment=op.alignment, result=op.result.type))
    lengths = b.indices([shaped.dim(b, op.source, 0), op.dynamic_size or op.result.type.size])
    common = b(arith.MinUI(*lengths))
    b.insert(memref.Copy(*(shaped.take_slice(b, buffer, [0], [common]) for buffer in (op.source, new))))
    if frees:
        b.insert(memref.Dealloc(op.source))
    return new


@DMAS.on(memref.DmaStart)
def copy_at_once(op: memref.DmaStart, b: Builder) -> Outcome:
    """dma_start a[i], b[j], n  →  a copy between two rows of n elements

    With a stride, one copy moves the whole chunks as the rows of a matrix, and a second moves what is left over.
    """
    source, target, count, _, striding = op.parts()
    sides = op.strided_sides()
    buffers, starts = (source[0], target[0]), [_position(b, *source), _position(b, *target)]
    if striding:
        stride, chunk = striding
        rows, steps = b(arith.DivUI(count, chunk)), [stride if is_strided else chunk for is_strided in sides]
        both = zip(buffers, starts, steps, strict=True)
        b.insert(memref.Copy(*(_view(b, buffer, start, [step], [rows, chunk]) for buffer, start, step in both)))
        starts = [_advanced(b, start, rows, step) for start, step in zip(starts, steps, strict=True)]
        count = b(arith.RemUI(count, chunk))
    return b.insert(memref.Copy(*(_view(b, *side, [], [count]) for side in zip(buffers, starts, strict=True))))


@DMAS.on(memref.DmaWait)
def drop_wait(op: memref.DmaWait, b: Builder) -> Outcome:
    """The copy was done when it started."""
    return []


def _advanced(b: Builder, position: Value, count: Value, stride: Value) -> Value:
    return b(arith.AddI(position, b(arith.MulI(count, stride))))


def _position(b: Builder, buffer: Value, indices: list[Value]) -> Value:
    """How many elements into the underlying memory an element lies."""
    metadata = b.insert(memref.ExtractStridedMetadata(buffer))
    position: Value = metadata.offset
    for at, stride in zip(indices, metadata.strides, strict=True):
        position = _advanced(b, position, at, stride)
    return position


def _view(b: Builder, buffer: Value, start: Value, outer_strides: list[Value], sizes: list[Value]) -> Value:
    """A view of the underlying memory whose rows are contiguous."""
    layout = StridedLayout((*[None] * len(outer_strides), 1), None)
    type = buffer.type.replace(shape=(None,) * len(sizes), layout=layout)
    return b(memref.ReinterpretCast.of([buffer], [start], sizes, [*outer_strides, 1], result=type))
