"""The canonical patterns of the bufferization dialect."""

from __future__ import annotations

from pyopt.dialects.bufferization import Dealloc
from pyopt.ir import Builder, Dialect, as_int, i1
from pyopt.rewrite import Outcome

DIALECT = Dialect("bufferization")


@DIALECT.pattern(Dealloc)
def drop_needless_frees(op: Dealloc, b: Builder) -> Outcome:
    """Drop each memref that is repeated or whose condition is false, and the op if none is left."""
    pairs = [(buffer, flag) for buffer, flag in zip(op.memrefs, op.conditions, strict=True) if as_int(flag) != 0]
    if not pairs:
        return [b.constant(0, i1) for _ in op.results]
    if len(kept := dict.fromkeys(pairs)) == len(op.memrefs):
        return None
    op.memrefs, op.conditions = zip(*kept, strict=True)
    return op
