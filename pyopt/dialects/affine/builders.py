"""Building index arithmetic that is as simple as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from pyopt.dialects.affine.arithmetic import Apply, Computation, Extremum, Max, Min
from pyopt.dialects.affine.ranges import range_of, range_of_expr
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.ir import AffineMap, Builder, Index, Operation, Value, as_int
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol, dims, symbols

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
    roles = Roles(trusts_regions=True)
    return Min if any(roles[value] is Role.DIMENSION for value in values[map.num_dims :]) else Apply, map, values


def demote_symbols(ops: Iterable[Operation]) -> None:
    """After an affine loop's variable has replaced another value: an affine.apply may take it only as a dimension."""
    roles = Roles(trusts_regions=True)
    for op in ops:
        if isinstance(op, Apply) and op.misuse(roles):
            b, (expr,) = Builder(op), op.map.substitute(dims(len(op.operands)))
            op.replace_with([b.index(apply(b, expr, op.operands))])


def compose(map: AffineMap, operands: Sequence[Index]) -> Applied:
    """An equal map that has taken in its constant operands and the affine.apply ops that define the others.

    Its operands are distinct and all used. Those that multiply or divide a dimension have become symbols.
    """
    composed, values = _absorb(map, operands, depth=2 if _is_small(map) else 1)
    return _without_unused(_simplified(composed), values)


@cache
def _simplified(map: AffineMap) -> AffineMap:
    return map.replace(results=tuple(result.simplified() for result in map.results))


def _absorb(map: AffineMap, operands: Sequence[Index], depth: int) -> Applied:
    """At depth 0 it takes in only ints, at 1 constant values too, and at 2 also affine.apply ops."""
    inputs: dict[Value, Dim] = {}
    as_symbols: set[int] = set()

    def expand(operand: Index, is_symbol: bool, depth: int) -> Expr:
        if isinstance(operand, int):
            return Constant(operand)
        if depth > 0 and (number := as_int(operand)) is not None:
            return Constant(number)
        if depth > 1 and isinstance(source := operand.owner, Apply) and _is_small(source.map):
            return substitute(source.map, source.operands, is_symbol, depth - 1)[0]
        dim = inputs.setdefault(operand, Dim(len(inputs)))
        if is_symbol:
            as_symbols.add(dim.position)
        return dim

    def substitute(map: AffineMap, operands: Sequence[Index], is_symbol: bool, depth: int) -> list[Expr]:
        leaves = [expand(operand, is_symbol or at >= map.num_dims, depth) for at, operand in enumerate(operands)]
        return map.substitute(leaves)

    results = substitute(map, operands, False, depth)
    for part in _parts(results):
        if isinstance(part, Binary) and part.kind != "+" and (part.kind != "*" or part.lhs.dims - as_symbols):
            as_symbols |= part.rhs.dims
    renamed = [Symbol(at) if at in as_symbols else Dim(at) for at in range(len(inputs))]
    return AffineMap.of(len(inputs), [r.substitute(renamed) for r in results], len(inputs)), [*inputs, *inputs]


def _parts(exprs: Iterable[Expr]) -> list[Expr]:
    return [part for expr in exprs for part in expr.walk()]


@cache
def _is_small(map: AffineMap) -> bool:
    return all(len(_parts([result])) <= MAX_COMPOSED for result in map.results)


def _without_unused(map: AffineMap, operands: Sequence[Value]) -> Applied:
    used, leaves = set(_parts(map.results)), [*dims(map.num_dims), *symbols(map.num_symbols)]
    kept = {leaf: operand for leaf, operand in zip(leaves, operands, strict=True) if leaf in used}
    num_dims = sum(isinstance(leaf, Dim) for leaf in kept)
    renamed = dict(zip(kept, (*dims(num_dims), *symbols(len(kept) - num_dims)), strict=True))
    results = map.substitute([renamed.get(leaf, leaf) for leaf in leaves])
    return AffineMap.of(num_dims, results, len(kept) - num_dims), list(kept.values())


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
