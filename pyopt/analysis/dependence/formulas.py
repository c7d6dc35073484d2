"""Writes loop bounds, conditions and subscripts as text that isl reads, such as `[x0] -> [e0] : e0 = x0 - 1`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pyopt.analysis.dependence.accesses import Span
from pyopt.analysis.indices import Bounds, Indices, is_unsigned
from pyopt.dialects import affine
from pyopt.ir import AffineMap, Block, Operation, Value
from pyopt.ir.affine import Binary, Constant, Dim, Expr
from pyopt.ir.interfaces.loops import Loop

if TYPE_CHECKING:
    from pyopt.analysis.dependence.integer_sets import Map

MAX_FACTS = 24  # values whose definitions are turned into constraints, which keeps each formula small
DIVISIONS = {"floordiv": "floor(({})/{})", "ceildiv": "ceil(({})/{})", "mod": "(({}) mod {})"}


def relation(text: str) -> Map:
    from pyopt.analysis.dependence import integer_sets

    return integer_sets.relation(text)


def numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{at}" for at in range(count)]


def names(letter: str, count: int) -> str:
    """names("x", 2) is "[x0, x1]"."""
    return f"[{', '.join(numbered(letter, count))}]"


def conjunction(constraints: Iterable[str]) -> str:
    return " and ".join(constraints) or "true"


def precedes(these: Sequence[str], those: Sequence[str], on_tie: bool = False) -> str:
    """The constraint that one list comes before the other in lexicographic order, which is that of a loop nest."""
    text = "true" if on_tie else "false"
    for this, that in reversed(list(zip(these, those, strict=True))):
        text = f"({this} < {that} or ({this} = {that} and {text}))"
    return text


class Parameters:
    """What all formulas of one analysis share: the names of the values that are fixed while its loops run."""

    def __init__(self) -> None:
        self.indices = Indices()
        self.parameters: dict[Expr, str] = {}  # p0, p1 and so on
        self.facts: list[str] = []  # about the parameters


class Formulas:
    """Writes expressions in isl's notation, as seen from inside some loops of `root`.

    Those loops' variables are x0, x1 and so on. Other values from inside `root` are unknowns, u0, u1 and so on, which
    may differ in each iteration. Values from outside are parameters.
    """

    def __init__(self, analysis: Parameters, root: Operation, variables: Sequence[Value] = ()) -> None:
        self.analysis, self.indices, self.root = analysis, analysis.indices, root
        self.names = {self.indices.expr(variable): f"x{at}" for at, variable in enumerate(variables)}
        self.unknowns: list[str] = []
        self.facts: list[str] = []  # about the unknowns

    def spell(self, expr: Expr) -> str:
        terms, constant = expr.terms()
        return " + ".join([*(f"{factor}*{self._term(term)}" for term, factor in terms.items()), str(constant)])

    def _term(self, term: Expr) -> str:
        """The name of a term that is not a constant. One that has none yet becomes an unknown or a parameter."""
        match term:
            case Binary(kind, lhs, Constant(divisor)) if kind in DIVISIONS and divisor > 0:
                return DIVISIONS[kind].format(self.spell(lhs), divisor)
        if term in self.names:
            return self.names[term]
        parameters = self.analysis.parameters
        if any(value.is_defined_in(self.root) for value in self.indices.operands([term])):
            name = self.names[term] = f"u{len(self.unknowns)}"
            self.unknowns.append(name)
            self.facts.extend(self._facts_about(term) if len(self.unknowns) <= MAX_FACTS else ())
        elif term not in parameters:
            parameters[term] = f"p{len(parameters)}"
            self.analysis.facts.extend(self._facts_about(term) if len(parameters) <= MAX_FACTS else ())
        return self.names.get(term) or parameters[term]

    def _facts_about(self, term: Expr) -> list[str]:
        """What the definition of a value tells, when that is no affine expression."""
        if not isinstance(term, Dim):
            return []
        value = self.indices.values[term.position]
        if isinstance(op := value.owner, affine.Extremum):
            sign = "<=" if isinstance(op, affine.Min) else ">="
            return [f"{self.spell(term)} {sign} {self.spell(e)}" for e in self.indices.results(op.map, op.operands)]
        loop = op.parent_op if isinstance(op, Block) else None
        return self.in_loop(loop) if isinstance(loop, Loop) and value in loop.induction_variables else []

    def in_loop(self, loop: Loop) -> list[str]:
        """The constraints on its induction variables."""
        if is_unsigned(loop):
            return []
        pairs = zip(loop.induction_variables, self.indices.bounds(loop), strict=True)
        return [constraint for variable, bounds in pairs for constraint in self.within(variable, bounds)]

    def within(self, variable: Value, bounds: Bounds) -> list[str]:
        name, lowers = self.spell(self.indices.expr(variable)), list(map(self.spell, bounds.lowers))
        found = [f"{name} >= {lower}" for lower in lowers] + [f"{name} < {self.spell(e)}" for e in bounds.uppers]
        if isinstance(bounds.step, Constant) and bounds.step.value > 1:
            found.append(f"({name} - max({', '.join(lowers)})) mod {bounds.step.value} = 0")
        return found

    def constraints(self, branch: affine.If) -> list[str]:
        """The constraints that hold in its `then` region."""
        found = []
        for expr, is_equality in branch.condition.constraints:
            (result,) = self.indices.results(AffineMap(branch.condition.num_dims, 0, (expr,)), branch.operands)
            found.append(f"{self.spell(result)} {'=' if is_equality else '>='} 0")
        return found

    def covers(self, name: str, span: Span) -> str:
        return f"{self.spell(span.start)} <= {name} < {self.spell(span.start + span.size)}"

    def all_of(self, constraints: Sequence[str]) -> str:
        text = conjunction([*constraints, *self.facts])
        return f"exists ({', '.join(self.unknowns)} : {text})" if self.unknowns else text
