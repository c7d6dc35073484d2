"""Index values and loop bounds as affine expressions that can be compared, and the way back to ops."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from pyopt.analysis.bounds import DEPTH
from pyopt.dialects import affine, arith, scf
from pyopt.dialects.affine.builders import MAX_COMPOSED, compute, without_redundant_results
from pyopt.dialects.affine.ranges import Range, range_of, range_of_expr
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.ir import AffineMap, Builder, Index, Value, as_int, index
from pyopt.ir.affine import OPERATORS, Binary, Constant, Dim, Expr, Symbol, as_expr, ceildiv
from pyopt.ir.interfaces.loops import CountedLoop, Loop, RangeLoop

LOOK_BACK = 12  # definitions to follow from one value


class Bounds(NamedTuple):
    """A loop variable runs from the greatest of `lowers`, in steps, to just below the least of `uppers`."""

    lowers: Sequence[Expr]
    uppers: Sequence[Expr]
    step: Expr

    @property
    def lower(self) -> Expr:
        (only,) = self.lowers
        return only

    @property
    def upper(self) -> Expr:
        (only,) = self.uppers
        return only

    @property
    def is_simple(self) -> bool:
        return len(self.lowers) == len(self.uppers) == 1

    @property
    def trips(self) -> Expr:
        """The trip count of simple bounds. It can be negative for a loop that never runs."""
        count: Expr = ceildiv((self.upper - self.lower).simplified(), self.step)
        return count

    @property
    def dims(self) -> set[int]:
        return {position for expr in (*self.lowers, *self.uppers, self.step) for position in expr.dims}


class Indices:
    """Turns index values into affine expressions, by following their definitions.

    A value whose definition is not affine becomes a dimension. Make a new Indices once those values have changed.
    """

    def __init__(self) -> None:
        self.values: list[Value] = []  # by dimension
        self._exprs: dict[Value, Expr] = {}

    def expr(self, value: Index, depth: int = LOOK_BACK) -> Expr:
        """With `%j = affine.apply (d0 + 1)(%i)` and `%k = arith.muli %j, %c2`, the expression of %k is `d0 * 2 + 2`."""
        if (number := as_int(value)) is not None:
            return Constant(number)
        assert isinstance(value, Value)
        if value not in self._exprs:
            found = self._definition(value, depth - 1) if depth and value.type is index else None
            if found is None or len(list(found.walk())) > MAX_COMPOSED:
                found = Dim(len(self.values))
                self.values.append(value)
            self._exprs[value] = found.simplified()
        return self._exprs[value]

    def _definition(self, value: Value, depth: int) -> Expr | None:
        match op := value.owner:
            case affine.Apply() | affine.Extremum() if len(op.map.results) == 1:
                return op.map.substitute([self.expr(operand, depth) for operand in op.operands])[0]
            case arith.AddI():
                return self.expr(op.lhs, depth) + self.expr(op.rhs, depth)
            case arith.SubI():
                return self.expr(op.lhs, depth) - self.expr(op.rhs, depth)
            case arith.MulI():
                return self.expr(op.lhs, depth) * self.expr(op.rhs, depth)
        return None

    def results(self, map: AffineMap, operands: Sequence[Value]) -> list[Expr]:
        return [result.simplified() for result in map.substitute([self.expr(operand) for operand in operands])]

    def bounds(self, loop: Loop) -> list[Bounds]:
        """The bounds of each of the loop's induction variables."""
        if isinstance(loop, RangeLoop):
            return [Bounds([self.expr(lb)], [self.expr(ub)], self.expr(step)) for lb, ub, step in loop.ranges]
        if isinstance(loop, affine.For):
            lowers = [(loop.lower_bound_map, loop.lower_bound_operands)]
            uppers, steps = [(loop.upper_bound_map, loop.upper_bound_operands)], [loop.step]
        elif isinstance(loop, affine.Parallel):
            lowers, uppers, steps = loop.lower_bounds, loop.upper_bounds, list(loop.steps)
        else:
            return []
        return [
            Bounds(self.needed(max, self.results(*lower)), self.needed(min, self.results(*upper)), Constant(step))
            for lower, upper, step in zip(lowers, uppers, steps, strict=True)
        ]

    def needed(self, pick: Callable[..., int], exprs: Sequence[Expr]) -> list[Expr]:
        """The operands of a `min` or a `max`, without those that can never be its result."""
        return list(exprs) if len(exprs) == 1 else self.results(*without_redundant_results(pick, *self.as_map(exprs)))

    def operands(self, exprs: Iterable[Expr]) -> list[Value]:
        """The values that the dimensions of these expressions stand for."""
        return [self.values[position] for position in _positions(exprs)]

    def range(self, expr: Expr) -> Range:
        positions = _positions([expr := expr.simplified()])
        ranges = [range_of(self.values[position], DEPTH) for position in positions]
        return range_of_expr(_renamed(expr, {position: Dim(at) for at, position in enumerate(positions)}), ranges, ())

    def reduced(self, expr: Expr) -> Expr:
        """Simplify the divisions that ranges decide: for i from 0 to 3, `i floordiv 4` is 0 and `i mod 4` is i."""
        if not isinstance(expr, Binary):
            return expr
        lhs, rhs = self.reduced(expr.lhs), self.reduced(expr.rhs)
        if expr.kind in ("floordiv", "mod") and isinstance(rhs, Constant):
            low, high = self.range(lhs)
            if low >= 0 and high < rhs.value:
                return lhs if expr.kind == "mod" else Constant(0)
        return as_expr(OPERATORS[expr.kind](lhs, rhs)).simplified()

    def as_map(self, exprs: Sequence[Expr]) -> tuple[AffineMap, list[Value]]:
        """A map and its operands, with a symbol for each value that may be one."""
        roles, positions = Roles(), _positions(exprs)
        symbols = [position for position in positions if roles[self.values[position]] is Role.SYMBOL]
        dims = [position for position in positions if position not in symbols]
        renamed: dict[int, Expr] = {position: Dim(at) for at, position in enumerate(dims)}
        renamed |= {position: Symbol(at) for at, position in enumerate(symbols)}
        results = [_renamed(expr, renamed).simplified() for expr in exprs]
        return AffineMap.of(len(dims), results, len(symbols)), [self.values[position] for position in dims + symbols]

    def build(self, b: Builder, *exprs: Expr, kind: type[affine.Extremum] = affine.Min) -> Value:
        """Insert what computes an expression, or the least or greatest of several."""
        return b.index(compute(b, kind, *self.as_map(exprs)))


def _positions(exprs: Iterable[Expr]) -> list[int]:
    return sorted({position for expr in exprs for position in expr.dims})


def _renamed(expr: Expr, leaves: Mapping[int, Expr]) -> Expr:
    if isinstance(expr, Binary):
        return as_expr(OPERATORS[expr.kind](_renamed(expr.lhs, leaves), _renamed(expr.rhs, leaves)))
    return leaves[expr.position] if isinstance(expr, Dim) else expr


def is_unsigned(loop: Loop) -> bool:
    """Whether the loop compares its bounds as unsigned numbers, which affine expressions cannot model."""
    return isinstance(loop, scf.For) and loop.unsigned_cmp


def surely_runs(loop: CountedLoop) -> bool:
    """Whether the loop is known to run at least once.

    If it never runs, its accesses may be out of bounds, so they must not be moved out of it.
    """
    if (count := loop.trip_count()) is not None or is_unsigned(loop):
        return bool(count)
    ((lowers, uppers, _),) = (indices := Indices()).bounds(loop)
    return all(indices.range(upper - lower).low > 0 for lower in lowers for upper in uppers)
