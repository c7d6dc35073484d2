"""Ops that make a larger tensor: tensor.pad and tensor.concat."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.common.checks import check_dynamic_count, check_element
from pyopt.dialects.tensor.elements import Computed
from pyopt.ir import (
    Extent,
    Flag,
    Folded,
    Index,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    Shape,
    TensorType,
    Type,
    Value,
    as_int,
    join_indices,
    split_indices,
    types_of,
)
from pyopt.ir.affine import as_expr, dims
from pyopt.ir.codecs import EXTENTS, I64
from pyopt.ir.constraints import INDEX, TENSOR
from pyopt.ir.interfaces.shape import DimOf, Formula, ReifiesShape


def _total(extents: Sequence[Extent]) -> Extent:
    return None if None in extents else sum(extent or 0 for extent in extents)


def _check_shape(op: Operation, inferred: Shape, exactly: bool) -> None:
    """The result's type may be more static than the inferred shape. Unless `exactly`, it may also be less static."""
    type = op.result.type
    if type.rank != len(inferred) or not all(
        wanted in (None, given) or (given is None and not exactly)
        for wanted, given in zip(inferred, type.shape, strict=True)
    ):
        raise op.error(f"has result type '{type}', but the inferred type is '{TensorType(inferred, type.element)}'")


class Pad(Computed, ReifiesShape, name="tensor.pad"):
    """Adds elements at both ends of each dimension. Its body computes each from its indices. No amount may be negative.

    %r = tensor.pad %t low[1] high[2] {
    ^bb0(%i: index):
      tensor.yield %zero : f32
    } : tensor<4xf32> to tensor<7xf32>
    """

    source = Operand(TENSOR)
    low = Operands(INDEX)
    high = Operands(INDEX)
    static_low = Property(EXTENTS)
    static_high = Property(EXTENTS)
    nofold = Flag()
    format = """
        $source (nofold $nofold)? low ~ mixed($low, $static_low) high ~ mixed($high, $static_high) $body attrs :
        type($source) to type($result)
    """
    result_name = "padded"

    @property
    def mixed_low(self) -> list[Index]:
        return join_indices(self.static_low, self.low)

    @property
    def mixed_high(self) -> list[Index]:
        return join_indices(self.static_high, self.high)

    @property
    def padded_shape(self) -> Shape:
        return tuple(map(_total, zip(self.static_low, self.source.type.shape, self.static_high, strict=True)))

    def padding(self, source: Value, low: Sequence[Index], high: Sequence[Index]) -> Pad:
        """A new op with the same body, which gives the same tensor by padding `source`. Its type may be more static."""
        new, type = self.remade(), self.result.type
        new.source = source
        new.static_low, new.low = split_indices(low)
        new.static_high, new.high = split_indices(high)
        extents = zip(new.padded_shape, type.shape, strict=True)
        new.result.type = type.replace(shape=tuple(old if extent is None else extent for extent, old in extents))
        return new

    def infer_types(self) -> Sequence[Type]:
        return [TensorType(self.padded_shape, self.source.type.element)]

    def result_extent(self, result: Value, dim: int) -> Formula:
        low, size, high = dims(3)
        return Formula(low + size + high, (self.mixed_low[dim], DimOf(self.source, dim), self.mixed_high[dim]))

    def can_trap(self) -> bool:
        return None in self.padded_shape

    def verify(self) -> None:
        rank = self.source.type.rank
        self.require(len(self.static_low) == len(self.static_high) == rank, "needs padding for each dimension")
        check_dynamic_count(self, "low paddings", self.static_low, self.low)
        check_dynamic_count(self, "high paddings", self.static_high, self.high)
        _check_shape(self, self.padded_shape, exactly=True)
        self.check_body()

    def fold(self) -> Folded:
        adds_nothing = all(as_int(amount) == 0 for amount in self.mixed_low + self.mixed_high)
        return self.source if adds_nothing and not self.nofold and self.source.type is self.result.type else None


class Concat(ReifiesShape, name="tensor.concat"):
    """Joins tensors along one dimension.

    %r = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
    """

    is_pure = True
    dim = Property(I64)
    inputs = Operands(TENSOR)
    result = Result(TENSOR)
    format = "dim ( $dim ) $inputs attrs : functional_type(operands, results)"
    result_name = "concat"

    def result_extent(self, result: Value, dim: int) -> DimOf | Formula:
        parts = tuple(DimOf(value, dim) for value in self.inputs)
        return Formula(sum(dims(len(parts)), as_expr(0)), parts) if dim == self.dim else parts[0]

    def can_trap(self) -> bool:
        return not all(value.type.is_static for value in self.inputs)

    def verify(self) -> None:
        type, shape = self.result.type, []
        self.require(self.inputs, "requires at least one input")
        self.require(0 <= self.dim < type.rank, "concatenation dim must be less than the tensor rank")
        for value in self.inputs:
            self.require(value.type.rank == type.rank, "rank of concatenated inputs must match result rank")
            check_element(self, "input", value.type.element, type.element)
        for dim, extents in enumerate(zip(*(value.type.shape for value in self.inputs), strict=True)):
            known = {_total(extents)} if dim == self.dim else set(extents) - {None}
            self.require(len(known) < 2, "static concatenation size mismatch along non-concatenated dimension")
            shape.append(next(iter(known), None))
        _check_shape(self, tuple(shape), exactly=False)

    def fold(self) -> Folded:
        return self.inputs[0] if types_of(self.inputs) == (self.result.type,) else None
