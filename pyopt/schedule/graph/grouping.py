"""Says which ops on tensors make up each kernel, by following the dataflow.

A *step* is an op with a reduction, the op that initializes its output, and the elementwise ops that follow it: a fill,
a matmul, a bias and an activation. A tile of a step can stay in registers from start to end. A *kernel* is one step, or
several that work on the same rows, as in a softmax, a normalization or attention. A few rows of it stay in a cache.
"""

from __future__ import annotations

from itertools import count

from pyopt.analysis import structured
from pyopt.analysis.code_motion import segments_between_writes
from pyopt.analysis.contraction import match_contraction
from pyopt.dialects import linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, DenseArray, Operation, Value, i64
from pyopt.ir.affine import Dim

KERNEL = "pyopt.kernel"  # on each op: its kernel's number, and how many leading dimensions the kernel's outputs share
MOST_STEPS = 32  # in one kernel, since each of its ops is later checked against all the others

Ops = list[linalg.Structured]
Steps = dict[Operation | Block, Ops]  # the step of each op


def group_kernels(module: Module) -> None:
    """Put the ops of each kernel next to each other, and mark them with `pyopt.kernel` for -schedule-kernels."""
    numbers = count()
    for run in segments_between_writes(module):
        if not run[0].block.is_numbered:
            run[0].block.number()
        steps, kernels = _steps(run), []
        for op in reversed(run):
            if op in steps and KERNEL not in op.attributes:
                ops, shared = _kernel_ending_in(steps[op], steps)
                kernels.append(ops)
                mark = DenseArray(i64, (next(numbers), shared))
                for member in ops:
                    member.attributes[KERNEL] = mark
        for ops in kernels:
            for member in ops[:-1]:
                member.move_before(ops[-1])


def _can_be_grouped(op: linalg.Structured) -> bool:
    """Whether it needs no tensor but its operands, has no effects, and can be tiled along its outputs' dimensions."""
    is_pure = not any(inner.effects() or isinstance(inner, tensor.Extract) for inner in op.body.walk())
    return is_pure and bool(op.results) and structured.result_loops(op) is not None


def _steps(run: list[Operation]) -> Steps:
    """Puts each op in a step. An elementwise op that could follow either of two reductions joins the later one."""
    steps: Steps = {}
    for op in run:
        if isinstance(op, linalg.Structured) and _can_be_grouped(op):
            # An elementwise op joins a step that has its reduction, and a reduction joins the op that initializes it.
            is_elementwise = structured.is_elementwise(op)
            sources = [value for value in (op.operands if is_elementwise else op.outputs) if value.owner in steps]
            earlier = [steps[value.owner] for value in sources if _is_consumed_elementwise(value, op)]
            fitting = [step for step in earlier if _has_reduction(step) == is_elementwise]
            steps[op] = max(fitting, key=lambda step: step[-1].order, default=[])
            steps[op].append(op)
    return steps


def _has_reduction(ops: Ops) -> bool:
    return not all(map(structured.is_elementwise, ops))


def _is_consumed_elementwise(value: Value, user: linalg.Structured) -> bool:
    """Whether this is the value's only user, and reads it at the same indices at which it writes its own result."""
    producer = value.owner
    if not isinstance(producer, linalg.Structured) or len(producer.results) > 1 or list(value.users) != [user]:
        return False
    return bool(_shared_dims(value, user) == value.type.rank == user.results[0].type.rank)


def _shared_dims(value: Value, user: linalg.Structured) -> int:
    """How many of the value's leading dimensions are indexed by the same loops as those of the user's result."""
    loops = structured.result_loops(user) or ()
    maps = [map for operand, map in zip(user.operands, user.maps, strict=True) if operand is value]
    for dim, loop in enumerate(loops):
        if not all(dim < len(map.results) and map.results[dim] is Dim(loop) for map in maps):
            return dim
    return len(loops)


def _kernel_ending_in(last: Ops, steps: Steps) -> tuple[Ops, int]:
    """The kernel's ops in order, and how many leading dimensions they share: the most that let other steps join."""
    rank = last[-1].results[0].type.rank
    for shared in range(rank - 1, 0, -1):
        found = _with_producers(last, shared, steps) if _works_on_rows(last, shared) else []
        if len(found) > 1 and any(map(_has_reduction, found)):
            return [op for step in sorted(found, key=lambda step: step[-1].order) for op in step], shared
    return last, rank


def _with_producers(last: Ops, shared: int, steps: Steps) -> list[Ops]:
    """The step, and those before it whose results are used nowhere else, and only row by row."""
    found, members = [last], set[Operation](last)
    for step in found:
        for producer in [value.owner for op in step for value in op.operands]:
            if isinstance(producer, Operation) and producer in steps and producer not in members:
                uses = [(result, user) for result in producer.results for user in result.users]
                is_private = all(
                    isinstance(user, linalg.Structured) and user in members and _shared_dims(result, user) >= shared
                    for result, user in uses
                )
                if is_private and len(found) < MOST_STEPS and _works_on_rows(steps[producer], shared):
                    found.append(steps[producer])
                    members.update(steps[producer])
    return found


def _works_on_rows(step: Ops, shared: int) -> bool:
    """Whether the step can be done a few rows at a time at no cost. A product would read its weights many times."""
    for op in step:
        loops = structured.result_loops(op) or ()
        if len(loops) < shared or not all(map.is_projected_permutation for map in op.maps):
            return False
        factors = (product.lhs, product.rhs) if (product := match_contraction(op)) else ()
        if not all(loops[0] in factor.map.dims and factor.operand.constant is None for factor in factors):
            return False
        slowest = [map.results[0].dims for map in op.maps if map.is_permutation]
        if not factors and not all(dims <= set(loops) for dims in slowest):  # its rows would be scattered
            return False
    return True
