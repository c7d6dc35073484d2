"""Lowers 1-D loads, stores, gathers and scatters."""

from __future__ import annotations

from pyopt.conversions.strided_metadata import Layout
from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.descriptors import Descriptor, make_memref
from pyopt.conversions.to_llvm.types import llvm_row_type
from pyopt.conversions.to_llvm.vector.lanes import splat
from pyopt.dialects import llvm, vector
from pyopt.dialects.vector.shapes import row_bits
from pyopt.ir import DenseElements, FloatType, IntegerType, MemRefType, ScalarType, Value, VectorType, i64
from pyopt.ir.types import row_major_strides
from pyopt.rewrite import Outcome, Rules

RULES = Rules()
SWAP_MIDDLE = 0, 1, 4, 5, 2, 3, 6, 7  # of eight lanes; done twice, it changes nothing

Read = vector.Load | vector.MaskedLoad | vector.Gather | vector.ExpandLoad
Write = vector.Store | vector.MaskedStore | vector.Scatter | vector.CompressStore


def _is_on_row(op: Read | Write) -> bool:
    base, type = op.base.type, op.vector_type
    is_masked = isinstance(op, vector.Maskable) and op.is_masked
    return isinstance(base, MemRefType) and base.element is type.element and type.rank <= 1 and not is_masked


def _element_bytes(op: Read | Write) -> int:
    """The room that each element takes in a memref: its bits, rounded up to a power of two of at least 8."""
    bits = max(row_bits(op.vector_type.element), 8)
    return (1 << (bits - 1).bit_length()) // 8


def _stored_type(op: Read | Write) -> VectorType:
    """LLVM packs a vector of i1 into bits, where a memref gives each a byte. So odd widths are stored wider."""
    type = llvm_row_type(op.vector_type)
    if isinstance(type.element, FloatType) and type.element.width != 8 * _element_bytes(op):
        raise op.error(f"cannot be lowered for '{type.element}', which has padding in a memref but none in a vector")
    return type.replace(element=IntegerType(8 * _element_bytes(op))) if isinstance(type.element, IntegerType) else type


def _resized(b: Lowering, row: Value, type: VectorType) -> Value:
    if row.type is type:
        return row
    return b((llvm.ZExt if row.type.element.width < type.element.width else llvm.Trunc)(row, res=type))


def _address(b: Lowering, op: Read | Write) -> Value:
    """The address to access, or for a gather or a scatter a vector of them. Masked-off lanes may be out of bounds."""
    base = Descriptor.of(b, op.base)
    if not isinstance(op, vector.Gather | vector.Scatter):
        return base.element_address(b, op.indices, inbounds=isinstance(op, vector.Load | vector.Store))
    start, steps = base.element_address(b, op.offsets, inbounds=False), b.lowered(op.indices)
    if base.strides and (stride := base.strides[-1]) != 1:
        wide = steps.type.replace(element=i64)
        steps = steps if steps.type is wide else b(llvm.SExt(steps, res=wide))
        steps = b(llvm.Mul(steps, splat(b, b.i64(stride), wide)))
    return llvm.gep(b, start, _stored_type(op).element, [steps])


@RULES.on(vector.Gather)
def read_every_other(op: vector.Gather, b: Lowering) -> Outcome:
    """a gather of every other element  →  two loads that reach no further, and a shuffle"""
    type, strided = op.vector_type, op.base.type.strided if _is_on_row(op) else None
    if not strided or strided.strides[-1:] != (2,) or type.scalable or type.size < 2 or _stored_type(op) is not type:
        return None
    match b.lowered(op.indices).constant, b.lowered(op.mask).constant:
        case DenseElements() as steps, DenseElements() as mask if mask.values == [1]:
            if steps.all_values != list(range(type.size)):
                return None
        case _:
            return None
    start, lanes = Descriptor.of(b, op.base).element_address(b, op.offsets), type.size
    addresses = start, b.advance(start, lanes - 1, type.element)
    low, high = (b(llvm.Load(address, res=type, alignment=_element_bytes(op))) for address in addresses)
    wanted = [at if at < lanes else at + 1 for at in range(0, 2 * lanes, 2)]  # the loads overlap by one element
    if _element_bytes(op) != 4 or lanes % len(SWAP_MIDDLE):
        return b(llvm.ShuffleVector(low, high, mask=wanted))
    # AVX needs two shuffles for this. Given apart, LLVM does the second just once, after a chain of elementwise ops.
    swap = [start + at for start in range(0, lanes, len(SWAP_MIDDLE)) for at in SWAP_MIDDLE]
    swapped = b(llvm.ShuffleVector(low, high, mask=[wanted[at] for at in swap]))
    return b(llvm.ShuffleVector(swapped, swapped, mask=swap))


@RULES.on(vector.Load, vector.MaskedLoad, vector.Gather, vector.ExpandLoad)
def lower_read(op: Read, b: Lowering) -> Outcome:
    if not _is_on_row(op):
        return None
    address, type, alignment = _address(b, op), _stored_type(op), op.alignment or _element_bytes(op)
    if isinstance(op, vector.Load):
        row = b(llvm.Load(address, res=type, alignment=alignment, nontemporal=op.nontemporal))
    elif isinstance(op, vector.ExpandLoad):
        row = b(llvm.ExpandLoad(address, b.lowered(op.mask), _resized(b, b.lowered(op.pass_thru), type)))
    else:
        kind = llvm.MaskedGather if isinstance(op, vector.Gather) else llvm.MaskedLoad
        row = b(kind(address, b.lowered(op.mask), _resized(b, b.lowered(op.pass_thru), type), alignment=alignment))
    return _resized(b, row, llvm_row_type(op.vector_type))


@RULES.on(vector.Store, vector.MaskedStore, vector.Scatter, vector.CompressStore)
def lower_write(op: Write, b: Lowering) -> Outcome:
    if not _is_on_row(op):
        return None
    address, alignment = _address(b, op), op.alignment or _element_bytes(op)
    row = _resized(b, b.lowered(op.value_to_store), _stored_type(op))
    if isinstance(op, vector.Store):
        return b.insert(llvm.Store(row, address, alignment=alignment, nontemporal=op.nontemporal))
    if isinstance(op, vector.CompressStore):
        return b.insert(llvm.CompressStore(row, address, b.lowered(op.mask)))
    kind = llvm.MaskedScatter if isinstance(op, vector.Scatter) else llvm.MaskedStore
    return b.insert(kind(row, address, b.lowered(op.mask), alignment=alignment))


def _is_laid_out_plainly(type: VectorType) -> bool:
    """Whether a vector lies in memory as an array of its elements would.

    It may not, since LLVM packs the elements of a row bit by bit, and pads each row to a power of two.
    """
    return type.element.width in (8, 16, 32, 64) and (type.rank < 2 or type.shape[-1].bit_count() == 1)


@RULES.on(vector.TypeCast)
def lower_type_cast(op: vector.TypeCast, b: Lowering) -> Outcome:
    """The same memory. -lower-vector-to-1d has seen to the loads and stores that use it directly."""
    source, type = Descriptor.of(b, op.source), op.result.type
    if isinstance(source.type.element, ScalarType) and not _is_laid_out_plainly(type.element):
        op.warn(f"has users that will not see the same elements, since LLVM lays out '{type.element}' differently")
    strides = [stride or 0 for stride in row_major_strides(type.shape)]
    return make_memref(b, type, source.allocated, source.aligned, Layout(0, type.static_shape, strides))
