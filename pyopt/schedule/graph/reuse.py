"""Lets an elementwise op overwrite the intermediate result that it reads."""

from __future__ import annotations

from typing import Annotated

from pyopt.analysis import structured
from pyopt.dialects import linalg, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder


def reuse_inputs(
    module: Module, *, reductions_only: Annotated[bool, "overwrite only the result of a reduction"] = False
) -> None:
    """Let elementwise ops on tensors overwrite an intermediate result, instead of filling a new tensor.

    After bufferization a matmul, its bias and its activation then share one buffer.
    """
    for op in module.walk(linalg.Structured):
        is_fresh = len(op.results) == 1 and isinstance(op.outputs[0].owner, tensor.Empty)
        if not is_fresh or op.body_arguments[-1].users or not structured.is_elementwise(op):
            continue
        producers = {at: producer for at in range(len(op.inputs)) if (producer := _overwritable_producer(op, at))}
        # The result of a reduction is the best choice, since this op can then join the reduction's register tiles.
        candidates = [
            at for at in producers if linalg.REDUCTION in producers[at].iterators and len(op.inputs[at].users) == 1
        ]
        if not candidates and not reductions_only:
            candidates = list(producers)
        if candidates:
            _overwrite(op, max(candidates, key=lambda at: producers[at].order))


def _overwritable_producer(op: linalg.Structured, at: int) -> linalg.Structured | None:
    """The producer of an input, if the input has the output's type and map, and no later op needs it."""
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
    generic.body.arguments[at].replace_uses(generic.body.arguments[-1])
    generic.outputs = [op.inputs[at]]
    generic.erase_inputs([at])
    op.replace_with(Builder(op).insert(generic).results)
