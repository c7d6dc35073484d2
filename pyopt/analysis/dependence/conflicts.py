"""The pairs of iterations in which two accesses touch one element.

Each access is a relation from the iterations of the loops around it to the elements that it may touch:

    affine.for %i = 1 to %n { affine.load %a[%i - 1] }      [x0] -> [e0] : 1 <= x0 < p0 and e0 = x0 - 1

One relation followed by the inverse of another gives the pairs, `[x0] -> [y0]`. A transform is legal if it runs no such
pair in another order. Whatever is not affine is left unconstrained, which can only add pairs.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from pyopt.analysis.aliasing import root_of
from pyopt.analysis.arguments import DISTINCT_ARGUMENTS
from pyopt.analysis.dependence.accesses import Access, Span, accesses_of
from pyopt.analysis.dependence.origins import BufferOrigins, Fresh, Overlap
from pyopt.analysis.indices import Bounds, Indices, is_unsigned
from pyopt.dialects import affine, func, memref
from pyopt.ir import AffineMap, Block, Operation, UnitAttr, Value
from pyopt.ir.affine import Binary, Constant, Dim, Expr
from pyopt.ir.interfaces.loops import Loop
from pyopt.rewrite import Refused

if TYPE_CHECKING:
    from pyopt.analysis.dependence.integer_sets import Map, Set

INTEGER_SETS = "pyopt.analysis.dependence.integer_sets"
# These keep the time for one loop bounded, and so that for a function linear.
MAX_PAIRS, MAX_DEPTH, MAX_FACTS = 5000, 24, 24
DIVISIONS = {"floordiv": "floor(({})/{})", "ceildiv": "ceil(({})/{})", "mod": "(({}) mod {})"}


def relation(text: str) -> Map:
    from pyopt.analysis.dependence import integer_sets

    return integer_sets.relation(text)


def names(letter: str, count: int) -> str:
    """names("x", 2) is "[x0, x1]"."""
    return f"[{', '.join(f'{letter}{at}' for at in range(count))}]"


def conjunction(constraints: Iterable[str]) -> str:
    return " and ".join(constraints) or "true"


def precedes(these: Sequence[str], those: Sequence[str], on_tie: bool = False) -> str:
    """The constraint that one list comes before the other, as words do in a dictionary."""
    text = "true" if on_tie else "false"
    for this, that in reversed(list(zip(these, those, strict=True))):
        text = f"({this} < {that} or ({this} = {that} and {text}))"
    return text


class Formulas:
    """Writes expressions in isl's notation, as seen from inside some loops of `root`.

    Those loops' variables are x0, x1 and so on. Other values from inside `root` are unknowns, u0, u1 and so on, which
    may differ in each iteration. Values from outside are parameters.
    """

    def __init__(self, analysis: Dependences, root: Operation, variables: Sequence[Value] = ()) -> None:
        self.analysis, self.indices, self.root = analysis, analysis.indices, root
        self.names = {self.indices.expr(variable): f"x{at}" for at, variable in enumerate(variables)}
        self.unknowns: list[str] = []
        self.facts: list[str] = []  # about the unknowns

    def spell(self, expr: Expr) -> str:
        terms, constant = expr.terms()
        return " + ".join([*(f"{factor}*{self._term(term)}" for term, factor in terms.items()), str(constant)])

    def _term(self, term: Expr) -> str:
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
        """What holds in its body."""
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
        """What holds in its first region."""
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


class Statement:
    """An access, with the loops around it from `root` inwards."""

    def __init__(self, analysis: Dependences, root: Operation, access: Access) -> None:
        self.analysis, self.root = analysis, root
        self.op, self.is_write, self.buffer, self.spans = access
        if self.buffer is not None and self._is_another_view_each_time(self.buffer):
            self.buffer, self.spans = root_of(self.buffer), ()

    def _is_another_view_each_time(self, buffer: Value) -> bool:
        is_whole = isinstance(buffer.owner, memref.GetGlobal | memref.Alloc | memref.Alloca)
        return not is_whole and buffer.is_defined_in(self.root)

    @cached_property
    def blocks(self) -> list[Block]:
        """The blocks of `root` that it stands in, outermost first."""
        path = [self.op, *self.op.ancestors()]
        return [op.block for op in reversed(path[: path.index(self.root)])]

    @cached_property
    def loops(self) -> list[Loop]:
        return [loop for block in self.blocks if isinstance(loop := block.parent_op, Loop)]

    @cached_property
    def variables(self) -> list[Value]:
        return [variable for loop in self.loops for variable in loop.induction_variables]

    @cached_property
    def elements(self) -> Map:
        """From each iteration to what it may touch. Each run of an allocation gives a buffer of its own."""
        assert self.buffer is not None
        own: list[Span | None] = []
        if isinstance(self.buffer.owner, memref.Alloc | memref.Alloca):
            around = [loop for loop in self.loops if self.buffer.is_defined_in(loop)]
            own = [Span(self.analysis.indices.expr(v)) for loop in around for v in loop.induction_variables]
        return self._relation([*own, *(self.spans or [None] * len(getattr(self.buffer.type, "shape", ())))])

    @cached_property
    def iterations(self) -> Map:
        """As `elements`, but with all of memory as one element."""
        return self._relation([])

    def _relation(self, spans: Sequence[Span | None]) -> Map:
        if len(self.variables) > MAX_DEPTH:
            raise self.analysis.refusal(f"its loops are nested more than {MAX_DEPTH} deep, too deep to analyse")
        formulas = Formulas(self.analysis, self.root, self.variables)
        constraints = [constraint for loop in self.loops for constraint in formulas.in_loop(loop)]
        for block in self.blocks:
            if isinstance(branch := block.parent_op, affine.If) and block is branch.then_block:
                constraints += formulas.constraints(branch)
        constraints += [formulas.covers(f"e{at}", span) for at, span in enumerate(spans) if span]
        tuples = f"{names('x', len(self.variables))} -> {names('e', len(spans))}"
        return relation(f"{tuples} : {formulas.all_of(constraints)}")

    def __str__(self) -> str:
        name = f" of %{self.buffer.hint}" if self.buffer and self.buffer.hint else ""
        line = f" on line {self.op.location.line}" if self.op.location.source.text else ""
        return f"the {self.op.name}{name}{line}"


class Conflict(NamedTuple):
    """Two statements that may touch the same memory."""

    first: Statement
    second: Statement
    overlap: Overlap

    @property
    def pairs(self) -> Map:
        """From iterations of the first statement to those of the second."""
        if self.overlap is Overlap.ANY:
            return self.first.iterations.apply_range(self.second.iterations.reverse())
        return self.first.elements.apply_range(self.second.elements.reverse())

    def where(self, constraint: str, depth: int | None = None) -> Map:
        """Those pairs that meet a constraint on x0, x1, ... for the first statement and y0, y1, ... for the second.

        With a depth, each keeps only so many variables.
        """
        xs, ys = (len(self.first.variables), len(self.second.variables)) if depth is None else (depth, depth)
        return self.outermost(xs, ys).intersect(relation(f"{names('x', xs)} -> {names('y', ys)} : {constraint}"))

    def outermost(self, first: int, second: int) -> Map:
        """The pairs, with only so many variables of each statement."""
        from pyopt.analysis.dependence.integer_sets import INPUTS, OUTPUTS

        pairs = self.pairs.project_out(INPUTS, first, len(self.first.variables) - first)
        return pairs.project_out(OUTPUTS, second, len(self.second.variables) - second)

    @property
    def common_loops(self) -> list[Loop]:
        return [loop for loop in self.first.loops if loop in self.second.loops]


class Dependences:
    """The questions that one transform asks. Get one from `analysing`."""

    def __init__(self, op: Operation, action: str, buffers: BufferOrigins) -> None:
        self.op, self.action, self.buffers = op, action, buffers
        self.indices = Indices()
        self.parameters: dict[Expr, str] = {}
        self.facts: list[str] = []  # about the parameters
        self.trusted: set[func.Func] = set()  # see `BufferOrigins.overlap`

    def refusal(self, reason: str) -> Refused:
        return Refused(self.op, reason, self.action)

    def statements(self, root: Operation) -> list[Statement]:
        ops = (op for op in root.walk() if not self.buffers.is_pure_call(op))
        return [Statement(self, root, access) for op in ops for access in accesses_of(op, self.indices)]

    def conflicts(self, these: Sequence[Statement], those: Sequence[Statement]) -> list[Conflict]:
        """Each pair of one of these and one of those that may share memory, unless both only read it."""
        found: list[Conflict] = []
        for firsts, seconds in self._pairs_of_groups(these, those):
            if not (firsts[0].is_write or seconds[0].is_write):
                continue
            overlap = self.buffers.overlap(firsts[0].buffer, seconds[0].buffer, self.trusted)
            if overlap is not Overlap.NONE:
                if len(found) + len(firsts) * len(seconds) > MAX_PAIRS:
                    raise self.refusal(f"it has more than {MAX_PAIRS} pairs of accesses, too many to analyse")
                found += [Conflict(first, second, overlap) for first, second in product(firsts, seconds)]
        return found

    def _pairs_of_groups(
        self, these: Sequence[Statement], those: Sequence[Statement]
    ) -> Iterator[tuple[list[Statement], list[Statement]]]:
        """The pairs of groups that need comparing. A group has the reads, or the writes, of one buffer.

        A buffer that never escapes aliases no other, so its groups are compared only with each other.
        """
        groups: dict[Fresh | None, list[list[Statement]]] = defaultdict(list)
        for group in _grouped(those):
            groups[self._private(group[0])].append(group)
        for group in _grouped(these):
            yield from ((group, other) for other in groups[self._private(group[0])])

    def _private(self, statement: Statement) -> Fresh | None:
        origin = self.buffers.origin(statement.buffer)
        return origin if isinstance(origin, Fresh) and not origin.escapes else None

    @property
    def context(self) -> Set:
        """What is known of the parameters that have been met so far."""
        return relation(f"[] -> [] : {conjunction(self.facts)}").params()

    def occurs(self, pairs: Map) -> bool:
        return not pairs.intersect_params(self.context).is_empty()

    def find(self, conflicts: Iterable[Conflict], select: Callable[[Conflict], Map] | None = None) -> Conflict | None:
        """The first conflict that has any of the selected pairs. Without `select`, any conflict will do.

        A conflict that needs a buffer to be passed twice does not count, and the function is marked for that.
        """
        for conflict in conflicts:
            if select is None or self.occurs(select(conflict)):
                if conflict.overlap is not Overlap.IF_PASSED_TWICE:
                    return conflict
                self.trusted.update(filter(None, [self.op.enclosing(func.Func)]))
        return None

    def forbid(self, conflicts: Iterable[Conflict], select: Callable[[Conflict], Map] | None = None) -> None:
        """Refuse if any conflict has one of the selected pairs: those whose order the transform would change."""
        if (found := self.find(conflicts, select)) is None:
            return
        first, second, overlap = found
        if opaque := next((statement for statement in (first, second) if statement.buffer is None), None):
            raise self.refusal(f"{opaque} may have any effect, so it must keep its place in the order")
        what = "touch one element" if overlap is Overlap.SAME else "use buffers that may overlap"
        both = f"two runs of {first}" if first is second else f"{first} and {second}"
        raise self.refusal(f"{both} {what}, and their order would change")


def _grouped(statements: Iterable[Statement]) -> list[list[Statement]]:
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.buffer, statement.is_write].append(statement)
    return list(groups.values())


@contextmanager
def analysing(op: Operation, action: str, buffers: BufferOrigins | None = None) -> Iterator[Dependences]:
    """For the checks of a transform of `op`. If they all pass, the functions that were trusted are marked."""
    analysis = Dependences(op, action, buffers or BufferOrigins(op))
    try:
        yield analysis
    except Exception as error:
        if INTEGER_SETS in sys.modules and isinstance(error, import_module(INTEGER_SETS).GaveUp):
            raise analysis.refusal("its accesses are too intricate to analyse") from error
        raise
    finally:
        if INTEGER_SETS in sys.modules:
            import_module(INTEGER_SETS).CONTEXT.reset_operations()
    for function in analysis.trusted:
        function.attributes[DISTINCT_ARGUMENTS] = UnitAttr()
