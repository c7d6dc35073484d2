"""Canonical patterns that use what is known of a condition inside a region, or that merge two scf.if ops."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.arith.patterns import negation_of
from pyopt.dialects.scf.branches import If, Yield
from pyopt.dialects.scf.loops import While
from pyopt.ir import Block, Dialect, Operation, Value, i1
from pyopt.rewrite import Outcome, Rewriter

DIALECT = Dialect("scf")
# Limits that keep the time linear in the number of scf.if ops on one condition.
MOST_USERS = 32  # a condition with more users is not replaced inside each scf.if
MOST_RESULTS = 32  # an scf.if with more results is not merged with the next


def _replace_within(b: Rewriter, block: Block, old: Value, new: Value) -> None:
    users = [user for user in old.users if user.ancestor_in(block)]
    old.replace_uses(new, users)
    b.touched += users


@DIALECT.pattern(If)
def drop_negation(op: If, b: Rewriter) -> Outcome:
    """if (c xor true) { a } else { b }  →  if c { b } else { a }"""
    if not (op.else_block and (negated := negation_of(op.condition))):
        return None
    op.condition = negated
    op.regions.reverse()
    return op


@DIALECT.pattern(If)
def follow_outer_condition(op: If, b: Rewriter) -> Outcome:
    """if c { if c { a } }  →  if c { if true { a } }"""
    if op.condition.constant is not None:  # or this would replace one `true` by another, for ever
        return None
    block = op.block
    for outer in op.ancestors():
        if isinstance(outer, If) and outer.condition is op.condition:
            op.condition = b.constant(block is outer.then_block, op.condition.type)
            return op
        block = outer.parent or block
    return None


@DIALECT.pattern(If)
def use_known_condition(op: If, b: Rewriter) -> Outcome:
    """if c { use c } else { use c }  →  if c { use true } else { use false }"""
    condition, outcome = op.condition, None
    if 1 < len(condition.users) <= MOST_USERS and condition.constant is None:
        for block in op.blocks:
            if any(user.ancestor_in(block) for user in condition.users):
                _replace_within(b, block, condition, b.constant(block is op.then_block, i1))
                outcome = op
    return outcome


@DIALECT.pattern(While)
def use_loop_condition(op: While, b: Rewriter) -> Outcome:
    """while { condition(x < n) x } do { use (x < n) }  →  ... do { use true }"""
    condition, *passed = op.before.terminator.operands
    sources = dict(zip(op.after.arguments, passed, strict=True))
    known = {argument: True for argument, value in sources.items() if value is condition}
    if isinstance(test := condition.owner, arith.CmpI):
        outcomes = {test.predicate: True, test.negated_predicate: False}
        for user in (user for argument in sources for user in argument.users if isinstance(user, arith.CmpI)):
            compared = [sources.get(value, value) for value in user.operands]
            if compared == test.operands and user.predicate in outcomes:
                known[user.result] = outcomes[user.predicate]
    used = {value: holds for value, holds in known.items() if value.users}
    for value, holds in used.items():
        b.replace_uses(value, b.constant(holds, i1))
        if isinstance(value.owner, Operation):
            b.touched.append(value.owner)
    return op if used else None


@DIALECT.pattern(If)
def join_neighbours(op: If, b: Rewriter) -> Outcome:
    """if c { a }; if c { b }  →  if c { a; b },  and  if c { a }; if (not c) { b }  →  if c { a } else { b }"""
    first = op.previous
    if not isinstance(first, If) or len(first.results) > MOST_RESULTS:
        return None
    is_opposite = negation_of(op.condition) is first.condition or negation_of(first.condition) is op.condition
    if op.condition is not first.condition and not is_opposite:
        return None
    for branch in first, op:
        if not branch.else_block:
            b.at(branch.regions[1].insert(Block())).insert(Yield())
    for early, late in zip(first.blocks, op.blocks[::-1] if is_opposite else op.blocks, strict=True):
        for result, value in zip(first.results, early.terminator.operands, strict=True):
            _replace_within(b, late, result, value)
        for inner in late.ops[:-1]:
            inner.move_before(early.terminator)
            b.touched.append(inner)
        early.terminator.set_operands(early.terminator.operands + late.terminator.operands)
    added = [Value(result.type, first) for result in op.results]
    first.results += added
    b.touched.append(first)
    return added


@DIALECT.pattern(If)
def join_nested(op: If, b: Rewriter) -> Outcome:
    """if c { if d { a } }  →  if (c and d) { a }"""
    inner = op.then_block.first
    if not isinstance(inner, If) or inner.next is not op.then_block.last or op.else_block or inner.else_block:
        return None
    inner.condition = b(arith.AndI(op.condition, inner.condition))
    return b.insert(inner)
