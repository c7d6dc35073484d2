"""How values leave a region, and the checks that they fit where they go."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import Block, Operands, Operation, Value, types_of
from pyopt.ir.operation import OpT


class Yield(Operation, name="scf.yield"):
    is_terminator = is_pure = True
    parent_names = ("scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while")
    values = Operands()


def terminator_of(op: Operation, block: Block, kind: type[OpT]) -> OpT:
    """The last op of one of the op's blocks, which must be of that kind."""
    if not isinstance(block.last, kind):
        raise op.error(f"expects its region to end with '{kind.name}', found '{block.terminator.name}'")
    return block.last


def require_types(op: Operation, what: str, values: Sequence[Value], other: str, others: Sequence[Value]) -> None:
    if (given := types_of(values)) != (wanted := types_of(others)):
        raise op.error(f"has {what} of types {list(given)}, but {other} of types {list(wanted)}")
