"""The vector ops that read and write memrefs and tensors. A lane that is masked off touches nothing."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyopt.dialects import vector
from pyopt.interpreter.dialects.tensor import as_memref
from pyopt.interpreter.errors import Trap, Unsupported
from pyopt.interpreter.machine import Frame, executes
from pyopt.interpreter.memory import MemRef, checked_index, out_of_bounds, row_major, storage_range
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Operation, Value


@dataclass
class Access:
    """One op's access to the lanes of a memref, from the element at `start` on."""

    op: Operation
    frame: Frame
    memref: MemRef
    start: Sequence[int]

    @staticmethod
    def of(op: Any, indices: Sequence[Value], frame: Frame) -> Access:
        """The access at these indices of the op's base. If that is a tensor, it is copied to a buffer first."""
        return Access(op, frame, as_memref(op.base, frame), frame.ints(indices))

    def load(self, others: Data, mask: Data = True) -> Data:
        """`others` gives the shape, and the lanes that are masked off."""
        if self.memref.storage.ndim > 1:  # each element is a whole vector
            return self.memref.read(checked_index(self.start, self.memref.sizes))
        mask = np.broadcast_to(mask, others.shape)
        return self.gather(self._offsets(mask), others, mask)

    def store(self, value: Data, mask: Data = True) -> None:
        if self.memref.storage.ndim > 1:
            self.memref.write(checked_index(self.start, self.memref.sizes), value)
        else:
            mask = np.broadcast_to(mask, value.shape)
            self.scatter(self._offsets(mask), value, mask)

    def gather(self, offsets: Data, others: Data, mask: Data) -> Data:
        """There is an offset from the start for each active lane."""
        result = np.array(others)
        result[mask] = self.memref.storage_view().read(self._addresses(offsets))
        return result

    def scatter(self, offsets: Data, value: Data, mask: Data) -> None:
        self.memref.storage_view().write(self._addresses(offsets), value[mask])

    def check_within(self, positions: Data, size: int, what: str, addresses: Data) -> None:
        """Check positions against a size. Leaving the whole buffer traps; leaving only a view is a false claim."""
        if message := out_of_bounds(positions, size, what):
            if out_of_bounds(addresses, len(self.memref.storage), what):
                raise Trap(message)
            self.frame.interpreter.false_claim(self.op, message)

    def _offsets(self, mask: Data) -> Data:
        strides = ((1,) * mask.ndim + self.memref.strides)[len(self.memref.strides) :]
        return np.argwhere(mask) @ np.array(strides, np.int64)

    def _addresses(self, offsets: Data) -> Data:
        """Lanes may run on from the end of one row into the next, but not out of the memref."""
        memref = self.memref
        low, high = storage_range(memref.offset, memref.sizes, memref.strides)
        addresses = memref.offset + sum(map(operator.mul, self.start, memref.strides)) + offsets
        if offsets.size:
            checked_index(self.start[:-1], memref.sizes)
        self.check_within(addresses - low, high - low, "the memref", addresses)
        return addresses


@executes(vector.Load)
def load(op: vector.Load, frame: Frame) -> Data:
    return Access.of(op, op.indices, frame).load(frame.interpreter.undefined((), op.result.type))


@executes(vector.MaskedLoad)
def masked_load(op: vector.MaskedLoad, frame: Frame) -> Data:
    return Access.of(op, op.indices, frame).load(frame[op.pass_thru], frame[op.mask])


@executes(vector.Store, vector.MaskedStore)
def store(op: vector.Store | vector.MaskedStore, frame: Frame) -> None:
    mask = frame[op.mask] if isinstance(op, vector.MaskedStore) else True
    Access.of(op, op.indices, frame).store(frame[op.value_to_store], mask)


@executes(vector.ExpandLoad)
def expand_load(op: vector.ExpandLoad, frame: Frame) -> Data:
    mask = frame[op.mask]
    return Access.of(op, op.indices, frame).gather(np.arange(mask.sum()), frame[op.pass_thru], mask)


@executes(vector.CompressStore)
def compress_store(op: vector.CompressStore, frame: Frame) -> None:
    mask = frame[op.mask]
    Access.of(op, op.indices, frame).scatter(np.arange(mask.sum()), frame[op.value_to_store], mask)


def _gather_access(op: vector.Gather | vector.Scatter, frame: Frame) -> tuple[Access, Data, Data]:
    """The access of a gather or a scatter, the offsets of its active lanes, and the mask of those lanes."""
    access = Access.of(op, op.offsets, frame)
    mask = frame[op.mask] if frame.mask is None else frame[op.mask] & frame.mask
    steps = numbers(op.indices.type).signed(frame[op.indices])[mask].astype(np.int64)
    return access, steps * (1, *access.memref.strides)[-1], mask


@executes(vector.Gather)
def gather(op: vector.Gather, frame: Frame) -> Data:
    access, offsets, mask = _gather_access(op, frame)
    return access.gather(offsets, frame[op.pass_thru], mask)


@executes(vector.Scatter)
def scatter(op: vector.Scatter, frame: Frame) -> Data:
    access, offsets, mask = _gather_access(op, frame)
    access.scatter(offsets, frame[op.value_to_store], mask)
    return access.memref.read() if op.output else None


def _transfer_addresses(op: Any, base: MemRef, lanes: Sequence[int], frame: Frame) -> tuple[Any, Data]:
    """The addresses of the lanes that take part, and a mask of them. Both are in the order of the base's dimensions."""
    access = Access(op, frame, base, frame.ints(op.indices))
    along = sorted((dim, at) for at, dim in enumerate(op.base_dims) if dim is not None)
    active = np.ones([lanes[at] for _, at in along], bool)
    for mask in (op.mask and frame[op.mask], frame.mask):
        if mask is not None:
            active &= mask.reshape(active.shape)
    places = [np.full(active.shape, start) for start in access.start]
    for (dim, at), steps in zip(along, np.indices(active.shape), strict=True):
        places[dim] += steps
        if not op.in_bounds[at]:
            active &= places[dim] < base.sizes[dim]
    addresses = sum(map(operator.mul, places, base.strides), np.full(active.shape, base.offset))[active]
    for dim, place in enumerate(places):
        access.check_within(place[active], base.sizes[dim], f"dimension {dim}", addresses)
    return addresses, active


def _lane_order(op: vector.Transfer, rank: int) -> list[int]:
    """For each dimension of the vector but the broadcast ones, its place in the order of the base's dimensions."""
    dims = [dim for dim in op.base_dims if dim is not None]
    return [*map(sorted(dims).index, dims), *range(len(dims), rank)]


def _lanes(op: vector.Transfer, base: MemRef, frame: Frame) -> tuple[int, ...]:
    lanes = frame.interpreter.lanes(op.vector_type)
    if lanes[len(op.base_dims) :] != base.storage.shape[1:]:
        raise Unsupported("the interpreter cannot regroup the vectors that a transfer's base holds")
    return lanes


@executes(vector.TransferRead)
def transfer_read(op: vector.TransferRead, frame: Frame) -> Data:
    base = as_memref(op.base, frame)
    lanes = _lanes(op, base, frame)
    addresses, active = _transfer_addresses(op, base, lanes, frame)
    result = np.full(active.shape + base.storage.shape[1:], frame[op.padding], base.numbers.dtype)
    result[active] = base.storage_view().read(addresses)
    broadcast = [at for at, dim in enumerate(op.base_dims) if dim is None]
    return np.broadcast_to(np.expand_dims(result.transpose(_lane_order(op, result.ndim)), broadcast), lanes)


@executes(vector.TransferWrite)
def transfer_write(op: vector.TransferWrite, frame: Frame) -> Data:
    base, value = as_memref(op.base, frame), np.asarray(frame[op.value_to_store])
    addresses, active = _transfer_addresses(op, base, _lanes(op, base, frame), frame)
    base.storage_view().write(addresses, value.transpose(np.argsort(_lane_order(op, value.ndim)))[active])
    return np.asarray(base.read()) if op.output else None


@executes(vector.TypeCast)
def type_cast(op: vector.TypeCast, frame: Frame) -> MemRef:
    source, type = frame[op.source], op.result.type
    sizes, lanes = type.static_shape, frame.interpreter.lanes(type.element)
    storage = source.storage[source.offset :][: math.prod(source.sizes)].reshape(-1, *lanes)
    return MemRef(source.allocation, source.numbers, storage, 0, sizes, row_major(sizes))
