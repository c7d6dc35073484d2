"""The scf dialect. Parallel loops run their iterations one after another, in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pyopt.dialects import scf, tensor
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.tensor import insert_into
from pyopt.interpreter.errors import Trap
from pyopt.interpreter.machine import Frame, executes
from pyopt.interpreter.numbers import Data, numbers

yields(scf.Yield, scf.Condition, scf.Reduce, scf.ReduceReturn, scf.InParallel)


def loop_range(lower: int, upper: int, step: int) -> range:
    if step <= 0:
        raise Trap(f"a loop's step must be positive, but is {step}")
    return range(lower, upper, step)


def points(ranges: Sequence[range]) -> Iterator[list[Data]]:
    """Every combination, as index values. Unlike itertools.product, it does not first list each range."""
    if not ranges:
        yield []
    elif all(ranges):
        for outer in points(ranges[:-1]):
            for last in ranges[-1]:
                yield [*outer, np.int64(last)]


@executes(scf.For)
def for_loop(op: scf.For, frame: Frame) -> list[Data]:
    integers, body, carried = numbers(op.step.type), op.body, frame.all(op.init_args)
    read = integers.unsigned if op.unsigned_cmp else integers.signed
    make = integers.dtype.type if integers.is_native and not op.unsigned_cmp else integers.fit
    for induction in loop_range(*(int(read(frame[bound])) for bound in op.operands[:3])):
        carried = frame.run(body, [make(induction), *carried])
    return carried


@executes(scf.While)
def while_loop(op: scf.While, frame: Frame) -> Data:
    goes_on, *values = frame.run(op.before, frame.all(op.inits))
    while goes_on:
        goes_on, *values = frame.run(op.before, frame.run(op.after, values))
    return values


@executes(scf.If)
def conditional(op: scf.If, frame: Frame) -> Data:
    block = op.then_block if frame[op.condition] else op.else_block
    return frame.run(block) if block else []


@executes(scf.IndexSwitch)
def index_switch(op: scf.IndexSwitch, frame: Frame) -> Data:
    return frame.run(dict(zip(op.cases, op.case_regions, strict=True)).get(int(frame[op.arg]), op.default_block))


@executes(scf.ExecuteRegion)
def execute_region(op: scf.ExecuteRegion, frame: Frame) -> Data:
    return frame.run(op.region)


@executes(scf.Parallel)
def parallel_loop(op: scf.Parallel, frame: Frame) -> list[Data]:
    totals = frame.all(op.init_vals)
    for point in points([loop_range(*frame.ints(bounds)) for bounds in op.ranges]):
        parts = zip(op.reduce.reductions, totals, frame.run(op.body, point), strict=True)
        totals = [frame.run(reduction, [total, value])[0] for reduction, total, value in parts]
    return totals


@executes(scf.Forall)
def forall_loop(op: scf.Forall, frame: Frame) -> list[Data]:
    """Each iteration sees the shared tensors as they were before the loop."""
    initial = frame.all(op.shared_outs)
    results = {argument: np.array(value) for argument, value in zip(op.shared_args, initial, strict=True)}
    for point in points([loop_range(*frame.ints(bounds)) for bounds in op.ranges]):
        frame.run(op.body, [*point, *initial])
        for insertion in op.in_parallel.body:
            assert isinstance(insertion, tensor.ParallelInsertSlice)
            insert_into(results[insertion.dest], insertion, frame)
    return list(results.values())
