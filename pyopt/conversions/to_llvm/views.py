"""Views and casts, which make one descriptor from another and touch no element."""

from __future__ import annotations

from functools import partial

from pyopt.conversions.strided_metadata import STRIDED_VIEWS, Layout, view_layout
from pyopt.conversions.to_llvm import calls
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import (
    OFFSET,
    SIZES,
    Descriptor,
    can_reuse_descriptor,
    descriptor_space,
    load_word,
    make_memref,
    pointers_of,
    spill,
    word_address,
)
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, memref
from pyopt.ir import MemRefType, Type, Value, i1, i64
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(*STRIDED_VIEWS)
def lower_view_of_layout(op: memref.ViewLike, b: Lowering) -> Outcome:
    source = Descriptor.of(b, op.viewed)
    return make_memref(b, op.result.type, source.allocated, source.aligned, view_layout(b, op, source.layout))


@RULES.on(memref.ReinterpretCast)
def lower_reinterpret_cast(op: memref.ReinterpretCast, b: Lowering) -> Outcome:
    allocated, aligned = pointers_of(b, op.source)
    layout = Layout(op.mixed_offsets[0], op.mixed_sizes, op.mixed_strides)
    return make_memref(b, op.result.type, allocated, aligned, layout)


@RULES.on(memref.View)
def lower_view_of_bytes(op: memref.View, b: Lowering) -> Outcome:
    """The shift is in bytes, so it goes into the pointer rather than the offset."""
    source, sizes = Descriptor.of(b, op.source), op.mixed_sizes
    start = source.element_address(b, [op.byte_shift])
    return make_memref(b, op.result.type, source.allocated, start, Layout(0, sizes, b.row_major(sizes)))


@RULES.on(memref.Cast)
def lower_cast(op: memref.Cast, b: Lowering) -> Outcome:
    """An unranked memref points at a ranked descriptor on the stack."""
    type = op.result.type
    if not isinstance(op.source.type, MemRefType):
        parts = b.unpacked(op.source)
        return b(llvm.Load(parts[1], res=llvm_type(type))) if isinstance(type, MemRefType) else b.packed(parts, type)
    source = Descriptor.of(b, op.source)
    ranked_type = type if isinstance(type, MemRefType) else source.type
    ranked = make_memref(b, ranked_type, source.allocated, source.aligned, source.layout)
    if isinstance(type, MemRefType):
        return ranked
    is_reusable = can_reuse_descriptor(b, op.result.users)  # so a cast in a loop need not grow the stack
    slot = None if is_reusable else b(llvm.Alloca(b.i64(1), elem_type=llvm_type(source.type)))
    return b.packed([b.i64(source.type.rank), spill(b, ranked, slot)], type)


@RULES.on(memref.AssumeAlignment)
def lower_assumed_alignment(op: memref.AssumeAlignment, b: Lowering) -> Outcome:
    promise = [Descriptor.of(b, op.memref).element_address(b), b.i64(op.alignment)]
    b.insert(llvm.Assume(b.constant(1, i1), promise, op_bundle_tags=["align"], op_bundle_sizes=[2]))
    return op.memref


@RULES.on(memref.DistinctObjects)
def lower_distinct_objects(op: memref.DistinctObjects, b: Lowering) -> Outcome:
    """LLVM's promise of separate storage is about whole allocations, and these may be parts of one. So none is made."""
    return op.sources


@RULES.on(memref.MemorySpaceCast)
def lower_memory_space_cast(op: memref.MemorySpaceCast, b: Lowering) -> Outcome:
    """All memory is one space."""
    return b.packed(b.unpacked(op.source), op.result.type)


@RULES.on(memref.ExtractStridedMetadata)
def lower_strided_metadata(op: memref.ExtractStridedMetadata, b: Lowering) -> Outcome:
    source = Descriptor.of(b, op.source)
    base = make_memref(b, op.base_buffer.type, source.allocated, source.aligned, Layout(0, (), ()))
    return [base, *map(b.i64, (source.offset, *source.sizes, *source.strides))]


def _load_size(b: Lowering, address: Value, type: Type) -> Value:
    size = b(llvm.Load(address, res=type))
    return size if type is i64 else b((llvm.ZExt if size.type.width < 64 else llvm.Trunc)(size, res=i64))


@RULES.on(memref.Reshape)
def lower_reshape(op: memref.Reshape, b: Lowering) -> Outcome:
    """The same pointers, with the sizes that are read from the shape operand."""
    type, shape, (allocated, aligned) = op.result.type, Descriptor.of(b, op.shape), pointers_of(b, op.source)
    number, is_ranked = llvm_type(shape.type.element), isinstance(op.source.type, MemRefType)
    if not is_ranked:
        offset = load_word(b, b.unpacked(op.source)[1], OFFSET)
        aligned = b.advance(aligned, offset, llvm_type(type.element))
    if isinstance(type, MemRefType):
        sizes = [
            _load_size(b, shape.element_address(b, [dim]), number) if extent is None else extent
            for dim, extent in enumerate(type.shape)
        ]
        return make_memref(b, type, allocated, aligned, Layout(0, sizes, b.row_major(sizes)))
    rank = b.i64(shape.sizes[0])
    ranked = descriptor_space(b, rank, op.result.users)
    spill(b, make_memref(b, MemRefType((), type.element), allocated, aligned, Layout(0, (), ())), ranked)
    arguments = [ranked, rank, shape.element_address(b), b.i64(shape.strides[0])]
    calls.call(b, f"pyopt.reshape.{number}", arguments, define=partial(_define_reshape, number))
    return b.packed([rank, ranked], type)


def _define_reshape(number: Type, b: Lowering, arguments: list[Value]) -> None:
    """Fills in the sizes and strides of a descriptor whose rank is known only at run time, last dimension first."""
    ranked, rank, shape, shape_stride = arguments

    def step(b: Lowering, state: list[Value]) -> list[Value]:
        dim, stride = b.i64(b.add(state[0], -1)), state[1]
        size = _load_size(b, b.advance(shape, b.mul(dim, shape_stride), number), number)
        b.insert(llvm.Store(size, word_address(b, ranked, b.add(SIZES, dim))))
        b.insert(llvm.Store(stride, word_address(b, ranked, b.add(SIZES, rank, dim))))
        return [dim, b.i64(b.mul(stride, size))]

    b, _ = calls.loop_until_zero(b, [rank, b.i64(1)], step)
    b.insert(llvm.Return())
