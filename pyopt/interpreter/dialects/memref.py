"""The memref dialect, but for the ops that it shares with tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from pyopt.dialects import bufferization, memref
from pyopt.dialects.memref.atomics import combiner
from pyopt.interpreter.dialects.arith import binary_kernel, literal
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.tensor import require_sizes, reshaped_sizes, slice_lists
from pyopt.interpreter.errors import Trap, Unsupported
from pyopt.interpreter.machine import Frame, Interpreter, Kernel, computes, executes
from pyopt.interpreter.memory import Allocation, MemRef, Sizes, checked_index, out_of_bounds, require_slice, row_major
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Operation, UnitAttr

yields(memref.AllocaScopeReturn, memref.AtomicYield)
executes(memref.Prefetch, memref.DmaWait)(lambda op, frame: None)
executes(memref.AssumeAlignment, memref.MemorySpaceCast)(lambda op, frame: frame[op.viewed])
executes(memref.ExtractAlignedPointerAsIndex)(lambda op, frame: np.int64(frame[op.source].address))


@executes(memref.Alloc, memref.Alloca)
def allocate(op: memref.Alloc | memref.Alloca, frame: Frame) -> MemRef:
    buffer = frame.interpreter.allocate(op.result.type, frame.shape(op.result.type, op.dynamic_sizes))
    if isinstance(op, memref.Alloca):
        buffer.allocation.kind = "stack"
        frame.stack.append(buffer.allocation)
    return buffer


@executes(memref.Dealloc)
def deallocate(op: memref.Dealloc, frame: Frame) -> None:
    _free(frame[op.memref].allocation, op)


@executes(bufferization.Dealloc)
def deallocate_unless_retained(op: bufferization.Dealloc, frame: Frame) -> list[Data]:
    pairs = zip(frame.all(op.memrefs), frame.all(op.conditions), strict=True)
    owned = {buffer.allocation: None for buffer, condition in pairs if condition}
    retained = [buffer.allocation for buffer in frame.all(op.retained)]
    for allocation in owned:
        if allocation not in retained:
            _free(allocation, op)
    return [np.bool_(allocation in owned) for allocation in retained]


def _free(allocation: Allocation, op: Operation) -> None:
    allocation.require_live("double free")
    if allocation.kind != "heap":
        raise Trap("cannot free a buffer that memref.alloc did not make")
    allocation.ended_at = op.location


@executes(memref.Realloc)
def reallocate(op: memref.Realloc, frame: Frame) -> MemRef:
    old, type = frame[op.source], op.result.type
    new = frame.interpreter.allocate(type, frame.shape(type, op.operands[1:]))
    common = slice(min(old.sizes[0], new.sizes[0]))
    new.write(common, old.read(common))
    _free(old.allocation, op)
    return new


@executes(memref.AtomicRMW, memref.GenericAtomicRMW)
def update(op: memref.AtomicRMW | memref.GenericAtomicRMW, frame: Frame) -> Data:
    buffer = frame[op.memref]
    index = checked_index(frame.all(op.indices), buffer.sizes)
    old = buffer.read(index)
    if isinstance(op, memref.GenericAtomicRMW):
        (new,) = frame.run(op.body, [old])
    else:
        kind = combiner(op.kind)
        new = binary_kernel(kind, op.result.type)(old, frame[op.value]) if kind else frame[op.value]
    buffer.write(index, new)
    return old


@executes(memref.DistinctObjects)
def distinct_objects(op: memref.DistinctObjects, frame: Frame) -> list[Data]:
    buffers = frame.all(op.sources)
    if any(np.shares_memory(a.array, b.array) for a, b in combinations(buffers, 2)):
        raise Trap("the buffers were promised to be distinct, but overlap")
    return buffers


@executes(memref.AllocaScope)
def alloca_scope(op: memref.AllocaScope, frame: Frame) -> list[Data]:
    return frame.run_in_scope(op.body, (), op)


@executes(memref.GetGlobal)
def get_global(op: memref.GetGlobal, frame: Frame) -> MemRef:
    interpreter = frame.interpreter
    symbol = interpreter.symbols.lookup(op, op.symbol)
    assert isinstance(symbol, memref.Global)
    if symbol not in interpreter.globals:
        if symbol.initial_value is None:
            raise Unsupported(f"@{op.symbol} is defined in another module")
        buffer = interpreter.globals[symbol] = interpreter.allocate(symbol.type, symbol.type.static_shape)
        if not isinstance(symbol.initial_value, UnitAttr):
            buffer.write(..., literal(symbol.initial_value, interpreter))
        buffer.allocation.kind = "constant" if symbol.constant else "global"
    return interpreter.globals[symbol]


@computes(memref.Load)
def load(op: memref.Load, interpreter: Interpreter) -> Kernel:
    return lambda buffer, *index: buffer.read(checked_index(index, buffer.sizes))


@computes(memref.Store)
def store(op: memref.Store, interpreter: Interpreter) -> Kernel:
    return lambda value, buffer, *index: buffer.write(checked_index(index, buffer.sizes), value)


@executes(memref.Copy)
def copy(op: memref.Copy, frame: Frame) -> None:
    source, target = frame.all(op.operands)
    require_sizes(source.sizes, target.sizes, "the source")
    target.write(..., source.read())


@executes(memref.DmaStart)
def start_dma(op: memref.DmaStart, frame: Frame) -> None:
    first, second, count, _, striding = op.parts()
    stride, chunk = map(int, frame.all(striding)) if striding else (1, 1)
    if (length := int(frame[count])) < 0 or chunk < 1:
        raise Trap(f"cannot copy {length} elements in chunks of {chunk}")
    places = []
    for (value, indices), is_strided in zip((first, second), op.strided_sides(), strict=True):
        buffer = frame[value]
        if length > len(buffer.storage):
            raise Trap(f"out of bounds: cannot copy {length} elements, since a buffer has {len(buffer.storage)}")
        steps = np.arange(length)
        start = buffer.offset + sum(map(operator.mul, frame.all(indices), buffer.strides))
        positions = start + (steps // chunk * stride + steps % chunk if is_strided else steps)
        if problem := out_of_bounds(positions, len(buffer.storage), "the buffer"):
            raise Trap(problem)
        places.append((buffer.storage_view(), positions))
    (source, read), (target, written) = places
    target.write(written, source.read(read))


@executes(memref.SubView)
def subview(op: memref.SubView, frame: Frame) -> MemRef:
    source: MemRef = frame[op.source]
    offsets, sizes, strides = slice_lists(op, frame)
    try:
        require_slice(offsets, sizes, strides, source.sizes)
    except Trap as trap:
        if op.result.users:
            raise
        frame.interpreter.false_claim(op, trap.diagnostic.message)
    offset, kept = source.offset + sum(map(operator.mul, offsets, source.strides)), op.kept_dims
    return source.view(offset, [sizes[dim] for dim in kept], [strides[dim] * source.strides[dim] for dim in kept])


@executes(memref.ReinterpretCast)
def reinterpret(op: memref.ReinterpretCast, frame: Frame) -> Data:
    offsets, sizes, strides = slice_lists(op, frame)
    return frame[op.source].view(offsets[0], _non_negative(op, sizes, frame), strides)


def _non_negative(op: Operation, sizes: Sequence[int], frame: Frame) -> Sizes:
    if min(sizes, default=0) < 0:
        frame.interpreter.false_claim(op, f"a memref cannot have the sizes {list(sizes)}")
    return tuple(max(size, 0) for size in sizes)


@executes(memref.View)
def view(op: memref.View, frame: Frame) -> MemRef:
    source, type, shift = frame[op.source], op.result.type, int(frame[op.byte_shift])
    held, lanes = numbers(type), frame.interpreter.lanes(type.element)
    sizes = _non_negative(op, frame.shape(type, op.sizes), frame)
    if np.dtype(held.stored_dtype).hasobject:
        raise Unsupported(f"the interpreter cannot view bytes as '{type.element}'")
    length = math.prod(sizes + lanes) * held.stored_dtype.itemsize
    require_slice([shift], [length], [1], source.sizes)
    storage = source.storage[source.offset + shift :][:length].view(held.stored_dtype).reshape(-1, *lanes)
    return MemRef(source.allocation, held, storage, 0, (), ()).view(0, sizes, row_major(sizes))


@executes(memref.Transpose)
def transpose(op: memref.Transpose, frame: Frame) -> Data:
    source = frame[op.source]
    return source.view(source.offset, op.permutation.evaluate(source.sizes), op.permutation.evaluate(source.strides))


@executes(memref.CollapseShape)
def collapse(op: memref.CollapseShape, frame: Frame) -> Data:
    source, strides = frame[op.src], []
    for group in op.reassociation:
        dims = [dim for dim in group if source.sizes[dim] != 1] or [group[-1]]
        if 0 not in source.sizes and any(
            source.strides[a] != source.strides[b] * source.sizes[b] for a, b in pairwise(dims)
        ):
            raise Trap(f"dimensions {list(group)} are not contiguous, with the strides {list(source.strides)}")
        strides.append(source.strides[dims[-1]])
    return source.view(source.offset, reshaped_sizes(op, frame), strides)


@executes(memref.ExpandShape)
def expand(op: memref.ExpandShape, frame: Frame) -> Data:
    source, sizes = frame[op.src], reshaped_sizes(op, frame)
    groups = zip(op.reassociation, source.strides, strict=True)
    strides = [stride * step for group, stride in groups for step in row_major([sizes[dim] for dim in group])]
    return source.view(source.offset, sizes, strides or [1] * len(sizes))


@executes(memref.Reshape)
def reshape(op: memref.Reshape, frame: Frame) -> Data:
    source, sizes = frame[op.source], reshaped_sizes(op, frame)
    return source.view(source.offset, sizes, row_major(sizes))


@executes(memref.ExtractStridedMetadata)
def metadata(op: memref.ExtractStridedMetadata, frame: Frame) -> list[Data]:
    source = frame[op.source]
    return [source.view(0, (), ()), *map(np.int64, (source.offset, *source.sizes, *source.strides))]
