"""Rule sets, and the drivers that apply them."""

from pyopt.ir.listeners import Listener, listening
from pyopt.rewrite.conversion import Converter, convert, reconcile_casts, retype
from pyopt.rewrite.driver import Rewriter, apply_rules, is_dead, is_masked, may_be_isolated, simplify
from pyopt.rewrite.refusal import Refused, refusals_as
from pyopt.rewrite.rules import Outcome, Rules, canonical_patterns
