"""--explain for affine nests: which accesses depend on which, at what distance, and which loops are parallel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyopt.analysis.dependence import BufferOrigins, Conflict, Dependences, Statement, analysing
from pyopt.analysis.dependence.accesses import ONE
from pyopt.analysis.dependence.formulas import conjunction
from pyopt.analysis.dependence.origins import Overlap
from pyopt.analysis.indices import Bounds
from pyopt.dialects import affine
from pyopt.ir import Error, Operation, Value
from pyopt.ir.affine import Dim, Expr
from pyopt.ir.interfaces.loops import CountedLoop, Loop

Table = list[list[str]]
KINDS = {(True, False): "flow", (False, True): "anti", (True, True): "output"}  # by whether each access writes


class Dependence(NamedTuple):
    conflict: Conflict
    carrier: Value | None  # the variable of the outermost loop in which the two iterations differ
    distances: list[tuple[int | None, int | None]]


def affine_nests(root: Operation) -> list[Operation]:
    kinds = affine.For | affine.Parallel
    return [op for op in root.walk() if isinstance(op, kinds) and not any(isinstance(o, kinds) for o in op.ancestors())]


def explain_nest(nest: Operation, buffers: BufferOrigins) -> dict[str, Table]:
    """Tables by their titles."""
    names = _variable_names(nest)
    try:
        with analysing(nest, "analysed", buffers) as analysis:
            found = list(_dependences(nest, analysis))
            analysis.trusted.clear()  # nothing is changed on the strength of it
    except Error as error:
        return {"Dependences": [[error.diagnostic.message]]}
    sure = [each for each in found if each.conflict.overlap is not Overlap.IF_PASSED_TWICE]
    carriers = {each.carrier for each in sure}
    loop_rows = [
        [names[variable], _range(bounds, names, analysis), _verdict(loop, variable in carriers)]
        for loop in nest.walk(Loop)
        for variable, bounds in zip(loop.induction_variables, analysis.indices.bounds(loop), strict=True)
    ]
    return {
        "Loops": loop_rows,
        "Dependences": [_row(each, names) for each in sure] or [["none"]],
        "If one buffer were passed for two arguments": [
            _row(each, names) for each in found if each.conflict.overlap is Overlap.IF_PASSED_TWICE and each.carrier
        ],
    }


def _dependences(nest: Operation, analysis: Dependences) -> Iterator[Dependence]:
    """For each ordered pair of accesses, one for each loop that carries it, and one if it lies within an iteration."""
    statements = analysis.statements(nest)
    order = {statement: at for at, statement in enumerate(statements)}
    for conflict in sorted(analysis.conflicts(statements, statements), key=lambda c: (order[c.first], order[c.second])):
        from pyopt.analysis.dependence.integer_sets import distance_ranges

        common = [variable for loop in conflict.common_loops for variable in loop.induction_variables]
        carriers: list[Value | None] = [*common, None] if order[conflict.first] < order[conflict.second] else [*common]
        for depth, carrier in enumerate(carriers):
            constraints = [f"x{at} = y{at}" for at in range(depth)] + ([f"x{depth} < y{depth}"] if carrier else [])
            pairs = conflict.where(conjunction(constraints), len(common))
            if analysis.occurs(pairs):
                yield Dependence(conflict, carrier, distance_ranges(pairs.intersect_params(analysis.context)))


def _variable_names(nest: Operation) -> dict[Value, str]:
    variables = [variable for loop in nest.walk(Loop) for variable in loop.induction_variables]
    return {variable: variable.hint or f"i{at}" for at, variable in enumerate(variables)}


def _verdict(loop: Loop, has_dependence: bool) -> str:
    if has_dependence:
        return "carries a dependence"
    return "carries values" if isinstance(loop, CountedLoop) and loop.results else "parallel"


def _range(bounds: Bounds, names: dict[Value, str], analysis: Dependences) -> str:
    def end(pick: str, exprs: Sequence[Expr]) -> str:
        text = ", ".join(_spell(expr, names, analysis) for expr in exprs)
        return f"{pick}({text})" if len(exprs) > 1 else text

    step = _spell(bounds.step, names, analysis)
    return f"{end('max', bounds.lowers)} to {end('min', bounds.uppers)}" + (f" step {step}" if step != "1" else "")


def _spell(expr: Expr, names: dict[Value, str], analysis: Dependences) -> str:
    def name(leaf: Expr) -> str:
        assert isinstance(leaf, Dim)
        value = analysis.indices.values[leaf.position]
        return names.get(value) or value.hint or "?"

    return expr.spell(name)


def _row(dependence: Dependence, names: dict[Value, str]) -> list[str]:
    (first, second, overlap), carrier, distances = dependence
    return [
        "possible" if overlap is Overlap.ANY else KINDS[first.is_write, second.is_write],
        f"{_access(first, names)} -> {_access(second, names)}",
        f"distance ({', '.join(_distance(*ends) for ends in distances)})",
        f"carried by {names[carrier]}" if carrier else "within an iteration",
    ]


def _access(statement: Statement, names: dict[Value, str]) -> str:
    if statement.buffer is None or not statement.spans:
        return str(statement).removeprefix("the ")
    subscripts = []
    for span in statement.spans:
        ends = [] if span is None else [span.start] if span.size is ONE else [span.start, span.start + span.size]
        subscripts.append(":".join(_spell(end.simplified(), names, statement.analysis) for end in ends) or ":")
    return f"{statement.buffer.hint or 'buffer'}[{', '.join(subscripts)}]"


def _distance(low: int | None, high: int | None) -> str:
    if low is None and high is None:
        return "*"
    return str(low) if low == high else f"{'' if low is None else low}..{'' if high is None else high}"
