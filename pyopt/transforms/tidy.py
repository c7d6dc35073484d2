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
    for op in reversed(module.walk()):
        if op not in old and not op.regions and is_dead(op):
            op.erase()
    constants: dict[Block, dict[Attribute, Operation]] = {}  # for each function, in the order that they stand in
    for op in module.walk(arith.Constant):
        if (function := op.enclosing(func.Function)) is None:
            continue
        known = constants.setdefault(function.body, {})
        last = next(reversed(known.values()), None)
        if op in old:
            if op.parent is function.body and op.previous is last:
                known.setdefault(op.value, op)
        elif (first := known.setdefault(op.value, op)) is not op:
            op.replace_with(first.results)
        else:
            function.body.insert(op, last.next if last else function.body.first)
