"""The pairs of iterations in which two accesses touch one element.

Each access is a relation from the iterations of the loops around it to the elements that it may touch:

    affine.for %i = 1 to %n { affine.load %a[%i - 1] }      [x0] -> [e0] : 1 <= x0 < p0 and e0 = x0 - 1

One relation followed by the inverse of another gives the pairs, `[x0] -> [y0]`. A transform is legal if it runs no such
pair in another order. Whatever is not affine is left unconstrained, which can only add pairs.

So a transform describes the pairs that it would reorder, and has them forbidden. To run a loop in parallel:

    with analysing(loop, "made parallel") as analysis:
        statements = analysis.statements(loop)
        analysis.forbid(analysis.conflicts(statements, statements), lambda conflict: conflict.where("x0 < y0"))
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
from pyopt.analysis.dependence.formulas import Formulas, Parameters, conjunction, names, relation
from pyopt.analysis.dependence.origins import Allocated, BufferOrigins, Overlap
from pyopt.dialects import affine, func, memref
from pyopt.ir import Block, Operation, UnitAttr, Value
from pyopt.ir.interfaces.loops import Loop
from pyopt.rewrite import Refused

if TYPE_CHECKING:
    from pyopt.analysis.dependence.integer_sets import Map, Set

INTEGER_SETS = "pyopt.analysis.dependence.integer_sets"
# These bound the time for one loop, so the time for a function is linear in its size.
MAX_PAIRS, MAX_DEPTH = 5000, 24


class Statement:
    """An access, with the loops around it from `root` inwards."""

    def __init__(self, analysis: Dependences, root: Operation, access: Access) -> None:
        self.analysis, self.root = analysis, root
        self.op, self.is_write, self.buffer, self.spans = access
        if self.buffer is not None and self._is_another_view_each_time(self.buffer):
            self.buffer, self.spans = root_of(self.buffer), ()

    def _is_another_view_each_time(self, buffer: Value) -> bool:
        """Whether the view is made within the loops, so that equal subscripts may mean different elements."""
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
        own: list[Span | None] = []  # extra subscripts, which tell the buffers of different iterations apart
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
        """The pairs, with only the outermost `first` and `second` induction variables of the two statements."""
        from pyopt.analysis.dependence.integer_sets import INPUTS, OUTPUTS

        pairs = self.pairs.project_out(INPUTS, first, len(self.first.variables) - first)
        return pairs.project_out(OUTPUTS, second, len(self.second.variables) - second)

    @property
    def common_loops(self) -> list[Loop]:
        return [loop for loop in self.first.loops if loop in self.second.loops]


class Dependences(Parameters):
    """The questions that one transform asks. Get one from `analysing`."""

    def __init__(self, op: Operation, action: str, buffers: BufferOrigins) -> None:
        super().__init__()
        self.op, self.action, self.buffers = op, action, buffers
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
        groups: dict[Allocated | None, list[list[Statement]]] = defaultdict(list)
        for group in _grouped(those):
            groups[self._private(group[0])].append(group)
        for group in _grouped(these):
            yield from ((group, other) for other in groups[self._private(group[0])])

    def _private(self, statement: Statement) -> Allocated | None:
        origin = self.buffers.origin(statement.buffer)
        return origin if isinstance(origin, Allocated) and not origin.escapes else None

    @property
    def context(self) -> Set:
        """What is known of the parameters that have been met so far."""
        return relation(f"[] -> [] : {conjunction(self.facts)}").params()

    def occurs(self, pairs: Map) -> bool:
        """Whether there is any such pair, for some possible values of the parameters."""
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
    """Surrounds the checks of one transform of `op`. `action` is for refusals, as in "cannot be tiled".

    If the checks pass by assuming that a function is passed no buffer twice, that function is marked.
    """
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
