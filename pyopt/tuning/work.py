"""Counts the arithmetic that a function's structured ops do, for GFLOP/s."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from functools import partial
from time import thread_time
from typing import NamedTuple

from pyopt.dialects import arith, func, linalg
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter, MemRef, OutOfSteps
from pyopt.interpreter.machine import Executor, Frame
from pyopt.interpreter.numbers import Data
from pyopt.ir import Error, Operation
from pyopt.ir.affine import Dim

MOST_SECONDS = 1.0  # of this thread's CPU time, which neither the machine's load nor NumPy's threads add to


class Work(NamedTuple):
    """One execution of a structured op."""

    op: linalg.Structured
    extents: list[int]

    @property
    def iterations(self) -> int:
        return math.prod(self.extents)

    @property
    def operations(self) -> int:
        """A multiply-add is two, and a cast none."""
        return self.iterations * sum(op.is_elementwise and not isinstance(op, arith.Cast) for op in self.op.body.walk())


def work_of(module: Module, function: func.Func, arguments: Sequence[Data]) -> list[Work]:
    """Each execution of a structured op in one call, or none if that cannot be told. The arguments may be changed."""
    if not module.walk(linalg.Structured):
        return []
    counter = _Counter(module)
    try:
        counter.call(function.sym_name, *arguments)
    except Error:
        return []
    return counter.work


class _Counter(Interpreter):
    """Follows calls, loops and dynamic extents by running them, but only takes note of each structured op."""

    def __init__(self, module: Module) -> None:
        super().__init__(module, out=io.StringIO())
        self.work: list[Work] = []
        self.deadline = thread_time() + MOST_SECONDS

    def prepare(self, op: Operation) -> Executor:
        return partial(self.note, op) if isinstance(op, linalg.Structured) else super().prepare(op)

    def note(self, op: linalg.Structured, frame: Frame) -> list[Data]:
        extents: dict[int, int] = {}
        for value, map in zip(frame.all(op.operands), op.maps, strict=True):
            shape = value.sizes if isinstance(value, MemRef) else value.shape
            extents |= {e.position: n for e, n in zip(map.results, shape, strict=False) if isinstance(e, Dim)}
        self.work.append(Work(op, [extents[loop] for loop in range(len(op.iterators))]))
        return frame.all(op.outputs) if op.results else []

    def spend(self, steps: int) -> None:
        if thread_time() > self.deadline:
            raise OutOfSteps("counting takes too long")
