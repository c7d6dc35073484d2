"""Rule sets, and the drivers that apply them."""

from pyopt.rewrite.conversion import Converter, convert, reconcile_casts
from pyopt.rewrite.driver import apply_rules, is_dead, simplify
from pyopt.rewrite.rules import CANONICAL, Outcome, Rules
