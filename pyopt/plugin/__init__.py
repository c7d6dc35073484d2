"""All that a plugin needs to add passes and dialects. docs/plugins.md describes it.

registering.py (start there) enters what a plugin defines in pyopt's tables, and meanings.py and lowering.py run and
lower its ops. loading.py finds plugins, and blame.py tells a plugin's faults from pyopt's own.
"""

from pyopt.analysis.dataflow import ForwardAnalysis
from pyopt.dialects.builtin import Module
from pyopt.ir import (
    Body,
    Builder,
    CustomAttribute,
    CustomType,
    Dialect,
    Directive,
    Error,
    Flag,
    Notation,
    Operand,
    Operands,
    Operation,
    OptionalOperand,
    OptionalResult,
    Property,
    Result,
    Results,
    Value,
)
from pyopt.plugin.loading import load_installed_plugins, load_plugin
from pyopt.plugin.registering import add_grammar, evaluates, lowers, register_pass
from pyopt.rewrite import Rules, apply_rules
from pyopt.syntax.forms import prints, reads

__all__ = [
    "Body",
    "Builder",
    "CustomAttribute",
    "CustomType",
    "Dialect",
    "Directive",
    "Error",
    "Flag",
    "ForwardAnalysis",
    "Module",
    "Notation",
    "Operand",
    "Operands",
    "Operation",
    "OptionalOperand",
    "OptionalResult",
    "Property",
    "Result",
    "Results",
    "Rules",
    "Value",
    "add_grammar",
    "apply_rules",
    "evaluates",
    "load_installed_plugins",
    "load_plugin",
    "lowers",
    "prints",
    "reads",
    "register_pass",
]
