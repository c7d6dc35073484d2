"""Recognises contractions, C += A * B, by their maps and bodies: matmuls, convolutions, and whatever looks like one."""

from __future__ import annotations

from typing import NamedTuple

from pyopt.analysis.structured import Combiner, carried_loops, combiners, is_array, output_maps
from pyopt.dialects import arith, linalg
from pyopt.ir import AffineMap, FloatType, IntegerType, Operation, Value

# The casts that may stand between an input and the product. Each takes zero to zero.
CASTS = (arith.ExtSI, arith.ExtUI, arith.ExtF, arith.TruncF, arith.TruncI, arith.SIToFP, arith.UIToFP)


class Factor(NamedTuple):
    """One of the two inputs that are multiplied, and the cast that its elements go through first, if any."""

    position: int  # among the op's operands
    operand: Value
    map: AffineMap
    cast: Operation | None

    @property
    def is_unsigned(self) -> bool:
        return isinstance(self.cast, arith.ExtUI)


class ContractionMatch(NamedTuple):
    """A structured op that was found to compute `output += lhs * rhs`, summed over the loops `reductions`."""

    op: linalg.Structured
    lhs: Factor
    rhs: Factor
    reductions: list[int]

    @property
    def output(self) -> Value:
        return self.op.outputs[0]

    @property
    def output_loops(self) -> tuple[int, ...]:
        return output_maps(self.op)[0].projected_dims or ()


class MatrixProduct(NamedTuple):
    """A contraction seen as matmuls, C[row, column] += A[row, depth] * B[depth, column], within other loops."""

    contraction: ContractionMatch
    a: Factor
    b: Factor
    row: int
    column: int

    @property
    def op(self) -> linalg.Structured:
        return self.contraction.op

    @property
    def depth(self) -> int:
        """The innermost reduction loop."""
        return self.contraction.reductions[-1]

    def outer_loops(self, *, in_b: bool) -> list[int]:
        """The parallel loops besides `row` and `column`: those that index B if `in_b`, and else those that do not."""
        others = [loop for loop in self.contraction.output_loops if loop not in (self.row, self.column)]
        return [loop for loop in others if (loop in self.b.map.dims) == in_b]


def may_reassociate(type: object) -> bool:
    """Whether sums of this type may be reordered. Floats narrower than f32 round too coarsely for that."""
    return isinstance(type, IntegerType) or (isinstance(type, FloatType) and type.width >= 32)


def may_reorder(op: linalg.Structured) -> bool:
    """Whether -optimize lets its reductions take their terms in any order."""
    found = combiners(op)
    rounding = [each for each in found or () if isinstance(each.op, arith.AddF | arith.MulF)]
    return bool(found) and all(each.kind == "add" and may_reassociate(each.contribution.type) for each in rounding)


def match_contraction(op: Operation) -> ContractionMatch | None:
    """Two inputs are multiplied and summed into one output, along loops that both have and the output has not."""
    if not isinstance(op, linalg.Structured) or (len(op.inputs), len(op.outputs)) != (2, 1):
        return None
    if (product := _summed_product(op)) is None or not output_maps(op)[0].is_projected_permutation:
        return None
    lhs, rhs = (_factor(op, value) for value in product.operands)
    if not lhs or not rhs or lhs.position == rhs.position:
        return None
    casts = [factor.cast for factor in (lhs, rhs) if factor.cast]
    does_more = len(op.body.ops) > len(casts) + 3  # the 3 are multiply, add and yield
    reductions, shared = carried_loops(op), (lhs.map.dims & rhs.map.dims) - op.maps[-1].dims
    if does_more or not reductions or not set(reductions) <= shared:
        return None
    lhs, rhs = sorted((lhs, rhs), key=lambda factor: factor.position)
    return ContractionMatch(op, lhs, rhs, reductions)


def _summed_product(op: linalg.Structured) -> Operation | None:
    """The multiplication whose results the body adds to the output, if their order does not matter."""
    match combiners(op):
        case [Combiner("add", _, term)] if isinstance(term.owner, arith.MulF | arith.MulI):
            return term.owner if may_reassociate(term.type) else None
    return None


def _factor(op: linalg.Structured, value: Value) -> Factor | None:
    cast = value.owner if isinstance(value.owner, CASTS) else None
    argument = cast.operands[0] if cast else value
    if argument not in op.body_arguments[: len(op.inputs)] or not is_array(op.inputs[argument.position]):
        return None
    return Factor(argument.position, op.inputs[argument.position], op.maps[argument.position], cast)


def match_matrix_product(op: Operation) -> MatrixProduct | None:
    """A contraction in which each element of either input is used many times."""
    if (found := match_contraction(op)) is None:
        return None
    loops = [loop for loop in found.output_loops if found.op.static_extents[loop] != 1]
    if len(loops) < 2:
        return None
    column = loops[-1]
    a, b = (found.lhs, found.rhs) if column in found.rhs.map.dims else (found.rhs, found.lhs)
    rows = [loop for loop in loops if loop in a.map.dims - b.map.dims]
    return MatrixProduct(found, a, b, rows[-1], column) if rows and column in b.map.dims - a.map.dims else None
