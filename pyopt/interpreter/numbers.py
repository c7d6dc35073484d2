"""How NumPy holds the numbers of each MLIR type. Every method takes a scalar or a whole array."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pyopt.interpreter.errors import Unsupported
from pyopt.ir import ComplexType, FloatType, IndexType, IntegerType, Type, VectorType, bf16, element_of, f16, f32, f64

Data = Any  # a NumPy scalar; or an array, which nobody changes once it is the value of a vector or tensor


class Numbers:
    """This base class serves elements that are only moved around, such as the memrefs in a memref."""

    dtype: Any = object
    stored_dtype: Any = object

    def fit(self, exact: Data) -> Data:
        """Wrap or round to the type."""
        return exact

    def pack(self, x: Data) -> Data:
        """As it lies in memory."""
        return x

    def unpack(self, stored: Data) -> Data:
        return stored

    def to_bits(self, x: Data) -> Data:
        """The bit patterns, as unsigned integers."""
        raise Unsupported("the interpreter does not know the bits of this type")

    def from_bits(self, bits: Data) -> Data:
        raise Unsupported("the interpreter does not know the bits of this type")


def unbounded(x: Data) -> Data:
    """As an array of Python's own numbers, whose integers do not wrap."""
    return np.asarray(x).astype(object)


def each(function: Callable[..., Any], dtype: Any = object) -> Callable[..., Data]:
    """Apply a function of Python's numbers to every element."""
    vectorized = np.vectorize(function, [dtype])
    return lambda *xs: vectorized(*map(unbounded, xs))


def _smallest_dtype(kind: str, width: int) -> Any:
    """The least dtype with that many bits; past 64, Python's integers."""
    return next((np.dtype(f"{kind}{size}") for size in (1, 2, 4, 8) if 8 * size >= width), np.dtype(object))


class Integers(Numbers):
    """Held sign-extended, whatever the sign of the type. `signed` and `unsigned` read them in either way."""

    def __init__(self, width: int) -> None:
        self.width, self.mask = width, (1 << width) - 1
        self.least, self.most = -(1 << width >> 1), (1 << width >> 1) - 1
        self.dtype = self.stored_dtype = _smallest_dtype("i", width)
        self.unsigned_dtype = _smallest_dtype("u", width)
        self.is_native = width in (8, 16, 32, 64)  # NumPy's own arithmetic wraps as it should

    def fit(self, exact: Data) -> Data:
        exact = np.asarray(exact)
        if exact.dtype == object or self.width > 64:
            wrapped = (unbounded(exact) - self.least) % (1 << self.width) + self.least
            return np.asarray(wrapped, self.dtype)[... if self.width > 64 else ()]
        spare = 8 * self.dtype.itemsize - self.width
        return exact.astype(self.dtype) << spare >> spare if spare else exact.astype(self.dtype)[()]

    def signed(self, x: Data) -> Data:
        return x if self.width <= 64 else unbounded(x)

    def unsigned(self, x: Data) -> Data:
        return np.asarray(self.signed(x).astype(self.unsigned_dtype) & self.mask, self.unsigned_dtype)

    def to_bits(self, x: Data) -> Data:
        return self.unsigned(x)

    def from_bits(self, bits: Data) -> Data:
        return self.fit(bits)


class Booleans(Integers):
    def __init__(self) -> None:
        super().__init__(1)
        self.dtype = self.stored_dtype = np.dtype(bool)

    def fit(self, exact: Data) -> Data:
        return np.asarray(exact & 1).astype(bool)[()]

    def signed(self, x: Data) -> Data:
        return -x.astype(np.int8)


class Floats(Numbers):
    """f16, f32 and f64, which NumPy has."""

    def __init__(self, type: FloatType) -> None:
        self.format, self.bits_dtype = type.format, _smallest_dtype("u", type.width)
        self.is_native = type in (f16, f32, f64)
        self.dtype = _smallest_dtype("f", type.width if self.is_native else 32)
        self.stored_dtype = self.dtype if self.is_native else self.bits_dtype

    def fit(self, exact: Data) -> Data:
        return np.asarray(exact).astype(self.dtype)[()]

    def to_bits(self, x: Data) -> Data:
        return x.view(self.bits_dtype)

    def from_bits(self, bits: Data) -> Data:
        return np.asarray(bits).astype(self.bits_dtype).view(self.dtype)[()]


class NarrowFloats(Floats):
    """The formats that NumPy lacks are held in an f32, and stored as their bits."""

    def fit(self, exact: Data) -> Data:
        return self.from_bits(self.to_bits(exact))

    def pack(self, x: Data) -> Data:
        return self.to_bits(x)

    def unpack(self, stored: Data) -> Data:
        return self.from_bits(stored)

    def to_bits(self, x: Data) -> Data:
        return each(self.format.encode, self.bits_dtype)(x)[()]

    def from_bits(self, bits: Data) -> Data:
        return each(self.format.decode, self.dtype)(bits)[()]


class BrainFloats(NarrowFloats):
    """bf16 is the upper half of an f32, which gives a quicker way."""

    def to_bits(self, x: Data) -> Data:
        single = np.asarray(x).astype(np.float32)
        bits = single.view(np.uint32)
        if np.asarray(x).dtype != np.float32 and np.any(bits & 0xFFFF == 0x8000):
            return super().to_bits(x)  # rounding to an f32 may have made that tie
        nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        nan = bits >> 16 | np.where(bits & 0xFFFF, 0x40, 0)  # it must not be cut down to an infinity
        return np.where(np.isnan(single), nan, nearest_even).astype(np.uint16)[()]

    def from_bits(self, bits: Data) -> Data:
        return (np.asarray(bits).astype(np.uint32) << 16).view(np.float32)


class Complexes(Numbers):
    """Pairs of floats. Those of fewer than 32 bits are held, and stored, as pairs of f32."""

    def __init__(self, parts: Floats) -> None:
        self.parts = parts
        self.dtype = self.stored_dtype = np.result_type(parts.dtype, np.complex64)

    def join(self, real: Data, imaginary: Data) -> Data:
        """Not by arithmetic, which would turn an infinity into a NaN."""
        joined = np.empty(np.shape(real), self.dtype)
        joined.real, joined.imag = self.parts.fit(real), self.parts.fit(imaginary)
        return joined[()]

    def fit(self, exact: Data) -> Data:
        return self.join(np.real(exact), np.imag(exact))

    def to_bits(self, x: Data) -> Data:
        low, high = (unbounded(self.parts.to_bits(self.parts.fit(part))) for part in (x.real, x.imag))
        return unbounded(low | high << self.parts.format.width)

    def from_bits(self, bits: Data) -> Data:
        span = 1 << self.parts.format.width
        halves = unbounded(bits) % span, unbounded(bits) // span
        return self.join(*(self.parts.from_bits(unbounded(half)) for half in halves))


@cache
def numbers(type: Type) -> Any:
    """The Numbers for a scalar type, or for the innermost elements of a container."""
    element = element_of(type)
    if isinstance(element, VectorType):
        return numbers(element)
    if isinstance(element, IntegerType | IndexType):
        return Booleans() if element.width == 1 else Integers(element.width)
    if isinstance(element, ComplexType) and isinstance(element.element, FloatType):
        return Complexes(numbers(element.element))
    if not isinstance(element, FloatType):
        return Numbers()
    if element.width > 64:
        raise Unsupported(f"the interpreter has no '{element}'")
    if element in (f16, f32, f64):
        return Floats(element)
    return BrainFloats(element) if element is bf16 else NarrowFloats(element)
