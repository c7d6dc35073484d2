"""What an op may do besides the effects on memory that `Operation.effects` lists."""

from __future__ import annotations

from pyopt.ir.graph import Value
from pyopt.ir.operation import Operation


class Escaping(Operation):
    """An op that puts its first operand where no use list leads: into memory, or into an integer.

    If that operand is a buffer, anything may happen to the buffer afterwards.
    """


def escapes_through(op: Operation, value: Value) -> bool:
    return isinstance(op, Escaping) and op.operands[0] is value


class Printing(Operation):
    """An op that writes to the program's output, so that the order of its runs shows."""


class Masking(Operation):
    """An op that changes the meaning of the one op in its region, and has no room there for others."""
