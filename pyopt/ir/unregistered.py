"""The op that stands for any op of a dialect that pyopt does not know."""

from __future__ import annotations

from typing import Any, Self

from pyopt.ir.interned import Attribute
from pyopt.ir.operation import Operation


class Unregistered(Operation):
    """An op of an unknown dialect, of which nothing is assumed."""

    has_graph_regions = True
    needs_terminators = False
    raw_properties: Attribute | None = None

    def remade(self, *parts: Any, **named: Any) -> Self:
        op = super().remade(*parts, **named)
        op.name, op.raw_properties = self.name, self.raw_properties
        return op
