"""Steps on loops and buffers."""

from __future__ import annotations

from pyopt.dialects.transform.base import (
    FUNCTIONAL,
    InPlace,
    NamingResults,
    PlainReplacing,
    Replacing,
    Targeted,
    bool_option,
    numbered_keyword,
)
from pyopt.dialects.transform.handles import OP_HANDLE, ops_named
from pyopt.ir import Operand, Property, Result, Results
from pyopt.ir.codecs import I64, STRING

LAYOUTS = ("InferLayoutMap", "IdentityLayoutMap", "FullyDynamicLayoutMap")


class Changing(InPlace):
    """Changes its target, or what is within it.

    {name} %op : !transform.any_op
    """


class Unrolling(InPlace):
    """A step that consumes its loop, since unrolling may remove it.

    {name} %loop {factor = 4} : !transform.any_op
    """

    consumes = ("target",)
    factor = Property(I64)

    def verify(self) -> None:
        self.require(self.factor > 0, "attribute 'factor' must be positive")


class Unroll(Unrolling, name="transform.loop.unroll"):
    """Repeats the body of a loop. A second loop does the iterations that remain."""


class UnrollAndJam(Unrolling, name="transform.loop.unroll_and_jam"):
    """Unrolls a loop, and merges the copies of the loops within it."""


class Peel(NamingResults, name="transform.loop.peel"):
    """Splits off a loop's partial last iteration, or with `peel_front` its first. Gives the two loops in order.

    %main, %rest = transform.loop.peel %loop : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    """

    target = Operand(ops_named("scf.for"))
    peel_front = bool_option()
    fail_if_already_divisible = bool_option()
    peeled_loop = Result(OP_HANDLE)
    remainder_loop = Result(OP_HANDLE)


class Coalesce(PlainReplacing, name="transform.loop.coalesce"):
    """Merges a perfect nest of loops into one."""


class Outline(NamingResults, name="transform.loop.outline"):
    """Moves a loop into a function of its own, and calls that.

    %function, %call = transform.loop.outline %loop {func_name = "kernel"}
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    func_name = Property(STRING)
    function = Result(OP_HANDLE)
    call = Result(OP_HANDLE)


class FromForall(Targeted):
    """A step that takes one scf.forall.

    %loop = {name} %forall : (!transform.any_op) -> !transform.any_op
    """

    consumes = ("target",)
    transformed = Results(OP_HANDLE)


class ForallToFor(FromForall, name="transform.loop.forall_to_for"):
    """Rewrites an scf.forall as a nest of scf.for loops, and gives a handle to each."""


class ForallToParallel(FromForall, name="transform.loop.forall_to_parallel"):
    """Rewrites an scf.forall on buffers as an scf.parallel."""


class FuseSibling(Replacing, name="transform.loop.fuse_sibling"):
    """Merges two independent loops that have the same bounds.

    %both = transform.loop.fuse_sibling %first into %second
      : (!transform.any_op, !transform.any_op) -> !transform.any_op
    """

    consumes = ("target", "source")
    source = Operand(OP_HANDLE)
    format = f"$target into $source {FUNCTIONAL}"


class HoistLoopInvariantSubsets(Changing, name="transform.loop.hoist_loop_invariant_subsets"):
    """Makes each loop within the target carry just the slice or vector of a tensor that it updates."""


class PromoteIfOneIteration(Changing, name="transform.loop.promote_if_one_iteration"):
    """Replaces a loop that runs once by its body."""

    consumes = ("target",)


class OneShotBufferize(Replacing, name="transform.bufferization.one_shot_bufferize"):
    """Turns the tensors in a module or a function into buffers.

    %buffers = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
      {bufferize_function_boundaries = true} : (!transform.any_op) -> !transform.any_op
    """

    function_boundary_type_conversion = Property(numbered_keyword(*LAYOUTS), default=None)
    allow_return_allocs_from_loops = bool_option()
    allow_unknown_ops = bool_option()
    bufferize_function_boundaries = bool_option()
    dump_alias_sets = bool_option()
    test_analysis_only = bool_option()
    print_conflicts = bool_option()
    check_parallel_regions = bool_option(True)
    memcpy_op = Property(STRING, default="memref.copy", always=True)
    format = f"(layout {{ $function_boundary_type_conversion }})? $target {FUNCTIONAL}"

    def verify(self) -> None:
        self.require(self.memcpy_op in ("memref.copy", "linalg.copy"), "has an unsupported memcpy op")
        needs_analysis = self.print_conflicts or self.dump_alias_sets
        self.require(self.test_analysis_only or not needs_analysis, "requires 'test_analysis_only' for what it prints")


class EliminateEmptyTensors(Changing, name="transform.bufferization.eliminate_empty_tensors"):
    """Replaces a tensor.empty by the slice that its final contents are inserted into, which saves a buffer."""


class EmptyTensorToAllocTensor(Replacing, name="transform.bufferization.empty_tensor_to_alloc_tensor"):
    """Rewrites a tensor.empty as a bufferization.alloc_tensor.

    %alloc = transform.bufferization.empty_tensor_to_alloc_tensor %empty
      : (!transform.op<"tensor.empty">) -> !transform.op<"bufferization.alloc_tensor">
    """

    target = Operand(ops_named("tensor.empty"))
    transformed = Result(ops_named("bufferization.alloc_tensor"))


class BufferLoopHoisting(Changing, name="transform.bufferization.buffer_loop_hoisting"):
    """Moves allocations out of the loops within the target."""


class EraseDeadAllocAndStores(Targeted, name="transform.memref.erase_dead_alloc_and_stores"):
    """Forwards written vectors to their reads, and erases the buffers and transfers whose contents nothing reads.

    transform.memref.erase_dead_alloc_and_stores %function : (!transform.any_op) -> ()
    """
