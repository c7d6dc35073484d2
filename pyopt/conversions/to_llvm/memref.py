"""Reading, writing, copying and measuring buffers. RULES takes in the rest of the memref dialect too."""

from __future__ import annotations

from pyopt.conversions.expand_memref import DMAS, REALLOCS, is_contiguous
from pyopt.conversions.to_llvm import allocation, atomics, calls, global_buffers, views
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import SIZES, Descriptor, bytes_of, load_word, pointers_of, spill
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import llvm, memref
from pyopt.ir import Index, MemRefType, ScalarType, UnrankedMemRefType, Value, VectorType, i64
from pyopt.rewrite import Outcome

RULES = allocation.RULES + global_buffers.RULES + views.RULES + atomics.RULES + REALLOCS + DMAS


def _alignment(op: memref.Load | memref.Store) -> int | None:
    """The alignment of an access. For a vector it is that of one lane, since LLVM's default is too much for a view."""
    element = op.memref.type.element
    if op.alignment is None and isinstance(element, VectorType) and isinstance(element.element, ScalarType):
        return element.element.width // 8 if element.element.width in (16, 32, 64) else 1
    return op.alignment


@RULES.on(memref.Load)
def lower_load(op: memref.Load, b: Lowering) -> Outcome:
    address = Descriptor.of(b, op.memref).element_address(b, op.indices)
    return b(llvm.Load(address, res=llvm_type(op.result.type), alignment=_alignment(op), nontemporal=op.nontemporal))


@RULES.on(memref.Store)
def lower_store(op: memref.Store, b: Lowering) -> Outcome:
    address = Descriptor.of(b, op.memref).element_address(b, op.indices)
    return b.insert(llvm.Store(b.lowered(op.value), address, alignment=_alignment(op), nontemporal=op.nontemporal))


@RULES.on(memref.Prefetch)
def lower_prefetch(op: memref.Prefetch, b: Lowering) -> Outcome:
    address = Descriptor.of(b, op.memref).element_address(b, op.indices, inbounds=False)
    return b.insert(llvm.Prefetch(address, rw=int(op.is_write), hint=op.locality_hint, cache=int(op.is_data_cache)))


@RULES.on(memref.Copy)
def copy_contiguous(op: memref.Copy, b: Lowering) -> Outcome:
    """copy of one run of elements  →  memmove"""
    if not (is_contiguous(op.source.type) and is_contiguous(op.target.type)):
        return None
    source, target = Descriptor.of(b, op.source), Descriptor.of(b, op.target)
    size = b.i64(b.mul(*source.sizes, bytes_of(b, source.type.element)))
    return b.insert(llvm.intrinsic("memmove")(target.element_address(b), source.element_address(b), size))


@RULES.on(memref.Copy)
def copy_any_layout(op: memref.Copy, b: Lowering) -> Outcome:
    """copy  →  memrefCopy(element size, &unranked source, &unranked target)"""

    def unranked(value: Value) -> Value:
        if not isinstance(value.type, MemRefType):
            return value
        return b.packed([b.i64(value.type.rank), spill(b, value)], UnrankedMemRefType(value.type.element))

    size = b.i64(bytes_of(b, op.source.type.element))
    calls.call(b, "memrefCopy", [size, *(spill(b, unranked(value)) for value in op.operands)])
    return []


@RULES.on(memref.Dim)
def lower_dim(op: memref.Dim, b: Lowering) -> Outcome:
    if not isinstance(op.source.type, MemRefType):
        return load_word(b, b.unpacked(op.source)[1], b.add(SIZES, op.index))
    sizes = Descriptor.of(b, op.source).sizes
    size: Index = sizes[0]
    for dim in range(1, len(sizes)):
        size = b.if_equal(op.index, dim, sizes[dim], size)
    return b.i64(size)


@RULES.on(memref.Rank)
def lower_rank(op: memref.Rank, b: Lowering) -> Outcome:
    type = op.source.type
    return b.i64(type.rank) if isinstance(type, MemRefType) else b.unpacked(op.source)[0]


@RULES.on(memref.ExtractAlignedPointerAsIndex)
def lower_pointer_as_index(op: memref.ExtractAlignedPointerAsIndex, b: Lowering) -> Outcome:
    return b(llvm.PtrToInt(pointers_of(b, op.source)[1], res=i64))
