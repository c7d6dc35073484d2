"""Memref descriptors, laid out as MLIR's C interface has them.

struct Ranked   { T *allocated, *aligned; int64_t offset, sizes[RANK], strides[RANK]; };
struct Unranked { int64_t rank; struct Ranked *ranked; };
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyopt.conversions.strided_metadata import Layout
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import llvm_type
from pyopt.dialects import cf, func, llvm
from pyopt.dialects.memref import Cast, Copy, Dealloc, Dim, Rank, ReinterpretCast, Reshape
from pyopt.ir import Index, MemRefType, Operation, ScalarType, Type, Value, i8, i64

WORD = 8  # the bytes in each field of a descriptor
ALLOCATED, ALIGNED, OFFSET, SIZES = range(4)  # the numbers of those words
USUAL_RANK = 16  # a descriptor of unknown rank has this much room set aside, and only a larger one grows the stack


class Descriptor(NamedTuple):
    """The fields of a ranked memref. Those that its type or a constant gives are plain numbers."""

    type: MemRefType
    allocated: Value
    aligned: Value
    offset: Index
    sizes: Sequence[Index]
    strides: Sequence[Index]

    @staticmethod
    def of(b: Lowering, memref: Value[MemRefType]) -> Descriptor:
        allocated, aligned, offset, *extents = b.unpacked(memref)
        rank = memref.type.rank
        layout = Layout(offset, extents[:rank], extents[rank:]).refined_by(memref.type)
        return Descriptor(memref.type, allocated, aligned, *layout)

    @property
    def layout(self) -> Layout:
        return Layout(self.offset, self.sizes, self.strides)

    def element_address(self, b: Lowering, indices: Sequence[Index] = (), inbounds: bool = True) -> Value:
        """Without indices, that of the first element. An address that may lie outside must not be `inbounds`."""
        terms = [b.mul(index, stride) for index, stride in zip(indices, self.strides, strict=bool(indices))]
        return b.advance(self.aligned, b.add(self.offset, *terms), llvm_type(self.type.element), inbounds)


def make_memref(b: Lowering, type: MemRefType, allocated: Value, aligned: Value, layout: Layout) -> Value:
    offset, sizes, strides = layout.refined_by(type)
    return b.packed([allocated, aligned, *map(b.i64, (offset, *sizes, *strides))], type)


def word_address(b: Lowering, descriptor: Value, number: Index) -> Value:
    """The address of a field of a ranked descriptor that is in memory."""
    return b.advance(descriptor, number, i64)


def load_word(b: Lowering, descriptor: Value, number: Index, type: Type = i64) -> Value:
    return b(llvm.Load(word_address(b, descriptor, number), res=type))


def descriptor_bytes(b: Lowering, rank: Index) -> Index:
    return b.mul(b.add(SIZES, b.mul(rank, 2)), WORD)


def pointers_of(b: Lowering, memref: Value) -> list[Value]:
    """The allocated and the aligned pointer, of a memref that is ranked or not."""
    parts = b.unpacked(memref)
    if isinstance(memref.type, MemRefType):
        return parts[:2]
    return [load_word(b, parts[1], number, llvm.ptr) for number in (ALLOCATED, ALIGNED)]


def spill(b: Lowering, value: Value, slot: Value | None = None) -> Value:
    """The address of a copy of the lowered value, which is good until this place is reached again."""
    lowered = b.lowered(value)
    slot = slot or b.stack_slot(lowered.type)
    b.insert(llvm.Store(lowered, slot))
    return slot


def can_reuse_descriptor(b: Lowering, users: Iterable[Operation]) -> bool:
    """Whether none of these users of an unranked memref keeps its descriptor for later.

    A loop can then put each new descriptor where the last one was. A function copies a descriptor that it returns, and
    a block that has been lowered copies those that it receives.
    """
    readers = Copy | Dealloc | Dim | Rank | ReinterpretCast | Reshape

    def lets_go(op: Operation) -> bool:
        if isinstance(op, Cast):
            return isinstance(op.result.type, MemRefType) or can_reuse_descriptor(b, op.result.users)
        if isinstance(op, cf.Jump):
            return op.block.parent is not None and b.lowered_regions.get(op.block.parent, False)
        return isinstance(op, func.Call | func.CallIndirect | func.Return | readers)

    return all(map(lets_go, users))


def descriptor_space(b: Lowering, rank: Value, users: Iterable[Operation]) -> Value:
    """Room on the stack for the ranked descriptor of an unranked memref that has these users."""
    size = b.i64(descriptor_bytes(b, rank))
    if not can_reuse_descriptor(b, users):
        return b(llvm.Alloca(size, elem_type=i8, alignment=WORD))
    is_usual = b(llvm.ICmp(rank, b.i64(USUAL_RANK), predicate="sle"))
    more = b(llvm.Alloca(b(llvm.Select(is_usual, b.i64(0), size)), elem_type=i8, alignment=WORD))
    return b(llvm.Select(is_usual, b.stack_slot(llvm.ArrayType(SIZES + 2 * USUAL_RANK, i64)), more))


def copy_unranked(b: Lowering, unranked: Value, users: Iterable[Operation]) -> Value:
    """The same memref for these users, with a descriptor of its own on the stack."""
    rank, old = b.unpacked(unranked)
    new = descriptor_space(b, rank, users)
    b.insert(llvm.Memcpy(new, old, b.i64(descriptor_bytes(b, rank))))
    return b.packed([rank, new], unranked.type)


def bytes_of(b: Lowering, element: Type) -> Index:
    """The distance between neighbouring elements. For an unusual type, LLVM works it out."""
    if isinstance(element, ScalarType) and element.width in (1, 8, 16, 32, 64):
        return (element.width + 7) // 8
    end = b.advance(b(llvm.Zero(res=llvm.ptr)), 1, llvm_type(element), inbounds=False)
    return b(llvm.PtrToInt(end, res=i64))
