"""The canonical patterns of the ub dialect."""

from __future__ import annotations

from pyopt.dialects import arith, cf
from pyopt.dialects.ub import Poison, Unreachable
from pyopt.ir import Dialect, ScalarType, VectorType
from pyopt.rewrite import Outcome, Rewriter, is_masked

DIALECT = Dialect("ub")


@DIALECT.pattern(Poison)
def spread_poison(op: Poison, b: Rewriter) -> Outcome:
    """addi poison, x  →  poison,  and  select c, poison, x  →  x

    The rule is on the poison and not on its users, so that IR without poison pays nothing for it.
    """
    outcome = None
    for user in list(op.result.users):
        if not isinstance(user, arith.Elementwise) or is_masked(user) or len(user.results) != 1:
            continue
        if isinstance(user, arith.Select):
            other = user.false_value if user.true_value is op.result else user.true_value
        elif isinstance(user.result.type, ScalarType | VectorType):
            other = b(Poison(result=user.result.type))
        else:
            continue
        b.replace_uses(user.result, other)
        b.set_operands(user, [])
        user.erase()
        outcome = op
    return outcome


@DIALECT.pattern(cf.CondBranch)
def avoid_unreachable(op: cf.CondBranch, b: Rewriter) -> Outcome:
    """cond_br c, ^a, ^b;  ^b: unreachable  →  br ^a"""
    for avoided, (block, values) in zip(op.successors, op.edges[::-1], strict=True):
        if isinstance(avoided.first, Unreachable):
            return b.insert(cf.Branch(values, dest=block))
    return None
