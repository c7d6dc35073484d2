"""Hoists the vector transfers that every iteration of a loop repeats on the same part of a buffer."""

from __future__ import annotations

from pyopt.analysis.aliasing import root_of
from pyopt.analysis.dependence import BufferOrigins, are_apart, spans_of
from pyopt.analysis.dependence.origins import Overlap
from pyopt.analysis.indices import Indices, surely_runs
from pyopt.dialects import affine, arith, memref, shaped, vector
from pyopt.ir import Builder, Effect, MemRefType, Operation, i1
from pyopt.ir.affine import dims
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.transforms.vectorize.hoist import carry_in_loop, hoist_definitions


def hoist_redundant_transfers(root: Operation, only_if_loops_run: bool = False) -> list[Operation]:
    """for { v = read(m); ...; write(w, m) }  →  v = read(m); for (carrying v) { ... }; write(w, m)

    A read of what the loop does not write is hoisted alone. Gives the reads that have moved. As in MLIR, whoever asks
    for this vouches that outside callers pass no buffer twice, and that unknown ops touch only their operands.
    """
    buffers = BufferOrigins(root)
    hoisted: dict[Operation, None] = {}
    for read in root.walk(vector.TransferRead):
        while isinstance(loop := read.parent_op, CountedLoop) and root.contains(loop) and loop is not root:
            if (only_if_loops_run and not surely_runs(loop)) or not _hoist(loop, read, buffers):
                break
            hoisted[read] = None
    return list(hoisted)


def _hoist(loop: CountedLoop, read: vector.TransferRead, buffers: BufferOrigins) -> bool:
    if not isinstance(read.base.type, MemRefType) or read.mask:
        return False
    others = [op for op in loop.body.walk() if op is not read and _may_touch(op, read, buffers)]
    writes = [op for op in others if not isinstance(op, vector.TransferRead)]
    if writes and not (len(others) == 1 and _writes_back(writes[0], read)):
        return False
    if not hoist_definitions(loop, [*read.operands, *(value for write in writes for value in write.operands[1:])]):
        return False
    if not writes:
        read.move_before(loop)
    else:
        _keep_padding(loop, read)
        carry_in_loop(loop, [read], writes)
    if not surely_runs(loop):  # then nothing says that they are in bounds
        for op in read, *writes:
            assert isinstance(op, vector.Transfer)
            op.in_bounds = tuple(dim is None for dim in op.base_dims)
            op.in_bounds = op.provably_in_bounds
    return True


def _may_touch(op: Operation, read: vector.TransferRead, buffers: BufferOrigins) -> bool:
    if isinstance(op, vector.Transfer) and op.base is read.base:
        indices = Indices()
        return not are_apart(spans_of(op, indices), spans_of(read, indices), indices)
    for effect, value in op.effects():
        if effect is Effect.UNKNOWN and isinstance(root_of(read.base).owner, memref.GetGlobal):
            return True
        touched = [value] if value else [operand for operand in op.operands if ANY_MEMREF.accepts(operand.type)]
        overlaps = {buffers.overlap(buffer, read.base, trusted=set()) for buffer in touched}
        if effect is not Effect.PREFETCH and overlaps & {Overlap.SAME, Overlap.ANY}:
            return True
    return False


def _writes_back(write: Operation, read: vector.TransferRead) -> bool:
    if not isinstance(write, vector.TransferWrite) or write.parent is not read.parent or write.mask:
        return False
    is_same_part = write.permutation_map is read.permutation_map and write.vector_type is read.vector_type
    is_same_place = write.base is read.base and shaped.same_indices(write.indices, read.indices)
    return is_same_part and is_same_place and read.is_before(write) and read.padding.type is read.vector_type.element


def _keep_padding(loop: CountedLoop, read: vector.TransferRead) -> None:
    """The lanes past the buffer's edge were padding in every iteration, so they must not be carried."""
    if all(read.provably_in_bounds):
        return
    b, (size, start), users = Builder(loop), dims(2), list(read.result.users)
    base_dims = [dim for dim in read.base_dims if dim is not None]
    room = [affine.apply(b, size - start, [shaped.dim(b, read.base, dim), read.indices[dim]]) for dim in base_dims]
    mask = b(vector.CreateMask(b.indices(room), result=read.vector_type.replace(element=i1)))
    padding = b(vector.Broadcast(read.padding, result=read.vector_type))
    read.result.replace_uses(b.after(read)(arith.Select(mask, read.result, padding)), users)
