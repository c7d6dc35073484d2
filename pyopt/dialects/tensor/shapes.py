"""Asking for a tensor's shape, and seeing the same elements under another type."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.common import tensor_memref
from pyopt.dialects.common.tensor_memref import collapsed_shape, could_match
from pyopt.ir import DenseElements, Folded, Operand, Result, TensorType, Type
from pyopt.ir.constraints import ANY_TENSOR, FLOAT, INDEX, INTEGER, SIGNLESS, TENSOR


def reshaped_constant(constant: object, type: Type) -> Folded:
    """The same elements in another static shape."""
    if isinstance(constant, DenseElements) and isinstance(type, TensorType) and type.is_static:
        return DenseElements.from_data(type, constant.data)
    return None


class Dim(tensor_memref.Dim, name="tensor.dim"):
    """The extent of one of a tensor's dimensions.

    %n = tensor.dim %t, %axis : tensor<?x8xf32>
    """

    source = Operand(tensor_memref.with_dimensions(ANY_TENSOR))


class Rank(tensor_memref.Rank, name="tensor.rank"):
    """The number of a tensor's dimensions.

    %rank = tensor.rank %t : tensor<*xf32>
    """

    source = Operand(ANY_TENSOR)
    result_name = "rank"


class Cast(tensor_memref.Cast, name="tensor.cast"):
    """The same tensor, under a type that says more or less about its shape.

    %r = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
    """

    source = Operand(ANY_TENSOR)
    result = Result(ANY_TENSOR)
    result_name = "cast"


class Bitcast(tensor_memref.Cast, name="tensor.bitcast"):
    """The same bits, as elements of another type of the same width.

    %r = tensor.bitcast %t : tensor<4xf32> to tensor<4xi32>
    """

    source = Operand(ANY_TENSOR.of(INTEGER | FLOAT))
    result = Result(ANY_TENSOR.of(INTEGER | FLOAT))

    @classmethod
    def connects(cls, a: Any, b: Any) -> bool:
        return a.element.width == b.element.width and could_match(a, b)


class CollapseShape(tensor_memref.CollapseShape, name="tensor.collapse_shape"):
    """Merges groups of neighbouring dimensions.

    %r = tensor.collapse_shape %t [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
    """

    src = Operand(TENSOR)
    result = Result(TENSOR)
    result_name = "collapsed"

    def infer_types(self) -> Sequence[Type]:
        return [self.src.type.replace(shape=collapsed_shape(self.src.type.shape, self.reassociation))]

    def fold(self) -> Folded:
        return super().fold() or reshaped_constant(self.src.constant, self.result.type)


class ExpandShape(tensor_memref.ExpandShape, name="tensor.expand_shape"):
    """Splits each dimension into a group of them.

    %r = tensor.expand_shape %t [[0, 1]] output_shape [%n, 8] : tensor<?xf32> into tensor<?x8xf32>
    """

    src = Operand(TENSOR)
    result = Result(TENSOR)
    result_name = "expanded"

    def infer_types(self) -> Sequence[Type]:
        return [self.src.type.replace(shape=self.static_output_shape)]

    def fold(self) -> Folded:
        return super().fold() or reshaped_constant(self.src.constant, self.result.type)


class Reshape(tensor_memref.Reshape, name="tensor.reshape"):
    """The same elements in the same order, in the shape that another tensor holds.

    %r = tensor.reshape %t(%shape) : (tensor<32xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    """

    is_pure = True
    source = Operand(ANY_TENSOR)
    shape = Operand(TENSOR.where("a 1-D tensor", lambda t: t.rank == 1).of(SIGNLESS | INDEX))
    result = Result(ANY_TENSOR)

    def verify(self) -> None:
        super().verify()
        static = [t for t in (self.source.type, self.result.type) if isinstance(t, TensorType) and t.is_static]
        self.require(len({type.size for type in static}) < 2, "source and result must have as many elements")

    def fold(self) -> Folded:
        return super().fold() or reshaped_constant(self.source.constant, self.result.type)
