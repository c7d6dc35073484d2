"""Finds the kernels of a module that is on memrefs.

Those that -group-kernels has marked are checked once more, since ops that shared no tensor may share a buffer now.
Among ops that were written on memrefs, each step is a kernel.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.dialects import linalg, memref
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, DenseArray, Effect, Operation, Value
from pyopt.schedule.graph.grouping import KERNEL
from pyopt.schedule.kernels.group import Group
from pyopt.transforms.tile import StructuredTiling
from pyopt.transforms.tile.buffer_fusion import touches_only_operands

Ops = list[linalg.Structured]
LONGEST_STEP = 32  # ops: each is checked against all the others, and all are unrolled for each register


class StepSpan(NamedTuple):
    """A step, by its place among the ops of its kernel."""

    start: int
    stop: int
    anchor_at: int  # counted from its start


class Kernel(NamedTuple):
    group: Group
    steps: Sequence[StepSpan]
    shared: int  # how many leading dimensions of the ops' outputs may be tiled together


def find_kernels(module: Module) -> list[Kernel]:
    kernels: list[Kernel] = []
    for block in dict.fromkeys(op.block for op in module.walk(linalg.Structured)):
        for run in _runs(block):
            for mark, marked in groupby(run, key=lambda op: op.attributes.pop(KERNEL, None)):
                ops = list(marked)
                steps = list(_steps(ops))
                shared = sum(mark.bits[1:]) if isinstance(mark, DenseArray) else 0
                if shared and len(steps) > 1 and _can_tile_together(ops, shared):
                    kernels.append(_kernel(ops, steps, shared))
                    continue
                for start, stop, at in steps:
                    shared = len(structured.result_loops(ops[start]) or ())
                    kernels.append(_kernel(ops[start:stop], [StepSpan(0, stop - start, at)], shared))
    return kernels


def _runs(block: Block) -> Iterator[Ops]:
    """The structured ops on memrefs, in runs within which no other op reads or writes memory."""
    run: Ops = []
    for op in block:
        if isinstance(op, linalg.Structured) and not op.results and op.outputs and 0 not in op.static_extents:
            run.append(op)
        elif op.regions or not (isinstance(op, memref.Dealloc) or all(e is Effect.ALLOCATE for e, _ in op.effects())):
            op.attributes.pop(KERNEL, None)
            if isinstance(op, linalg.Structured) and op.results:
                op.remark("is left as it is: it works on tensors, so bufferize it first")
            yield run
            run = []
    yield run


def _steps(ops: Ops) -> Iterator[StepSpan]:
    """Splits ops into steps: perhaps an op that initializes, then the anchor, and then its elementwise consumers."""
    start = 0
    while start < len(ops):
        at = 1 if start + 1 < len(ops) and _initializes(ops[start], ops[start + 1]) else 0
        stop = start + at + 1
        while stop < min(len(ops), start + LONGEST_STEP) and _follows(ops[start:stop], ops[stop]):
            stop += 1
        yield StepSpan(start, stop, at)
        start = stop


def _initializes(op: linalg.Structured, reduction: linalg.Structured) -> bool:
    """Whether the op writes the initial value of the reduction's output, as a fill does."""
    if not structured.is_elementwise(op) or structured.is_elementwise(reduction) or op.outputs != reduction.outputs:
        return False
    return _can_tile_together([op, reduction], op.outputs[0].type.rank)


def _follows(step: Ops, op: linalg.Structured) -> bool:
    """Whether the op is an elementwise consumer of the step's output, and can share its tiles."""
    output = step[-1].outputs[0]
    if not structured.is_elementwise(op) or output not in op.operands or len(op.iterators) != output.type.rank:
        return False
    return _can_tile_together([*step, op], output.type.rank)


def _can_tile_together(ops: Ops, count: int) -> bool:
    """Whether the ops can share loops over the first `count` dimensions of their outputs."""
    loops = [structured.result_loops(op) for op in ops]
    if not all(own is not None and len(own) >= count for own in loops) or not all(map(touches_only_operands, ops)):
        return False
    for op, own in zip(ops, loops, strict=True):  # an op with a reduction is checked when it is tiled
        if structured.is_elementwise(op) and not StructuredTiling(op).can_cut_freely(own or ()):
            return False
    return count > 0 and Group(ops).tiling((loops[0] or ())[:count]).is_legal()


def _kernel(ops: Ops, steps: Sequence[StepSpan], shared: int) -> Kernel:
    members = set[Operation](ops)
    temporaries = frozenset(output for op in ops for output in op.outputs if _is_private(output, members))
    group = Group(ops, steps[-1].start + steps[-1].anchor_at, temporaries if len(ops) > 1 else frozenset())
    return Kernel(group.made_adjacent(), steps, shared)


def _is_private(buffer: Value, ops: set[Operation]) -> bool:
    """Whether it is allocated for these ops alone."""
    others = [user for user in buffer.users if user not in ops]
    is_here = all(op.parent is buffer.block for op in (*ops, *others))
    is_new = isinstance(buffer.owner, memref.Alloc) and buffer.type.layout is None and buffer.type.memory_space is None
    return is_new and is_here and len(others) == 1 and isinstance(others[0], memref.Dealloc)
