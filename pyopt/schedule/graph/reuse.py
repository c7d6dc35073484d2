"""Lets an elementwise op overwrite the intermediate result that it reads."""

from __future__ import annotations

from typing import Annotated

from pyopt.analysis import structured
from pyopt.dialects import linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder


def reuse_inputs(
    module: Module, *, reductions_only: Annotated[bool, "overwrite only what a reduction has just given"] = False
) -> None:
    """Let elementwise ops on tensors overwrite an intermediate result, instead of filling a new tensor.

    After bufferization a matmul, its bias and its activation then share one buffer.
    """
    for op in module.walk(linalg.Structured):
        is_fresh = len(op.results) == 1 and isinstance(op.outputs[0].owner, tensor.Empty)
        if not is_fresh or op.body_arguments[-1].users or not structured.is_elementwise(op):
            continue
        spare = {at: producer for at in range(len(op.inputs)) if (producer := _spare_producer(op, at))}
        reduced = [at for at in spare if linalg.REDUCTION in spare[at].iterators and len(op.inputs[at].users) == 1]
        if candidates := reduced or ([] if reductions_only else list(spare)):
            _overwrite(op, max(candidates, key=lambda at: spare[at].order))


def _spare_producer(op: linalg.Structured, at: int) -> linalg.Structured | None:
    """The op that gave this input, if the input fits the output and nothing needs it afterwards."""
    value, producer = op.inputs[at], op.inputs[at].owner
    if value.type is not op.result.type or op.maps[at] is not op.maps[-1] or op.operands.count(value) > 1:
        return None
    if not isinstance(producer, linalg.Structured):
        return None
    others = (user for user in value.users if user is not op and not isinstance(user, tensor.Dim))
    earlier = (producer, *others)
    is_last = all(o.parent is op.parent and isinstance(o, linalg.Structured) and o.is_before(op) for o in earlier)
    return producer if is_last else None


def _overwrite(op: linalg.Structured, at: int) -> None:
    """f(ins(x, y), outs(empty))  →  f(ins(y), outs(x))"""
    generic = op.generalized()
    generic.body.arguments.pop(at).replace_uses(generic.body.arguments[-1])
    generic.inputs = op.inputs[:at] + op.inputs[at + 1 :]
    generic.outputs = [op.inputs[at]]
    generic.indexing_maps = op.maps[:at] + op.maps[at + 1 :]
    op.replace_with(Builder(op).insert(generic).results)
