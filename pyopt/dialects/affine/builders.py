"""Building index arithmetic that is as simple as it can be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from pyopt.dialects.affine.arithmetic import Apply, Computation, Extremum, Max, Min
from pyopt.dialects.affine.ranges import range_of, range_of_expr
from pyopt.dialects.affine.roles import Role, Roles
from pyopt.ir import AffineMap, Builder, Index, Operation, Value, as_int
from pyopt.ir.affine import Binary, Constant, Dim, Expr, Symbol, dims, symbols

MAX_COMPOSED = 40  # an expression of more nodes is not composed with another, or chains would grow exponentially
MAX_COMPARED = 16  # the results of a min or max are compared pair by pair only if there are no more than this

Applied = tuple[AffineMap, list[Value]]  # a map with its operands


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
    map, values = without_redundant_results(kind.pick, *compose(map, operands))
    if len(map.results) > 1:
        return kind, map, values
    # An affine.apply refuses an affine loop's induction variable as a symbol. An affine.min of one result takes it.
    roles = Roles(trusts_regions=True)
    return Min if any(roles[value] is Role.DIMENSION for value in values[map.num_dims :]) else Apply, map, values


def demote_symbols(ops: Iterable[Operation]) -> None:
    """Rebuild each affine.apply that has come to take an affine loop's induction variable as a symbol."""
    roles = Roles(trusts_regions=True)
    for op in ops:
        if isinstance(op, Apply) and op.misuse(roles):
            b, (expr,) = Builder(op), op.map.substitute(dims(len(op.operands)))
            op.replace_with([b.index(apply(b, expr, op.operands))])


def compose(map: AffineMap, operands: Sequence[Index]) -> Applied:
    """An equivalent map, into which the constant operands and the affine.apply ops that define others are folded.

    Its operands are distinct and all used. Those that multiply or divide a dimension have become symbols.
    """
    composed, values = _absorb(map, operands, depth=2 if _is_small(map) else 1)
    return _without_unused(_simplified(composed), values)


@cache
def _simplified(map: AffineMap) -> AffineMap:
    return map.replace(results=tuple(result.simplified() for result in map.results))


def _absorb(map: AffineMap, operands: Sequence[Index], depth: int) -> Applied:
    """Fold operands into the map: at depth 0 only Python ints, at 1 constant values too, and at 2 affine.apply ops."""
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
    for part in _parts(results):  # to stay affine, a divisor must be made of symbols, and so must one of two factors
        if isinstance(part, Binary) and part.kind != "+" and (part.kind != "*" or part.lhs.dims - as_symbols):
            as_symbols |= part.rhs.dims
    # Each input is offered both as a dimension and as a symbol. `_without_unused` then drops the one that is not used.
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


def without_redundant_results(pick: Callable[..., int], map: AffineMap, operands: list[Value]) -> Applied:
    """Drop the results that `pick`, which is min or max, never needs, because another is always as good."""
    if len(map.results) == 1:
        return map, operands
    results = list(dict.fromkeys(map.results))
    ranges = [range_of(operand) for operand in operands]

    def is_covered_by(result: Expr, other: Expr) -> bool:
        margin = other - result if pick is max else result - other
        return range_of_expr(margin.simplified(), ranges, ranges[map.num_dims :]).low >= 0

    for result in results[::-1] if len(results) <= MAX_COMPARED else ():
        if any(other is not result and is_covered_by(result, other) for other in results):
            results.remove(result)
    return _without_unused(map.replace(results=tuple(results)), operands)
