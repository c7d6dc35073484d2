"""Sets and relations of integer points, from isl. Import this module only where it is needed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from pyopt.ir import Error
from pyopt.ir.affine import Constant, Expr

try:
    import islpy as isl
    from islpy import Map, Set
except ImportError:
    raise Error(
        "the dependence analysis needs the Python package islpy: 'pip install islpy' gives it on Linux and macOS, "
        "and on Windows it runs under WSL"
    ) from None

GaveUp = isl.Error
INPUTS, OUTPUTS = isl.dim_type.in_, isl.dim_type.out
CONTEXT = isl.Context()
CONTEXT.set_max_operations(5_000_000)  # for one transform; integer programming can take exponential time


@lru_cache(maxsize=4096)
def relation(text: str) -> Map:
    """From text such as `[x0] -> [y0] : x0 < y0 < p0`. Names like p0 are parameters: fixed, but unknown."""
    return Map.read_from_str(CONTEXT, _with_parameters(text))


@lru_cache(maxsize=4096)
def points(text: str) -> Set:
    """From text such as `[x0] : 0 <= x0 < p0`."""
    return Set.read_from_str(CONTEXT, _with_parameters(text))


def _with_parameters(text: str) -> str:
    parameters = dict.fromkeys(re.findall(r"\bp\d+", text))
    return f"[{', '.join(parameters)}] -> {{ {text} }}"


def extremes(pairs: Map, output: int, names: Mapping[str, Expr]) -> tuple[list[Expr], list[Expr]]:
    """Formulas for the least and the greatest value of one output. Each holds in some part of the domain.

    `names` gives an expression for each parameter, and for each input as x0, x1 and so on.
    """
    least, greatest = (
        list(dict.fromkeys(_as_expr(formula, names).simplified() for _, formula in extreme.coalesce().get_pieces()))
        for extreme in (pairs.dim_min(output), pairs.dim_max(output))
    )
    return least, greatest


def _as_expr(formula: isl.Aff, names: Mapping[str, Expr]) -> Expr:
    """One of isl's affine formulas as an expression of ours. A fraction is rounded down."""
    denominator = formula.get_denominator_val()
    whole = formula.scale_val(denominator)
    total: Expr = Constant(whole.get_constant_val().to_python())
    for kind in isl.dim_type.param, INPUTS, isl.dim_type.div:
        for at in range(whole.dim(kind)):
            if factor := whole.get_coefficient_val(kind, at).to_python():
                if kind == isl.dim_type.div:
                    total += _as_expr(whole.get_div(at), names) * factor
                else:
                    total += names[f"x{at}" if kind == INPUTS else str(whole.get_dim_name(kind, at))] * factor
    return total // denominator.to_python()


def distance_ranges(pairs: Map) -> list[tuple[int | None, int | None]]:
    """For each dimension, the least and greatest of output minus input, whatever the parameters. None is no bound."""
    distances = pairs.deltas().project_out_all_params()
    ends = ((distances.dim_min_val(at), distances.dim_max_val(at)) for at in range(distances.dim(isl.dim_type.set)))
    return [(_finite(low), _finite(high)) for low, high in ends]


def _finite(number: isl.Val) -> int | None:
    return number.to_python() if number.is_int() else None
