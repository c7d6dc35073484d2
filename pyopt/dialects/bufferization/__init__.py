"""The bufferization dialect: where tensors and buffers meet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.common.checks import check_element
from pyopt.dialects.common.tensor_memref import Sized, could_match
from pyopt.ir import (
    Effect,
    Flag,
    Folded,
    Index,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    Results,
    ShapedType,
    TensorType,
    Type,
    UnrankedTensorType,
    Value,
    i1,
    types_of,
)
from pyopt.ir.codecs import ATTRIBUTE
from pyopt.ir.constraints import ANY_MEMREF, ANY_TENSOR, BOOL, INDEX, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.shape import DimOf, KeepsShape


def tensor_type(buffer: Any) -> Type:
    """The type of a tensor with the contents of such a memref."""
    if isinstance(buffer, ShapedType):
        return TensorType(buffer.shape, buffer.element)
    return UnrankedTensorType(buffer.element)


def _check_same_contents(op: Operation, tensor: Any, buffer: Any) -> None:
    check_element(op, "tensor", tensor.element, buffer.element)
    if getattr(tensor, "shape", None) != getattr(buffer, "shape", None):
        raise op.error(f"requires the same shape for '{tensor}' and '{buffer}'")


class AllocTensor(Sized, name="bufferization.alloc_tensor"):
    """A tensor that will have a buffer of its own.

    %t = bufferization.alloc_tensor(%n) : tensor<?x4xf32>
    """

    dynamic_sizes = Operands(INDEX)
    copy = OptionalOperand(ANY_TENSOR.same_as("result"))
    size_hint = OptionalOperand(INDEX)
    memory_space = Property(ATTRIBUTE, default=None)
    result = Result(TENSOR, Effect.ALLOCATE)
    format = "( $dynamic_sizes ) (copy ( $copy ))? (size_hint ~ = ~ $size_hint)? attrs : type($result)"

    def result_extent(self, result: Value, dim: int) -> Index | DimOf:
        return DimOf(self.copy, dim) if self.copy else super().result_extent(result, dim)

    def verify(self) -> None:
        self.require("bufferization.escape" not in self.attributes, "has no attribute 'bufferization.escape'")
        if self.copy is None:
            super().verify()
        else:
            self.require(not self.dynamic_sizes, "dynamic sizes not needed when copying a tensor")


class Clone(KeepsShape, name="bufferization.clone"):
    """A new buffer with the contents of another.

    %copy = bufferization.clone %m : memref<4xf32> to memref<4xf32>
    """

    input = Operand(ANY_MEMREF, Effect.READ)
    output = Result(ANY_MEMREF, Effect.ALLOCATE)
    format = "$input attrs : type($input) to type($output)"

    def infer_types(self) -> Sequence[Type]:
        return [self.input.type]


class Dealloc(Operation, name="bufferization.dealloc"):
    """Frees each buffer whose condition holds, once, unless one of the retained memrefs is that buffer.

    Each result says whether a retained memref now owns its buffer, and so must free it later.

    %owned = bufferization.dealloc (%a, %b : memref<2xf32>, memref<f32>) if (%p, %q) retain (%r : memref<?xf32>)
    """

    memrefs = Operands(ANY_MEMREF, Effect.FREE)
    conditions = Operands(BOOL)
    retained = Operands(ANY_MEMREF)
    updated_conditions = Results(BOOL)
    format = "(_ ( $memrefs : type($memrefs) ) if _ ( $conditions ))? (retain _ ( $retained : type($retained) ))? attrs"

    def infer_types(self) -> Sequence[Type]:
        return [i1] * len(self.retained)

    def verify(self) -> None:
        self.require(len(self.memrefs) == len(self.conditions), "must have one condition for each memref to deallocate")
        self.require(len(self.retained) == len(self.results), "must have one result for each retained memref")


class DeallocTensor(Operation, name="bufferization.dealloc_tensor"):
    """Says that a tensor is no longer needed. It has no effect in pyopt, which frees every buffer that it makes.

    bufferization.dealloc_tensor %t : tensor<4xf32>
    """

    tensor = Operand(ANY_TENSOR, Effect.FREE)
    format = "$tensor attrs : type($tensor)"


class MaterializeInDestination(DestinationStyle, name="bufferization.materialize_in_destination"):
    """Puts a tensor's contents in a buffer, or in the future buffer of another tensor.

    bufferization.materialize_in_destination %t in writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
    """

    source = Operand(ANY_TENSOR)
    dest = Operand(ANY_TENSOR | ANY_MEMREF)
    restrict = Flag()
    writable = Flag()
    output = OptionalResult(ANY_TENSOR)
    format = "$source in (restrict $restrict)? (writable $writable)? $dest attrs : functional_type(operands, results)"

    @property
    def fills_buffer(self) -> bool:
        return ANY_MEMREF.accepts(self.dest.type)

    def infer_types(self) -> Sequence[Type]:
        return [] if self.fills_buffer else [self.dest.type]

    def reads_operand(self, position: int) -> bool:
        return position == 0

    def effects(self) -> list[tuple[Effect, Value | None]]:
        return [(Effect.WRITE, self.dest)] if self.fills_buffer else []

    def verify(self) -> None:
        source, dest = self.source.type, self.dest.type
        self.require(
            list(types_of(self.results)) == self.infer_types(),
            "has a result only for a tensor destination, of its type",
        )
        self.require(self.fills_buffer or not self.restrict, "'restrict' is valid only for memref destinations")
        self.require(self.writable == self.fills_buffer, "'writable' must be given just for memref destinations")
        check_element(self, "destination", dest.element, source.element)
        both_or_neither_ranked = isinstance(source, ShapedType) == isinstance(dest, ShapedType)
        self.require(both_or_neither_ranked and could_match(source, dest), "source and destination shapes differ")


class ToTensor(KeepsShape, name="bufferization.to_tensor"):
    """The contents of a buffer as a tensor.

    `restrict` promises that no other tensor is made of this buffer, and `writable` lets bufferization reuse it.

    %t = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
    """

    buffer = Operand(ANY_MEMREF, Effect.READ)
    restrict = Flag()
    writable = Flag()
    result = Result(ANY_TENSOR)
    format = "$buffer (restrict $restrict)? (writable $writable)? attrs : type($buffer) to type($result)"

    def infer_types(self) -> Sequence[Type]:
        return [tensor_type(self.buffer.type)]

    def verify(self) -> None:
        _check_same_contents(self, self.result.type, self.buffer.type)

    def fold(self) -> Folded:
        """Only right after the to_buffer, since any op between them might write to the buffer."""
        inner = self.buffer.owner
        if isinstance(inner, ToBuffer) and inner.next is self and inner.tensor.type is self.result.type:
            return inner.tensor
        return None


class ToBuffer(KeepsShape, name="bufferization.to_buffer"):
    """The buffer that will hold a tensor.

    %m = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
    """

    is_pure = True
    tensor = Operand(ANY_TENSOR)
    read_only = Flag()
    result = Result(ANY_MEMREF)
    format = "$tensor (read_only $read_only)? attrs : type($tensor) to type($result)"

    def verify(self) -> None:
        _check_same_contents(self, self.tensor.type, self.result.type)
