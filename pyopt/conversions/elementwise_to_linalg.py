"""-convert-elementwise-to-linalg. Its rules are among the transforms, since bufferization applies them too."""

from __future__ import annotations

from pyopt.dialects.builtin import Module
from pyopt.rewrite import apply_rules
from pyopt.transforms.structured.elementwise import RULES


def elementwise_to_linalg(module: Module) -> None:
    """Rewrite arith and math ops on ranked tensors as linalg.generic."""
    apply_rules(module, RULES)
