"""-plan-memory: a function's temporaries share one allocation, and those whose lifetimes are apart share an offset."""

from __future__ import annotations

import math
from typing import NamedTuple

from pyopt.dialects import affine, func, memref, shaped
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Index, MemRefType, Operation, ScalarType, Value, i8
from pyopt.ir.affine import as_expr, ceildiv, dims
from pyopt.target.tile_sizes import element_size
from pyopt.transforms.utils.tidy import tidying

d0, d1 = dims(2)


class _Temporary(NamedTuple):
    allocation: memref.Alloc
    first_use: Operation
    deallocation: Operation


def plan_memory(module: Module) -> None:
    """Replace the buffers that a function allocates and frees in its entry block by views of a single one."""
    with tidying(module):
        for function in module.walk(func.Func):
            if not function.is_declaration and len(temporaries := _temporaries(function.body)) > 1:
                _share(temporaries)


def _temporaries(block: Block) -> list[_Temporary]:
    """The buffers that the block allocates and frees, in the order of their first uses."""
    found = []
    block.number()
    for op in block:
        if not isinstance(op, memref.Alloc) or not _has_known_size(op):
            continue
        users = [user.ancestor_in(block) for user in op.result.users]
        freeing = [user for user in op.result.users if isinstance(user, memref.Dealloc) and user.parent is block]
        if len(freeing) == 1 and None not in users:
            found.append(_Temporary(op, min(filter(None, users), key=lambda user: user.order), freeing[0]))
    return sorted(found, key=lambda temporary: temporary.first_use.order)


def _has_known_size(op: memref.Alloc) -> bool:
    """Whether its size can be computed when the function starts: each dynamic extent is a memref.dim of an argument."""
    type = op.result.type
    if type.layout or type.memory_space or (op.alignment or 1) > shaped.ALIGNMENT:
        return False
    is_plain = isinstance(type.element, ScalarType) and type.element.width in (1, 8, 16, 32, 64)
    measures = (size.owner for size in op.dynamic_sizes)
    is_measured = all(isinstance(m, memref.Dim) and m.source.owner is op.block and not m.can_trap() for m in measures)
    return is_plain and is_measured and math.prod(filter(None, type.shape)) < 1 << 40


def _share(temporaries: list[_Temporary]) -> None:
    """Each temporary takes the slot that was freed last, since that is the most likely to be in a cache still."""
    slots: list[list[_Temporary]] = []
    for temporary in temporaries:
        if free := [slot for slot in slots if slot[-1].deallocation.order < temporary.first_use.order]:
            max(free, key=lambda slot: slot[-1].deallocation.order).append(temporary)
        else:
            slots.append([temporary])
    last = max((temporary.deallocation for temporary in temporaries), key=lambda op: op.order)

    b, offsets = Builder(temporaries[0].first_use), list[Index]([0])
    for slot in slots:
        distinct = {(t.allocation.result.type, *t.allocation.dynamic_sizes): t.allocation for t in slot}
        sizes = [_size(b, allocation) for allocation in distinct.values()]
        offsets.append(affine.apply(b, d0 + d1, [offsets[-1], affine.maximum(b, dims(len(sizes)), sizes)]))
    whole = shaped.allocate(b, MemRefType, offsets[-1:], i8)
    Builder(last).after(last).insert(memref.Dealloc(whole))
    for slot, offset in zip(slots, offsets, strict=False):
        for allocation, first_use, deallocation in slot:
            at = Builder(first_use, allocation.location)
            view = memref.View(whole, at.index(offset), allocation.dynamic_sizes, result=allocation.result.type)
            allocation.replace_with([at(view)])
            deallocation.erase()


def _size(b: Builder, op: memref.Alloc) -> Index:
    """Its bytes, rounded up to keep the next slot aligned. The extents are measured anew, since `b` may be earlier."""
    extents: list[Index] = []
    for size in op.mixed_sizes:
        measure = size.owner if isinstance(size, Value) else None
        extents.append(shaped.dim(b, measure.source, measure.axis or 0) if isinstance(measure, memref.Dim) else size)
    count = math.prod(dims(len(extents)), start=as_expr(element_size(op.result)))
    return affine.apply(b, ceildiv(count, shaped.ALIGNMENT) * shaped.ALIGNMENT, extents)
