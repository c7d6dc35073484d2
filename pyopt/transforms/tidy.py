"""Clears up after a transform, without touching what it did not make."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.dialects import arith, func
from pyopt.dialects.builtin import Module
from pyopt.ir import Attribute, Block, Operation
from pyopt.rewrite import is_dead


@contextmanager
def tidying(module: Module) -> Iterator[None]:
    """Of the ops made meanwhile, erase the unused bookkeeping, and keep each constant once, atop its function."""
    old = set(module.walk())
    yield
    new = [op for op in module.walk() if op not in old]
    for op in reversed(new):
        if not op.regions and is_dead(op):
            op.erase()
    shared: dict[tuple[Block, Attribute], Operation] = {}
    last: dict[Block, Operation] = {}
    for op in new:
        if isinstance(op, arith.Constant) and op.parent and (function := op.enclosing(func.Function)):
            top = function.body
            if (first := shared.setdefault((top, op.value), op)) is not op:
                op.replace_with(first.results)
            else:
                top.insert(op, last[top].next if top in last else top.first)
                last[top] = op
