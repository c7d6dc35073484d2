"""Scans, sorts and scatters: what models need that is not a structured op.

torch-mlir's tm_tensor dialect began as a copy of IREE's iree_linalg_ext, so one family serves both names of an op.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Self

from pyopt.dialects.linalg.primitives import check_dimensions
from pyopt.dialects.linalg.structured import ARRAY, check_results, result_types
from pyopt.ir import (
    Body,
    Effect,
    MemRefType,
    Operands,
    Operation,
    Property,
    Region,
    Results,
    Shape,
    Type,
    Value,
    i1,
    types_of,
)
from pyopt.ir.codecs import BOOL, I64, I64_ARRAY
from pyopt.ir.constraints import INDEX, SIGNLESS, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.types import compatible_shapes

# Pieces of formats.
OPERANDS = "(ins ( $inputs : type($inputs) ))? outs ( $outputs : type($outputs) )"
RESULTS = "(-> type($result_tensors))?"
OPERANDS_AND_BODY = f"{OPERANDS} $body {RESULTS}"


class Yield(Operation):
    """Ends the body of a scan, a sort, a top-k or a scatter, and gives the combined value or the comparison's result.

    {dialect}.sort dimension(0) outs(%x : memref<8xi32>) {
    ^bb0(%a: i32, %b: i32):
      %first = arith.cmpi slt, %a, %b : i32
      {name} %first : i1
    }
    """

    is_terminator = is_pure = True
    values = Operands()
    format = "attrs ($values : type($values))?"


class Extension(DestinationStyle):
    """Like a linalg op, it updates its outputs: in place if they are memrefs, and as its results if tensors."""

    destination_field = "outputs"
    output_count: ClassVar[int] = 1
    inputs = Operands(ARRAY)
    outputs = Operands(ARRAY)
    result_tensors = Results(TENSOR)

    @classmethod
    def assemble(
        cls,
        operands: Sequence[Value],
        types: Sequence[Type],
        regions: Sequence[Region] = (),
        segments: tuple[int, ...] = (),
    ) -> Self:
        """IREE's generic form no longer says where the outputs start."""
        outputs = min(cls.output_count, len(operands))
        return super().assemble(operands, types, regions, segments or (len(operands) - outputs, outputs))

    def infer_types(self) -> Sequence[Type]:
        return result_types(self.outputs)

    def effects(self) -> list[tuple[Effect, Value | None]]:
        read = [(Effect.READ, operand) for operand in self.operands if isinstance(operand.type, MemRefType)]
        return [] if self.results else [*read, *((Effect.WRITE, output) for output in self.outputs)]

    def can_trap(self) -> bool:
        return True

    def verify(self) -> None:
        check_results(self, self.outputs)
        self.require(len({type(v.type) for v in self.operands}) == 1, "must work on either tensors or memrefs")

    def check_counts(self, *input_counts: int) -> None:
        if len(self.inputs) not in input_counts or len(self.outputs) != self.output_count:
            raise self.error(f"needs {' or '.join(map(str, input_counts))} 'ins' and {self.output_count} 'outs'")

    def check_operand(self, what: str, value: Value, shape: Shape, element: Type | None = None) -> None:
        wanted = type(value.type)(shape, element or value.type.element)
        if not compatible_shapes(value.type.shape, shape) or value.type.element is not wanted.element:
            raise self.error(f"expects its {what} to be like '{wanted}', but got '{value.type}'")

    def check_integers(self, what: str, value: Value) -> None:
        self.require((SIGNLESS | INDEX).accepts(value.type.element), f"expects its {what} to be integers")


class WithBody(Extension):
    body = Body()

    def check_body(self, arguments: Sequence[Type], result: Type) -> None:
        if (taken := list(types_of(self.body.arguments))) != list(arguments):
            raise self.error(f"body takes {taken}, but should take {list(arguments)}")
        self.require(isinstance(self.body.last, Yield), f"expects its region to end with '{self.dialect}.yield'")
        if (given := list(types_of(self.body.terminator.operands))) != [result]:
            raise self.error(f"body yields {given}, but should yield '{result}'")


class AlongRows(WithBody):
    """An op that treats each row by itself. The elements of a row differ only in their position along `dimension`."""

    dimension = Property(I64)
    format = f"attrs dimension ( $dimension ) {OPERANDS_AND_BODY}"

    def verify(self) -> None:
        super().verify()
        check_dimensions(self, "dimension", [self.dimension], self.operands[0].type.rank)


class Scan(AlongRows):
    """The running totals of each row, which the body makes from the total so far and the next element.

    An inclusive scan starts with the first element. An exclusive one starts with the accumulator, and so leaves the
    last element out. The accumulator ends up with the last total.

    %sums, %total = {name} dimension(0) inclusive(true)
        ins(%x : tensor<8xf32>) outs(%out, %start : tensor<8xf32>, tensor<f32>) {
    ^bb0(%sum: f32, %next: f32):
      %more = arith.addf %sum, %next : f32
      {dialect}.yield %more : f32
    } -> tensor<8xf32>, tensor<f32>
    """

    output_count = 2
    inclusive = Property(BOOL)
    format = f"attrs dimension ( $dimension ) inclusive ( $inclusive ) {OPERANDS_AND_BODY}"

    def verify(self) -> None:
        self.check_counts(1)
        super().verify()
        type, dim = self.inputs[0].type, self.dimension
        self.check_operand("output", self.outputs[0], type.shape, type.element)
        self.check_operand("accumulator", self.outputs[1], type.shape[:dim] + type.shape[dim + 1 :], type.element)
        self.check_body([type.element] * 2, type.element)


class Sort(AlongRows):
    """Sorts the rows of several arrays together. Without `ins`, the outputs themselves are sorted.

    The body is the comparator: it gets two elements of each array, and says whether the first of each pair come
    earlier. The sort is stable, whatever the body says of equal elements.

    %sorted = {name} dimension(0) outs(%x : tensor<8xf32>) {
    ^bb0(%a: f32, %b: f32):
      %first = arith.cmpf olt, %a, %b : f32
      {dialect}.yield %first : i1
    } -> tensor<8xf32>
    """

    @property
    def unsorted(self) -> list[Value]:
        return self.inputs or self.outputs

    def verify(self) -> None:
        self.require(self.outputs and len(self.inputs) in (0, len(self.outputs)), "needs an output for each array")
        super().verify()
        for source, output in zip(self.unsorted, self.outputs, strict=True):
            self.check_operand("input", source, self.outputs[0].type.shape)
            self.check_operand("output", output, self.operands[0].type.shape, source.type.element)
        self.check_body([output.type.element for output in self.outputs for _ in range(2)], i1)


class TopK(AlongRows):
    """The k best elements of each row, in order, and their indices. The body says whether one is better than another.

    The outputs start with the best that were found so far, in order. An element's index is its position, unless a
    second input gives it. Of equal elements, the one with the lower index comes first.

    %values, %places = {name} dimension(0)
        ins(%x : tensor<8xf32>) outs(%best, %indices : tensor<2xf32>, tensor<2xi32>) {
    ^bb0(%a: f32, %b: f32):
      %first = arith.cmpf ogt, %a, %b : f32
      {dialect}.yield %first : i1
    } -> tensor<2xf32>, tensor<2xi32>
    """

    output_count = 2

    def verify(self) -> None:
        self.check_counts(1, 2)
        super().verify()
        type, (best, indices) = self.inputs[0].type, self.outputs
        shape = tuple(None if dim == self.dimension else size for dim, size in enumerate(type.shape))
        self.check_operand("output values", best, shape, type.element)
        self.check_operand("output indices", indices, best.type.shape)
        self.check_integers("indices", indices)
        for given in self.inputs[1:]:
            self.check_operand("input indices", given, type.shape, indices.type.element)
        self.check_body([type.element] * 2, i1)


class Scatter(WithBody):
    """Combines slices of updates into the output, in order. The body gets the update, and then the old element.

    The inputs are the updates, the indices and perhaps a mask, and their leading dimensions count the slices. For each
    slice, the indices give its offsets in the dimensions of `dimension_map`. A slice runs along the output's last
    dimensions.

    %r = {name} unique_indices(true)
        ins(%rows, %at : tensor<2x4xf32>, tensor<2x1xi32>) outs(%table : tensor<8x4xf32>) {
    ^bb0(%new: f32, %old: f32):
      {dialect}.yield %new : f32
    } -> tensor<8x4xf32>
    """

    dimension_map = Property(I64_ARRAY, default=None)
    unique_indices = Property(BOOL, default=True, always=True)
    format = f"attrs unique_indices ( $unique_indices ) {OPERANDS_AND_BODY}"

    @property
    def indexed_dims(self) -> Sequence[int]:
        """Older files have no `dimension_map`, and index the leading dimensions."""
        return range(self.inputs[1].type.shape[-1]) if self.dimension_map is None else self.dimension_map

    @property
    def batch_rank(self) -> int:
        """How many dimensions count the slices. With one offset for each, the indices need no other dimension."""
        shape, depth = self.inputs[1].type.shape, len(self.indexed_dims)
        last_lists_offsets = shape[-1] == depth and (len(shape) > 1 or depth > 1) and self._mask_rank() != len(shape)
        return len(shape) - 1 if last_lists_offsets else len(shape)

    def _mask_rank(self) -> int | None:
        return self.inputs[2].type.rank if len(self.inputs) == 3 else None

    def verify(self) -> None:
        self.check_counts(2, 3)
        super().verify()
        (updates, indices, *masks), output = self.inputs, self.outputs[0].type
        self.check_integers("indices", indices)
        self.require(indices.type.rank, "expects its indices to have a dimension")
        self.require(self.dimension_map or indices.type.shape[-1], "needs a 'dimension_map'")
        check_dimensions(self, "dimension_map", self.indexed_dims, output.rank)
        batch, window = indices.type.shape[: self.batch_rank], updates.type.shape[self.batch_rank :]
        self.require(len(batch) < indices.type.rank or len(self.indexed_dims) == 1, "needs an index for each dimension")
        self.check_operand("updates", updates, batch + window, output.element)
        for mask in masks:
            self.check_operand("mask", mask, batch, i1)
        first = output.rank - len(window)
        self.require(first >= 0, "has slices of a higher rank than its output")
        self.require(set(range(first)) <= set(self.indexed_dims), "must index each dimension that its slices lack")
        for size, limit in zip(window, output.shape[first:], strict=True):
            self.require(size is None or limit is None or size <= limit, "has slices that are larger than its output")
        self.check_body([output.element] * 2, output.element)
