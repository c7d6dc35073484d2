"""Reading and writing slices of a tensor at positions that another tensor lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from pyopt.dialects.common.checks import check_same_elements
from pyopt.ir import DenseElements, Flag, Folded, Operand, Operation, Property, Result, TensorType, Value
from pyopt.ir.codecs import I64_ARRAY
from pyopt.ir.constraints import INDEX, SIGNLESS, TENSOR
from pyopt.ir.interfaces.shape import DimOf, ReifiesShape

T = TypeVar("T")
POSITIONS = TENSOR.of(SIGNLESS | INDEX)


class Indexing(Operation):
    """Each row of `indices` picks a slice of the whole tensor, by its position in each of the dimensions `dims`.

    The tensor of slices has the leading dimensions of `indices`, and then those of a slice. It may leave out all the
    dimensions in `dims`, whose extent is 1.
    """

    is_pure = True
    unique = Flag()
    dims: Property[tuple[int, ...]]
    indices: Operand[TensorType]

    @property
    def whole(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def slices(self) -> Value[TensorType]:
        raise NotImplementedError

    @property
    def batch_rank(self) -> int:
        return self.indices.type.rank - 1

    @property
    def slice_dims(self) -> list[int]:
        """The dimension of the whole that each dimension of a slice runs along."""
        rank = self.whole.type.rank
        keeps_all = self.slices.type.rank == self.batch_rank + rank
        return [dim for dim in range(rank) if keeps_all or dim not in self.dims]

    def place(self, point: Sequence[T], positions: Sequence[T]) -> list[T]:
        """Where a point of the slices lies in the whole, given its row of `indices`."""
        along = dict(zip(self.slice_dims, point[self.batch_rank :], strict=True))
        along.update(zip(self.dims, positions, strict=True))
        return [along[dim] for dim in range(self.whole.type.rank)]

    def can_trap(self) -> bool:
        return True

    def verify(self) -> None:
        whole, dims, shape = self.whole.type, list(self.dims), self.indices.type.shape
        is_increasing = dims and dims == sorted(set(dims)) and dims[0] >= 0 and dims[-1] < whole.rank
        self.require(is_increasing, f"needs dimensions in increasing order, and below {whole.rank}")
        self.require(shape[-1:] == (len(dims),), "needs as many indices in each row as it has dimensions")
        check_same_elements(self, self.whole, self.slices)
        wanted = (*shape[:-1], *(1 if dim in dims else whole.shape[dim] for dim in self.slice_dims))
        if self.slices.type.shape != wanted:
            raise self.error(f"expects its slices to be '{whole.replace(shape=wanted)}', but got '{self.slices.type}'")


class Gather(Indexing, ReifiesShape, name="tensor.gather"):
    """The slices of a tensor at the positions that `indices` lists.

    %rows = tensor.gather %t[%at] gather_dims([0]) : (tensor<8x4xf32>, tensor<3x1xindex>) -> tensor<3x4xf32>
    """

    source = Operand(TENSOR)
    indices = Operand(POSITIONS)
    dims = Property(I64_ARRAY, key="gather_dims")
    result = Result(TENSOR)
    result_name = "gather"
    format = "$source [ $indices ] gather_dims ( $dims ) (unique $unique)? attrs : functional_type(operands, results)"

    @property
    def whole(self) -> Value[TensorType]:
        return self.source

    @property
    def slices(self) -> Value[TensorType]:
        return self.result

    def result_extent(self, result: Value, dim: int) -> DimOf:
        if dim < self.batch_rank:
            return DimOf(self.indices, dim)
        return DimOf(self.source, self.slice_dims[dim - self.batch_rank])

    def fold(self) -> Folded:
        constant, type = self.source.constant, self.result.type
        if isinstance(constant, DenseElements) and constant.is_splat and type.is_static:
            return DenseElements.from_data(type, constant.data)
        return None


class Scatter(Indexing, ReifiesShape, name="tensor.scatter"):
    """A tensor with slices put in at the positions that `indices` lists, which must all differ.

    %r = tensor.scatter %rows into %t[%at] scatter_dims([0]) unique
        : (tensor<3x4xf32>, tensor<8x4xf32>, tensor<3x1xindex>) -> tensor<8x4xf32>
    """

    source = Operand(TENSOR)
    dest = Operand(TENSOR)
    indices = Operand(POSITIONS)
    dims = Property(I64_ARRAY, key="scatter_dims")
    result = Result(TENSOR.same_as("dest"))
    result_name = "scatter"
    format = """
        $source into $dest [ $indices ] scatter_dims ( $dims ) (unique $unique)? attrs
        : functional_type(operands, results)
    """

    @property
    def whole(self) -> Value[TensorType]:
        return self.dest

    @property
    def slices(self) -> Value[TensorType]:
        return self.source

    def result_extent(self, result: Value, dim: int) -> DimOf:
        return DimOf(self.dest, dim)

    def verify(self) -> None:
        super().verify()
        self.require(self.unique, "requires the 'unique' attribute")
