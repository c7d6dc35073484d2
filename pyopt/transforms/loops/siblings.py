"""Fusing two loops of one block that have the same bounds."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.analysis.code_motion import may_move_down
from pyopt.analysis.dependence import BufferOrigins, Dependences, Statement, analysing
from pyopt.dialects import cf, scf
from pyopt.ir import Builder, Operation, Value
from pyopt.ir.interfaces.loops import CountedLoop, Loop
from pyopt.rewrite import Refused

Fusable = CountedLoop | scf.Forall | scf.Parallel


def fuse_sibling(target: Operation, source: Operation, buffers: BufferOrigins | None = None) -> Loop:
    """for i { a(i) };  for i { b(i) }  →  for i { a(i); b(i) }

    The two may be given in either order. The later one takes the earlier in, and is given back.
    """
    if target is source or target.parent is not source.parent:
        raise Refused(target, "the other loop is not its sibling in the same block", "fused")
    first, second = (target, source) if target.is_before(source) else (source, target)
    if not isinstance(first, Fusable) or not isinstance(second, type(first)):
        raise Refused(target, "the two ops are not counted or parallel loops of one kind", "fused")
    with analysing(target, "fused", buffers) as analysis:
        if not _have_same_iterations(first, second, analysis):
            raise analysis.refusal("the two loops differ in their bounds, steps or mapping")
        in_first, in_second = analysis.statements(first), analysis.statements(second)
        followers = followers_of(first, in_first, second, in_second, analysis)
        # A sequential loop runs iteration y of the second body before each later iteration x of the first.
        others = " or ".join(f"x{at} != y{at}" for at in range(len(first.induction_variables))) or "false"
        reordered = others if first.is_concurrent else "x0 > y0"
        analysis.forbid(analysis.conflicts(in_first, in_second), lambda conflict: conflict.where(reordered))
    move_after(second, followers)
    _merge(first, second)
    return second


def _have_same_iterations(first: Loop, second: Loop, analysis: Dependences) -> bool:
    def traits(loop: Loop) -> tuple[object, ...]:
        mapping = loop.properties.get("mapping"), loop.attributes.get("mapping")
        variables = [variable.type for variable in loop.induction_variables]
        return analysis.indices.bounds(loop), variables, mapping, loop.properties.get("unsigned_cmp")

    return traits(first) == traits(second)


def followers_of(
    first: Operation,
    in_first: Sequence[Statement],
    second: Operation,
    in_second: Sequence[Statement],
    analysis: Dependences,
) -> list[Operation]:
    """The ops between two loops that must stay after the first. Refuses if the second needs one of them before it."""
    followers: list[Operation] = []
    produced, statements = set(first.results), list[Statement]()
    op = first.next
    while op is not None and op is not second:
        own = analysis.statements(op)
        if _uses(op, produced) or analysis.find(analysis.conflicts([*in_first, *statements], own)):
            followers.append(op)
            produced.update(op.results)
            statements += own
        op = op.next
    if _uses(second, produced):
        raise analysis.refusal("the second loop needs a value that is known only after the first")
    if not all(may_move_down(moved, second) for moved in (first, *followers)):
        raise analysis.refusal("a tensor that is read before the second loop may then be overwritten or freed")
    analysis.forbid(analysis.conflicts(statements, in_second))
    may_go_wrong = in_second or any(inner.can_trap() for inner in second.walk())
    if may_go_wrong and any(follower.walk(cf.Assert) for follower in followers):
        raise analysis.refusal("the second loop would run before an assertion that may guard it")
    return followers


def _uses(op: Operation, values: set[Value]) -> bool:
    return bool(values) and any(operand in values for inner in op.walk() for operand in inner.operands)


def move_after(anchor: Operation, ops: Sequence[Operation]) -> None:
    b = Builder(anchor).after(anchor)
    for op in ops:
        b.insert(op)


def _merge(first: Fusable, second: Fusable) -> None:
    """The second loop takes the first's body ahead of its own, and what the first carries, shares or reduces."""
    count, end = len(first.results), first.body.terminator
    inits = first.operands[len(first.operands) - count :]
    arguments = [second.body.add_argument(argument.type) for argument in first.initial_values()]
    results = [Value(result.type, second) for result in first.results]
    yielded = Builder(second).at_start(second.body).move_body(first.body, [*second.induction_variables, *arguments])
    second.operand_fields[-1].assign(second, [*second.operand_fields[-1].values(second), *inits])
    second.results += results
    second.body.terminator.set_operands([*second.body.terminator.operands, *yielded])
    if isinstance(second, scf.Forall):
        for insertion in end.regions[0].entry:
            second.in_parallel.body.insert(insertion)
    elif isinstance(second, scf.Parallel):
        for region in end.regions:
            second.reduce.regions.append(region)
            region.parent = second.reduce
        end.regions = []
    first.replace_with(results, successor=second)
