"""The affine dialect."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pyopt.dialects import affine
from pyopt.dialects.memref.atomics import combiner
from pyopt.interpreter.dialects.arith import binary_kernel, neutral_element
from pyopt.interpreter.dialects.control import yields
from pyopt.interpreter.dialects.scf import loop_range, points
from pyopt.interpreter.dialects.vector_memory import Access
from pyopt.interpreter.errors import Trap
from pyopt.interpreter.machine import Frame, Kernel, executes
from pyopt.interpreter.memory import checked_index, row_major
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import AffineMap, Type, Value, index, types_of
from pyopt.ir.affine import OPERATORS, Binary, Constant, Dim, Expr, Symbol

yields(affine.Yield)
executes(affine.Prefetch)(lambda op, frame: None)


def evaluate(map: AffineMap, operands: Sequence[Value], frame: Frame) -> list[Data]:
    """The map's results. An operand may be an array, inside a linalg op that runs on whole arrays."""
    inputs, kernels = frame.all(operands), [_compile(result, map.num_dims) for result in map.results]
    if frame.interpreter.scramble:
        try:
            with np.errstate(over="raise"):
                return [kernel(inputs) for kernel in kernels]
        except FloatingPointError:  # what NumPy raises for integers too
            frame.interpreter.made_poison = True
    return [kernel(inputs) for kernel in kernels]


@cache
def _compile(expr: Expr, num_dims: int) -> Kernel:
    """A function of the list of dimensions and symbols."""
    if isinstance(expr, Constant):
        return lambda _: expr.value
    if isinstance(expr, Dim | Symbol):
        return operator.itemgetter(num_dims + expr.position if isinstance(expr, Symbol) else expr.position)
    assert isinstance(expr, Binary)
    combine, lhs, rhs = OPERATORS[expr.kind], _compile(expr.lhs, num_dims), _compile(expr.rhs, num_dims)
    if expr.kind in "+*" or (isinstance(expr.rhs, Constant) and expr.rhs.value > 0):
        return lambda inputs: combine(lhs(inputs), rhs(inputs))

    def divide(inputs: Sequence[Data]) -> Data:
        if np.any((divisor := rhs(inputs)) <= 0):
            raise Trap(f"division by zero, or by a negative number, in {expr}")
        return combine(lhs(inputs), divisor)

    return divide


@executes(affine.Apply)
def apply(op: affine.Apply, frame: Frame) -> Data:
    return np.int64(evaluate(op.map, op.operands, frame)[0])


@executes(affine.Min, affine.Max)
def extremum(op: affine.Min | affine.Max, frame: Frame) -> Data:
    return np.int64((min if isinstance(op, affine.Min) else max)(evaluate(op.map, op.operands, frame)))


@executes(affine.Load, affine.VectorLoad)
def load(op: affine.Load | affine.VectorLoad, frame: Frame) -> Data:
    memref, position = frame[op.memref], evaluate(op.map, op.map_operands, frame)
    if isinstance(op, affine.VectorLoad):
        return Access(op, frame, memref, position).load(frame.interpreter.undefined((), op.result.type))
    return memref.read(checked_index(position, memref.sizes))


@executes(affine.Store, affine.VectorStore)
def store(op: affine.Store | affine.VectorStore, frame: Frame) -> None:
    memref, position = frame[op.memref], evaluate(op.map, op.map_operands, frame)
    if isinstance(op, affine.VectorStore):
        Access(op, frame, memref, position).store(frame[op.value])
    else:
        memref.write(checked_index(position, memref.sizes), frame[op.value])


def _range(lower: Any, upper: Any, step: int, frame: Frame) -> range:
    """Each bound is a map with its operands."""
    return loop_range(
        int(max(evaluate(lower[0], lower[1], frame))), int(min(evaluate(upper[0], upper[1], frame))), step
    )


@executes(affine.For)
def for_loop(op: affine.For, frame: Frame) -> list[Data]:
    body, carried, (lower, upper) = op.body, frame.all(op.init_args), op.bindings()
    for induction in _range(lower, upper, op.step, frame):
        carried = frame.run(body, [np.int64(induction), *carried])
    return carried


@executes(affine.If)
def conditional(op: affine.If, frame: Frame) -> Data:
    set, inputs = op.condition, frame.all(op.operands)
    values = ((_compile(expr, set.num_dims)(inputs), is_equality) for expr, is_equality in set.constraints)
    holds = all(value == 0 if is_equality else value >= 0 for value, is_equality in values)
    block = op.then_block if holds else op.else_block
    return frame.run(block) if block else []


def _reduction(kind: str, type: Type) -> tuple[Kernel, Data]:
    """How an affine.parallel combines values, and what it starts from."""
    if kind == "assign":
        return lambda _, latest: latest, numbers(type).fit(0)
    op: Any = combiner(kind)
    return binary_kernel(op, type), neutral_element(op, type)


@executes(affine.Parallel)
def parallel_loop(op: affine.Parallel, frame: Frame) -> list[Data]:
    reductions = list(map(_reduction, op.reductions, types_of(op.outputs)))
    totals = [start for _, start in reductions]
    ranges = [_range(*bounds, frame) for bounds in zip(op.lower_bounds, op.upper_bounds, op.steps, strict=True)]
    for point in points(ranges):
        parts = zip(reductions, totals, frame.run(op.body, point), strict=True)
        totals = [combine(total, value) for (combine, _), total, value in parts]
    return totals


@executes(affine.DelinearizeIndex)
def delinearize(op: affine.DelinearizeIndex, frame: Frame) -> list[Data]:
    rest, digits = frame[op.linear_index], []
    for radix in frame.ints(op.inner_basis)[::-1]:
        if radix <= 0:
            raise Trap(f"division by zero, or by a negative number: the basis has {radix}")
        rest, digit = divmod(rest, radix)
        digits.append(digit)
    return [rest, *digits[::-1]]


@executes(affine.LinearizeIndex)
def linearize(op: affine.LinearizeIndex, frame: Frame) -> Data:
    strides = row_major([1, *frame.ints(op.inner_basis)])
    exact = sum(map(operator.mul, frame.ints(op.multi_index), strides))
    frame.interpreter.made_poison |= max(abs(exact), *strides) > numbers(index).most
    if op.disjoint:  # a promise that each digit is below its radix
        digits = zip(frame.ints(op.multi_index)[::-1], frame.ints(op.basis)[::-1], strict=False)
        frame.interpreter.made_poison |= not all(0 <= digit < radix for digit, radix in digits)
    return numbers(index).fit(np.array(exact, object))
