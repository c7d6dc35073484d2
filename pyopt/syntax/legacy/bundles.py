"""Old values that only bundled indices for a later op, such as a linalg.range. They vanish into that op."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.ir import Index, Operation, Value
from pyopt.ir.types import OpaqueType
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Lists = Sequence[Sequence[Index]]


class Bundle(Operation):
    """Stands for the old op while the text is read. It is never put in a block."""

    lists: Lists


def bundle(type: str, *lists: Sequence[Index]) -> list[Value]:
    op = Bundle.assemble((), [OpaqueType(type)])
    op.name, op.lists = type[1:], lists
    return op.results


def unbundle(r: Reader, name: Name, type: str) -> Lists:
    producer = r.value(name).owner
    if not isinstance(producer, Bundle) or producer.name != type[1:]:
        raise r.error(
            f"'{name[0]}' must come straight from a '{type[1:]}': its type has no equivalent in MLIR 22", name
        )
    return producer.lists
