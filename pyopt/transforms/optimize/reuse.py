"""Lets an elementwise op overwrite the intermediate result that it reads."""

from __future__ import annotations

from pyopt.analysis import structured
from pyopt.dialects import linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Value
from pyopt.rewrite import Outcome, Rules, apply_rules

RULES = Rules()


@RULES.on(linalg.Structured)
def overwrite_input(op: linalg.Structured, b: Builder) -> Outcome:
    """f(ins(x, y), outs(empty))  →  f(ins(y), outs(x)), where nothing else needs x"""
    if len(op.results) != 1 or not isinstance(op.outputs[0].owner, tensor.Empty) or not structured.is_elementwise(op):
        return None
    for at, (operand, map) in enumerate(zip(op.inputs, op.maps, strict=False)):
        fits = operand.type is op.result.type and map is op.maps[-1] and not op.body_arguments[-1].users
        if fits and isinstance(operand.owner, linalg.Structured) and _is_last_use(operand, op):
            generic = op.generalized()
            generic.body.arguments.pop(at).replace_uses(generic.body.arguments[-1])
            generic.inputs = op.inputs[:at] + op.inputs[at + 1 :]
            generic.outputs = [operand]
            generic.indexing_maps = op.maps[:at] + op.maps[at + 1 :]
            return b.insert(generic)
    return None


def _is_last_use(value: Value, op: linalg.Structured) -> bool:
    others = (user for user in value.users if user is not op and not isinstance(user, tensor.Dim))
    is_earlier = all(
        user.parent is op.parent and isinstance(user, linalg.Structured) and user.is_before(op) for user in others
    )
    return value.block is op.parent and op.operands.count(value) == 1 and is_earlier


def reuse_inputs(module: Module) -> None:
    """Let elementwise ops on tensors overwrite an intermediate result, instead of filling a new tensor.

    After bufferization a matmul, its bias and its activation then share one buffer.
    """
    apply_rules(module, RULES)
