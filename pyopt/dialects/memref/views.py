"""The memref ops that touch no element: they give another view of a buffer, or facts about one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.common import tensor_memref
from pyopt.dialects.common.checks import check_dynamic_count, check_element, check_type
from pyopt.dialects.common.tensor_memref import dropped_units, refines
from pyopt.dialects.memref.layouts import (
    collapsed_type,
    expanded_type,
    has_identity_layout,
    subview_type,
    transposed_type,
)
from pyopt.ir import (
    Effect,
    Folded,
    Index,
    MemRefType,
    Notation,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Results,
    Type,
    Value,
    i8,
    index,
    join_indices,
    types_of,
)
from pyopt.ir.codecs import I32, MAP
from pyopt.ir.constraints import ANY_MEMREF, INDEX, MEMREF, SIGNLESS
from pyopt.ir.interfaces.shape import DimOf, KeepsShape, ReifiesShape
from pyopt.ir.types import compatible_shapes

STRIDED = MEMREF.where("a strided memref", lambda t: t.strided is not None)
BARE_MAP = Notation("memref_permutation", lambda map: map, lambda map, _: str(map).removeprefix("affine_map<")[:-1])
PLAIN = ANY_MEMREF.where("a memref with the identity layout", lambda t: _is_unranked(t) or has_identity_layout(t))


BYTES = MEMREF.where("a plain 1-D memref of i8", lambda t: t.rank == 1 and t.element is i8 and has_identity_layout(t))


def _is_unranked(type: Type) -> bool:
    return not isinstance(type, MemRefType)


class Dim(tensor_memref.Dim, name="memref.dim"):
    """The extent of one of a buffer's dimensions.

    %n = memref.dim %m, %axis : memref<?x8xf32>
    """

    source = Operand(tensor_memref.with_dimensions(ANY_MEMREF))


class Rank(tensor_memref.Rank, name="memref.rank"):
    """The number of a buffer's dimensions.

    %rank = memref.rank %m : memref<*xf32>
    """

    source = Operand(ANY_MEMREF)


class ExtractAlignedPointerAsIndex(Operation, name="memref.extract_aligned_pointer_as_index"):
    """The address of a buffer's data, before its offset is added.

    %address = memref.extract_aligned_pointer_as_index %m : memref<8xf32> -> index
    """

    is_pure = True
    source = Operand(ANY_MEMREF)
    result = Result(INDEX)
    format = "$source : type($source) -> type(results) attrs"
    result_name = "intptr"


class ViewLike(Operation):
    """An op whose first result aliases its first operand."""

    is_pure = True

    @property
    def viewed(self) -> Value:
        return self.operands[0]

    def check_same_memory(self) -> None:
        same = self.viewed.type.memory_space is self.results[0].type.memory_space
        self.require(same, "source and result have different memory spaces")


class AssumeAlignment(ViewLike, KeepsShape, name="memref.assume_alignment"):
    """The same buffer, with a promise that its address is a multiple of `alignment` bytes.

    %r = memref.assume_alignment %m, 64 : memref<8xf32>
    """

    memref = Operand(MEMREF)
    alignment = Property(I32)
    result = Result(MEMREF.same_as("memref"))
    format = "$memref , $alignment attrs : type($memref)"
    result_name = "assume_align"

    def verify(self) -> None:
        self.require(self.alignment > 0 and self.alignment.bit_count() == 1, "alignment must be a power of 2")

    def fold(self) -> Folded:
        inner = self.memref.owner
        return self.memref if isinstance(inner, AssumeAlignment) and inner.alignment >= self.alignment else None


class Cast(tensor_memref.Cast, ViewLike, name="memref.cast"):
    """The same buffer, under a type that says more or less about its shape and layout.

    %r = memref.cast %m : memref<4xf32> to memref<?xf32>
    """

    source = Operand(ANY_MEMREF)
    result = Result(ANY_MEMREF)
    result_name = "cast"

    @classmethod
    def connects(cls, a: Any, b: Any) -> bool:
        if not super().connects(a, b) or a.memory_space is not b.memory_space:
            return False
        if _is_unranked(a) or _is_unranked(b):
            return _is_unranked(a) != _is_unranked(b)
        if a.layout is b.layout or None in (a.strided, b.strided):
            return a.layout is b.layout
        return compatible_shapes((a.strided.offset, *a.strided.strides), (b.strided.offset, *b.strided.strides))


class MemorySpaceCast(ViewLike, KeepsShape, name="memref.memory_space_cast"):
    """The same buffer, as one in another memory space.

    %far = memref.memory_space_cast %m : memref<8xf32> to memref<8xf32, 1>
    """

    source = Operand(ANY_MEMREF)
    result = Result(ANY_MEMREF)
    result_name = "memspacecast"
    format = "$source attrs : type($source) to type($result)"

    def verify(self) -> None:
        check_type(self, "result", self.result, self.source.type.replace(memory_space=self.result.type.memory_space))

    def fold(self) -> Folded:
        inner = self.source.owner
        sources = [self.source, inner.source] if isinstance(inner, MemorySpaceCast) else [self.source]
        return next((source for source in sources if source.type is self.result.type), None)


class DistinctObjects(Operation, name="memref.distinct_objects"):
    """Gives its operands back, with the promise that they share no memory.

    %x, %y = memref.distinct_objects %a, %b : memref<8xf32>, memref<?xf32>
    """

    is_pure = True
    sources = Operands(MEMREF)
    outputs = Results(MEMREF)
    format = "$sources attrs : type($sources)"

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.sources)

    def verify(self) -> None:
        self.require(self.sources, "needs at least one operand")
        self.require(types_of(self.sources) == types_of(self.outputs), "must give the types of its operands")


class SubView(tensor_memref.Slice, ViewLike, ReifiesShape, name="memref.subview"):
    """A view of the part of a buffer at some offsets, sizes and strides.

    %r = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
    """

    source = Operand(STRIDED)
    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    result = Result(STRIDED)
    result_name = "subview"

    @property
    def full_type(self) -> MemRefType:
        """The result's type if it dropped no dimension."""
        return subview_type(self.source.type, self.static_offsets, self.static_sizes, self.static_strides)

    def infer_types(self) -> Sequence[Type]:
        return [self.full_type]

    def result_extent(self, result: Value, dim: int) -> Index:
        return self.part_sizes[dim]

    def find_dropped_dims(self) -> tuple[int, ...] | None:
        """Where several dimensions have size 1, their strides tell which ones are dropped."""
        types: list[Any] = [self.full_type, self.result.type]
        full, reduced = (list(zip(type.shape, type.strided.strides, strict=True)) for type in types)
        return dropped_units(self.static_sizes, full, reduced) if len({t.strided.offset for t in types}) == 1 else None

    def verify(self) -> None:
        super().verify()
        self.check_same_memory()
        if self.find_dropped_dims() is None:
            raise self.error(f"expected result type '{self.full_type}' or a rank-reduced version (mismatch of layout)")

    def fold(self) -> Folded:
        return self.source if self.is_everything else None


class ReinterpretCast(tensor_memref.Strided, ViewLike, ReifiesShape, name="memref.reinterpret_cast"):
    """A view of a buffer's memory with a new offset, new sizes and new strides.

    %r = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1] : memref<8xf32> to memref<2xf32>
    """

    source = Operand(ANY_MEMREF)
    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    result = Result(STRIDED)
    format = """
        $source to offset ~ : mixed($offsets, $static_offsets) , sizes ~ : mixed($sizes, $static_sizes) ,
        strides ~ : mixed($strides, $static_strides) attrs : type($source) to type($result)
    """
    result_name = "reinterpret_cast"

    def result_extent(self, result: Value, dim: int) -> Index:
        return self.mixed_sizes[dim]

    def verify(self) -> None:
        type = self.result.type
        assert type.strided is not None
        self.check_lists(1, type.rank)
        self.check_same_memory()
        check_element(self, "result", type.element, self.source.type.element)
        for what, given, stated in (
            ("sizes", self.static_sizes, type.shape),
            ("offset", self.static_offsets, (type.strided.offset,)),
            ("strides", self.static_strides, type.strided.strides),
        ):
            if not refines(given, stated):
                raise self.error(f"result type '{type}' does not match its {what}")


class View(ViewLike, ReifiesShape, name="memref.view"):
    """Part of a buffer of bytes, as elements of any type.

    %r = memref.view %bytes[%shift][%n] : memref<256xi8> to memref<?xf32>
    """

    source = Operand(BYTES)
    byte_shift = Operand(INDEX)
    sizes = Operands(INDEX)
    result = Result(MEMREF.where(PLAIN.summary, PLAIN.accepts))
    format = "$source [ $byte_shift ] ~ [ $sizes ] attrs : type($source) to type($result)"
    result_name = "view"

    @property
    def mixed_sizes(self) -> list[Index]:
        return join_indices(self.result.type.shape, self.sizes)

    def result_extent(self, result: Value, dim: int) -> Index:
        return self.mixed_sizes[dim]

    def verify(self) -> None:
        self.check_same_memory()
        check_dynamic_count(self, "sizes", self.result.type.shape, self.sizes)


class Transpose(ViewLike, ReifiesShape, name="memref.transpose"):
    """A view of a buffer with its dimensions in another order.

    %r = memref.transpose %m (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
    """

    source = Operand(STRIDED)
    permutation = Property(MAP.written(BARE_MAP))
    result = Result(STRIDED)
    format = "$source $permutation attrs : type($source) to type($result)"
    result_name = "transpose"

    @property
    def source_dims(self) -> tuple[int, ...]:
        """For each dimension of the result, which one of the source it is."""
        return self.permutation.projected_dims or ()

    def result_extent(self, result: Value, dim: int) -> DimOf:
        return DimOf(self.source, self.source_dims[dim])

    def infer_types(self) -> Sequence[Type]:
        return [transposed_type(self.source.type, self.source_dims)]

    def verify(self) -> None:
        fits = self.permutation.is_permutation and self.permutation.num_dims == self.source.type.rank
        self.require(fits, "expected a permutation map of the same rank as the input")
        expected, type = transposed_type(self.source.type, self.source_dims), self.result.type
        if type.replace(layout=type.strided) is not expected:
            check_type(self, "result", self.result, expected)

    def fold(self) -> Folded:
        return self.source if self.permutation.is_identity and self.source.type is self.result.type else None


class CollapseShape(tensor_memref.CollapseShape, ViewLike, name="memref.collapse_shape"):
    """A view of a buffer with groups of neighbouring dimensions merged.

    %r = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
    """

    src = Operand(STRIDED)
    result = Result(STRIDED)
    result_name = "collapse_shape"

    def infer_types(self) -> Sequence[Type]:
        type = collapsed_type(self.src.type, self.reassociation)
        if type is None:
            raise self.error("cannot collapse dimensions that are not contiguous")
        return [type]

    def verify(self) -> None:
        super().verify()
        check_type(self, "result", self.result, self.infer_types()[0])


class ExpandShape(tensor_memref.ExpandShape, ViewLike, name="memref.expand_shape"):
    """A view of a buffer with each dimension split into a group of them.

    %r = memref.expand_shape %m [[0, 1]] output_shape [4, 8] : memref<32xf32> into memref<4x8xf32>
    """

    src = Operand(STRIDED)
    result = Result(STRIDED)
    result_name = "expand_shape"

    def infer_types(self) -> Sequence[Type]:
        return [expanded_type(self.src.type, self.reassociation, self.static_output_shape)]

    def verify(self) -> None:
        super().verify()
        shape = self.result.type.shape
        check_type(self, "result", self.result, expanded_type(self.src.type, self.reassociation, shape))
        self.require(refines(self.static_output_shape, shape), "output shape does not match the result type")


class Reshape(tensor_memref.Reshape, ViewLike, name="memref.reshape"):
    """A view of a contiguous buffer in the shape that another buffer holds.

    %r = memref.reshape %m(%shape) : (memref<32xf32>, memref<2xindex>) -> memref<?x?xf32>
    """

    is_pure = False
    source = Operand(PLAIN)
    shape = Operand(MEMREF.where("a 1-D memref", lambda t: t.rank == 1).of(SIGNLESS | INDEX), Effect.READ)
    result = Result(PLAIN)


class ExtractStridedMetadata(ViewLike, name="memref.extract_strided_metadata"):
    """Takes a view apart into its underlying buffer, its offset, its sizes and its strides.

    %base, %offset, %n, %step = memref.extract_strided_metadata %m : memref<?xf32> -> memref<f32>, index, index, index
    """

    source = Operand(STRIDED)
    base_buffer = Result(MEMREF)
    offset = Result(INDEX)
    extents = Results(INDEX)  # the sizes, then the strides
    format = "$source : type($source) -> type(results) attrs"

    def result_names(self) -> Sequence[str | None]:
        rest = [None] * (len(self.extents) // 2 - 1)
        return ["base_buffer", "offset", "sizes", *rest, "strides", *rest]

    @property
    def sizes(self) -> list[Value]:
        return self.extents[: self.source.type.rank]

    @property
    def strides(self) -> list[Value]:
        return self.extents[self.source.type.rank :]

    def infer_types(self) -> Sequence[Type]:
        type = self.source.type
        return [type.replace(shape=(), layout=None), *[index] * (1 + 2 * type.rank)]

    def verify(self) -> None:
        if list(types_of(self.results)) != (wanted := self.infer_types()):
            raise self.error(f"expected results of types {wanted}")
