"""Ops that rearrange the elements of vectors."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.checks import check_same_elements, check_type
from pyopt.dialects.vector.axes import (
    FIXED,
    RANKED,
    ROW,
    axes_of,
    vector_of,
)
from pyopt.dialects.vector.elements import POISON_INDEX, splat_of
from pyopt.ir import DenseElements, Folded, Operand, Operation, Property, Result, ScalarType, Type, VectorType
from pyopt.ir.codecs import I64, I64_ARRAY, array_of
from pyopt.ir.constraints import VECTOR

SCALABLE_ROW = ROW.where("a scalable 1-D vector", lambda t: t.scalable)
INTEGERS = array_of(I64)


class ShapeCast(Operation, name="vector.shape_cast"):
    is_pure = True
    source = Operand(VECTOR)
    result = Result(VECTOR)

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
        return (
            DenseElements(self.result.type, dense.data) if isinstance(dense := source.constant, DenseElements) else None
        )


class BitCast(Operation, name="vector.bitcast"):
    is_pure = True
    source = Operand(VECTOR)
    result = Result(VECTOR)

    def verify(self) -> None:
        source, result = self.source.type, self.result.type
        same_rows = source.rank == result.rank and source.shape[:-1] == result.shape[:-1]
        self.require(same_rows, "may only change the innermost dimension")
        self.require(
            row_bits(source) == row_bits(result), "needs the same number of bits along the innermost dimension"
        )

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
    """Dimension i of the result is dimension permutation[i] of the source."""

    is_pure = True
    vector = Operand(VECTOR)
    permutation = Property(I64_ARRAY)
    result = Result(VECTOR)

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
    """Picks along the leading dimension of v1 followed by v2."""

    is_pure = True
    v1 = Operand(FIXED)
    v2 = Operand(FIXED)
    mask = Property(I64_ARRAY)
    result = Result(RANKED)

    @property
    def counts(self) -> tuple[int, int]:
        """How many there are to pick from in v1, and in v2."""
        return (*self.v1.type.shape, 1)[0], (*self.v2.type.shape, 1)[0]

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
    is_pure = True
    lhs = Operand(VECTOR)
    rhs = Operand(VECTOR)
    result = Result(RANKED)

    def infer_types(self) -> Sequence[Type]:
        return [_with_row_length(self.lhs.type, 2 * (1, *self.lhs.type.shape)[-1])]

    def verify(self) -> None:
        check_type(self, "second operand", self.rhs, self.lhs.type)
        check_type(self, "result", self.result, self.infer_types()[0])


class Deinterleave(Operation, name="vector.deinterleave"):
    is_pure = True
    source = Operand(RANKED)
    res1 = Result(RANKED)
    res2 = Result(RANKED)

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
    source = Operand(RANKED)
    sizes = Property(INTEGERS)
    result = Result(RANKED)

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
    value_to_store = Operand(RANKED)
    dest = Operand(RANKED)
    result = Result(RANKED)

    def infer_types(self) -> Sequence[Type]:
        return [self.dest.type]

    def verify(self) -> None:
        part, whole = self.value_to_store.type, self.dest.type
        check_same_elements(self, self.value_to_store, self.dest)
        check_type(self, "result", self.result, whole)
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
    source = Operand(SCALABLE_ROW)
    result = Result(ROW)


class ScalableInsert(ScalablePart, name="vector.scalable.insert"):
    value_to_store = Operand(ROW)
    dest = Operand(SCALABLE_ROW)
    result = Result(SCALABLE_ROW)

    def infer_types(self) -> Sequence[Type]:
        return [self.dest.type]

    def verify(self) -> None:
        super().verify()
        check_type(self, "result", self.result, self.dest.type)
