"""Canonical patterns for tensors and memrefs. Most make types say what is known, and push the casts towards users."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import bufferization, memref, shaped, tensor
from pyopt.dialects.shaped import reshapes, view_patterns  # noqa: F401 (they register theirs)
from pyopt.dialects.shaped.building import cast, take_slice, uncast
from pyopt.dialects.shaped.extents import DimOf, dim, known, trace
from pyopt.dialects.shaped.ops import overrun, same_indices
from pyopt.ir import Builder, Dialect, Index, MemRefType, Operation, Value, split_indices
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("tensor")  # they serve memrefs too


def _known(mixed: Sequence[Index]) -> list[Index]:
    return list(map(known, mixed))


def _known_window(op: shaped.Slice, whole: Value, sizes: Sequence[Index]) -> list[list[Index]] | None:
    """The offsets, sizes and strides with constants as numbers, if that or `whole` is news and all is in bounds."""
    window = [_known(op.mixed_offsets), _known(sizes), _known(op.mixed_strides)]
    is_new = whole is not op.whole or window != [op.mixed_offsets, op.mixed_sizes, op.mixed_strides]
    in_bounds = overrun(whole.type.shape, *(split_indices(mixed)[0] for mixed in window)) is None
    return window if is_new and in_bounds else None


@DIALECT.pattern(shaped.Dim)
def ask_producer(op: shaped.Dim, b: Builder) -> Outcome:
    """dim (alloc n), 0  →  n"""
    if op.axis is None or trace(op.source, op.axis) == DimOf(op.source, op.axis):
        return None
    return b.index(dim(b, op.source, op.axis))


@DIALECT.pattern(shaped.Cast)
def skip_inner_cast(op: shaped.Cast, b: Builder) -> Outcome:
    """cast (cast x)  →  cast x"""
    inner = op.source.owner
    if not isinstance(inner, type(op)) or not op.connects(inner.source.type, op.result.type):
        return None
    op.source = inner.source
    return op


@DIALECT.pattern(
    *(shaped.Dim, shaped.Rank, tensor.Extract, memref.Load, memref.Store, memref.Prefetch),
    *(memref.Copy, memref.Dealloc, memref.ExtractAlignedPointerAsIndex, memref.ExtractStridedMetadata),
)
def absorb_casts(op: Operation, b: Builder) -> Outcome:
    """load (cast m)  →  load m,  when m's type says more"""
    operands = [
        value if at == 0 and isinstance(op, memref.Store) else uncast(value) for at, value in enumerate(op.operands)
    ]
    if operands == op.operands or (isinstance(op, shaped.Dim) and operands[0].type.rank == 0):
        return None
    if isinstance(op, memref.Copy) and not shaped.could_match(operands[0].type, operands[1].type):
        return None
    op.set_operands(operands)
    return op


@DIALECT.pattern(shaped.Sized, memref.View)
def make_sizes_static(op: shaped.Sized | memref.View, b: Builder) -> Outcome:
    """alloc(%c4) : memref<?xf32>  →  cast (alloc() : memref<4xf32>)"""
    type = op.result.type
    if (isinstance(op, bufferization.AllocTensor) and op.copy) or (isinstance(type, MemRefType) and type.layout):
        return None
    shape, dynamic = split_indices(_known(op.mixed_sizes))
    if shape == type.shape:
        return None
    new = op.remade(types=[type.replace(shape=shape)])
    setattr(new, "sizes" if isinstance(op, memref.View) else "dynamic_sizes", dynamic)
    return cast(b, b(new), type)


@DIALECT.pattern(tensor.ExtractSlice, memref.SubView)
def sharpen_slice(op: shaped.Slice, b: Builder) -> Outcome:
    """slice (cast x)[%c0] [%c4] [1]  →  cast (slice x[0] [4] [1])"""
    whole = uncast(op.source)
    if (window := _known_window(op, whole, op.mixed_sizes)) is None:
        return None
    offsets, sizes, strides = window
    return cast(b, take_slice(b, whole, offsets, sizes, strides, op.dropped_dims), op.result.type)


@DIALECT.pattern(tensor.Insertion)
def sharpen_insertion(op: tensor.Insertion, b: Builder) -> Outcome:
    """insert_slice (cast s) into (cast t)[%c0] [%n] [1]  →  cast (insert_slice s into t[0] [4] [1])"""
    source, dest, sizes = uncast(op.source), uncast(op.dest), _known(op.mixed_sizes)
    for position, extent in zip(op.kept_dims, source.type.shape, strict=True):
        if extent is not None and isinstance(sizes[position], int) and extent != sizes[position]:
            return None
        sizes[position] = sizes[position] if extent is None else extent
    if (window := _known_window(op, dest, sizes)) is None:
        return None
    shape = split_indices(sizes[position] for position in op.kept_dims)[0]
    source = cast(b if op.results else b.at(op.parent_op or op), source, source.type.replace(shape=shape))
    new = b.insert(op.of([source, dest], *window))
    return [cast(b, result, op.result.type) for result in new.results]


@DIALECT.pattern(tensor.InsertSlice, tensor.Insert)
def skip_overwritten(op: tensor.InsertSlice | tensor.Insert, b: Builder) -> Outcome:
    """insert y into (insert x into t[i])[i]  →  insert y into t[i]"""
    match op, op.dest.owner:
        case tensor.InsertSlice(), tensor.InsertSlice() as inner if inner.is_at(op):
            op.dest = inner.dest
        case tensor.Insert(), tensor.Insert() as first if same_indices(first.indices, op.indices):
            op.dest = first.dest
        case _:
            return None
    return op


@DIALECT.pattern(tensor.Pad)
def sharpen_padding(op: tensor.Pad, b: Builder) -> Outcome:
    """pad (cast t) low[%c1] high[%c2]  →  cast (pad t low[1] high[2])"""
    source, low, high = uncast(op.source), _known(op.mixed_low), _known(op.mixed_high)
    if (source, low, high) == (op.source, op.mixed_low, op.mixed_high):
        return None
    new, type = op.remade(), op.result.type
    new.source = source
    (new.static_low, new.low), (new.static_high, new.high) = split_indices(low), split_indices(high)
    pairs = zip(new.padded_shape, type.shape, strict=True)
    new.result.type = type.replace(shape=tuple(old if extent is None else extent for extent, old in pairs))
    if not tensor.Cast.connects(new.result.type, type):
        new.erase()
        return None
    return cast(b, b(new), type)


@DIALECT.pattern(tensor.Extract)
def compute_element(op: tensor.Extract, b: Builder) -> Outcome:
    """extract (generate { yield f(i) })[j]  →  f(j)"""
    source = op.tensor.owner
    if not isinstance(source, tensor.Generate) or len(op.tensor.users) > 1 or source.all_effects():
        return None
    return b.copy_body(source.body, op.indices)


@DIALECT.pattern(memref.Allocation)
def erase_unread_buffer(op: memref.Allocation, b: Rewriter) -> Outcome:
    """An allocation that is only stored to and freed  →  nothing"""
    users = op.result.users
    if not users or not all(_only_fills_or_frees(user, op.result) for user in users):
        return None
    for user in list(users):
        b.set_operands(user, [])
        user.erase()
    return op


def _only_fills_or_frees(op: Operation, buffer: Value) -> bool:
    return isinstance(op, memref.Dealloc) or (isinstance(op, memref.Store) and op.value is not buffer)


@DIALECT.pattern(memref.Copy)
def erase_idle_copy(op: memref.Copy, b: Builder) -> Outcome:
    """copy m, m  →  nothing,  and so does a copy of no elements"""
    is_empty = any(isinstance(value.type, MemRefType) and 0 in value.type.shape for value in op.operands)
    return [] if is_empty or op.source is op.target else None


@DIALECT.pattern(memref.ExtractStridedMetadata)
def use_static_metadata(op: memref.ExtractStridedMetadata, b: Builder) -> Outcome:
    """An offset, size or stride that the type gives  →  a constant"""
    type = op.source.type
    assert type.strided is not None
    facts = (None, type.strided.offset, *type.shape, *type.strided.strides)
    if not any(result.users for result, fact in zip(op.results, facts, strict=True) if fact is not None):
        return None
    source = op.source
    if isinstance(inner := source.owner, memref.Cast) and getattr(inner.source.type, "strided", None):
        source = inner.source  # what the cast adds is now in the constants
    results = b.insert(op.remade([source])).results
    return [result if fact is None else b.index(fact) for result, fact in zip(results, facts, strict=True)]


@DIALECT.pattern(memref.MemorySpaceCast)
def cast_space_once(op: memref.MemorySpaceCast, b: Builder) -> Outcome:
    """memory_space_cast (memory_space_cast m)  →  memory_space_cast m"""
    if not isinstance(inner := op.source.owner, memref.MemorySpaceCast):
        return None
    return b(memref.MemorySpaceCast(inner.source, result=op.result.type))
