"""How the values of each MLIR type look in Python, and as the slots that cross to native code.

A slot holds 64 bits: an integer, an address or a double. `slots` lists them as the `struct` module spells them.
An adapter for each type has `check`, which accepts an argument, and `to_slots` and `from_slots`, which convert.
"""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Sequence
from functools import lru_cache
from numbers import Complex, Real
from typing import Any

import numpy as np

from pyopt.calling.foreign import Mismatch, view_of
from pyopt.ir import (
    ComplexType,
    Error,
    FloatType,
    IndexType,
    IntegerType,
    MemRefType,
    ScalarType,
    TensorType,
    Type,
    VectorType,
)
from pyopt.ir.attributes import to_signed
from pyopt.ir.types import bf16, compatible_shapes, f16, f32, f64, i1, is_machine_number, spell_extent

Array = np.ndarray[Any, np.dtype[Any]]
Slots = tuple[Any, ...]
# A ctypes array that just covers some elements, where it starts, and their shape, offset in it, and strides.
Placement = tuple[Any, int, tuple[int, ...], int, tuple[int, ...]]
MOST_SHAPES = 256  # that are remembered, since calls tend to repeat theirs
ROW_MAJOR_AND_ALIGNED = 0x101  # among an array's flags


def dtype_names(element: Type) -> tuple[str, ...]:
    """The dtypes that can hold it, of which results get the first. NumPy has no bf16, so that travels as its bits."""
    if isinstance(element, IntegerType | IndexType) and element.width in (8, 16, 32, 64):
        signed, unsigned = f"int{element.width}", f"uint{element.width}"
        return {"": (signed, unsigned), "s": (signed,), "u": (unsigned,)}[element.sign]
    others: dict[Type, tuple[str, ...]] = {i1: ("bool",), bf16: ("uint16", "bfloat16")}
    others |= {type: (f"float{type.width}",) for type in (f16, f32, f64)}
    others |= {ComplexType(type): (f"complex{2 * type.width}",) for type in (f32, f64)}
    if element not in others:
        raise Error(f"NumPy has no dtype for '{element}'")
    return others[element]


class Number:
    def __init__(self, type: ScalarType) -> None:
        self.type = type
        self.slots = "d" if isinstance(type, FloatType) else "q"

    def check(self, value: Any) -> Any:
        type = self.type
        if isinstance(type, FloatType):
            if not isinstance(value, float | int | Real):
                raise Mismatch(f"must be a number, not {_kind(value)}")
            try:
                return float(value)
            except OverflowError:
                raise Mismatch(f"does not fit in {type}") from None
        try:
            number = operator.index(bool(value) if isinstance(value, np.bool_) else value)
        except TypeError:
            raise Mismatch(f"must be an integer, not {_kind(value)}") from None
        half = 1 << type.width >> 1
        least = 0 if type.sign == "u" else -half  # a signless type takes both signed and unsigned numbers
        limit = half if type.sign == "s" else 2 * half
        if not least <= number < limit:
            raise Mismatch(f"is {number}, which does not fit in {type}")
        return to_signed(number, type.width)

    def to_slots(self, number: Any) -> Sequence[Any]:
        return (number,)

    def from_slots(self, slots: Slots) -> Any:
        number, type = slots[0], self.type
        if isinstance(type, FloatType):
            return float(number)
        if type is i1:
            return bool(number)
        return int(number) % (1 << type.width) if type.sign == "u" else int(number)


class ComplexNumber:
    slots = "dd"

    def check(self, value: Any) -> complex:
        if not isinstance(value, Complex):
            raise Mismatch(f"must be a number, not {_kind(value)}")
        try:
            return complex(value)
        except OverflowError:
            raise Mismatch("does not fit in a complex number") from None

    def to_slots(self, number: complex) -> Sequence[Any]:
        return number.real, number.imag

    def from_slots(self, slots: Slots) -> complex:
        return complex(*slots)


class Shaped:
    """An array. Where its elements are vectors, their `lanes` are the last dimensions of the NumPy array."""

    def __init__(self, shape: Sequence[int | None], element: Type) -> None:
        self.lanes = element.shape if isinstance(element, VectorType) else ()
        self.scalar = element.element if isinstance(element, VectorType) else element
        self.dtypes = dtype_names(self.scalar)
        self.dtype = np.dtype(self.dtypes[0])
        self.shape = (*shape, *self.lanes)

    def check(self, given: Any) -> Array:
        array: Array = given if isinstance(given, np.ndarray) else view_of(given, wants_bf16=self.scalar is bf16)
        if array.dtype != self.dtype and not (array.dtype.name in self.dtypes and array.dtype.isnative):
            raise Mismatch(f"has dtype {array.dtype}, but must have {' or '.join(self.dtypes)}")
        shape = array.shape
        if shape != self.shape and not _fits(shape, self.shape):
            raise Mismatch(f"has shape {shape}, but must have ({', '.join(map(spell_extent, self.shape))})")
        return array


class Vector(Shaped):
    def __init__(self, type: VectorType) -> None:
        super().__init__(type.shape, type.element)
        self.type, self.slots = type, Number(type.element).slots * type.size

    def to_slots(self, array: Array) -> Sequence[Any]:
        lanes = array if isinstance(self.scalar, FloatType) else array.astype(np.int64)
        return list(lanes.ravel().tolist())

    def from_slots(self, slots: Slots) -> Array:
        return np.array(slots).astype(self.dtype).reshape(self.type.shape)


class Buffer(Shaped):
    """A memref or a tensor, whose slots are its descriptor: two addresses, an offset, sizes and strides."""

    def __init__(self, type: MemRefType | TensorType) -> None:
        super().__init__(type.shape, type.element)
        self.type, self.rank, self.slots = type, type.rank, "q" * (3 + 2 * type.rank)
        self.element_size = self.dtype.itemsize * math.prod(self.lanes)
        self.alignment = self.dtype.itemsize * math.prod(self.lanes[-1:])
        self.lane_strides = np.empty(self.lanes, self.dtype).strides
        self.layout = type.strided if isinstance(type, MemRefType) and type.layout else None
        if isinstance(type, MemRefType) and not type.strided:
            raise Error(f"no NumPy array has the layout of '{type}'")
        if self.lanes and (self.alignment.bit_count() != 1 or self.scalar is i1 or type.element.scalable):
            raise Error(f"no NumPy array is laid out like the vectors in '{type}'")
        self.is_plain = not self.layout and not self.lanes
        self._static_layout = None if self.layout or None in self.shape else _row_major_layout(self.shape, self.rank)
        self._placements: dict[Slots, Placement] = {}

    def check(self, given: Any) -> Array:
        if (  # nearly every argument passes this one quick test
            type(given) is np.ndarray
            and self.is_plain
            and given.dtype == self.dtype
            and given.flags.num & ROW_MAJOR_AND_ALIGNED == ROW_MAJOR_AND_ALIGNED
            and (given.shape == self.shape or _fits(given.shape, self.shape))
        ):
            return given
        is_lone_number = isinstance(given, np.generic) and isinstance(self.type, TensorType)  # as `x.sum()` gives
        checked = super().check(np.asarray(given) if is_lone_number else given)
        is_aligned = address_of(checked) % self.alignment == 0 if self.lanes else checked.flags.aligned
        if isinstance(self.type, TensorType):
            return checked if is_aligned and checked.flags.c_contiguous else self._aligned_copy(checked)
        if checked.size and self.layout:
            self._check_strides(checked, self.layout.strides)
        elif not checked.flags.c_contiguous:
            advice = "pass np.ascontiguousarray(...), or give the memref a strided layout"
            raise Mismatch(f"has strides {checked.strides}, but must be contiguous in row-major order; {advice}")
        if checked.size and not is_aligned:
            raise Mismatch(f"must be aligned to {self.alignment} bytes")
        return checked

    def _check_strides(self, array: Array, strides: Sequence[int | None]) -> None:
        wanted = [*(None if n is None else n * self.element_size for n in strides), *self.lane_strides]
        for dim, (extent, stride, needed) in enumerate(zip(array.shape, array.strides, wanted, strict=True)):
            if extent > 1 and (stride % self.element_size if needed is None else stride != needed):
                goal = f"a multiple of {self.element_size}" if needed is None else needed
                raise Mismatch(f"has a stride of {stride} bytes in dimension {dim}, but must have {goal}")

    def _aligned_copy(self, array: Array) -> Array:
        space = np.empty(array.nbytes + self.alignment, np.uint8)
        copy: Array = np.ndarray(array.shape, array.dtype, space, -address_of(space) % self.alignment)
        copy[...] = array
        return copy

    def to_slots(self, array: Array) -> Sequence[Any]:
        address = address_of(array)
        if self._static_layout:
            return (address, address) + self._static_layout
        if not self.layout:  # NumPy's strides are arbitrary where an extent is 1
            return (address, address) + _row_major_layout(array.shape, self.rank)
        offset, given = self.layout.offset or 0, zip(self.layout.strides, array.strides, strict=False)
        strides = [stride // self.element_size if fixed is None else fixed for fixed, stride in given]
        return (address, address - offset * self.element_size, offset, *array.shape[: self.rank], *strides)

    def view(self, descriptor: Slots, owner: object) -> Array:
        """An array of memory that native code gave back. It keeps the owner of that memory alive."""
        layout = descriptor[2:]
        span, start, shape, first, strides = self._placements.get(layout) or self._place(layout)
        memory = span.from_address(descriptor[1] + start)
        memory.owner = owner
        return np.ndarray(shape, self.dtype, memory, first, strides)

    def _place(self, layout: Slots) -> Placement:
        """Where the elements lie, in bytes. The first is not at the start of their span if a stride is negative."""
        offset, sizes, steps = layout[0], layout[1 : 1 + self.rank], layout[1 + self.rank :]
        strides = [step * self.element_size for step in steps]
        reaches = [(size - 1) * stride for size, stride in zip(sizes, strides, strict=True)] if all(sizes) else []
        first = -sum(reach for reach in reaches if reach < 0)
        span = ctypes.c_char * (sum(map(abs, reaches)) + self.element_size if all(sizes) else 0)
        start = offset * self.element_size - first
        if len(self._placements) >= MOST_SHAPES:
            self._placements.clear()
        found = self._placements[layout] = span, start, (*sizes, *self.lanes), first, (*strides, *self.lane_strides)
        return found


Adapter = Number | ComplexNumber | Vector | Buffer


def adapter_for(type: Type) -> Adapter:
    if isinstance(type, MemRefType | TensorType):
        return Buffer(type)
    if isinstance(type, VectorType) and not type.scalable and type.element is not bf16:
        return Vector(type)
    if isinstance(type, ScalarType) and is_machine_number(type):
        return Number(type)
    if isinstance(type, ComplexType) and type.element in (f16, bf16, f32, f64):
        return ComplexNumber()
    raise Error(f"Python has no value for '{type}'")


_fits = lru_cache(MOST_SHAPES)(compatible_shapes)


@lru_cache(MOST_SHAPES)
def _row_major_layout(shape: tuple[int, ...], rank: int) -> Slots:
    """The offset, sizes and strides."""
    return (0, *shape[:rank], *(math.prod(shape[dim + 1 : rank]) for dim in range(rank)))


_pointer_at, _OBJECT_HEADER = ctypes.c_size_t.from_address, object.__basicsize__


def address_of(array: Array) -> int:
    """In NumPy's C ABI it comes right after the object's header. `array.ctypes.data` is several times slower."""
    return _pointer_at(id(array) + _OBJECT_HEADER).value


def _kind(value: object) -> str:
    return type(value).__name__
