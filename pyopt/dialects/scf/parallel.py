"""Loops whose iterations may run in any order, or all at once."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import gpu
from pyopt.dialects.common.checks import check_dynamic_count, check_types, terminator_of
from pyopt.ir import (
    Block,
    Body,
    Builder,
    Index,
    Operand,
    Operands,
    Operation,
    Property,
    Regions,
    Type,
    Value,
    as_int,
    index,
    join_indices,
    split_indices,
    types_of,
)
from pyopt.ir.codecs import EXTENTS
from pyopt.ir.constraints import INDEX, TENSOR
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.loops import RangeLoop


class Forall(RangeLoop, DestinationStyle, name="scf.forall"):
    """Runs its body for each point of a grid, in any order or all at once.

    Each iteration puts its own slices into the shared tensors, which then become the results.

    %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> (tensor<4x8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %row into %out[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x8xf32>
      }
    }
    """

    is_concurrent = True
    destination_field = "shared_outs"
    dynamic_lower_bound = Operands(INDEX)
    dynamic_upper_bound = Operands(INDEX)
    dynamic_step = Operands(INDEX)
    shared_outs = Operands(TENSOR)
    static_lower_bound = Property(EXTENTS, key="staticLowerBound")
    static_upper_bound = Property(EXTENTS, key="staticUpperBound")
    static_step = Property(EXTENTS, key="staticStep")
    mapping = Property(gpu.MAPPING, default=None)

    @property
    def lower_bounds(self) -> list[Index]:
        return join_indices(self.static_lower_bound, self.dynamic_lower_bound)

    @property
    def upper_bounds(self) -> list[Index]:
        return join_indices(self.static_upper_bound, self.dynamic_upper_bound)

    @property
    def step_sizes(self) -> list[Index]:
        return join_indices(self.static_step, self.dynamic_step)

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        return list(zip(self.lower_bounds, self.upper_bounds, self.step_sizes, strict=True))

    def set_ranges(self, lowers: Sequence[Index], uppers: Sequence[Index], steps: Sequence[Index]) -> None:
        self.static_lower_bound, self.dynamic_lower_bound = split_indices(lowers)
        self.static_upper_bound, self.dynamic_upper_bound = split_indices(uppers)
        self.static_step, self.dynamic_step = split_indices(steps)

    @property
    def shared_args(self) -> list[Value]:
        return self.body.arguments[len(self.static_step) :]

    def initial_values(self) -> dict[Value, Value]:
        return dict(zip(self.shared_args, self.shared_outs, strict=True))

    @property
    def in_parallel(self) -> InParallel:
        return terminator_of(self, self.body, InParallel)

    def move_iteration(self, b: Builder, variables: Sequence[Value], shared: Sequence[Value]) -> list[Value]:
        """Move the body to `b`, as one iteration on these values. Gives the tensors with its slices inserted."""
        from pyopt.dialects import tensor  # here, so that loops on buffers do not load that dialect

        targets = [insertion.operands[1].position - len(variables) for insertion in self.in_parallel.body]
        b.move_body(self.body, [*variables, *shared])
        tensors = list(shared)
        for target, insertion in zip(targets, self.in_parallel.body, strict=True):
            operands = [insertion.operands[0], tensors[target], *insertion.operands[2:]]
            serial = tensor.InsertSlice.assemble(operands, [tensors[target].type], (), insertion.segments)
            serial.properties = dict(insertion.properties)
            tensors[target] = b.insert(serial).result
        return tensors

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.shared_outs)

    def verify(self) -> None:
        rank = len(self.static_step)
        for static, dynamic in (
            (self.static_lower_bound, self.dynamic_lower_bound),
            (self.static_upper_bound, self.dynamic_upper_bound),
            (self.static_step, self.dynamic_step),
        ):
            self.require(len(static) == rank, "expects the same number of lower bounds, upper bounds and steps")
            check_dynamic_count(self, "bounds or steps", static, dynamic)
        _check_variables(self, self.body.arguments[:rank], rank)
        check_types(self, "shared outputs", self.shared_outs, "results", self.outputs)
        check_types(self, "shared arguments", self.shared_args, "results", self.outputs)
        for insertion in self.in_parallel.body:
            if insertion.name != "tensor.parallel_insert_slice":
                raise self.in_parallel.error(f"expects only tensor.parallel_insert_slice ops, found '{insertion.name}'")
            insertion.require(insertion.operands[1] in self.shared_args, "may only insert into a shared output")
        if self.mapping:
            self._verify_mapping(self.mapping, rank)

    def _verify_mapping(self, mapping: Sequence[gpu.DeviceMapping], rank: int) -> None:
        dimensions = [entry for entry in mapping if not isinstance(entry, gpu.Mask)]
        self.require(len(dimensions) == rank, "mapping attribute size must match op rank")
        self.require(len(mapping) <= rank + 1, "supports at most one device masking attribute")
        is_linear = all(isinstance(entry, gpu.Processor) and "linear" in entry.value for entry in dimensions)
        self.require(len(mapping) == rank or is_linear, "supports a device masking attribute only on a linear mapping")


def _check_variables(op: Operation, variables: Sequence[Value], rank: int) -> None:
    if types_of(variables) != (index,) * rank:
        raise op.error(f"expects {rank} induction variables of type index, one for each step")


class InParallel(Operation, name="scf.forall.in_parallel"):
    """Ends an scf.forall, and holds the ops that put an iteration's slices into the shared tensors.

    %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> (tensor<4x8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %row into %out[%i, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x8xf32>
      }
    }
    """

    is_terminator = is_pure = True
    needs_terminators = False
    parent_names = ("scf.forall",)
    body = Body()
    format = "$body attrs"

    def verify(self) -> None:
        self.require(not self.body.arguments, "region should have no arguments")


class Parallel(RangeLoop, name="scf.parallel"):
    """A nest of loops whose iterations may run in any order or all at once.

    Each iteration gives values to scf.reduce, which combines them with the initial ones into the results.

    %sum = scf.parallel (%i) = (%from) to (%to) step (%step) init (%zero) -> index {
      scf.reduce(%i : index) {
      ^bb0(%a: index, %b: index):
        %c = arith.addi %a, %b : index
        scf.reduce.return %c : index
      }
    }
    """

    is_concurrent = True
    lower_bounds = Operands(INDEX)
    upper_bounds = Operands(INDEX)
    step_sizes = Operands(INDEX)
    init_vals = Operands()

    @property
    def ranges(self) -> list[tuple[Index, Index, Index]]:
        return list(zip(self.lower_bounds, self.upper_bounds, self.step_sizes, strict=True))

    def set_ranges(self, lowers: Sequence[Value], uppers: Sequence[Value], steps: Sequence[Value]) -> None:
        self.lower_bounds, self.upper_bounds, self.step_sizes = lowers, uppers, steps

    @property
    def reduce(self) -> Reduce:
        return terminator_of(self, self.body, Reduce)

    def infer_types(self) -> Sequence[Type]:
        return types_of(self.init_vals)

    def verify(self) -> None:
        rank = len(self.step_sizes)
        self.require(rank, "needs at least one lower bound, upper bound and step")
        same_ranks = len(self.lower_bounds) == len(self.upper_bounds) == rank
        self.require(same_ranks, "expects the same number of lower bounds, upper bounds and steps")
        known_steps = [step for step in map(as_int, self.step_sizes) if step is not None]
        self.require(all(step > 0 for step in known_steps), "constant step operand must be positive")
        _check_variables(self, self.body.arguments, rank)
        check_types(self, "initial values", self.init_vals, "results", self.outputs)
        check_types(self, "reduced values", self.reduce.values, "results", self.outputs)


class Reduce(Operation, name="scf.reduce"):
    """Ends an scf.parallel. For each value that it is given, a region says how to combine two of them.

    %sum = scf.parallel (%i) = (%from) to (%to) step (%step) init (%zero) -> index {
      scf.reduce(%i : index) {
      ^bb0(%a: index, %b: index):
        %c = arith.addi %a, %b : index
        scf.reduce.return %c : index
      }
    }
    """

    is_terminator = is_pure = True
    parent_names = ("scf.parallel",)
    values = Operands()
    reductions = Regions()
    format = "(( $values : type($values) ) $reductions)? attrs"

    def verify(self) -> None:
        self.require(len(self.reductions) == len(self.values), "expects one region for each value")
        for value, region in zip(self.values, self.reductions, strict=True):
            self.require(len(region.blocks) == 1, "expects each reduction to have one block")
            check_types(self, "reduction arguments", region.entry.arguments, "values to combine", [value, value])
            combined = terminator_of(self, region.entry, ReduceReturn).operands
            check_types(self, "a reduction result", combined, "a value to combine", [value])


class ReduceReturn(Operation, name="scf.reduce.return"):
    """Ends a region of an scf.reduce, and gives the combined value.

    %sum = scf.parallel (%i) = (%from) to (%to) step (%step) init (%zero) -> index {
      scf.reduce(%i : index) {
      ^bb0(%a: index, %b: index):
        %c = arith.addi %a, %b : index
        scf.reduce.return %c : index
      }
    }
    """

    is_terminator = is_pure = True
    parent_names = ("scf.reduce",)
    value = Operand()
    format = "$value attrs : type($value)"


def forall_loop(
    b: Builder,
    lowers: Sequence[Index],
    uppers: Sequence[Index],
    steps: Sequence[Index],
    shared: Sequence[Value] = (),
    mapping: Sequence[gpu.DeviceMapping] | None = None,
) -> Forall:
    """Insert an scf.forall with an empty `in_parallel`. A mapping's entries are like gpu.PROCESSORS["block"]("x")."""
    body = Block([index] * len(steps) + [*types_of(shared)])
    body.insert(InParallel(body=Block()))
    op = Forall(shared_outs=shared, mapping=mapping, body=body)
    op.set_ranges(lowers, uppers, steps)
    return b.insert(op)


def parallel_loop(b: Builder, lowers: Sequence[Index], uppers: Sequence[Index], steps: Sequence[Index]) -> Parallel:
    """Insert an scf.parallel that reduces nothing."""
    body = Block([index] * len(steps))
    body.insert(Reduce())
    return b.insert(Parallel(b.indices(lowers), b.indices(uppers), b.indices(steps), body=body))
