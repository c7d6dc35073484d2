"""The tensor dialect: arrays that are values, so that changing one gives another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import shaped
from pyopt.dialects.arith.elementwise import SCALAR
from pyopt.dialects.checks import check_dynamic_count, check_element, check_indices, check_type, terminator_of
from pyopt.dialects.shaped.ops import (
    Sized,
    collapsed_shape,
    could_match,
    same_indices,
)
from pyopt.dialects.tensor.indexing import Gather, Indexing, Scatter
from pyopt.ir import (
    Body,
    DenseElements,
    Extent,
    Flag,
    Folded,
    Index,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    ScalarAttr,
    Shape,
    TensorType,
    Type,
    Value,
    as_int,
    index,
    join_indices,
    types_of,
)
from pyopt.ir.affine import as_expr, dims
from pyopt.ir.codecs import EXTENTS, I64
from pyopt.ir.constraints import ANY_TENSOR, FLOAT, INDEX, INTEGER, SIGNLESS, TENSOR, element_type_of
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.shape import DimOf, Formula, ReifiesShape


def _splat(value: Value) -> DenseElements | None:
    return constant if isinstance(constant := value.constant, DenseElements) and constant.is_splat else None


def _retyped(constant: object, type: Type) -> Folded:
    """The same elements in another static shape."""
    if isinstance(constant, DenseElements) and isinstance(type, TensorType) and type.is_static:
        return DenseElements.from_data(type, constant.data)
    return None


def _literal(type: TensorType, elements: Sequence[Value]) -> Folded:
    constants = [constant for element in elements if isinstance(constant := element.constant, ScalarAttr)]
    if constants and len(constants) == len(elements) and type.is_static:
        return DenseElements.from_bits(type, [constant.bits for constant in constants])
    return None


def _total(extents: Sequence[Extent]) -> Extent:
    return None if None in extents else sum(extent or 0 for extent in extents)


def _check_shape(op: Operation, inferred: Shape, exactly: bool) -> None:
    """The result may know more than was inferred, and unless `exactly`, less."""
    type = op.result.type
    if type.rank != len(inferred) or not all(
        wanted in (None, given) or (given is None and not exactly)
        for wanted, given in zip(inferred, type.shape, strict=True)
    ):
        raise op.error(f"has result type '{type}', but the inferred type is '{TensorType(inferred, type.element)}'")


class Dim(shaped.Dim, name="tensor.dim"):
    """The extent of one of a tensor's dimensions.

    %n = tensor.dim %t, %axis : tensor<?x8xf32>
    """

    source = Operand(shaped.with_dimensions(ANY_TENSOR))


class Rank(shaped.Rank, name="tensor.rank"):
    """The number of a tensor's dimensions.

    %rank = tensor.rank %t : tensor<*xf32>
    """

    source = Operand(ANY_TENSOR)
    result_name = "rank"


class Cast(shaped.Cast, name="tensor.cast"):
    """The same tensor, under a type that says more or less about its shape.

    %r = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
    """

    source = Operand(ANY_TENSOR)
    result = Result(ANY_TENSOR)
    result_name = "cast"


class Bitcast(shaped.Cast, name="tensor.bitcast"):
    """The same bits, as elements of another type of the same width.

    %r = tensor.bitcast %t : tensor<4xf32> to tensor<4xi32>
    """

    source = Operand(ANY_TENSOR.of(INTEGER | FLOAT))
    result = Result(ANY_TENSOR.of(INTEGER | FLOAT))

    @classmethod
    def connects(cls, a: Any, b: Any) -> bool:
        return a.element.width == b.element.width and could_match(a, b)


class Empty(Sized, name="tensor.empty"):
    """A shape, with elements that are not specified.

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


class Pad(Computed, ReifiesShape, name="tensor.pad"):
    """Adds elements at both ends of each dimension, which its body computes.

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
    """A tensor like another but for one element.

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


class ExtractSlice(shaped.Slice, ReifiesShape, name="tensor.extract_slice"):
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
        return self.source if self.is_everything else _retyped(_splat(self.source), self.result.type)


class Insertion(shaped.Slice):
    is_pure = True
    source = Operand(TENSOR)
    dest = Operand(TENSOR)
    offsets = Operands(INDEX)
    sizes = Operands(INDEX)
    strides = Operands(INDEX)
    format = f"$source into $dest {shaped.WINDOW} attrs : type($source) into type($dest)"

    @property
    def whole(self) -> Value:
        return self.dest

    @property
    def part(self) -> Value:
        return self.source


class InsertSlice(Insertion, DestinationStyle, name="tensor.insert_slice"):
    """A tensor like another but for the part at some offsets, sizes and strides.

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
        if 0 in self.static_sizes or (
            isinstance(inner, ExtractSlice) and inner.source is self.dest and inner.is_at(self)
        ):
            return self.dest
        return self.source if self.is_everything else None


class ParallelInsertSlice(Insertion, name="tensor.parallel_insert_slice"):
    """One thread's share of a result of the scf.forall around it.

    %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> (tensor<4x8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %row into %out[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x8xf32>
      }
    }
    """

    parent_names = ("scf.forall.in_parallel",)


class CollapseShape(shaped.CollapseShape, name="tensor.collapse_shape"):
    """Merges groups of neighbouring dimensions.

    %r = tensor.collapse_shape %t [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
    """

    src = Operand(TENSOR)
    result = Result(TENSOR)
    result_name = "collapsed"

    def infer_types(self) -> Sequence[Type]:
        return [self.src.type.replace(shape=collapsed_shape(self.src.type.shape, self.reassociation))]

    def fold(self) -> Folded:
        return super().fold() or _retyped(self.src.constant, self.result.type)


class ExpandShape(shaped.ExpandShape, name="tensor.expand_shape"):
    """Splits each dimension into a group of them.

    %r = tensor.expand_shape %t [[0, 1]] output_shape [%n, 8] : tensor<?xf32> into tensor<?x8xf32>
    """

    src = Operand(TENSOR)
    result = Result(TENSOR)
    result_name = "expanded"

    def infer_types(self) -> Sequence[Type]:
        return [self.src.type.replace(shape=self.static_output_shape)]

    def fold(self) -> Folded:
        return super().fold() or _retyped(self.src.constant, self.result.type)


class Reshape(shaped.Reshape, name="tensor.reshape"):
    """The same elements in the same order, in the shape that another tensor spells.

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
        return super().fold() or _retyped(self.source.constant, self.result.type)
