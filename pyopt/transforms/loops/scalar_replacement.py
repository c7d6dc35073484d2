"""Scalar replacement: a value that was just stored or loaded is used again, rather than read back from memory."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from pyopt.analysis.dependence import Access, BufferOrigins, Statement, accesses_of, analysing, are_apart
from pyopt.analysis.indices import Indices
from pyopt.dialects import affine, memref, scf
from pyopt.dialects.affine.builders import demote_symbols
from pyopt.ir import Block, Operation
from pyopt.ir.interfaces.loops import Loop
from pyopt.rewrite import Refused
from pyopt.transforms.utils.allocations import erase_if_unused

MAX_BETWEEN = 200  # accesses to look at between two of one element, which keeps the pass linear


class PastAccess(NamedTuple):
    """An access, and how many entries a log had at that time."""

    op: affine.Access
    log_length: int


def replace_scalars(root: Operation, buffers: BufferOrigins | None = None) -> None:
    """Forward stores and loads to later loads, and erase overwritten stores and buffers that are no longer read."""
    forwarder = _Forwarder(buffers or BufferOrigins(root))
    forwarder.enter(root, ChainMap())
    changed = dict.fromkeys(op.memref for op in forwarder.needless)
    for op in forwarder.needless:
        op.erase()
    for buffer in changed:
        if isinstance(buffer.owner, memref.Allocation):
            erase_if_unused(buffer.owner, _is_store_or_unused_load)
    demote_symbols(root.walk())


def _is_store_or_unused_load(op: Operation) -> bool:
    return isinstance(op, affine.Write) or (isinstance(op, affine.Read) and not op.result.users)


class _Forwarder:
    """Goes through the ops in order. It logs reads and writes, to see later what came between two accesses."""

    def __init__(self, buffers: BufferOrigins) -> None:
        self.buffers, self.indices = buffers, Indices()
        self.reads: list[Access] = []
        self.writes: list[Access] = []
        self.needless: list[affine.Access] = []

    def enter(self, op: Operation, known: ChainMap[Hashable, PastAccess]) -> None:
        """`known` has the last access of each element among the ops that dominate this one."""
        if not isinstance(op, Loop | scf.Choice) or any(len(region.blocks) > 1 for region in op.regions):
            known = ChainMap()
        elif isinstance(op, Loop) and known:  # the writes of one iteration come before all of the next
            self.writes += [each for inner in op.walk() for each in accesses_of(inner, self.indices) if each.is_write]
        for region in op.regions:
            for block in region.blocks:
                self.visit_block(block, known.new_child())

    def visit_block(self, block: Block, known: ChainMap[Hashable, PastAccess]) -> None:
        stores: dict[Hashable, PastAccess] = {}
        for op in block:
            if not isinstance(op, affine.Read | affine.Write):
                self.log(op)
                if op.regions:
                    self.enter(op, known)
                continue
            subscripts = map(self.indices.reduced, self.indices.results(op.map, op.map_operands))
            element = op.memref, op.moved_type, *subscripts
            if isinstance(op, affine.Write):
                if (last := stores.get(element)) and self.is_untouched(last, self.reads):
                    self.needless.append(last.op)
                stores[element] = PastAccess(op, len(self.reads))
            elif (last := known.get(element)) and self.is_untouched(last, self.writes):
                op.result.replace_uses((last.op.results or last.op.operands)[0])
                self.needless.append(op)
                if last.op.parent is block:
                    known[element] = last._replace(log_length=len(self.writes))
                continue
            self.log(op)
            known[element] = PastAccess(op, len(self.writes))

    def log(self, op: Operation) -> None:
        for access in accesses_of(op, self.indices):
            if access.is_write:
                self.writes.append(access)
            if not access.is_write or access.buffer is None:
                self.reads.append(access)

    def is_untouched(self, last: PastAccess, log: Sequence[Access]) -> bool:
        """Whether nothing in the log since that access can touch its element."""
        if len(log) - last.log_length > MAX_BETWEEN:
            return False
        (own,) = accesses_of(last.op, self.indices)
        suspects = [
            other.op
            for other in log[last.log_length :]
            if other.buffer is not own.buffer or not are_apart(own.spans, other.spans, self.indices)
        ]
        try:
            with analysing(last.op, "replaced", self.buffers) as analysis:
                (element,) = analysis.statements(last.op)
                others = [
                    Statement(analysis, op.ancestor_in(last.op.block) or op, access)
                    for op in dict.fromkeys(suspects)
                    if not self.buffers.is_pure_call(op)
                    for access in accesses_of(op, analysis.indices)
                    if access.buffer is None or access.is_write == (log is self.writes)
                ]
                element.is_write = True  # so that reads conflict with it too
                analysis.forbid(analysis.conflicts([element], others), lambda conflict: conflict.pairs)
        except Refused:
            return False
        return True
