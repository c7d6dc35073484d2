"""Arithmetic across the lanes of vectors: reductions, contractions and their building blocks."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import arith
from pyopt.dialects.common.checks import check_same_elements, check_type
from pyopt.dialects.vector.axes import RANKED, ROW, Axis, axes_of, mask_type, vector_of
from pyopt.dialects.vector.kinds import KIND, check_kind
from pyopt.dialects.vector.masks import Maskable
from pyopt.ir import (
    Directive,
    IntegerType,
    Operand,
    Operation,
    OptionalOperand,
    Property,
    Result,
    Type,
    VectorType,
    element_of,
    i1,
    types_of,
)
from pyopt.ir.codecs import BOOL, I64, I64_ARRAY, MAP, array_of, enum
from pyopt.ir.constraints import FLOAT, VECTOR

ITERATORS = ("parallel", "reduction")
ITERATOR = enum("vector.iterator_type", ITERATORS)


class FMA(Operation, name="vector.fma"):
    """lhs * rhs + acc in each lane, which may be rounded only once.

    %r = vector.fma %a, %b, %c : vector<8xf32>
    """

    is_pure = is_elementwise = True
    lhs = Operand(VECTOR.of(FLOAT))
    rhs = Operand(VECTOR.of(FLOAT))
    acc = Operand(VECTOR.of(FLOAT))
    result = Result(VECTOR.of(FLOAT))
    format = "operands attrs : one_type(operands, results)"

    def infer_types(self) -> Sequence[Type]:
        return [self.acc.type]

    def verify(self) -> None:
        self.require(set(types_of(self.operands)) == {self.result.type}, "needs one type for its operands and result")


class Combining(Maskable):
    is_pure = True
    kind = Property(KIND, default="add", always=True)


class Reduction(Combining, name="vector.reduction"):
    """Combines all the lanes of a vector, and perhaps an accumulator, into one number.

    %sum = vector.reduction <add>, %v : vector<8xf32> into f32
    """

    kind = Property(KIND)
    vector = Operand(VECTOR.where("a vector of at most one dimension", lambda t: t.rank <= 1))
    acc = OptionalOperand()
    fastmath = Property(arith.FASTMATH, default="none", always=True)
    result = Result()
    # MLIR also reads a comma with nothing after it.
    after_comma = Directive('("," [VALUE])?', lambda name: (name,), lambda p, acc: f", {p[acc]}" if acc else "")
    format = """
        $kind , $vector ~ after_comma($acc) (fastmath ~ $fastmath)? attrs : type($vector) into one_type($result, $acc)
    """

    @property
    def mask_type(self) -> VectorType:
        return mask_type(self.vector.type)

    def infer_types(self) -> Sequence[Type]:
        return [self.vector.type.element]

    def verify(self) -> None:
        element = self.vector.type.element
        check_type(self, "result", self.result, element)
        check_type(self, "accumulator", self.acc or self.result, element)
        check_kind(self, self.kind, element)


class MultiDimReduction(Combining, name="vector.multi_reduction"):
    """Combines the elements of a vector along some of its dimensions, and combines each result with the accumulator.

    %r = vector.multi_reduction <add>, %v, %acc [1] : vector<4x8xf32> to vector<4xf32>
    """

    kind = Property(KIND)
    source = Operand(RANKED)
    acc = Operand()
    reduction_dims = Property(I64_ARRAY)
    result = Result()
    format = "$kind , operands attrs $reduction_dims : type($source) to one_type($result, $acc)"

    @property
    def mask_type(self) -> VectorType:
        return mask_type(self.source.type)

    def infer_types(self) -> Sequence[Type]:
        return [self.acc.type]

    def verify(self) -> None:
        element = self.source.type.element
        kept = [axis for dim, axis in enumerate(axes_of(self.source.type)) if dim not in self.reduction_dims]
        check_type(self, "result", self.result, vector_of(kept, element) if kept else element)
        check_type(self, "accumulator", self.acc, self.result.type)


class OuterProduct(Combining, name="vector.outerproduct"):
    """The product of each lane of one vector with each lane of another, combined by `kind` with any accumulator.

    With a scalar for `rhs`, it is lhs * rhs + acc.

    %r = vector.outerproduct %a, %b, %acc : vector<4xf32>, vector<8xf32>
    """

    lhs = Operand(ROW)
    rhs = Operand()
    acc = OptionalOperand(RANKED)
    result = Result(RANKED)

    @property
    def mask_type(self) -> VectorType:
        return mask_type(self.result.type)

    def infer_types(self) -> Sequence[Type]:
        return [vector_of(axes_of(self.lhs.type) + axes_of(self.rhs.type), element_of(self.lhs.type))]

    def verify(self) -> None:
        lhs, rhs = self.lhs.type, self.rhs.type
        check_same_elements(self, self.lhs, self.rhs)
        if rhs is not lhs.element:
            self.require(ROW.accepts(rhs), "expects a scalar or a 1-D vector as its second operand")
            self.require(rhs.scalable or not lhs.scalable, "needs a scalable second operand if the first is scalable")
        check_type(self, "result", self.result, self.infer_types()[0])
        check_type(self, "accumulator", self.acc or self.result, self.result.type)
        check_kind(self, self.kind, lhs.element)


class Scan(Operation, name="vector.scan"):
    """The running totals along one dimension, and the last of them.

    An inclusive scan starts with the first element, and an exclusive one with the initial value.

    %sums, %last = vector.scan <add>, %v, %start {inclusive = true, reduction_dim = 1} : vector<2x4xf32>, vector<2xf32>
    """

    is_pure = True
    kind = Property(KIND)
    source = Operand(RANKED)
    initial_value = Operand(VECTOR)
    reduction_dim = Property(I64)
    inclusive = Property(BOOL)
    dest = Result(RANKED.same_as("source"))
    accumulated_value = Result(VECTOR.same_as("initial_value"))
    format = "$kind , operands attrs : type(operands)"

    def result_names(self) -> Sequence[str]:
        return ["dest", "accumulated_value"]

    def verify(self) -> None:
        type = self.source.type
        self.require(0 <= self.reduction_dim < type.rank, f"needs a reduction dimension below {type.rank}")
        check_kind(self, self.kind, type.element)
        others = [axis for dim, axis in enumerate(axes_of(type)) if dim != self.reduction_dim]
        check_type(self, "initial value", self.initial_value, vector_of(others, type.element))


class Contraction(Combining, name="vector.contract"):
    """A sum of products over the loops that its indexing maps describe, such as a matrix product.

    acc[...] = kind(acc[...], lhs[...] * rhs[...]) over all loops, with the factors widened to acc's type first.

    %r = vector.contract {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]
    } %a, %x, %acc : vector<4x8xf32>, vector<8xf32> into vector<4xf32>
    """

    lhs = Operand(RANKED)
    rhs = Operand(RANKED)
    acc = Operand()
    indexing_maps = Property(array_of(MAP))
    iterator_types = Property(array_of(ITERATOR))
    result = Result()

    @property
    def loops(self) -> list[tuple[int, ...]]:
        """For lhs, rhs and acc, the loop that runs along each dimension."""
        return [map.projected_dims or () for map in self.indexing_maps]

    @property
    def loop_axes(self) -> list[Axis]:
        axes: dict[int, Axis] = {}
        for operand, loops in zip((self.lhs, self.rhs), self.loops, strict=False):
            axes |= zip(loops, axes_of(operand.type), strict=True)
        return [axes[loop] for loop in sorted(axes)]

    @property
    def mask_type(self) -> VectorType:
        return vector_of(self.loop_axes, i1)

    def infer_types(self) -> Sequence[Type]:
        return [self.acc.type]

    def verify(self) -> None:
        element = self.lhs.type.element
        check_same_elements(self, self.lhs, self.rhs)
        self.require(not (isinstance(element, IntegerType) and element.sign), "only supports signless integer types")
        check_type(self, "accumulator", self.acc, self.result.type)
        check_kind(self, self.kind, element_of(self.acc.type))
        self._verify_maps()
        lhs, rhs, acc = map(set, self.loops)
        contracted = {loop for loop in lhs & rhs if self.iterator_types[loop] == "reduction"}
        self.require(contracted, "expects at least one reduction loop that both factors use")
        self.require(len(lhs | rhs) == len(self.iterator_types), "expects each loop to be used by a factor")
        is_vector = isinstance(self.acc.type, VectorType)
        has_free_loops = bool((lhs | rhs) - contracted)
        self.require(is_vector == has_free_loops, "gives a scalar exactly when all loops are contracted")
        self.require(bool(acc) == is_vector, "cannot accumulate into a 0-D vector")
        axes = self.loop_axes
        for operand, loops in zip(self.operands, self.loops, strict=True):
            for loop, axis in zip(loops, axes_of(operand.type), strict=True):
                if axis.extent != axes[loop].extent:
                    raise self.error(f"operands disagree on the extent of loop d{loop}")

    def _verify_maps(self) -> None:
        self.require(len(self.indexing_maps) == 3, "expects an indexing map for each of its three operands")
        for number, (map, operand) in enumerate(zip(self.indexing_maps, self.operands, strict=True)):
            inputs, results = len(self.iterator_types), len(axes_of(operand.type))
            if (map.num_dims, map.num_symbols, len(map.results)) != (inputs, 0, results):
                raise self.error(f"expects indexing map {number} to take {inputs} dimensions and give {results}")
            if not map.is_projected_permutation:
                raise self.error(f"expects indexing map {number} to be a projected permutation")
