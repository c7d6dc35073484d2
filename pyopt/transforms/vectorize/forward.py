"""Hands a vector from one op to the next in registers, where both were vectorized on the same tile of a buffer.

write(v, C); w = read(C); ...; write(x, C)   →   w is v; ...; write(x, C)
"""

from __future__ import annotations

from pyopt.analysis.aliasing import may_alias
from pyopt.dialects import vector
from pyopt.ir import Block, Effect, Operation, Value


def forward_writes(block: Block) -> None:
    """Only the latest write is followed, which is all that a chain of ops on one tile needs."""
    last: vector.TransferWrite | None = None
    for op in block:
        if last and isinstance(op, vector.Transfer) and op.base is last.base and op.is_at(last):
            if isinstance(op, vector.TransferRead):
                op.replace_with([last.value_to_store])
                continue
            last.erase()
        if isinstance(op, vector.TransferWrite) and not op.results:
            last = op
        elif last and _may_touch(op, last.base):
            last = None


def _may_touch(op: Operation, buffer: Value) -> bool:
    effects = ((kind, value) for kind, value in op.all_effects() if kind is not Effect.PREFETCH)
    return any(kind is Effect.UNKNOWN or value is None or may_alias(value, buffer) for kind, value in effects)
