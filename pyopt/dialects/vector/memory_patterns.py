"""Canonical patterns for the ops that read and write vectors."""

from __future__ import annotations

from pyopt.dialects import shaped
from pyopt.dialects.vector.axes import UNIT, axes_of, vector_of
from pyopt.dialects.vector.elements import Broadcast, Step
from pyopt.dialects.vector.masks import is_all_true
from pyopt.dialects.vector.memory import Gather, Load, MaskedLoad, MaskedStore, Scatter, Store, has_contiguous_rows
from pyopt.dialects.vector.shapes import Transpose
from pyopt.dialects.vector.transfers import Transfer, TransferRead, TransferWrite
from pyopt.ir import Builder, DenseElements, Dialect, MemRefType, Value, VectorType, as_int
from pyopt.rewrite import Outcome

DIALECT = Dialect("vector")


@DIALECT.pattern(MaskedLoad, MaskedStore)
def unmask_access(op: MaskedLoad | MaskedStore, b: Builder) -> Outcome:
    """maskedload with an all-true mask  →  load"""
    if not (is_all_true(op.mask) and has_contiguous_rows(op.base.type) and op.base.type.rank >= op.vector_type.rank):
        return None
    if isinstance(op, MaskedLoad):
        return b(Load(op.base, op.indices, result=op.vector_type, alignment=op.alignment))
    return b.insert(Store(op.value_to_store, op.base, op.indices, alignment=op.alignment))


@DIALECT.pattern(Transfer)
def mark_in_bounds(op: Transfer, b: Builder) -> Outcome:
    """transfer %m[0] : memref<8xf32>, vector<4xf32>  →  the same with in_bounds = [true]"""
    if op.in_bounds == op.provably_in_bounds:
        return None
    op.in_bounds = op.provably_in_bounds
    return op


@DIALECT.pattern(Transfer)
def drop_full_mask(op: Transfer, b: Builder) -> Outcome:
    """transfer with an all-true mask  →  transfer"""
    if not (op.mask and is_all_true(op.mask)):
        return None
    op.mask = None
    return op


@DIALECT.pattern(MaskedLoad, MaskedStore, Gather, Scatter)
def skip_masked_off_access(op: MaskedLoad | MaskedStore | Gather | Scatter, b: Builder) -> Outcome:
    """With an all-false mask, a load gives its pass-through value, and a store does nothing."""
    if as_int(op.mask) != 0:
        return None
    return op.pass_thru if isinstance(op, MaskedLoad | Gather) else [op.base] * len(op.results)


@DIALECT.pattern(Gather, Scatter)
def access_contiguously(op: Gather | Scatter, b: Builder) -> Outcome:
    """gather %m[i] [0, 1, 2, ...]  →  maskedload %m[i]"""
    type = op.base.type
    if not (_counts_up(op.indices) and isinstance(type, MemRefType) and type.rank and has_contiguous_rows(type)):
        return None
    if isinstance(op, Gather):
        return b(MaskedLoad(op.base, op.offsets, op.mask, op.pass_thru, alignment=op.alignment))
    return b.insert(MaskedStore(op.base, op.offsets, op.mask, op.value_to_store, alignment=op.alignment))


def _counts_up(indices: Value) -> bool:
    if isinstance(dense := indices.constant, DenseElements) and indices.type.rank == 1 and not indices.type.scalable:
        return dense.all_values == list(range(indices.type.size))
    return isinstance(indices.owner, Step)


@DIALECT.pattern(Transfer)
def absorb_cast(op: Transfer, b: Builder) -> Outcome:
    """transfer (cast %m)  →  transfer %m,  when the type of %m says more"""
    if (base := shaped.uncast(op.base)) is op.base or (isinstance(op, TransferWrite) and op.results):
        return None
    op.base = base
    return op


@DIALECT.pattern(TransferWrite)
def skip_needless_write(op: TransferWrite, b: Builder) -> Outcome:
    """Of a tensor: writing back what was read changes nothing, and a write that is overwritten need not be made."""
    read, earlier = op.value_to_store.owner, op.base.owner
    if not op.results:
        return None
    if isinstance(read, TransferRead) and read.is_at(op) and read.base.type is op.base.type:
        is_everything = op.base.type.is_static and not op.vector_type.scalable and not op.reads_operand(1)
        if read.base is op.base or is_everything:
            return read.base
    if isinstance(earlier, TransferWrite) and earlier.is_at(op) and len(op.base.users) == 1:
        op.base = earlier.base
        return op
    return None


@DIALECT.pattern(TransferRead)
def forward_written_vector(op: TransferRead, b: Builder) -> Outcome:
    """read (write %v), in another order or with broadcasts  →  transpose (broadcast %v)"""
    write = op.base.owner
    if not (isinstance(write, TransferWrite) and write.indices == op.indices and write.is_complete and op.is_complete):
        return None
    if isinstance(op.base.type.element, VectorType):
        return None
    axes, written = axes_of(op.vector_type), list(zip(write.base_dims, axes_of(write.vector_type), strict=True))
    read = list(zip(op.base_dims, axes, strict=True))
    added = [dim for dim, pair in enumerate(read) if pair not in written]
    if not all(pair in read for pair in written) or not all(read[dim][0] is None or axes[dim] == UNIT for dim in added):
        return None
    order = added + [read.index(pair) for pair in written]
    wide = b(Broadcast(write.value_to_store, result=vector_of([axes[dim] for dim in order], op.vector_type.element)))
    return b(Transpose(wide, permutation=[order.index(dim) for dim in range(len(axes))]))
