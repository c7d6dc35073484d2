"""Memrefs: strided views of shared storage, with every access checked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from pyopt.interpreter.errors import Trap
from pyopt.interpreter.numbers import Data, Numbers
from pyopt.ir import Location, MemRefType

Sizes = tuple[int, ...]


@dataclass(eq=False)
class Allocation:
    """What all views of one piece of storage share."""

    kind: Literal["heap", "stack", "global", "constant", "argument", "copy"] = "heap"
    ended_at: Location | None = None

    def require_live(self, otherwise: str = "use after free") -> None:
        if self.ended_at is not None:
            raise Trap(otherwise).with_note("the buffer's life ended here", self.ended_at)


@dataclass(eq=False)
class MemRef:
    """Element [i, j] is `storage[offset + i * strides[0] + j * strides[1]]`. A vector element adds dimensions."""

    allocation: Allocation
    numbers: Numbers
    storage: Data
    offset: int
    sizes: Sizes
    strides: Sizes

    @staticmethod
    def holding(array: Data, numbers: Numbers, rank: int) -> MemRef:
        """A new buffer with a copy of the array."""
        stored = np.array(numbers.pack(array), numbers.stored_dtype, order="C")
        sizes = stored.shape[:rank]
        storage = stored.reshape(math.prod(sizes), *stored.shape[rank:])
        return MemRef(Allocation(), numbers, storage, 0, sizes, row_major(sizes))

    @staticmethod
    def over(array: Data, numbers: Numbers, rank: int) -> MemRef:
        """A view of the array's own memory."""
        sizes, lanes = array.shape[:rank], array.shape[rank:]
        step = array.itemsize * math.prod(lanes)
        strides = tuple(stride // step for stride in array.strides[:rank])
        low, high = storage_range(0, sizes, strides)
        first = array[(*(slice(None, None, -1 if stride < 0 else 1) for stride in strides), ...)]
        storage = as_strided(first, (high - low, *lanes), (step, *array.strides[rank:]))
        return MemRef(Allocation("argument"), numbers, storage, -low, sizes, strides)

    def view(self, offset: int, sizes: Sequence[int], strides: Sequence[int]) -> MemRef:
        if min(sizes, default=0) < 0:
            raise Trap(f"a memref cannot have the sizes {list(sizes)}")
        return MemRef(self.allocation, self.numbers, self.storage, offset, tuple(sizes), tuple(strides))

    @cached_property
    def array(self) -> Data:
        """The stored elements themselves."""
        low, high = storage_range(self.offset, self.sizes, self.strides)
        if low < high and (low < 0 or high > len(self.storage)):
            raise Trap(f"out of bounds: the memref covers elements {low} to {high - 1} of {len(self.storage)}")
        step, *lane_steps = self.storage.strides
        shape, steps = (*self.sizes, *self.storage.shape[1:]), (*(n * step for n in self.strides), *lane_steps)
        return as_strided(self.storage[self.offset :], shape, steps)

    def read(self, index: Any = ...) -> Data:
        """The elements that a NumPy index selects. The caller has checked that it is in bounds."""
        self.allocation.require_live()
        part = self.array[index]
        return self.numbers.unpack(part.copy() if isinstance(part, np.ndarray) else part)

    def write(self, index: Any, value: Data) -> None:
        self.allocation.require_live()
        if self.allocation.kind == "constant":
            raise Trap("write to a read-only buffer")
        self.array[index] = self.numbers.pack(value)

    @property
    def address(self) -> int:
        return int(self.storage.ctypes.data)

    def overlaps(self, other: MemRef) -> bool:
        return bool(np.may_share_memory(self.array, other.array))

    def storage_view(self) -> MemRef:
        """The whole buffer, in one dimension."""
        return self.view(0, [len(self.storage)], [1])


def row_major(sizes: Sequence[int]) -> Sizes:
    return tuple(math.prod(sizes[dim + 1 :]) for dim in range(len(sizes)))


def storage_range(offset: int, sizes: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The range of storage that a view covers."""
    if 0 in sizes:
        return offset, offset
    spans = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)]
    return offset + sum(min(span, 0) for span in spans), offset + sum(max(span, 0) for span in spans) + 1


def layout_for(type: MemRefType, sizes: Sequence[int]) -> tuple[int, Sizes]:
    """An offset and strides that suit the type. Where it leaves them open, elements lie as close as they can."""
    if (layout := type.strided) is None:
        return 0, row_major(sizes)
    strides, span = [], 1
    for size, stride in zip(sizes[::-1], layout.strides[::-1], strict=True):
        strides.append(span if stride is None else stride)
        span = max(span, size * abs(strides[-1])) if size else span
    return layout.offset or 0, tuple(strides[::-1])


def checked_index(index: Sequence[int], sizes: Sequence[int]) -> Sizes:
    """The index of one element, if there is such an element."""
    for position, size in zip(index, sizes, strict=False):
        if not 0 <= position < size:
            raise Trap(f"out of bounds: index {list(map(int, index))}, but the shape is {list(sizes[: len(index)])}")
    return tuple(index)


def out_of_bounds(positions: Data, size: int, what: str) -> str | None:
    """A message, if any of these positions along one dimension is out of bounds."""
    positions = np.asarray(positions)
    strays = positions[(positions < 0) | (positions >= size)]
    return f"out of bounds: {what} has size {size}, but is accessed at {strays[0]}" if strays.size else None


def require_slice(offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int], whole: Sequence[int]) -> None:
    for dim, (offset, size, stride, limit) in enumerate(zip(offsets, sizes, strides, whole, strict=False)):
        if size < 0 or (0 not in sizes and not (0 <= offset < limit and 0 <= offset + (size - 1) * stride < limit)):
            raise Trap(f"out of bounds: dimension {dim} has size {limit}, but a slice is [{offset}][{size}][{stride}]")


def slices(offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int], whole: Sequence[int]) -> Any:
    """A NumPy index for a slice of something of the shape `whole`, if it lies within that."""
    require_slice(offsets, sizes, strides, whole)
    if 0 in sizes:  # then the other sizes may be huge
        return (np.zeros(sizes, np.intp),) * len(sizes)
    return np.ix_(*(o + np.arange(n) * s for o, n, s in zip(offsets, sizes, strides, strict=True))) or ...
