"""The vector ops that read and write memrefs and tensors. A lane that is masked off touches nothing."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyopt.dialects import vector
from pyopt.interpreter.dialects.tensor import as_memref
from pyopt.interpreter.errors import Trap, Unsupported
from pyopt.interpreter.machine import Frame, executes
from pyopt.interpreter.memory import MemRef, checked, outside, reach, row_major
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import Operation


def _addresses(op: Operation, frame: Frame, memref: MemRef, start: Sequence[int], offsets: Data) -> tuple[MemRef, Data]:
    """Lanes may run on from the end of one row into the next, but not out of the memref."""
    low, high = reach(memref.offset, memref.sizes, memref.strides)
    addresses = memref.offset + sum(map(operator.mul, start, memref.strides)) + offsets
    if offsets.size:
        checked(start[:-1], memref.sizes)
    _claim_within(op, frame, addresses - low, high - low, "the memref", memref, addresses)
    return memref.storage_view(), addresses


def _claim_within(
    op: Operation, frame: Frame, positions: Data, size: int, what: str, memref: MemRef, addresses: Data
) -> None:
    """Lanes that leave a view, but not the buffer that it is a view of, break only a claim about its size."""
    if message := outside(positions, size, what):
        if outside(addresses, len(memref.storage), what):
            raise Trap(message)
        frame.interpreter.false_claim(op, message)


def _active_addresses(op: Operation, frame: Frame, memref: MemRef, start: Sequence[int], mask: Data) -> Any:
    strides = ((1,) * mask.ndim + memref.strides)[len(memref.strides) :]
    return _addresses(op, frame, memref, start, np.argwhere(mask) @ np.array(strides, np.int64))


def load_vector(
    op: Operation, frame: Frame, memref: MemRef, start: Sequence[int], others: Data, mask: Data = True
) -> Data:
    """`others` gives the shape, and the lanes that are masked off."""
    if memref.storage.ndim > 1:
        return memref.read(checked(start, memref.sizes))
    result, mask = np.array(others), np.broadcast_to(mask, others.shape)
    flat, addresses = _active_addresses(op, frame, memref, start, mask)
    result[mask] = flat.read(addresses)
    return result


def store_vector(
    op: Operation, frame: Frame, memref: MemRef, start: Sequence[int], value: Data, mask: Data = True
) -> None:
    if memref.storage.ndim > 1:
        memref.write(checked(start, memref.sizes), value)
    else:
        mask = np.broadcast_to(mask, value.shape)
        flat, addresses = _active_addresses(op, frame, memref, start, mask)
        flat.write(addresses, value[mask])


@executes(vector.Load)
def load(op: vector.Load, frame: Frame) -> Data:
    return load_vector(
        op, frame, frame[op.base], frame.ints(op.indices), frame.interpreter.undefined((), op.result.type)
    )


@executes(vector.MaskedLoad)
def masked_load(op: vector.MaskedLoad, frame: Frame) -> Data:
    return load_vector(op, frame, frame[op.base], frame.ints(op.indices), frame[op.pass_thru], frame[op.mask])


@executes(vector.Store, vector.MaskedStore)
def store(op: vector.Store | vector.MaskedStore, frame: Frame) -> None:
    mask = frame[op.mask] if isinstance(op, vector.MaskedStore) else True
    store_vector(op, frame, frame[op.base], frame.ints(op.indices), frame[op.value_to_store], mask)


def _scattered(op: vector.Gather | vector.Scatter, base: MemRef, frame: Frame) -> tuple[MemRef, Data, Data]:
    mask = frame[op.mask] if frame.mask is None else frame[op.mask] & frame.mask
    offsets = numbers(op.indices.type).signed(frame[op.indices])[mask].astype(np.int64)
    return *_addresses(op, frame, base, frame.ints(op.offsets), offsets), mask


@executes(vector.Gather)
def gather(op: vector.Gather, frame: Frame) -> Data:
    flat, addresses, mask = _scattered(op, as_memref(op.base, frame), frame)
    result = np.array(frame[op.pass_thru])
    result[mask] = flat.read(addresses)
    return result


@executes(vector.Scatter)
def scatter(op: vector.Scatter, frame: Frame) -> Data:
    base = as_memref(op.base, frame)
    flat, addresses, mask = _scattered(op, base, frame)
    flat.write(addresses, frame[op.value_to_store][mask])
    return base.read() if op.output else None


def _transferred(op: Any, base: MemRef, lanes: Sequence[int], frame: Frame) -> tuple[Any, Data]:
    """The addresses of the lanes that take part, and a mask of them. Both are in the order of the base's dimensions."""
    along = sorted((dim, at) for at, dim in enumerate(op.base_dims) if dim is not None)
    active = np.ones([lanes[at] for _, at in along], bool)
    for mask in (op.mask and frame[op.mask], frame.mask):
        if mask is not None:
            active &= mask.reshape(active.shape)
    places = [np.full(active.shape, start) for start in frame.ints(op.indices)]
    for (dim, at), steps in zip(along, np.indices(active.shape), strict=True):
        places[dim] += steps
        if not op.in_bounds[at]:
            active &= places[dim] < base.sizes[dim]
    addresses = sum(map(operator.mul, places, base.strides), np.full(active.shape, base.offset))[active]
    for dim, place in enumerate(places):
        _claim_within(op, frame, place[active], base.sizes[dim], f"dimension {dim}", base, addresses)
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
    addresses, active = _transferred(op, base, lanes, frame)
    result = np.full(active.shape + base.storage.shape[1:], frame[op.padding], base.numbers.dtype)
    result[active] = base.storage_view().read(addresses)
    broadcast = [at for at, dim in enumerate(op.base_dims) if dim is None]
    return np.broadcast_to(np.expand_dims(result.transpose(_lane_order(op, result.ndim)), broadcast), lanes)


@executes(vector.TransferWrite)
def transfer_write(op: vector.TransferWrite, frame: Frame) -> Data:
    base, value = as_memref(op.base, frame), np.asarray(frame[op.value_to_store])
    addresses, active = _transferred(op, base, _lanes(op, base, frame), frame)
    base.storage_view().write(addresses, value.transpose(np.argsort(_lane_order(op, value.ndim)))[active])
    return np.asarray(base.read()) if op.output else None


@executes(vector.TypeCast)
def type_cast(op: vector.TypeCast, frame: Frame) -> MemRef:
    source, type = frame[op.source], op.result.type
    sizes, lanes = type.static_shape, frame.interpreter.lanes(type.element)
    storage = source.storage[source.offset :][: math.prod(source.sizes)].reshape(-1, *lanes)
    return MemRef(source.allocation, source.numbers, storage, 0, sizes, row_major(sizes))
