"""Clears up after a transform, without touching what it did not make."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.dialects import arith, func, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.ir import Attribute, Block, Builder, Operation
from pyopt.rewrite import is_dead


@contextmanager
def tidying(module: Module) -> Iterator[None]:
    """Around a transform. Afterwards, erase the new ops that are unused, and merge the new constants."""
    old = set(module.walk())
    yield
    for op in reversed(module.walk()):
        if op not in old and not op.regions and is_dead(op):
            op.erase()
    _gather_constants(module, old)


def erase_if_dead(op: Operation) -> bool:
    """Erase an op that only tensor.dim ops use, if any. Those then get their extents from its operands."""
    users = [user for result in op.results for user in result.users]
    if op.all_effects() or not all(isinstance(user, tensor.Dim) and user.axis is not None for user in users):
        return False
    for user in users:
        assert isinstance(user, tensor.Dim) and user.axis is not None
        b = Builder(user)
        same_shape = shaped.updated_operand(user.source) or user.source  # a long chain is not traced to its start
        user.replace_with([b.index(shaped.reify(b, same_shape, user.axis))])
    if any(result.users for result in op.results):
        return False
    op.erase()
    return True


def _gather_constants(module: Module, old: set[Operation]) -> None:
    """Move each new constant to the run of constants that starts its function, or use its equal there."""
    runs: dict[Block, dict[Attribute, Operation]] = {}
    for op in module.walk(arith.Constant):
        if (function := op.enclosing(func.Function)) is None:
            continue
        run = runs.setdefault(function.body, {})
        last = next(reversed(run.values()), None)
        if op in old:
            if op.parent is function.body and op.previous is last:
                run.setdefault(op.value, op)
        elif op.value in run:
            op.replace_with(run[op.value].results)
        else:
            run[op.value] = op
            function.body.insert(op, last.next if last else function.body.first)
