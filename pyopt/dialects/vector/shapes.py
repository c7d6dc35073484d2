"""Ops that rearrange the elements of vectors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common.checks import check_same_elements, check_type
from pyopt.dialects.common.formats import CAST
from pyopt.dialects.vector.axes import FIXED, RANKED, ROW, axes_of, vector_of
from pyopt.dialects.vector.elements import POISON_INDEX, splat_of
from pyopt.ir import DenseElements, Folded, Operand, Operation, Property, Result, ScalarType, Type, VectorType
from pyopt.ir.codecs import I64, I64_ARRAY, array_of
from pyopt.ir.constraints import VECTOR

SCALABLE_ROW = ROW.where("a scalable 1-D vector", lambda t: t.scalable)
INTEGERS = array_of(I64)


class ShapeCast(Operation, name="vector.shape_cast"):
    """The same elements in the same order, in another shape.

    %r = vector.shape_cast %v : vector<4x8xf32> to vector<32xf32>
    """

    is_pure = True
    source = Operand(VECTOR)
    result = Result(VECTOR)
    format = CAST

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        check_same_elements(self, self.source, self.result)
        self.require(source.size == result.size, "has different numbers of elements at source and result")
        self.require(len(source.scalable) == len(result.scalable), "changes the number of scalable dimensions")

    def fold(self) -> Folded:
        source = inner.source if isinstance(inner := self.source.owner, ShapeCast) else self.source
        if source.type is self.result.type:
            return source
        if self.source.type is self.result.type:
            return self.source
        dense = source.constant
        return DenseElements(self.result.type, dense.data) if isinstance(dense, DenseElements) else None


class BitCast(Operation, name="vector.bitcast"):
    """The same bits in each row, as elements of another type.

    %r = vector.bitcast %v : vector<4xf32> to vector<16xi8>
    """

    is_pure = True
    source = Operand(VECTOR)
    result = Result(VECTOR)
    format = CAST

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        same_rows = source.rank == result.rank and source.shape[:-1] == result.shape[:-1]
        self.require(same_rows, "may only change the innermost dimension")
        same_bits = row_bits(source) == row_bits(result)
        self.require(same_bits, "needs the same number of bits along the innermost dimension")

    def fold(self) -> Folded:
        if self.source.type is self.result.type:
            return self.source
        inner = self.source.owner
        return inner.source if isinstance(inner, BitCast) and inner.source.type is self.result.type else None


def row_bits(type: Type) -> int:
    """The size of a scalar, or of a vector's innermost dimension. Any other type is taken to be a pointer."""
    if isinstance(type, VectorType):
        return row_bits(type.element) * (type.shape[-1] if type.shape else 1)
    return type.width if isinstance(type, ScalarType) else 64


class Transpose(Operation, name="vector.transpose"):
    """A vector with its dimensions in another order.

    Dimension i of the result is dimension permutation[i] of the source.

    %r = vector.transpose %v, [1, 0] : vector<4x8xf32> to vector<8x4xf32>
    """

    is_pure = True
    vector = Operand(VECTOR)
    permutation = Property(I64_ARRAY)
    result = Result(VECTOR)
    format = "$vector , $permutation attrs : type($vector) to type($result)"

    def infer_types(self) -> Sequence[Type]:
        axes = axes_of(self.vector.type)
        return [vector_of((axes[dim] for dim in self.permutation), self.vector.type.element)]

    def verify(self) -> None:
        rank = self.vector.type.rank
        if sorted(self.permutation) != list(range(rank)):
            raise self.error(f"needs a permutation of {rank} dimensions, but got {list(self.permutation)}")
        check_type(self, "result", self.result, self.infer_types()[0])

    def fold(self) -> Folded:
        source, order = self.vector, list(self.permutation)
        if order != sorted(order) and isinstance(inner := source.owner, Transpose):
            source, order = inner.vector, [inner.permutation[dim] for dim in order]
        return source if order == sorted(order) else splat_of(source, self.result.type)


class Shuffle(Operation, name="vector.shuffle"):
    """Picks lanes, or rows, by their numbers in v1 followed by v2.

    %r = vector.shuffle %a, %b [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>
    """

    is_pure = True
    v1 = Operand(FIXED)
    v2 = Operand(FIXED)
    mask = Property(I64_ARRAY)
    result = Result(RANKED)
    format = "operands $mask attrs : type(operands)"

    @property
    def counts(self) -> tuple[int, int]:
        """How many there are to pick from in v1, and in v2."""
        return (self.v1.type.shape or (1,))[0], (self.v2.type.shape or (1,))[0]

    def infer_types(self) -> Sequence[Type]:
        return [VectorType((len(self.mask), *self.v1.type.shape[1:]), self.v1.type.element)]

    def verify(self) -> None:
        first, second = self.v1.type, self.v2.type
        check_same_elements(self, self.v1, self.v2)
        alike = first.rank == second.rank and first.shape[1:] == second.shape[1:]
        self.require(alike, "operands may differ only in their leading dimension")
        self.require(self.mask, "needs a mask that is not empty")
        self.require(all(POISON_INDEX <= at < sum(self.counts) for at in self.mask), "has a mask index out of range")
        check_type(self, "result", self.result, self.infer_types()[0])

    def fold(self) -> Folded:
        for operand, start in (self.v1, 0), (self.v2, self.counts[0]):
            if operand.type is self.result.type and self.mask == tuple(range(start, start + len(self.mask))):
                return operand
        return None


def _with_row_length(type: VectorType, length: int) -> VectorType:
    return type.replace(shape=(*type.shape[:-1], length))


class Interleave(Operation, name="vector.interleave"):
    """The lanes of two vectors in turn: a0, b0, a1, b1 and so on.

    %r = vector.interleave %a, %b : vector<4xf32> -> vector<8xf32>
    """

    is_pure = True
    lhs = Operand(VECTOR)
    rhs = Operand(VECTOR)
    result = Result(RANKED)
    format = "operands attrs : one_type(operands) -> type($result)"

    def infer_types(self) -> Sequence[Type]:
        return [_with_row_length(self.lhs.type, 2 * (self.lhs.type.shape or (1,))[-1])]

    def verify(self) -> None:
        check_type(self, "second operand", self.rhs, self.lhs.type)
        check_type(self, "result", self.result, self.infer_types()[0])


class Deinterleave(Operation, name="vector.deinterleave"):
    """The even lanes of a vector, and the odd ones.

    %even, %odd = vector.deinterleave %v : vector<8xf32> -> vector<4xf32>
    """

    is_pure = True
    source = Operand(RANKED)
    res1 = Result(RANKED)
    res2 = Result(RANKED)
    format = "$source attrs : type($source) -> one_type(results)"

    def result_names(self) -> Sequence[str]:
        return ["res1", "res2"]

    def infer_types(self) -> Sequence[Type]:
        return [_with_row_length(self.source.type, self.source.type.shape[-1] // 2)] * 2

    def verify(self) -> None:
        self.require(self.source.type.shape[-1] % 2 == 0, "needs an even number of elements in the innermost dimension")
        for result in self.results:
            check_type(self, "result", result, self.infer_types()[0])


class StridedSlice(Operation):
    """Despite the name, every stride is 1."""

    is_pure = True
    offsets = Property(INTEGERS)
    strides = Property(INTEGERS)

    def verify_window(self, whole: VectorType, sizes: Sequence[int]) -> None:
        self.require(set(self.strides) <= {1}, "supports only strides of 1")
        for offset, size, axis in zip(self.offsets, sizes, axes_of(whole), strict=False):
            if offset < 0 or size < 1 or offset + size > axis.extent:
                raise self.error(f"has a slice of {size} at offset {offset} in a dimension of size {axis.extent}")


class ExtractStridedSlice(StridedSlice, name="vector.extract_strided_slice"):
    """The block of a vector at constant offsets and sizes.

    %r = vector.extract_strided_slice %v {offsets = [2], sizes = [4], strides = [1]}
      : vector<8xf32> to vector<4xf32>
    """

    source = Operand(RANKED)
    sizes = Property(INTEGERS)
    result = Result(RANKED)
    format = CAST

    def infer_types(self) -> Sequence[Type]:
        return [self.source.type.replace(shape=self.sizes + self.source.type.shape[len(self.sizes) :])]

    def verify(self) -> None:
        whole = self.source.type
        counts_fit = len(self.offsets) == len(self.sizes) == len(self.strides) <= whole.rank
        self.require(counts_fit, "needs as many offsets as sizes and strides, and no more than the rank")
        self.verify_window(whole, self.sizes)
        check_type(self, "result", self.result, self.infer_types()[0])
        is_whole = all(self.result.type.shape[dim] == whole.shape[dim] for dim in whole.scalable)
        self.require(is_whole, "must take the whole of a scalable dimension")

    def fold(self) -> Folded:
        return self.source if self.source.type is self.result.type else splat_of(self.source, self.result.type)


class InsertStridedSlice(StridedSlice, name="vector.insert_strided_slice"):
    """A copy of a vector with the block at constant offsets replaced.

    %r = vector.insert_strided_slice %part, %v {offsets = [2], strides = [1]} : vector<4xf32> into vector<8xf32>
    """

    value_to_store = Operand(RANKED)
    dest = Operand(RANKED)
    result = Result(RANKED.same_as("dest"))
    format = "operands attrs : type($value_to_store) into type($dest)"

    def verify(self) -> None:
        part, whole = self.value_to_store.type, self.dest.type
        check_same_elements(self, self.value_to_store, self.dest)
        self.require(len(self.offsets) == whole.rank, "needs one offset for each dimension of the destination")
        self.require(len(self.strides) == part.rank <= whole.rank, "needs one stride for each dimension of the source")
        self.verify_window(whole, (1,) * (whole.rank - part.rank) + part.shape)
        for inner, outer in zip(axes_of(part), axes_of(whole)[-part.rank :], strict=True):
            is_fixed = not (inner.is_scalable or outer.is_scalable)
            self.require(is_fixed or inner == outer, "must fill the whole of a scalable dimension")

    def fold(self) -> Folded:
        return self.value_to_store if self.value_to_store.type is self.result.type else None


class ScalablePart(Operation):
    """Where the part is scalable too, its position is multiplied by vscale."""

    is_pure = True
    pos = Property(I64)

    def verify(self) -> None:
        check_same_elements(self, self.operands[0], self.result)
        part = self.result if isinstance(self, ScalableExtract) else self.operands[0]
        self.require(self.pos % part.type.size == 0, "needs a position that is a multiple of the part's length")


class ScalableExtract(ScalablePart, name="vector.scalable.extract"):
    """Some neighbouring lanes of a scalable vector.

    %r = vector.scalable.extract %v[0] : vector<4xf32> from vector<[8]xf32>
    """

    source = Operand(SCALABLE_ROW)
    result = Result(ROW)
    format = "$source [ $pos ] attrs : type($result) from type($source)"


class ScalableInsert(ScalablePart, name="vector.scalable.insert"):
    """A copy of a scalable vector with some neighbouring lanes replaced.

    %r = vector.scalable.insert %part, %v[0] : vector<4xf32> into vector<[8]xf32>
    """

    value_to_store = Operand(ROW)
    dest = Operand(SCALABLE_ROW)
    result = Result(SCALABLE_ROW.same_as("dest"))
    format = "operands [ $pos ] attrs : type($value_to_store) into type($dest)"
