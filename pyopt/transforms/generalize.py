"""Named linalg ops as linalg.generic."""

from __future__ import annotations

from pyopt.dialects import linalg
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder
from pyopt.rewrite import Outcome, Rules, apply_rules

RULES = Rules()


@RULES.on(linalg.Structured)
def spell_out(op: linalg.Structured, b: Builder) -> Outcome:
    """linalg.matmul  →  linalg.generic, with the maps and the body that the name stood for"""
    return None if isinstance(op, linalg.Generic) else b.insert(op.generalized())


def generalize(module: Module) -> None:
    """Rewrite every named structured op as a linalg.generic."""
    apply_rules(module, RULES)
