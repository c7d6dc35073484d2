"""Loops whose bounds are affine maps, and branches whose conditions are integer sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from pyopt.dialects import scf
from pyopt.dialects.affine.arithmetic import Max, known_results, may_divide_badly
from pyopt.dialects.affine.roles import Binding, Mapped
from pyopt.dialects.common.checks import check_types, terminator_of
from pyopt.dialects.common.formats import YIELD
from pyopt.dialects.memref.atomics import UPDATES
from pyopt.dialects.scf.loops import check_carried_values
from pyopt.ir import (
    AffineMap,
    Body,
    Builder,
    DenseElements,
    FloatType,
    IntegerSet,
    IntegerType,
    Operands,
    Operation,
    Property,
    TensorType,
    Type,
    Value,
    i32,
    index,
    types_of,
)
from pyopt.ir.affine import Constant
from pyopt.ir.codecs import I64, MAP, array_of, attribute, converted, integer, numbered_enum
from pyopt.ir.constraints import INDEX
from pyopt.ir.interfaces.loops import CountedLoop, Loop, count_trips

GROUPS = converted(
    attribute(DenseElements, ""),
    "dense i32 elements",
    lambda a: tuple(a.all_values) if a.type.element is i32 else None,
    lambda sizes: DenseElements.of(TensorType((len(sizes),), i32), sizes),
)


class Yield(Operation, name="affine.yield"):
    """Ends a region of an affine op, and hands values back to that op.

    %sum = affine.for %i = 0 to 8 iter_args(%acc = %zero) -> (index) {
      %next = arith.addi %acc, %i : index
      affine.yield %next : index
    }
    """

    is_terminator = is_pure = True
    parent_names = ("affine.for", "affine.if", "affine.parallel")
    values = Operands()
    format = YIELD


class For(Mapped, CountedLoop, name="affine.for"):
    """A loop with affine bounds and a constant step.

    It runs from the greatest result of the lower bound's map to just below the least result of the upper bound's.

    %sum = affine.for %i = 0 to 8 iter_args(%acc = %zero) -> (index) {
      %next = arith.addi %acc, %i : index
      affine.yield %next : index
    }
    """

    yield_kind = Yield
    lower_bound_operands = Operands(INDEX)
    upper_bound_operands = Operands(INDEX)
    init_args = Operands()
    lower_bound_map = Property(MAP, key="lowerBoundMap")
    upper_bound_map = Property(MAP, key="upperBoundMap")
    step = Property(integer(index))

    def bindings(self) -> list[Binding]:
        return [(self.lower_bound_map, self.lower_bound_operands), (self.upper_bound_map, self.upper_bound_operands)]

    def rebind(self, bindings: Sequence[Binding]) -> None:
        (lower, self.lower_bound_operands), (upper, self.upper_bound_operands) = bindings
        assert isinstance(lower, AffineMap) and isinstance(upper, AffineMap)
        self.lower_bound_map, self.upper_bound_map = lower, upper

    @property
    def known_bounds(self) -> tuple[int | None, int | None]:
        lowers = known_results(self.lower_bound_map, self.lower_bound_operands)
        uppers = known_results(self.upper_bound_map, self.upper_bound_operands)
        return max(lowers) if lowers else None, min(uppers) if uppers else None

    def trip_count(self) -> int | None:
        return count_trips(*self.known_bounds, self.step)

    def first_value(self, b: Builder) -> Value:
        return b(Max(self.lower_bound_operands, map=self.lower_bound_map))

    def can_trap(self) -> bool:
        return may_divide_badly(self.lower_bound_map.results + self.upper_bound_map.results)

    def verify(self) -> None:
        super().verify()
        check_carried_values(self)
        self.require(self.induction_variable.type is index, "expects an induction variable of type index")
        self.require(self.lower_bound_map.results and self.upper_bound_map.results, "needs a result in each bound")
        self.require(self.step >= 0, "expects a positive step")


class If(Mapped, scf.Conditional, name="affine.if"):
    """Runs its first region if some affine constraints all hold, and else its second.

    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      affine.store %x, %m[%i - 1] : memref<8xf32>
    }
    """

    yield_kind = Yield
    condition = Property(attribute(IntegerSet, "an integer set"))
    map_operands = Operands(INDEX)

    def bindings(self) -> list[Binding]:
        return [(self.condition, self.map_operands)]

    def rebind(self, bindings: Sequence[Binding]) -> None:
        ((condition, self.map_operands),) = bindings
        assert isinstance(condition, IntegerSet)
        self.condition = condition

    def known_choice(self) -> int | None:
        constraints = self.condition.constraints
        holds = [e.value == 0 if equal else e.value >= 0 for e, equal in constraints if isinstance(e, Constant)]
        if not all(holds):
            return 1
        return 0 if len(holds) == len(constraints) else None

    def can_trap(self) -> bool:
        return may_divide_badly(expr for expr, _ in self.condition.constraints)


class Parallel(Mapped, Loop, name="affine.parallel"):
    """A nest of loops with affine bounds, whose iterations may run in any order or all at once.

    A lower bound may be the `max` of several expressions, and an upper bound the `min`.

    affine.parallel (%i, %j) = (0, 0) to (4, 8) {
      affine.store %x, %m[%i, %j] : memref<4x8xf32>
    }
    """

    is_concurrent = True
    reductions = Property(array_of(numbered_enum(UPDATES)))
    lower_bounds_map = Property(MAP, key="lowerBoundsMap")
    lower_bounds_groups = Property(GROUPS, key="lowerBoundsGroups")  # how many of the map's results each variable has
    upper_bounds_map = Property(MAP, key="upperBoundsMap")
    upper_bounds_groups = Property(GROUPS, key="upperBoundsGroups")
    steps = Property(array_of(I64))
    map_operands = Operands(INDEX)
    body = Body()

    def bindings(self) -> list[Binding]:
        split = self.lower_bounds_map.num_inputs
        return [(self.lower_bounds_map, self.operands[:split]), (self.upper_bounds_map, self.operands[split:])]

    def rebind(self, bindings: Sequence[Binding]) -> None:
        (lower, lower_operands), (upper, upper_operands) = bindings
        assert isinstance(lower, AffineMap) and isinstance(upper, AffineMap)
        self.lower_bounds_map, self.upper_bounds_map = lower, upper
        self.map_operands = lower_operands + upper_operands

    @property
    def induction_variables(self) -> list[Value]:
        return list(self.body.arguments)

    @property
    def lower_bounds(self) -> list[tuple[AffineMap, list[Value]]]:
        """For each variable, a map and its operands."""
        return [(map, self.bindings()[0][1]) for map in _split(self.lower_bounds_map, self.lower_bounds_groups)]

    @property
    def upper_bounds(self) -> list[tuple[AffineMap, list[Value]]]:
        return [(map, self.bindings()[1][1]) for map in _split(self.upper_bounds_map, self.upper_bounds_groups)]

    def can_trap(self) -> bool:
        return may_divide_badly(self.lower_bounds_map.results + self.upper_bounds_map.results)

    def verify(self) -> None:
        super().verify()
        rank = len(self.steps)
        self.require(types_of(self.body.arguments) == (index,) * rank, "expects an index variable for each step")
        for map, groups in (
            (self.lower_bounds_map, self.lower_bounds_groups),
            (self.upper_bounds_map, self.upper_bounds_groups),
        ):
            self.require(len(groups) == rank, "expects a lower and an upper bound for each step")
            self.require(all(size > 0 for size in groups), "expects at least one result in each bound")
            self.require(sum(groups) == len(map.results), "has groups that do not cover the results of their map")
        self.require(len(self.reductions) == len(self.outputs), "needs one reduction for each result")
        for reduction, result in zip(self.reductions, self.outputs, strict=True):
            if not _can_reduce(reduction, result.type):
                raise self.error(f"cannot reduce values of type '{result.type}' with \"{reduction}\"")
        yielded = terminator_of(self, self.body, Yield).values
        check_types(self, "yielded values", yielded, "results", self.outputs)


def _split(map: AffineMap, groups: Sequence[int]) -> list[AffineMap]:
    return [map.replace(results=map.results[start:end]) for start, end in pairwise([0, *accumulate(groups)])]


def _can_reduce(reduction: str, type: Type) -> bool:
    if reduction in ("assign", "maxnumf", "minnumf", "xori"):
        return reduction == "assign"  # MLIR's verifier refuses the other three for every type
    if reduction.endswith("f"):
        return isinstance(type, FloatType)
    return isinstance(type, IntegerType) and reduction[-1] in ("i", type.sign)
