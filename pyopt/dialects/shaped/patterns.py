"""The canonical patterns that serve tensors and memrefs alike.

Most put what is known into an op's types, and cast its result back to the old type. Its users then absorb that cast.
"""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import bufferization, memref, tensor
from pyopt.dialects.common.tensor_memref import Cast, Dim, Rank, Sized, Slice, could_match, overrun
from pyopt.dialects.shaped import reshape_patterns  # noqa: F401 (it registers its own)
from pyopt.dialects.shaped.building import cast, take_slice, uncast
from pyopt.dialects.shaped.extents import dim, is_extent, known, trace
from pyopt.ir import Builder, Dialect, Index, MemRefType, Operation, Value, split_indices
from pyopt.ir.interfaces.shape import DimOf
from pyopt.rewrite import Outcome

DIALECT = Dialect("memref")  # a pattern needs one dialect, and these serve tensors too


def all_known(mixed: Sequence[Index]) -> list[Index]:
    """The list with numbers in place of its constants."""
    return [known(each) for each in mixed]


def more_static_window(op: Slice, whole: Value, sizes: Sequence[Index]) -> list[list[Index]] | None:
    """The offsets, sizes and strides for a new slice of `whole`, with numbers in place of constants.

    None if that slice would be the same as `op`, or would be out of bounds.
    """
    window = [all_known(op.mixed_offsets), all_known(sizes), all_known(op.mixed_strides)]
    is_new = whole is not op.whole or window != [op.mixed_offsets, op.mixed_sizes, op.mixed_strides]
    in_bounds = overrun(whole.type.shape, *(split_indices(mixed)[0] for mixed in window)) is None
    return window if is_new and in_bounds else None


@DIALECT.pattern(Dim)
def ask_producer(op: Dim, b: Builder) -> Outcome:
    """dim (alloc n), 0  →  n"""
    if op.axis is None or trace(op.source, op.axis) == DimOf(op.source, op.axis):
        return None
    return b.index(dim(b, op.source, op.axis))


@DIALECT.pattern(Cast)
def skip_inner_cast(op: Cast, b: Builder) -> Outcome:
    """cast (cast x)  →  cast x"""
    inner = op.source.owner
    if not isinstance(inner, type(op)) or not op.connects(inner.source.type, op.result.type):
        return None
    op.source = inner.source
    return op


@DIALECT.pattern(Dim, Rank, tensor.Extract, memref.Load, memref.Store, memref.Prefetch, memref.Copy, memref.Dealloc)
@DIALECT.pattern(memref.ExtractAlignedPointerAsIndex, memref.ExtractStridedMetadata)
def absorb_casts(op: Operation, b: Builder) -> Outcome:
    """load (cast m)  →  load m,  when m's type says more"""
    operands = [uncast(value) for value in op.operands]
    if isinstance(op, memref.Store):
        operands[0] = op.value  # it may be a memref too, but must keep the type of the elements
    if operands == op.operands or (isinstance(op, Dim) and operands[0].type.rank == 0):
        return None
    if isinstance(op, memref.Copy) and not could_match(operands[0].type, operands[1].type):
        return None
    op.set_operands(operands)
    return op


@DIALECT.pattern(Sized, memref.View)
def make_sizes_static(op: Sized | memref.View, b: Builder) -> Outcome:
    """alloc(%c4) : memref<?xf32>  →  cast (alloc() : memref<4xf32>)"""
    type = op.result.type
    if (isinstance(op, bufferization.AllocTensor) and op.copy) or (isinstance(type, MemRefType) and type.layout):
        return None
    shape, dynamic = split_indices(all_known(op.mixed_sizes))
    if shape == type.shape:
        return None
    new = op.remade(types=[type.replace(shape=shape)])
    setattr(new, "sizes" if isinstance(op, memref.View) else "dynamic_sizes", dynamic)
    return cast(b, b(new), type)


@DIALECT.pattern(tensor.ExtractSlice, memref.SubView)
def skip_whole_slice(op: Slice, b: Builder) -> Outcome:
    """slice x[0] [dim x] [1]  →  x"""
    if op.source.type is not op.result.type or set(op.static_offsets) != {0} or set(op.static_strides) != {1}:
        return None
    return op.source if all(is_extent(size, op.source, at) for at, size in enumerate(op.mixed_sizes)) else None


@DIALECT.pattern(tensor.ExtractSlice, memref.SubView)
def make_slice_static(op: Slice, b: Builder) -> Outcome:
    """slice (cast x)[%c0] [%c4] [1]  →  cast (slice x[0] [4] [1])"""
    whole = uncast(op.source)
    if (window := more_static_window(op, whole, op.mixed_sizes)) is None:
        return None
    offsets, sizes, strides = window
    return cast(b, take_slice(b, whole, offsets, sizes, strides, op.dropped_dims), op.result.type)
