"""What is known of an index before the program runs: how large it can be, and what divides it."""

from __future__ import annotations

import math
from collections.abc import Iterator

from pyopt.dialects import affine, arith, scf, vector
from pyopt.dialects.affine.ranges import range_of
from pyopt.ir import Block, Index, Value, as_int
from pyopt.ir.affine import Dim, Expr

DEPTH = 8  # how far back along the definitions to look, which keeps each question constant in time


def upper_bound(extent: Index) -> int | None:
    high = range_of(extent, DEPTH).high
    return None if math.isinf(high) else max(int(high), 0)


def vscale_bound(extent: Index, depth: int = DEPTH) -> int | None:
    """The least known n for which the extent is at most n * vscale, if it is made from vscale."""
    if not isinstance(extent, Value) or depth == 0:
        return None
    if isinstance(extent.owner, vector.VectorScale):
        return 1
    for value, factor in _bounding_multiples(extent):
        if factor > 0 and (bound := vscale_bound(value, depth - 1)):
            return bound * factor
    return None


def _bounding_multiples(extent: Value) -> Iterator[tuple[Value, int]]:
    """Pairs (value, factor) for which the op that defines the extent shows that extent <= value * factor."""
    op = extent.owner
    if isinstance(op, arith.MulI) and (factor := as_int(op.rhs)):
        yield op.lhs, factor
    elif isinstance(op, affine.Apply | affine.Min):
        for terms, constant in (expr.terms() for expr in _results_over_operands(op)):
            match list(terms.items()):
                case [(Dim(position), factor)] if constant <= 0:
                    yield op.operands[position], factor


def divisor_of(value: Index, depth: int = DEPTH) -> int:
    """The largest number known to divide it; 0 if it is always 0."""
    if (number := as_int(value)) is not None:
        return abs(number)
    assert isinstance(value, Value)
    if depth == 0:
        return 1
    op = value.owner
    if isinstance(op, Block) and isinstance(loop := op.parent_op, scf.RangeLoop) and value in loop.induction_variables:
        start, _, step = loop.ranges[value.position]
        return math.gcd(divisor_of(start, depth - 1), divisor_of(step, depth - 1))
    if isinstance(op, affine.Apply | affine.Min | affine.Max):
        multiples = [Dim(at) * divisor_of(operand, depth - 1) for at, operand in enumerate(op.operands)]
        return math.gcd(*(expr.substitute(multiples).divisor for expr in _results_over_operands(op)))
    if isinstance(op, arith.MulI):
        return divisor_of(op.lhs, depth - 1) * divisor_of(op.rhs, depth - 1)
    return 1


def divides(size: Index, extent: Index) -> bool:
    """Whether the extent is known to be a multiple of the size."""
    return size is extent or (isinstance(size, int) and divisor_of(extent) % size == 0)


def _results_over_operands(op: affine.Apply | affine.Min | affine.Max) -> list[Expr]:
    """The results of its map, with operand n as dimension n even where it is a symbol."""
    inputs = [Dim(at) for at in range(op.map.num_inputs)]
    return [result.substitute(inputs, inputs[op.map.num_dims :]) for result in op.map.results]
