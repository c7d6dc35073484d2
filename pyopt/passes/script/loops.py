"""The steps on loops and buffers."""

from __future__ import annotations

from pyopt.dialects import bufferization, scf, tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.transform import loops as steps
from pyopt.ir import Builder, Operation, Symbols
from pyopt.passes.script.interpreter import Made, Results, Script, failure, runs, runs_on_each
from pyopt.passes.script.rule_sets import run_pass
from pyopt.rewrite import Refused
from pyopt.transforms import loops
from pyopt.transforms.bufferize.empty_tensors import eliminate_empty_tensors
from pyopt.transforms.buffers.placement import hoist_buffers_from_loops
from pyopt.transforms.buffers.unread import erase_unread_buffers
from pyopt.transforms.loops.bounds import counted, trip_count
from pyopt.transforms.vectorize.forward import forward_writes

LAYOUTS = {
    "InferLayoutMap": "infer-layout-map",
    "IdentityLayoutMap": "identity-layout-map",
    "FullyDynamicLayoutMap": "fully-dynamic-layout-map",
}


@runs_on_each(steps.Unroll)
def _unroll(step: steps.Unroll, op: Operation) -> None:
    loops.unroll(op, _factor(step, op))


@runs_on_each(steps.UnrollAndJam)
def _unroll_and_jam(step: steps.UnrollAndJam, op: Operation) -> None:
    loops.unroll_and_jam(op, _factor(step, op))


def _factor(step: steps.Unrolling, op: Operation) -> int:
    return min(step.factor, trip_count(counted(op, "unrolled")) or step.factor)


@runs_on_each(steps.Peel)
def _peel(step: steps.Peel, op: Operation) -> Made:
    if step.peel_front:
        rest, first = loops.peel_front(op)
        return [first, rest]
    return loops.peel(op)


@runs_on_each(steps.Coalesce)
def _coalesce(step: steps.Coalesce, op: Operation) -> Made:
    return [loops.coalesce(op)]


@runs(steps.Outline)
def _outline(step: steps.Outline, script: Script) -> Results:
    symbols = Symbols()
    return script.each(step, lambda op: loops.outline(op, step.func_name, symbols))


def _one_forall(step: steps.FromForall, script: Script) -> scf.Forall:
    match script[step.target]:
        case [scf.Forall() as loop]:
            return loop
        case others:
            raise failure(step, "expected a single scf.forall as the payload", *others)


@runs(steps.ForallToFor)
def _forall_to_for(step: steps.ForallToFor, script: Script) -> Results:
    loop = _one_forall(step, script)
    if (rank := len(loop.induction_variables)) != len(step.results):
        raise failure(step, f"expects as many results ({len(step.results)}) as induction variables ({rank})", loop)
    return [[made] for made in loops.forall_to_for(loop)]


@runs(steps.ForallToParallel)
def _forall_to_parallel(step: steps.ForallToParallel, script: Script) -> Results:
    loop = _one_forall(step, script)
    if len(step.results) != 1:
        raise failure(step, f"expects one result, given {len(step.results)}")
    return [[made] if (made := loops.forall_to_parallel(loop)) else []]


@runs(steps.FuseSibling)
def _fuse_sibling(step: steps.FuseSibling, script: Script) -> Results:
    return [[loops.fuse_sibling(script.only(step, step.target), script.only(step, step.source))]]


@runs_on_each(steps.HoistLoopInvariantSubsets)
def _hoist_subsets(step: steps.HoistLoopInvariantSubsets, op: Operation) -> None:
    loops.hoist_loop_invariant_subsets(op)


@runs_on_each(steps.PromoteIfOneIteration)
def _promote_if_one_iteration(step: steps.PromoteIfOneIteration, op: Operation) -> None:
    loops.promote_if_one_iteration(op)


# Buffers.


@runs(steps.OneShotBufferize)
def _bufferize(step: steps.OneShotBufferize, script: Script) -> Results:
    step.require(not step.test_analysis_only, "cannot show its analysis: test_analysis_only is not supported")
    step.require(step.memcpy_op == "memref.copy", "copies only with memref.copy")
    options = {
        "bufferize-function-boundaries": step.bufferize_function_boundaries,
        "function-boundary-type-conversion": LAYOUTS[step.function_boundary_type_conversion or "InferLayoutMap"],
        "allow-unknown-ops": step.allow_unknown_ops,
    }
    flag = f"one-shot-bufferize={' '.join(f'{name}={value}' for name, value in options.items())}"

    def transform(op: Operation) -> Made:
        if step.bufferize_function_boundaries and not isinstance(op, Module):
            raise Refused(op, "only a module has function boundaries", "bufferized")
        return [run_pass(op, flag, script)]

    return script.each(step, transform)


@runs_on_each(steps.EliminateEmptyTensors)
def _eliminate_empty_tensors(step: steps.EliminateEmptyTensors, op: Operation) -> None:
    eliminate_empty_tensors(op)


@runs_on_each(steps.EmptyTensorToAllocTensor)
def _allocate_empty(step: steps.EmptyTensorToAllocTensor, op: tensor.Empty) -> Made:
    allocation = Builder(op).insert(bufferization.AllocTensor(op.operands, result=op.result.type))
    op.replace_with(allocation.results, allocation)
    return [allocation]


@runs_on_each(steps.BufferLoopHoisting)
def _hoist_buffers(step: steps.BufferLoopHoisting, op: Operation) -> None:
    hoist_buffers_from_loops(op)


@runs_on_each(steps.EraseDeadAllocAndStores)
def _erase_dead_buffers(step: steps.EraseDeadAllocAndStores, op: Operation) -> None:
    for block in [block for inner in op.walk() for region in inner.regions for block in region.blocks]:
        forward_writes(block)
    erase_unread_buffers(op)
