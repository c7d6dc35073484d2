"""Building the ops that free a buffer under a condition, and that tell whether two memrefs are one buffer."""

from __future__ import annotations

from pyopt.analysis.aliasing import may_alias, root_of
from pyopt.dialects import arith, memref, scf
from pyopt.ir import Builder, Value, as_int, i1


def same_buffer(b: Builder, first: Value, second: Value) -> Value:
    """An i1. Addresses are compared only if the answer is not known now."""
    first, second = root_of(first), root_of(second)
    if first is second or not may_alias(first, second) or _is_newer(first, second) or _is_newer(second, first):
        return b.constant(first is second, i1)
    addresses = [b(memref.ExtractAlignedPointerAsIndex(buffer)) for buffer in (first, second)]
    return b(arith.CmpI(*addresses, predicate="eq"))


def _is_newer(buffer: Value, other: Value) -> bool:
    """A block's arguments were there before anything that the block allocates."""
    return isinstance(buffer.owner, memref.Allocation) and other.owner is buffer.block


def and_not(b: Builder, condition: Value, exception: Value) -> Value:
    return b(arith.AndI(condition, b(arith.XOrI(exception, b.constant(1, i1)))))


def free_if(b: Builder, buffer: Value, condition: Value) -> None:
    if (known := as_int(condition)) is None:
        b = b.at(scf.if_then(b, condition).then_block.terminator)
    if known != 0:
        b.insert(memref.Dealloc(buffer))
