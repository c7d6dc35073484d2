"""Making tensors, and reading and writing single elements."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.arith.elementwise import SCALAR
from pyopt.dialects.common.checks import check_element, check_indices, terminator_of
from pyopt.dialects.common.tensor_memref import Sized, same_indices
from pyopt.ir import (
    Body,
    DenseElements,
    Folded,
    Operand,
    Operands,
    Operation,
    Result,
    ScalarAttr,
    TensorType,
    Value,
    as_int,
    index,
    types_of,
)
from pyopt.ir.constraints import INDEX, TENSOR, element_type_of
from pyopt.ir.interfaces.destination import DestinationStyle


def _literal(type: TensorType, elements: Sequence[Value]) -> Folded:
    constants = [constant for element in elements if isinstance(constant := element.constant, ScalarAttr)]
    if constants and len(constants) == len(elements) and type.is_static:
        return DenseElements.from_bits(type, [constant.bits for constant in constants])
    return None


class Empty(Sized, name="tensor.empty"):
    """A tensor of a given shape, whose elements are not specified.

    %t = tensor.empty(%n) : tensor<?x8xf32>
    """

    is_pure = True
    dynamic_sizes = Operands(INDEX)
    result = Result(TENSOR)
    format = "( $dynamic_sizes ) attrs : type($result)"


class Splat(Sized, name="tensor.splat"):
    """A tensor with one value in every element.

    %t = tensor.splat %x[%n] : tensor<?x8xf32>
    """

    is_pure = True
    input = Operand(element_type_of("result"))
    dynamic_sizes = Operands(INDEX)
    result = Result(TENSOR)
    format = "$input ([ $dynamic_sizes ])? attrs : type($result)"
    result_name = "splat"

    def fold(self) -> Folded:
        return _literal(self.result.type, [self.input])


class FromElements(Operation, name="tensor.from_elements"):
    """A tensor of the given elements, in row-major order.

    %t = tensor.from_elements %x, %y : tensor<2xf32>
    """

    is_pure = True
    elements = Operands(element_type_of("result"))
    result = Result(TENSOR.where("a statically shaped tensor", lambda t: t.is_static))
    format = "$elements attrs : type($result)"
    result_name = "from_elements"

    def verify(self) -> None:
        type = self.result.type
        if len(self.elements) != type.size:
            raise self.error(f"expected {type.size} operands of type '{type.element}'")

    def fold(self) -> Folded:
        return _literal(self.result.type, self.elements)


class Yield(Operation, name="tensor.yield"):
    """Gives the element that the body of a tensor.generate or a tensor.pad has computed.

    %t = tensor.generate %n {
    ^bb0(%i: index):
      tensor.yield %i : index
    } : tensor<?xindex>
    """

    is_terminator = is_pure = True
    parent_names = ("tensor.generate", "tensor.pad")
    value = Operand()
    format = "$value attrs : type($value)"


class Computed(Operation):
    """An op whose body takes the indices of an element of the result, and yields that element."""

    is_pure = True
    body = Body()
    result = Result(TENSOR)

    @property
    def yielded(self) -> Value:
        return self.body.terminator.operands[0]

    def check_body(self) -> None:
        type = self.result.type
        if types_of(self.body.arguments) != (index,) * type.rank:
            raise self.error(f"body must take {type.rank} arguments of type index")
        terminator_of(self, self.body, Yield)
        check_element(self, "result", type.element, self.yielded.type)


class Generate(Computed, Sized, name="tensor.generate"):
    """A tensor whose body computes each element from its indices.

    %t = tensor.generate %n {
    ^bb0(%i: index):
      tensor.yield %i : index
    } : tensor<?xindex>
    """

    dynamic_sizes = Operands(INDEX)
    format = "$dynamic_sizes $body attrs : type($result)"
    result_name = "generated"

    def verify(self) -> None:
        super().verify()
        self.check_body()


class Extract(Operation, name="tensor.extract"):
    """One element of a tensor.

    %x = tensor.extract %t[%i, %j] : tensor<4x8xf32>
    """

    is_pure = True
    tensor = Operand(TENSOR)
    indices = Operands(INDEX)
    result = Result(element_type_of("tensor"))
    format = "$tensor [ $indices ] attrs : type($tensor)"
    result_name = "extracted"

    @property
    def flat_position(self) -> int | None:
        """Which element it takes, in row-major order, if that is known and within bounds."""
        position = 0
        for at, extent in zip(map(as_int, self.indices), self.tensor.type.shape, strict=True):
            if at is None or extent is None or not 0 <= at < extent:
                return None
            position = position * extent + at
        return position

    def can_trap(self) -> bool:
        return self.flat_position is None

    def verify(self) -> None:
        check_indices(self, self.indices, self.tensor.type)

    def fold(self) -> Folded:
        match self.tensor.owner:
            case Splat(input=value):
                return value
            case Insert(scalar=value, indices=indices) if same_indices(indices, self.indices):
                return value
            case FromElements(elements=elements) if self.flat_position is not None:
                return elements[self.flat_position]
        if isinstance(dense := self.tensor.constant, DenseElements) and SCALAR.accepts(self.result.type):
            start = 0 if dense.is_splat else self.flat_position
            return None if start is None else dense.part(start, self.result.type)
        return None


class Insert(DestinationStyle, name="tensor.insert"):
    """A copy of a tensor with one element replaced.

    %r = tensor.insert %x into %t[%i, %j] : tensor<4x8xf32>
    """

    is_pure = True
    scalar = Operand(element_type_of("dest"))
    dest = Operand(TENSOR)
    indices = Operands(INDEX)
    result = Result(TENSOR.same_as("dest"))
    format = "$scalar into $dest [ $indices ] attrs : type($dest)"
    result_name = "inserted"

    def can_trap(self) -> bool:
        return True

    def verify(self) -> None:
        check_indices(self, self.indices, self.dest.type)
