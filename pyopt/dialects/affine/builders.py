"""Building index arithmetic that is as simple as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pyopt.dialects.affine.arithmetic import Apply, Computation, Extremum, Max, Min
from pyopt.dialects.affine.ranges import range_of, range_of_expr
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.ir import AffineMap, Builder, Index, Value, as_int
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol, as_expr, dims, symbols

MAX_COMPOSED = 40  # nodes in an expression that still takes in, or goes into, another; chains would explode otherwise
MAX_COMPARED = 16  # results of a min or max that are still compared pair by pair

Applied = tuple[AffineMap, list[Value]]


def apply(b: Builder, expr: Expr | int, operands: Sequence[Index]) -> Index:
    """The value of an expression over `dims(len(operands))`. Dimensions may multiply and divide each other here."""
    return compute(b, Min, AffineMap.of(len(operands), [expr]), operands)


def minimum(b: Builder, exprs: Iterable[Expr | int], operands: Sequence[Index]) -> Index:
    return compute(b, Min, AffineMap.of(len(operands), exprs), operands)


def maximum(b: Builder, exprs: Iterable[Expr | int], operands: Sequence[Index]) -> Index:
    return compute(b, Max, AffineMap.of(len(operands), exprs), operands)


def compute(b: Builder, kind: type[Extremum], map: AffineMap, operands: Sequence[Index]) -> Index:
    """The least or greatest result of a map."""
    simplest, map, values = simplest_form(kind, map, operands)
    match map.results:
        case [Constant(number)]:
            return number
    return b(simplest(values, map=map))


def simplest_form(
    kind: type[Computation], map: AffineMap, operands: Sequence[Index]
) -> tuple[type[Computation], AffineMap, list[Value]]:
    """The op, map and operands that compute the same most simply."""
    map, values = without_losers(kind.pick, *compose(map, operands))
    if len(map.results) > 1:
        return kind, map, values
    # affine.apply refuses the variable of an affine loop as a symbol. The minimum of one result does not.
    roles = Roles()
    return Min if any(roles[value] is Role.DIMENSION for value in values[map.num_dims :]) else Apply, map, values


def compose(map: AffineMap, operands: Sequence[Index]) -> Applied:
    """An equal map that has taken in its constant operands and the affine.apply ops that define the others.

    Its operands are distinct and all used. Those that multiply or divide a dimension have become symbols.
    """
    inputs: dict[Value, Dim] = {}
    as_symbols: set[Expr] = set()

    def expand(operand: Index, is_symbol: bool, may_compose: bool) -> Expr:
        if (number := as_int(operand)) is not None:
            return Constant(number)
        assert isinstance(operand, Value)
        if may_compose and isinstance(source := operand.owner, Apply) and _is_small(source.map):
            split = source.map.num_dims
            inner = [expand(value, is_symbol or at >= split, False) for at, value in enumerate(source.operands)]
            return source.map.results[0].substitute(inner, inner[split:])
        dim = inputs.setdefault(operand, Dim(len(inputs)))
        if is_symbol:
            as_symbols.add(dim)
        return dim

    is_small = _is_small(map)
    leaves = [expand(operand, at >= map.num_dims, is_small) for at, operand in enumerate(operands)]
    results = [result.substitute(leaves, leaves[map.num_dims :]).simplified() for result in map.results]
    for part in (part for result in results for part in result.walk() if isinstance(part, Binary)):
        if part.kind != "+" and (part.kind != "*" or not as_symbols.issuperset(_dims_in(part.lhs))):
            as_symbols.update(_dims_in(part.rhs))
    renamed = [Symbol(dim.position) if dim in as_symbols else dim for dim in inputs.values()]
    results = [result.substitute(renamed) for result in results]
    return _without_unused(AffineMap.of(len(inputs), results, len(inputs)), [*inputs, *inputs])


def _dims_in(expr: Expr) -> Iterable[Dim]:
    return map(Dim, expr.dims)


def _is_small(map: AffineMap) -> bool:
    return all(sum(1 for _ in result.walk()) <= MAX_COMPOSED for result in map.results)


def _without_unused(map: AffineMap, operands: Sequence[Value]) -> Applied:
    used = {part for result in map.results for part in result.walk()}
    kept_dims = [dim for dim in dims(map.num_dims) if dim in used]
    kept_symbols = [symbol for symbol in symbols(map.num_symbols) if symbol in used]
    renamed: dict[Expr, Expr] = dict(zip(kept_dims, dims(len(kept_dims)), strict=True))
    renamed.update(zip(kept_symbols, symbols(len(kept_symbols)), strict=True))
    leaves = [*dims(map.num_dims), *symbols(map.num_symbols)]
    results = map.evaluate([renamed.get(leaf, leaf) for leaf in leaves]) if len(renamed) < len(leaves) else map.results
    kept = [operand for leaf, operand in zip(leaves, operands, strict=True) if leaf in used]
    return AffineMap.of(len(kept_dims), [as_expr(result).simplified() for result in results], len(kept_symbols)), kept


def without_losers(pick: Callable[..., int], map: AffineMap, operands: list[Value]) -> Applied:
    """Drop the results that `pick`, which is min or max, never needs, because another is always as good."""
    if len(map.results) == 1:
        return map, operands
    results = list(dict.fromkeys(map.results))
    ranges = [range_of(operand) for operand in operands]

    def yields_to(loser: Expr, winner: Expr) -> bool:
        margin = winner - loser if pick is max else loser - winner
        return range_of_expr(margin.simplified(), ranges, ranges[map.num_dims :]).low >= 0

    for result in results[::-1] if len(results) <= MAX_COMPARED else ():
        if any(other is not result and yields_to(result, other) for other in results):
            results.remove(result)
    return _without_unused(map.replace(results=tuple(results)), operands)
