"""Moving an op into the only branch that needs it."""

from __future__ import annotations

from pyopt.analysis.code_motion import may_move_down, tensors_may_change
from pyopt.dialects import linalg, scf
from pyopt.dialects.affine.roles import Mapped
from pyopt.ir import Block, Operation, index


def sink_into_branches(root: Operation) -> None:
    """Move ops that touch no memory into the branch of an if or a switch that alone uses them.

    They then run only when that branch does. Nothing is moved into a loop.
    """
    with_affine_ops = {outer for op in root.walk(Mapped) for outer in op.ancestors()}
    may_change = tensors_may_change(root)
    for op in reversed(root.walk()[1:]):  # users first, so that their producers can follow
        if op.is_terminator or isinstance(op, linalg.Index) or not (branches := _branches_around_users(op)):
            continue
        if may_change and not may_move_down(op, branches[-1].terminator):
            continue
        # An index that is defined at the top of a function is an affine symbol, and further in it may not be one.
        may_be_symbol = any(result.type is index for result in op.results) and op.constant_value() is None
        if not op.all_effects() and not (may_be_symbol and branches[0].parent_op in with_affine_ops):
            branches[-1].insert(op, branches[-1].first)


def _branches_around_users(op: Operation) -> list[Block]:
    """The nest of branches, from the op's own block inwards, that holds all its users."""
    common: list[Block] | None = None
    for user in (user for result in op.results for user in result.users):
        path = _branches_towards(user, op.block)
        common = path if common is None else [block for block, own in zip(common, path, strict=False) if block is own]
        if not common:
            break
    return common or []


def _branches_towards(user: Operation, start: Block) -> list[Block]:
    """The branches on the way from `start` to the user, up to the first region that is not one."""
    path: list[Block] = []
    while user.block is not start:
        if (parent := user.parent_op) is None or user.block.parent is start.parent:
            return []  # another block of the same region, which may be in a loop
        if isinstance(parent, scf.Choice):
            path.append(user.block)
        else:
            path.clear()
        user = parent
    return path[::-1]
