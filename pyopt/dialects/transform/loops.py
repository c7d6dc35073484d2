"""Steps on loops and buffers."""

from __future__ import annotations

from pyopt.dialects.transform.base import FUNCTIONAL, InPlace, Named, Reforming, Replacing, Targeted, choice, switch
from pyopt.dialects.transform.handles import OPS, ops_named
from pyopt.ir import Operand, Property, Result, Results
from pyopt.ir.codecs import I64, STRING

LAYOUTS = ("InferLayoutMap", "IdentityLayoutMap", "FullyDynamicLayoutMap")


class Changing(InPlace):
    """Changes its target, or what is within it.

    {name} %op : !transform.any_op
    """


class Unrolling(InPlace):
    """The loop may be gone afterwards.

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


class Peel(Named, name="transform.loop.peel"):
    """Gives the partial last iteration of a loop, or its first, a loop of its own. The earlier loop comes first.

    %main, %rest = transform.loop.peel %loop : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    """

    target = Operand(ops_named("scf.for"))
    peel_front = switch()
    fail_if_already_divisible = switch()
    peeled_loop = Result(OPS)
    remainder_loop = Result(OPS)


class Coalesce(Reforming, name="transform.loop.coalesce"):
    """Merges a perfect nest of loops into one."""


class Outline(Named, name="transform.loop.outline"):
    """Moves a loop into a function of its own, and calls that.

    %function, %call = transform.loop.outline %loop {func_name = "kernel"}
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    func_name = Property(STRING)
    function = Result(OPS)
    call = Result(OPS)


class FromForall(Targeted):
    """Takes one loop.

    %loop = {name} %forall : (!transform.any_op) -> !transform.any_op
    """

    consumes = ("target",)
    transformed = Results(OPS)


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
    source = Operand(OPS)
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

    function_boundary_type_conversion = Property(choice(*LAYOUTS), default=None)
    allow_return_allocs_from_loops = switch()
    allow_unknown_ops = switch()
    bufferize_function_boundaries = switch()
    dump_alias_sets = switch()
    test_analysis_only = switch()
    print_conflicts = switch()
    check_parallel_regions = switch(True)
    memcpy_op = Property(STRING, default="memref.copy", always=True)
    format = f"(layout {{ $function_boundary_type_conversion }})? $target {FUNCTIONAL}"

    def verify(self) -> None:
        self.require(self.memcpy_op in ("memref.copy", "linalg.copy"), "has an unsupported memcpy op")
        needs_analysis = self.print_conflicts or self.dump_alias_sets
        self.require(self.test_analysis_only or not needs_analysis, "requires 'test_analysis_only' for what it prints")


class EliminateEmptyTensors(Changing, name="transform.bufferization.eliminate_empty_tensors"):
    """Starts each computation that begins with a tensor.empty in the slice that its result is put into."""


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
