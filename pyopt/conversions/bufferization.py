"""The small steps that MLIR's pipelines take before and after bufferizing."""

from __future__ import annotations

from pyopt.dialects import arith, bufferization, memref, scf, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, MemRefType, Value, i1, index, split_indices
from pyopt.rewrite import Outcome, Rules, apply_rules
from pyopt.transforms.buffers.freeing import and_not, free_if, same_buffer

EMPTIES, CLONES, DEALLOCS = Rules(), Rules(), Rules()


def empty_to_alloc_tensor(module: Module) -> None:
    """Rewrite tensor.empty as bufferization.alloc_tensor."""
    apply_rules(module, EMPTIES)


def bufferization_to_memref(module: Module) -> None:
    """Rewrite bufferization.clone as an allocation and a copy, and bufferization.dealloc as memref.dealloc."""
    apply_rules(module, CLONES + DEALLOCS)


def lower_deallocations(module: Module) -> None:
    """Rewrite bufferization.dealloc as memref.dealloc, under conditions that compare the buffers' addresses."""
    apply_rules(module, DEALLOCS)


@DEALLOCS.on(bufferization.Dealloc)
def free_unless_retained(op: bufferization.Dealloc, b: Builder) -> Outcome:
    """dealloc (m) if (c) retain (r)  →  if (c and m is not r) { memref.dealloc m },  giving (c and m is r)"""
    results = [b.constant(0, i1) for _ in op.retained]
    to_free: list[tuple[Value, Value]] = []  # each buffer, and whether to free it
    for buffer, condition in zip(op.memrefs, op.conditions, strict=True):
        must_free = condition
        for at, retained in enumerate(op.retained):
            same = same_buffer(b, buffer, retained)
            results[at] = b(arith.OrI(results[at], b(arith.AndI(condition, same))))
            must_free = and_not(b, must_free, same)
        for earlier, is_freed in to_free:
            must_free = and_not(b, must_free, b(arith.AndI(is_freed, same_buffer(b, buffer, earlier))))
        to_free.append((buffer, must_free))
    for buffer, must_free in to_free:
        free_if(b, buffer, must_free)
    return results


@EMPTIES.on(tensor.Empty)
def allocate_empty(op: tensor.Empty, b: Builder) -> Outcome:
    """tensor.empty(n)  →  alloc_tensor(n)"""
    return b(bufferization.AllocTensor(op.dynamic_sizes, result=op.result.type))


@CLONES.on(bufferization.Clone)
def allocate_and_copy(op: bufferization.Clone, b: Builder) -> Outcome:
    """clone m  →  c = alloc; copy m, c"""
    source, type = op.operands[0], op.result.type
    if not isinstance(source.type, MemRefType):
        return _clone_unranked(op, b)
    shape, sizes = split_indices(shaped.sizes(b, source))
    fresh = source.type.replace(shape=shape, layout=None)
    if not memref.Cast.connects(fresh, type):
        layout = type.strided
        if layout is None or not all(stride is not None and stride >= 0 for stride in layout.strides):
            raise op.error("cannot be lowered: a new buffer cannot be given its result's layout")
        fresh = fresh.replace(layout=layout.replace(offset=layout.offset or 0))
    copy = b(memref.Alloc(sizes, result=fresh))
    b.insert(memref.Copy(source, copy))
    return shaped.cast(b, copy, type)


def _clone_unranked(op: bufferization.Clone, b: Builder) -> Outcome:
    """Allocates a 1-D buffer with as many elements, and reshapes it to the source's shape."""
    source = op.operands[0]
    rank = b(memref.Rank(source))
    shape = b(memref.Alloca([rank], result=MemRefType((None,), index)))
    loop = scf.for_loop(b, 0, rank, 1, [b.index(1)])
    inner = b.at(loop.body.terminator)
    size = inner(memref.Dim(source, loop.induction_variable))
    inner.insert(memref.Store(size, shape, [loop.induction_variable]))
    loop.body.terminator.set_operands([inner(arith.MulI(loop.iter_args[0], size))])
    flat_type = MemRefType((None,), source.type.element, None, source.type.memory_space)
    flat = b(memref.Alloc(loop.results, result=flat_type))
    copy = b(memref.Reshape(flat, shape, result=source.type))
    b.insert(memref.Copy(source, copy))
    return shaped.cast(b, copy, op.result.type)
