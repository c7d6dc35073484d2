"""The canonical patterns of the affine dialect, beyond those that it shares with scf."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.affine import linearize_patterns  # noqa: F401 (it registers its own)
from pyopt.dialects.affine.access import Access
from pyopt.dialects.affine.arithmetic import Computation, DelinearizeIndex, Extremum, LinearizeIndex
from pyopt.dialects.affine.builders import MAX_COMPARED, compose, simplest_form, without_redundant_results
from pyopt.dialects.affine.control import For, If, Parallel
from pyopt.dialects.affine.ranges import result_ranges
from pyopt.dialects.affine.roles import Binding
from pyopt.ir import AffineMap, Builder, Dialect, IntegerSet, as_int, split_indices
from pyopt.ir.affine import Constant, Dim, Symbol, dims
from pyopt.rewrite import Outcome

DIALECT = Dialect("affine")


@DIALECT.pattern(Computation)
def simplify_computation(op: Computation, b: Builder) -> Outcome:
    """apply (d + 1)(apply (d * 2)(x))  →  apply (d * 2 + 1)(x),  and  min (d, d + 1)  →  d"""
    kind, map, operands = simplest_form(type(op), op.map, op.operands)
    if kind is not type(op):
        return b(kind(operands, map=map))
    return _rebind_if_new(op, [(map, operands)])


@DIALECT.pattern(Extremum)
def merge_nested(op: Extremum, b: Builder) -> Outcome:
    """min (a, min (b, c))  →  min (a, b, c)"""
    outer = op.map
    for result in outer.results:
        if isinstance(result, Dim | Symbol):
            inner = op.operands[result.position + (outer.num_dims if isinstance(result, Symbol) else 0)].owner
            if isinstance(inner, type(op)) and len(inner.map.results) + len(outer.results) <= MAX_COMPARED:
                leaves = dims(outer.num_inputs + inner.map.num_inputs)
                rest = outer.replace(results=tuple(other for other in outer.results if other is not result))
                results = rest.substitute(leaves) + inner.map.substitute(leaves[outer.num_inputs :])
                return _rebind_if_new(op, [compose(AffineMap.of(len(leaves), results), op.operands + inner.operands)])
    return None


def _rebind_if_new(op: Computation | Access | For | If | Parallel, bindings: Sequence[Binding]) -> Outcome:
    if bindings == op.bindings():
        return None
    op.rebind(bindings)
    return op


@DIALECT.pattern(Access, Parallel)
def compose_maps(op: Access | Parallel, b: Builder) -> Outcome:
    """load m[apply (d + 1)(i)]  →  load m[i + 1]"""
    return _rebind_if_new(op, [compose(map, operands) for map, operands in op.bindings() if isinstance(map, AffineMap)])


@DIALECT.pattern(For)
def simplify_bounds(op: For, b: Builder) -> Outcome:
    """for i = 0 to min (c4, 8)  →  for i = 0 to 4"""
    lower = without_redundant_results(max, *compose(op.lower_bound_map, op.lower_bound_operands))
    upper = without_redundant_results(min, *compose(op.upper_bound_map, op.upper_bound_operands))
    return _rebind_if_new(op, [lower, upper])


@DIALECT.pattern(If)
def simplify_condition(op: If, b: Builder) -> Outcome:
    """Compose the constraints with their operands, and make a constant of each that is decided."""
    old = op.condition
    map = AffineMap(old.num_dims, old.num_symbols, tuple(expr for expr, _ in old.constraints))
    equalities = [is_equality for _, is_equality in old.constraints]
    results = list(map.results)
    for at, (low, high) in enumerate(result_ranges(map, op.operands)):
        if high < 0 or (equalities[at] and low > 0):
            results[at] = Constant(-1)  # never holds
        elif low >= 0 and not equalities[at]:
            results[at] = Constant(0)  # always holds
    map, operands = compose(map.replace(results=tuple(results)), op.operands)
    constraints = tuple(zip(map.results, equalities, strict=True))
    return _rebind_if_new(op, [(IntegerSet(map.num_dims, map.num_symbols, constraints), operands)])


@DIALECT.pattern(DelinearizeIndex, LinearizeIndex)
def promote_constant_basis(op: DelinearizeIndex | LinearizeIndex, b: Builder) -> Outcome:
    """delinearize i into (%c4, %n)  →  delinearize i into (4, %n)"""
    basis = [number if (number := as_int(radix) or 0) > 0 else radix for radix in op.basis]
    if basis == op.basis:
        return None
    op.static_basis, op.dynamic_basis = split_indices(basis)
    return op
