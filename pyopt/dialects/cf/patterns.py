"""The canonical patterns of branches and assertions."""

from __future__ import annotations

from pyopt.dialects import arith, ub
from pyopt.dialects.cf import Assert, Branch, CondBranch, Edge, Jump, Switch, switch
from pyopt.ir import Builder, Dialect, as_int
from pyopt.rewrite import Outcome

DIALECT = Dialect("cf")


def _branch(b: Builder, edge: Edge) -> Branch:
    return b.insert(Branch(edge[1], dest=edge[0]))


@DIALECT.pattern(Assert)
def drop_true_assertion(op: Assert, b: Builder) -> Outcome:
    """assert true  →  nothing"""
    return [] if as_int(op.arg) else None


@DIALECT.pattern(CondBranch, Switch)
def decide_branch(op: Jump, b: Builder) -> Outcome:
    """cond_br true, ^a, ^b  →  br ^a"""
    return None if (known := op.known_successor()) is None else _branch(b, op.edges[known])


@DIALECT.pattern(CondBranch)
def merge_edges(op: CondBranch, b: Builder) -> Outcome:
    """cond_br c, ^a(x), ^a(y)  →  br ^a(select c, x, y)"""
    if op.true_dest is not op.false_dest:
        return None
    pairs = zip(op.true_dest_operands, op.false_dest_operands, strict=True)
    return _branch(b, (op.true_dest, [b(arith.Select(op.condition, x, y)) for x, y in pairs]))


@DIALECT.pattern(CondBranch)
def avoid_unreachable(op: CondBranch, b: Builder) -> Outcome:
    """cond_br c, ^a, ^b  →  br ^b,  if ^a is only a ub.unreachable"""
    for edge, other in (op.edges, op.edges[::-1]):
        if isinstance(edge[0].first, ub.Unreachable):
            return _branch(b, other)
    return None


@DIALECT.pattern(Switch)
def prune_cases(op: Switch, b: Builder) -> Outcome:
    """Drop each case that repeats an earlier number, or that jumps just as the default does."""
    default, *edges = op.edges
    cases: dict[int, Edge] = {}
    for number, edge in zip(op.cases, edges, strict=True):
        cases.setdefault(number, edge)
    kept = [(number, edge) for number, edge in cases.items() if edge != default]
    if not kept:
        return _branch(b, default)
    return b.insert(switch(op.flag, default, kept)) if len(kept) < len(edges) else None
