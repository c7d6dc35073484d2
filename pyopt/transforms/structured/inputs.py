"""Inputs that a linalg.generic can do without."""

from __future__ import annotations

from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.linalg.patterns import drop_needless_inputs
from pyopt.ir import Builder
from pyopt.rewrite import Outcome, Rules, apply_rules

INLINE_SCALARS = Rules()
ERASE_NEEDLESS = Rules([(linalg.Generic, drop_needless_inputs)])


def inline_scalar_operands(module: Module) -> None:
    """Move each input of a linalg.generic on tensors that is one value for all iterations into its body."""
    apply_rules(module, INLINE_SCALARS)


@INLINE_SCALARS.on(linalg.Generic)
def inline_scalars(op: linalg.Generic, b: Builder) -> Outcome:
    """generic ins(%a, %s : tensor<f32>) { f(%x, %y) }  →  generic ins(%a) { f(%x, extract %s[]) }"""
    scalars = [at for at in range(len(op.inputs)) if not op.maps[at].dims]
    if not scalars or not op.results or op.library_call is not None:
        return None
    inside = b.at_start(op.body)
    for at in scalars:
        value = op.inputs[at]
        if is_array(value):
            value = inside(tensor.Extract(value, inside.indices(expr.evaluate(()) for expr in op.maps[at].results)))
        op.body.arguments[at].replace_uses(value)
    op.erase_inputs(scalars)
    return op
