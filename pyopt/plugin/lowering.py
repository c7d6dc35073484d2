"""-lower-plugin-ops: first the plugins' ops go, and then their types."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects.builtin import Module
from pyopt.ir import Operation, Value
from pyopt.ir.custom import represented
from pyopt.ir.dialect import is_built_in
from pyopt.rewrite import Converter, Rewriter, Rules, apply_rules, retype
from pyopt.rewrite.rules import Rule

LOWERINGS: list[tuple[type[Operation], Rule]] = []  # of all plugins together, since one may lower to the ops of another


class PluginConverter(Converter, Rewriter):
    """The builder that a plugin's lowerings get. It checks what they give."""

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        are_values = isinstance(values, Sequence) and all(isinstance(value, Value) for value in values)
        if not are_values or self.lowered_types(values) != self.lowered_types(op.results):
            given = self.lowered_types(values) if are_values else values
            raise op.error(f"has results of types {self.lowered_types(op.results)}, but its lowering gave {given}")
        super().replace(op, values)


def lower_plugin_ops(module: Module) -> None:
    """Rewrite the ops that plugins define as those that pyopt knows, and their types as their representations."""
    apply_rules(module, Rules(LOWERINGS), lambda op: PluginConverter(op, represented))
    for op in module.walk():
        if not is_built_in(type(op)) and any(represented(v.type) is not v.type for v in op.operands + op.results):
            has_rule = any(isinstance(op, kind) for kind, _ in LOWERINGS)
            raise op.error("got None from its lowering" if has_rule else "has no lowering; give it one with @lowers")
    retype(module, represented)
