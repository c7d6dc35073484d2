"""Changing what an scf.for carries, in place."""

from __future__ import annotations

from pyopt.dialects import scf
from pyopt.ir import Value


def add_carried(loop: scf.For, initial: Value, updated: Value) -> tuple[Value, Value]:
    """Carry one more value. Gives it as the body sees it, and as the loop's result."""
    loop.init_args = [*loop.init_args, initial]
    loop.body.terminator.set_operands([*loop.body.terminator.operands, updated])
    loop.results.append(Value(initial.type, loop))
    return loop.body.add_argument(initial.type), loop.results[-1]


def drop_carried(loop: scf.For, argument: Value) -> None:
    """Stop carrying a value that neither the body nor anything after the loop uses."""
    at, end = loop.iter_args.index(argument), loop.body.terminator
    end.set_operands(end.operands[:at] + end.operands[at + 1 :])
    loop.init_args = loop.init_args[:at] + loop.init_args[at + 1 :]
    del loop.body.arguments[at + 1], loop.results[at]


def round_trip(argument: Value, updated: Value) -> scf.For | None:
    """The loop that carries `argument` to its only user, and for which alone `updated` is computed as the next one."""
    loop = argument.block.parent_op
    if not isinstance(loop, scf.For) or argument not in loop.iter_args or len(argument.uses()) != 1:
        return None
    return loop if updated.uses() == [(loop.body.terminator, loop.iter_args.index(argument))] else None
