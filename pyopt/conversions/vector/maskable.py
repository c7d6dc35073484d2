"""Rules that serve an op whether or not it stands in a vector.mask."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyopt.dialects import vector
from pyopt.ir import Block, Builder, Operation, Value, types_of
from pyopt.rewrite import Outcome, Rules

MaskableRule = Callable[[Any, Builder, Value | None], Outcome]


def maskable(kind: type[vector.Maskable], rule: MaskableRule) -> Rules:
    """`rule(op, b, mask)` gives what replaces the op, or the vector.mask around it. It leaves the op as it is."""

    def on_mask(op: vector.Mask, b: Builder) -> Outcome:
        return rule(op.masked_op, b, op.mask) if isinstance(op.masked_op, kind) and not op.passthru else None

    return Rules([(kind, lambda op, b: rule(op, b, None)), (vector.Mask, on_mask)])


def insert_masked(b: Builder, mask: Value | None, op: Operation) -> Operation:
    """Insert the op, in a vector.mask if there is a mask."""
    if mask is None:
        return b.insert(op)
    body = Block()
    body.insert(op)
    body.insert(vector.Yield(op.results))
    return b.insert(vector.Mask(mask, outputs=types_of(op.results), body=body))
