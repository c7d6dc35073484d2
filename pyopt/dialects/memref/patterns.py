"""The canonical patterns of the memref dialect, beyond those that it shares with tensor."""

from __future__ import annotations

from pyopt.dialects import func, memref
from pyopt.dialects.memref.layouts import static_metadata
from pyopt.dialects.shaped import cast, patterns  # noqa: F401 (the shared patterns are tried first)
from pyopt.ir import AffineMap, Builder, Dialect, MemRefType, Operation, Type, Value, as_int
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("memref")


@DIALECT.pattern(memref.Allocation)
def erase_unread_buffer(op: memref.Allocation, b: Rewriter) -> Outcome:
    """An allocation that is only stored to and freed  →  nothing"""
    users = op.result.users
    if not users or not all(_only_fills_or_frees(user, op.result) for user in users):
        return None
    for user in list(users):
        b.erase(user)
    return op


def _only_fills_or_frees(op: Operation, buffer: Value) -> bool:
    return isinstance(op, memref.Dealloc) or (isinstance(op, memref.Store) and op.value is not buffer)


@DIALECT.pattern(memref.Copy)
def erase_needless_copy(op: memref.Copy, b: Builder) -> Outcome:
    """copy m, m  →  nothing,  and likewise a copy of no elements"""
    is_empty = any(isinstance(value.type, MemRefType) and 0 in value.type.shape for value in op.operands)
    return [] if is_empty or op.source is op.target else None


@DIALECT.pattern(memref.AllocaScope)
def inline_needless_scope(op: memref.AllocaScope, b: Builder) -> Outcome:
    """alloca_scope { a }  →  a,  if it puts nothing on the stack, or the function ends there anyway"""
    if isinstance(op.next, func.Return) or not op.walk(memref.Alloca):
        return b.move_body(op.body, [])
    return None


# Views.


@DIALECT.pattern(memref.ExtractStridedMetadata)
def use_static_metadata(op: memref.ExtractStridedMetadata, b: Builder) -> Outcome:
    """An offset, size or stride that the type gives  →  a constant"""
    source = op.source
    numbers = (None, *static_metadata(source.type))  # one for each result
    if not any(result.users for result, number in zip(op.results, numbers, strict=True) if number is not None):
        return None
    if isinstance(inner := source.owner, memref.Cast) and _is_strided(inner.source.type):
        source = inner.source  # what the cast adds is now in the constants
    results = b.insert(op.remade([source])).results
    return [result if number is None else b.index(number) for result, number in zip(results, numbers, strict=True)]


def _is_strided(type: Type) -> bool:
    return isinstance(type, MemRefType) and type.strided is not None


@DIALECT.pattern(memref.ReinterpretCast)
def reinterpret_underlying_buffer(op: memref.ReinterpretCast, b: Builder) -> Outcome:
    """reinterpret_cast (subview m)  →  reinterpret_cast m,  and one that repeats the layout of m  →  m"""
    inner = op.source.owner
    if isinstance(inner, memref.ReinterpretCast | memref.Cast | memref.SubView):
        op.source = inner.source
        return op
    if isinstance(inner, memref.ExtractStridedMetadata):
        if op.operands[1:] == inner.results[1:] and memref.Cast.connects(inner.source.type, op.result.type):
            return cast(b, inner.source, op.result.type)
        if _repeats_static_layout(op, inner.source):
            op.source = inner.source
            return op
    return cast(b, op.source, op.result.type) if _repeats_static_layout(op, op.source) else None


def _repeats_static_layout(op: memref.ReinterpretCast, buffer: Value) -> bool:
    if not _is_strided(buffer.type) or not memref.Cast.connects(buffer.type, op.result.type):
        return False
    given = tuple(map(as_int, op.mixed_offsets + op.mixed_sizes + op.mixed_strides))
    return None not in given and given == static_metadata(buffer.type)


@DIALECT.pattern(memref.MemorySpaceCast)
def cast_space_once(op: memref.MemorySpaceCast, b: Builder) -> Outcome:
    """memory_space_cast (memory_space_cast m)  →  memory_space_cast m"""
    if not isinstance(inner := op.source.owner, memref.MemorySpaceCast):
        return None
    return b(memref.MemorySpaceCast(inner.source, result=op.result.type))


@DIALECT.pattern(memref.Transpose)
def transpose_once(op: memref.Transpose, b: Builder) -> Outcome:
    """transpose (transpose m)  →  transpose m"""
    if not isinstance(inner := op.source.owner, memref.Transpose):
        return None
    op.permutation = AffineMap.projection(len(op.source_dims), [inner.source_dims[dim] for dim in op.source_dims])
    op.source = inner.source
    return op


@DIALECT.pattern(memref.View)
def skip_whole_view(op: memref.View, b: Builder) -> Outcome:
    """view m[0], as the same type  →  m"""
    return op.source if op.source.type is op.result.type and not op.sizes and as_int(op.byte_shift) == 0 else None
