"""The least and greatest number that an index can be, as far as a short look at its definition shows."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from pyopt.dialects import arith, scf
from pyopt.dialects.affine.arithmetic import Computation
from pyopt.dialects.affine.control import For
from pyopt.dialects.common import tensor_memref
from pyopt.ir import AffineMap, Block, Index, Value, as_int
from pyopt.ir.affine import OPERATORS, Binary, Constant, Dim, Expr, Symbol

LOOK_BACK = 4  # definitions to follow; a limit keeps each question cheap


class Range(NamedTuple):
    """Both ends are included. Each is an int, or infinite."""

    low: float = -inf
    high: float = inf


def range_of(value: Index, depth: int = LOOK_BACK) -> Range:
    if (number := as_int(value)) is not None:
        return Range(number, number)
    if depth == 0 or isinstance(value, int):
        return Range()
    owner = value.owner
    if isinstance(owner, Block):
        return _range_of_variable(value, depth - 1)
    if isinstance(owner, Computation):
        ranges = result_ranges(owner.map, owner.operands, depth - 1)
        return Range(*map(owner.pick, zip(*ranges, strict=True)))
    if isinstance(owner, arith.AddI | arith.MulI):
        lhs, rhs = (range_of(operand, depth - 1) for operand in owner.operands)
        may_wrap = inf in map(abs, lhs + rhs) and "nsw" not in owner.overflow_flags
        return Range() if may_wrap else _combine("+" if isinstance(owner, arith.AddI) else "*", lhs, rhs)
    return Range(0, inf) if isinstance(owner, tensor_memref.Dim) else Range()


def _range_of_variable(value: Value, depth: int) -> Range:
    loop = value.block.parent_op
    if isinstance(loop, For) and value is loop.induction_variable:
        lowers = result_ranges(loop.lower_bound_map, loop.lower_bound_operands, depth)
        uppers = result_ranges(loop.upper_bound_map, loop.upper_bound_operands, depth)
        lower = Range(*map(max, zip(*lowers, strict=True)))
        return _stepping(lower, min(upper.high for upper in uppers), loop.step)
    is_signed = not (isinstance(loop, scf.For) and loop.unsigned_cmp)
    if isinstance(loop, scf.RangeLoop) and is_signed and value in loop.induction_variables:
        start, end, step = loop.ranges[value.position]
        return _stepping(range_of(start, depth), range_of(end, depth).high, as_int(step))
    return Range()


def _stepping(lower: Range, upper: float, step: int | None) -> Range:
    """The range of an induction variable. From a known start, the step tells its last value exactly."""
    last = upper - 1
    if step and step > 0 and lower.low == lower.high and last < inf:
        last -= (last - lower.low) % step
    return Range(lower.low, max(lower.low, last))


def result_ranges(map: AffineMap, operands: Sequence[Index], depth: int = LOOK_BACK) -> list[Range]:
    inputs = [range_of(operand, depth) for operand in operands]
    return [range_of_expr(result, inputs, inputs[map.num_dims :]) for result in map.results]


def range_of_expr(expr: Expr, dims: Sequence[Range], symbols: Sequence[Range]) -> Range:
    match expr:
        case Dim(position):
            return dims[position]
        case Symbol(position):
            return symbols[position]
        case Binary(kind, lhs, rhs):
            return _combine(kind, range_of_expr(lhs, dims, symbols), range_of_expr(rhs, dims, symbols))
    assert isinstance(expr, Constant)
    return Range(expr.value, expr.value)


def _combine(kind: str, lhs: Range, rhs: Range) -> Range:
    """A divisor that is not a constant must be positive, by the rules of the dialect."""
    if kind == "+":
        ends = [lhs.low + rhs.low, lhs.high + rhs.high]
    elif kind == "*":
        ends = [a * b if a and b else 0 for a in lhs for b in rhs]
    elif rhs.high <= 0:
        return Range()
    elif kind == "mod":
        ends = [0, rhs.high - 1]
    elif rhs.low == rhs.high:
        ends = [end if abs(end) == inf else OPERATORS[kind](end, rhs.low) for end in lhs]
    else:
        ends = [*lhs, 0]
    wraps = any(2**63 <= abs(end) < inf for end in ends)
    return Range() if wraps else Range(min(ends), max(ends))
