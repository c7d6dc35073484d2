"""Rule sets, and the drivers that apply them. A rule is what MLIR calls a rewrite pattern.

rules.py       what a rule is, and what it may answer. Start here.
driver.py      `apply_rules` for lowerings, and `simplify`, which is MLIR's greedy driver
conversion.py  `convert`, for rules that change types, as in MLIR's dialect conversion
refusal.py     how a transform says that it cannot be applied
"""

from pyopt.ir.listeners import Listener, listening
from pyopt.rewrite.conversion import Converter, convert, reconcile_casts, retype
from pyopt.rewrite.driver import Rewriter, apply_rules, is_dead, is_masked, may_be_isolated, simplify
from pyopt.rewrite.refusal import Refused, refusals_as
from pyopt.rewrite.rules import Outcome, Rules, canonical_patterns
