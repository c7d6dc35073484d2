"""Map, reduce, transpose and broadcast, whose maps follow from their operands' ranks and a list of dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.linalg.structured import ARRAY, Maps, Structured, build_body
from pyopt.ir import AffineMap, Operation, Property, Shape, Value, types_of
from pyopt.ir.codecs import I64_ARRAY
from pyopt.ir.fields import Field
from pyopt.ir.types import spell_extent


def inverse_permutation(permutation: Sequence[int]) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


def check_dimensions(op: Operation, noun: str, dims: Sequence[int], rank: int) -> None:
    if len(set(dims)) < len(dims) or not all(0 <= dim < rank for dim in dims):
        raise op.error(f"'{noun}' must hold distinct dimensions below {rank}, but is {list(dims)}")


class Primitive(Structured):
    """These ops have no `operandSegmentSizes`: the number of operands says where the outputs start."""

    @classmethod
    def _declare(cls, fields: dict[str, Field]) -> None:
        super()._declare(fields)
        cls.has_segments = False

    has_segments = False

    @property
    def segments(self) -> tuple[int, ...]:
        return max(len(self.operands) - self.output_count, 0), self.output_count

    @segments.setter
    def segments(self, _: tuple[int, ...]) -> None:
        """There is nothing to store."""

    @property
    def output_count(self) -> int:
        return 1

    @property
    def init(self) -> Value:
        return self.operands[-1]

    def check_shapes(self) -> None:
        raise NotImplementedError

    def check_shape(self, values: Sequence[Value], noun: str, wanted: Shape) -> None:
        for value in values:
            if value.type.shape != wanted:
                extents = ", ".join(map(spell_extent, wanted))
                raise self.error(f"{noun} must have shape [{extents}], but is '{value.type}'")

    def verify(self) -> None:
        self.require(self.outputs, "needs an output")
        self.require(all(map(ARRAY.accepts, types_of(self.inputs))), "inputs must be ranked tensors or memrefs")
        self.check_shapes()
        super().verify()


def _without(rank: int, dropped: Sequence[int]) -> AffineMap:
    return AffineMap.projection(rank, [dim for dim in range(rank) if dim not in dropped])


class Map(Primitive, name="linalg.map"):
    """Computes each element of its output from the same element of each input.

    %r = linalg.map { arith.addf } ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%t : tensor<8xf32>)
    """

    result_name = "mapped"

    def argument_names(self) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["init"] * len(self.outputs)

    @property
    def maps(self) -> Maps:
        return (AffineMap.identity(self.init.type.rank),) * len(self.operands)

    def check_shapes(self) -> None:
        self.check_shape(self.inputs, "each input", self.init.type.shape)


class Reduce(Primitive, name="linalg.reduce"):
    """Combines the elements of its inputs along some dimensions into its outputs.

    %r = linalg.reduce { arith.addf } ins(%a : tensor<4x8xf32>) outs(%sums : tensor<4xf32>) dimensions = [1]
    """

    dimensions = Property(I64_ARRAY)
    result_name = "reduced"

    def argument_names(self) -> Sequence[str]:
        return ["in"] * len(self.inputs) + ["init"] * len(self.outputs)

    @property
    def output_count(self) -> int:
        return len(self.operands) // 2

    @property
    def maps(self) -> Maps:
        rank = self.operands[0].type.rank
        return (AffineMap.identity(rank),) * self.output_count + (_without(rank, self.dimensions),) * self.output_count

    def check_shapes(self) -> None:
        self.require(len(self.inputs) == len(self.outputs), "needs one output for each input")
        shape = self.operands[0].type.shape
        check_dimensions(self, "dimensions", self.dimensions, len(shape))
        self.require(list(self.dimensions) == sorted(self.dimensions), "'dimensions' must be in increasing order")
        self.check_shape(self.inputs, "each input", shape)
        self.check_shape(self.outputs, "each output", tuple(self.maps[-1].evaluate(shape)))


class Rearranging(Primitive):
    """Transpose and broadcast, which only move the elements of one input, and so build their own bodies."""

    def __init__(self, *operands: Any, **named: Any) -> None:
        super().__init__(*operands, **named)
        self.regions[0].insert(build_body(self.operands, lambda _, elements: elements[:1]))

    @property
    def input(self) -> Value:
        return self.operands[0]

    @property
    def input_map(self) -> AffineMap:
        raise NotImplementedError

    @property
    def maps(self) -> Maps:
        return self.input_map, AffineMap.identity(self.init.type.rank)

    def check_shapes(self) -> None:
        self.require(len(self.inputs) == 1, "needs one input")
        self.check_shape(self.inputs, "its input", tuple(self.input_map.evaluate(self.init.type.shape)))


class Transpose(Rearranging, name="linalg.transpose"):
    """Copies its input with the dimensions in another order.

    Dimension i of the output is dimension `permutation[i]` of the input.

    %r = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%t : tensor<8x4xf32>) permutation = [1, 0]
    """

    permutation = Property(I64_ARRAY)
    result_name = "transposed"

    @property
    def input_map(self) -> AffineMap:
        return AffineMap.projection(len(self.permutation), inverse_permutation(self.permutation))

    def check_shapes(self) -> None:
        if sorted(self.permutation) != list(range(rank := self.init.type.rank)):
            raise self.error(f"'permutation' must reorder {rank} dimensions, but is {list(self.permutation)}")
        super().check_shapes()


class Broadcast(Rearranging, name="linalg.broadcast"):
    """Repeats its input along the given dimensions of its output.

    %r = linalg.broadcast ins(%row : tensor<8xf32>) outs(%t : tensor<4x8xf32>) dimensions = [0]
    """

    dimensions = Property(I64_ARRAY)  # those of the output that the input lacks
    result_name = "broadcasted"

    @property
    def input_map(self) -> AffineMap:
        return _without(self.init.type.rank, self.dimensions)

    def check_shapes(self) -> None:
        check_dimensions(self, "dimensions", self.dimensions, self.init.type.rank)
        super().check_shapes()
