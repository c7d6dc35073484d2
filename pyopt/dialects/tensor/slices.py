"""Taking a part out of a tensor, and putting one in."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common import tensor_memref
from pyopt.dialects.tensor.shapes import reshaped_constant
from pyopt.ir import DenseElements, Folded, Index, Operand, Operands, Result, Type, Value
from pyopt.ir.constraints import INDEX, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.shape import ReifiesShape


def _splat(value: Value) -> DenseElements | None:
    return constant if isinstance(constant := value.constant, DenseElements) and constant.is_splat else None


class ExtractSlice(tensor_memref.Slice, ReifiesShape, name="tensor.extract_slice"):
    """The part of a tensor at some offsets, sizes and strides.

    %r = tensor.extract_slice %t[%i, 0] [2, 8] [1, 1] : tensor<4x8xf32> to tensor<2x8xf32>
    """

    is_pure = True
    source = Operand(TENSOR)
    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    result = Result(TENSOR)
    result_name = "extracted_slice"

    def infer_types(self) -> Sequence[Type]:
        return [self.source.type.replace(shape=self.static_sizes)]

    def result_extent(self, result: Value, dim: int) -> Index:
        return self.part_sizes[dim]

    def can_trap(self) -> bool:
        return len(self.operands) > 1 or not self.source.type.is_static

    def fold(self) -> Folded:
        inner = self.source.owner
        if isinstance(inner, InsertSlice) and inner.source.type is self.result.type and inner.is_at(self):
            return inner.source
        return self.source if self.is_everything else reshaped_constant(_splat(self.source), self.result.type)


class Insertion(tensor_memref.Slice):
    is_pure = True
    source = Operand(TENSOR)
    dest = Operand(TENSOR)
    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    format = f"$source into $dest {tensor_memref.WINDOW} attrs : type($source) into type($dest)"

    @property
    def whole(self) -> Value:
        return self.dest

    @property
    def part(self) -> Value:
        return self.source


class InsertSlice(Insertion, DestinationStyle, name="tensor.insert_slice"):
    """A copy of a tensor with the part at some offsets, sizes and strides replaced.

    %r = tensor.insert_slice %part into %t[%i, 0] [2, 8] [1, 1] : tensor<2x8xf32> into tensor<4x8xf32>
    """

    result = Result(TENSOR.same_as("dest"))
    result_name = "inserted_slice"

    def reads_operand(self, position: int) -> bool:
        return position == 0 or not self.is_everything

    def can_trap(self) -> bool:
        return len(self.operands) > 2 or not self.dest.type.is_static

    def fold(self) -> Folded:
        inner = self.source.owner
        puts_back = isinstance(inner, ExtractSlice) and inner.source is self.dest and inner.is_at(self)
        if puts_back or 0 in self.static_sizes:
            return self.dest
        return self.source if self.is_everything else None


class ParallelInsertSlice(Insertion, name="tensor.parallel_insert_slice"):
    """Puts one iteration's slice into a shared output of the scf.forall around it.

    %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> (tensor<4x8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %row into %out[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x8xf32>
      }
    }
    """

    parent_names = ("scf.forall.in_parallel",)
