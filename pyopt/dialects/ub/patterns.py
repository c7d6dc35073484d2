"""The canonical patterns of the ub dialect."""

from __future__ import annotations

from pyopt.dialects import arith
from pyopt.dialects.ub import Poison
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
        b.erase(user)
        outcome = op
    return outcome
