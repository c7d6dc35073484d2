"""Spells out memref ops that do a lot at once, in terms of simpler ones."""

from __future__ import annotations

from pyopt.conversions.index_builder import IndexBuilder
from pyopt.dialects import arith, memref, scf, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index, MemRefType, Type, index
from pyopt.ir.types import product
from pyopt.rewrite import Outcome, Rules, apply_rules

RESHAPES, COPIES = Rules(), Rules()


def expand_memref(module: Module) -> None:
    """Rewrite memref.reshape of a known rank as memref.reinterpret_cast."""
    apply_rules(module, RESHAPES, IndexBuilder)


def copies_to_loops(module: Module) -> None:
    """Turn each memref.copy that is not of one run of elements into loops, which LLVM can vectorize."""
    apply_rules(module, COPIES)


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
