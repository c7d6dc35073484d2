"""How a transform of one op says no."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pyopt.ir import Error, Operation
from pyopt.ir.diagnostics import Severity, report


class Refused(Error):
    """A transform cannot be applied to this op. Transforms check first and mutate after, so nothing has changed.

    The reason is a clause about the op, such as "its body calls @f". `action` is a participle, such as "tiled".
    """

    def __init__(self, op: Operation, reason: str, action: str = "transformed") -> None:
        super().__init__(f"'{op.name}' op cannot be {action}: {reason}", op.location)
        self.op, self.reason = op, reason


@contextmanager
def refusals_as(severity: Severity) -> Iterator[None]:
    """For passes: a refusal ends the block with a remark or a warning, and the pass goes on."""
    try:
        yield
    except Refused as refusal:
        report(refusal.diagnostic._replace(severity=severity))
