"""Moving allocations: out of branches, out of loops, and onto the stack."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import takewhile
from typing import Annotated

from pyopt.analysis.aliasing import root_of
from pyopt.analysis.footprints import bytes_of_element
from pyopt.analysis.ownership import AliasGroup, BufferFlow
from pyopt.dialects import arith, memref, shaped
from pyopt.dialects.affine.ranges import range_of
from pyopt.ir import Block, Builder, Operation, Region
from pyopt.ir.dominance import blocks_in_loops, immediate_dominators
from pyopt.ir.interfaces.flow import RegionFlow
from pyopt.rewrite import Refused, refusals_as
from pyopt.transforms.utils.allocations import frees_of, move_to_stack


def hoist_buffers(root: Operation) -> None:
    """Move each memref.alloc that a branch hands on to the place where all that receive it can see it.

    One that is already freed through such a receiver, or is returned, stays where it is.
    """
    placer = Placer(root)
    _for_each(root, memref.Alloc, placer.hoist_from_branches)


def hoist_buffers_from_loops(root: Operation) -> None:
    """Allocate once, before a sequential loop, what each iteration needs only for itself. Its free goes after."""
    _for_each(root, memref.Allocation, Placer(root).hoist_from_loops)


def promote_buffers_to_stack(
    root: Operation,
    *,
    max_alloc_size_in_bytes: Annotated[int, "the largest buffer to promote"] = 1024,
    max_rank_of_allocated_memref: Annotated[int, "the largest rank of one whose sizes come from memref.rank"] = 1,
) -> None:
    """Turn each small memref.alloc that does not leave its function into a memref.alloca, and erase its frees.

    One in a loop goes before the loop, so that the stack does not grow with each iteration.
    """
    placer = Placer(root)
    for op in root.walk(memref.Alloc):
        if _is_small(op, max_alloc_size_in_bytes, max_rank_of_allocated_memref):
            with refusals_as("remark"):
                placer.promote_to_stack(op)


def _for_each(root: Operation, kind: type[memref.Allocation], move: Callable[[memref.Allocation], None]) -> None:
    for op in root.walk(kind):
        with refusals_as("remark"):
            move(op)


class Placer:
    """The transforms of one allocation. They share an analysis, and move nothing out of `root`."""

    def __init__(self, root: Operation) -> None:
        self.root, self.groups = root, BufferFlow(root).groups
        self.dominators: Callable[[Region], dict[Block, Block]] = cache(immediate_dominators)
        self.looping: Callable[[Region], set[Block]] = cache(blocks_in_loops)
        self.is_freed_indirectly: Callable[[AliasGroup], bool] = cache(_is_freed_indirectly)

    def hoist_from_branches(self, op: memref.Allocation) -> None:
        """if c { a = alloc; yield a }  →  a = alloc; if c { yield a }"""
        if op.result not in self.groups or not self.groups[op.result].received:
            return
        group = self.local_group(op, "hoisted")
        if group.frees:
            raise Refused(op, "it is freed already, and perhaps not on every path", "hoisted")
        place: Operation = op
        while (parent := place.parent_op) in group.carriers and isinstance(parent, RegionFlow):
            if parent.may_repeat or len(_region(place).blocks) > 1 or not self.can_leave(op, parent):
                break
            place = parent
        if place is not op:
            _move_before(op, place)
        elif op.block.terminator.successors:
            self.hoist_to_dominator(op)

    def hoist_to_dominator(self, op: memref.Allocation) -> None:
        """^a: x = alloc; br ^c(x)  →  x = alloc, in the block that dominates ^c"""
        parents, end = self.dominators(_region(op)), op.block.terminator
        edges = zip(end.successors, end.successor_operands(), strict=True)
        target = next((parents.get(block) for block, values in edges if op.result in map(root_of, values)), None)
        block: Block | None = op.block
        while block and block is not target and not any(operand.block is block for operand in op.operands):
            block = parents.get(block)
        if block and block is not op.block and self.looping(_region(op)).isdisjoint([block, op.block]):
            _move_before(op, block.terminator)

    def hoist_from_loops(self, op: memref.Allocation) -> None:
        """for { a = alloc; use a; dealloc a }  →  a = alloc; for { use a }; dealloc a"""
        loops = list(takewhile(lambda parent: _is_loop(parent) and self.can_leave(op, parent), op.ancestors()))
        if not loops:
            return
        group, frees = self.local_group(op, "hoisted"), frees_of(op)
        if any(free.block is not op.block for free in frees):
            raise Refused(op, "it is freed under a condition", "hoisted")
        if not (loops := list(takewhile(lambda loop: loop not in group.carriers, loops))):
            raise Refused(op, "the loop may carry it to the next iteration", "hoisted")
        _move_before(op, loops[-1])
        for free in frees:
            free.memref = op.result
            op.block.insert(free, loops[-1].next)

    def promote_to_stack(self, op: memref.Alloc) -> memref.Alloca:
        """a = alloc; use a; dealloc a  →  a = alloca; use a"""
        place = self.stack_place(op, self.local_group(op, "put on the stack"))
        if place is not op and op.operands:
            raise Refused(op, "its size is not static, and it is in a loop", "put on the stack")
        return move_to_stack(op, place)

    def stack_place(self, op: memref.Alloc, group: AliasGroup) -> Operation:
        """Where the alloca goes: before every loop around it, and outside every alloca_scope that it outlives."""
        place: Operation = op
        inner: Operation = op
        for parent in op.ancestors():
            is_in_loop = inner.block in self.looping(_region(inner))
            if (is_in_loop or _is_loop(parent)) and parent in group.carriers:
                raise Refused(op, "a loop may carry it to the next iteration", "put on the stack")
            if is_in_loop:
                place = _region(inner).entry.terminator
            if not isinstance(parent, RegionFlow) or parent.is_concurrent:
                break
            if _is_loop(parent) or (isinstance(parent, memref.AllocaScope) and parent in group.carriers):
                place = parent
            inner = parent
        if place is self.root or not self.root.contains(place):
            raise Refused(op, "it would have to leave the op that is being transformed", "put on the stack")
        return place

    def can_leave(self, op: memref.Allocation, parent: Operation) -> bool:
        return parent is not self.root and not any(operand.is_defined_in(parent) for operand in op.operands)

    def local_group(self, op: memref.Allocation, action: str) -> AliasGroup:
        """Its group, if it stays in its function, and is freed under no other name than its own."""
        if (group := self.groups.get(op.result)) is None:
            raise Refused(op, "it is not in a function", action)
        if group.escapes_at:
            raise Refused(op, f"'{group.escapes_at.name}' may keep it or free it", action)
        if group.is_returned:
            raise Refused(op, "it may be returned", action)
        if self.is_freed_indirectly(group):
            raise Refused(op, "it may be freed through another value", action)
        return group


def _is_loop(op: Operation) -> bool:
    """Whether it is a sequential loop. Parallel iterations cannot share a buffer."""
    return isinstance(op, RegionFlow) and op.may_repeat and not op.is_concurrent


def _is_freed_indirectly(group: AliasGroup) -> bool:
    frees = (free for free in group.frees if free.parent)
    return not all(isinstance(op, memref.Dealloc) and root_of(op.memref) in group.sources for op in frees)


def _region(op: Operation) -> Region:
    assert op.block.parent is not None
    return op.block.parent


def _move_before(op: memref.Allocation, place: Operation) -> None:
    """Move an allocation up. It may now run when it would not have, with a negative size, so sizes are clamped."""
    b = Builder(place, op.location)
    op.dynamic_sizes = [n if range_of(n).low >= 0 else b(arith.MaxSI(n, b.index(0))) for n in op.dynamic_sizes]
    op.move_before(place)


def _is_small(op: memref.Alloc, most_bytes: int, most_rank: int) -> bool:
    type = op.result.type
    if type.layout or getattr(type.element, "scalable", False) or (size := bytes_of_element(op.result)) is None:
        return False
    if not type.is_static:
        return type.rank <= most_rank and all(isinstance(extent.owner, shaped.Rank) for extent in op.dynamic_sizes)
    return type.size * size <= most_bytes
