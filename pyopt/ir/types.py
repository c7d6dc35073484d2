"""The builtin types. In a shape, a stride or an offset, None stands for MLIR's `?`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, cast

from pyopt.ir import affine
from pyopt.ir.affine import AffineMap
from pyopt.ir.diagnostics import Error
from pyopt.ir.floats import FORMATS, FloatFormat
from pyopt.ir.interned import Attribute, Show, Type

Extent = int | None
Shape = tuple[Extent, ...]


class IntegerType(Type):
    width: int
    sign: Literal["", "s", "u"] = ""

    def check(self) -> None:
        if self.width >= 1 << 24:
            raise Error("integer bitwidth is limited to 16777215 bits")

    def spell(self, show: Show) -> str:
        return f"{self.sign}i{self.width}"


class IndexType(Type):
    width: ClassVar[int] = 64
    sign: ClassVar[str] = ""

    def spell(self, show: Show) -> str:
        return "index"


class FloatType(Type):
    name: str

    @property
    def format(self) -> FloatFormat:
        return FORMATS[self.name]

    @property
    def width(self) -> int:
        return self.format.width

    def spell(self, show: Show) -> str:
        return self.name


class NoneType(Type):
    def spell(self, show: Show) -> str:
        return "none"


i1, i8, i16, i32, i64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
f16, bf16, f32, f64 = (FloatType(name) for name in ("f16", "bf16", "f32", "f64"))
index = IndexType()
ScalarType = IntegerType | IndexType | FloatType


def is_machine_number(type: Type) -> bool:
    """Whether a caller outside of MLIR can hold it in an int64_t or a double."""
    return type in (f16, bf16, f32, f64) or (isinstance(type, IntegerType | IndexType) and type.width <= 64)


class DialectType(Type):
    """The base class of types from other dialects, which any container may hold."""


class OpaqueType(DialectType):
    """A type of an unregistered dialect, kept as text."""

    text: str

    def spell(self, show: Show) -> str:
        return self.text


class ComplexType(Type):
    element: Type

    def check(self) -> None:
        if not isinstance(self.element, IntegerType | FloatType):
            raise Error(f"invalid element type '{self.element}' for complex")

    def spell(self, show: Show) -> str:
        return f"complex<{show(self.element)}>"


class TupleType(Type):
    members: tuple[Type, ...]

    @property
    def alias(self) -> str:
        return "tuple" if len(self.members) > 16 else ""

    def spell(self, show: Show) -> str:
        return f"tuple<{', '.join(map(show, self.members))}>"


class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def spell(self, show: Show) -> str:
        return f"({', '.join(map(show, self.inputs))}) -> {spell_results(self.results, show)}"


def spell_results(types: Sequence[Type], show: Show) -> str:
    """What follows an arrow: a lone type needs no brackets, unless it has an arrow of its own."""
    text = ", ".join(map(show, types))
    return text if len(types) == 1 and not isinstance(types[0], FunctionType) else f"({text})"


def spell_extent(extent: Extent) -> str:
    return "?" if extent is None else str(extent)


class ShapedType(Type):
    """A ranked tensor, a ranked memref or a vector."""

    shape: Shape
    element: Any  # a Type; which kind is nearly always known from the op

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_static(self) -> bool:
        return None not in self.shape

    @property
    def static_shape(self) -> tuple[int, ...]:
        assert self.is_static, self
        return cast(tuple[int, ...], self.shape)

    @property
    def size(self) -> int:
        """The number of elements of a static shape."""
        return math.prod(self.static_shape)

    def _spell_shape(self, show: Show) -> str:
        return "".join(["?x" if extent is None else f"{extent}x" for extent in self.shape]) + show(self.element)


class VectorType(ShapedType):
    shape: tuple[int, ...]
    scalable: frozenset[int] = frozenset()  # the dimensions whose extent is multiplied by vscale

    def check(self) -> None:
        if not isinstance(self.element, ScalarType | DialectType):
            raise Error(f"vector elements must be integers, indices or floats, not '{self.element}'")
        if not all(self.shape):
            raise Error("vector types must have positive constant sizes")

    def spell(self, show: Show) -> str:
        extents = (f"[{n}]x" if dim in self.scalable else f"{n}x" for dim, n in enumerate(self.shape))
        return f"vector<{''.join(extents)}{show(self.element)}>"


TENSOR_ELEMENTS = ScalarType | ComplexType | VectorType | DialectType


def _check_tensor_element(element: Type) -> None:
    if not isinstance(element, TENSOR_ELEMENTS):
        raise Error(f"invalid tensor element type '{element}'")


def _check_memref_element(element: Type) -> None:
    if not isinstance(element, (TENSOR_ELEMENTS, MemRefType, UnrankedMemRefType)):
        raise Error(f"invalid memref element type '{element}'")


class TensorType(ShapedType):
    encoding: Attribute | None = None

    def check(self) -> None:
        _check_tensor_element(self.element)

    def spell(self, show: Show) -> str:
        return f"tensor<{self._spell_shape(show)}{f', {show(self.encoding)}' if self.encoding else ''}>"


class StridedLayout(Attribute):
    """Element [i, j] lies at offset + i * strides[0] + j * strides[1]."""

    strides: Shape
    offset: Extent = 0

    def spell(self, show: Show) -> str:
        offset = "" if self.offset == 0 else f", offset: {spell_extent(self.offset)}"
        return f"strided<[{', '.join(map(spell_extent, self.strides))}]{offset}>"


class MemRefType(ShapedType):
    layout: StridedLayout | AffineMap | None = None  # None is the identity: row-major, at offset 0
    memory_space: Attribute | None = None

    def check(self) -> None:
        _check_memref_element(self.element)
        if self.layout:
            rank = self.layout.num_dims if isinstance(self.layout, AffineMap) else len(self.layout.strides)
            if rank != self.rank:
                raise Error(f"memref has rank {self.rank}, but its layout has rank {rank}")

    @cached_property
    def strided(self) -> StridedLayout | None:
        """The layout as strides and an offset, if it can be put that way."""
        if isinstance(self.layout, AffineMap):
            return _strides_of(self.layout, self.shape)
        return self.layout or StridedLayout(row_major_strides(self.shape))

    def spell(self, show: Show) -> str:
        layout = f", {show(self.layout)}" if self.layout else ""
        space = f", {self.memory_space.spell_briefly(show)}" if self.memory_space else ""
        return f"memref<{self._spell_shape(show)}{layout}{space}>"


class UnrankedType(Type):
    element: Any


class UnrankedTensorType(UnrankedType):
    def check(self) -> None:
        _check_tensor_element(self.element)

    def spell(self, show: Show) -> str:
        return f"tensor<*x{show(self.element)}>"


class UnrankedMemRefType(UnrankedType):
    memory_space: Attribute | None = None

    def check(self) -> None:
        _check_memref_element(self.element)

    def spell(self, show: Show) -> str:
        space = f", {self.memory_space.spell_briefly(show)}" if self.memory_space else ""
        return f"memref<*x{show(self.element)}{space}>"


CONTAINERS = ShapedType | UnrankedType


def product(extents: Iterable[Extent]) -> Extent:
    """The product of extents, unknown if any of them is."""
    factors = list(extents)
    return None if None in factors else math.prod(cast(list[int], factors))


def row_major_strides(shape: Shape) -> Shape:
    """Like MLIR, this takes an extent of zero as unknown."""
    return tuple(product(extent or None for extent in shape[dim + 1 :]) for dim in range(len(shape)))


def _strides_of(layout: AffineMap, shape: Shape) -> StridedLayout | None:
    if layout.is_identity:
        return StridedLayout(row_major_strides(shape))
    if len(layout.results) != 1:
        return None
    address = layout.results[0]
    if any(isinstance(part, affine.Binary) and part.kind not in "+*" for part in address.walk()):
        return None
    terms, constant = address.terms()
    strides: list[Extent] = [0] * len(shape)
    for term, coefficient in terms.items():
        for dim in term.dims:
            strides[dim] = coefficient if isinstance(term, affine.Dim) and strides[dim] == 0 else None
    return StridedLayout(tuple(strides), constant if all(term.dims for term in terms) else None)


def element_of(type: Type) -> Any:
    """The element type of a container, and any other type itself."""
    return type.element if isinstance(type, CONTAINERS) else type


def with_element(type: Type, element: Type) -> Type:
    """The same container around another element type; for a scalar, that type itself."""
    return type.replace(element=element) if isinstance(type, CONTAINERS) else element


def compatible_shapes(a: Sequence[Extent], b: Sequence[Extent]) -> bool:
    """Whether both could be the same shape at run time."""
    return len(a) == len(b) and all(x is None or y is None or x == y for x, y in zip(a, b, strict=True))
