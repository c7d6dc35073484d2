"""Freeing each buffer exactly once, by following who owns it.

A buffer's *holder* is the value that has to free it: at first the allocation, and later a block argument or result
that it is handed on to. A holder's *scope* is its block and the blocks which that dominates. Where control leaves the
scope, the holder frees its buffer, unless that is being passed on. Which buffer a branch passes may be known only at
run time, so each memref in a channel travels with an i1 *flag* that says whether it comes with the duty to free it.
-canonicalize then folds most flags away.

    %r = scf.if %c -> memref<f32> {           %r, %owned = scf.if %c -> (memref<f32>, i1) {
      %new = memref.alloc()                     %new = memref.alloc()
      scf.yield %new                    →       scf.yield %new, %true
    } else {                                  } else {
      scf.yield %argument                       scf.yield %argument, %false
    }                                         }
                                              scf.if %owned { memref.dealloc %r }
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated

from pyopt.analysis.calls import direct_calls
from pyopt.analysis.ownership import AliasGroup, BufferFlow, Owned
from pyopt.dialects import arith, bufferization, cf, func, scf
from pyopt.ir import Block, Builder, Operation, Region, Value, as_int, i1
from pyopt.ir.dominance import immediate_dominators, reverse_postorder
from pyopt.ir.interfaces.flow import Branching, RegionFlow, append_operands
from pyopt.transforms.buffers.freeing import and_not, free_if, same_buffer
from pyopt.transforms.utils.blocks import drop_unreachable
from pyopt.transforms.utils.signatures import append_to_signature

DynamicOwnership = Annotated[bool, "accepted as in mlir-opt; it is always allowed"]


def deallocate_buffers(root: Operation, *, private_function_dynamic_ownership: DynamicOwnership = True) -> None:
    """Free each buffer on the heap exactly once. What is freed properly already is left as it is.

    A function borrows its arguments, and its caller frees the new buffers that it returns. One that nothing in the
    module calls returns only new buffers, and copies if it has to. A private one that returns a new buffer only
    sometimes gets an i1 result that says when. A buffer that escapes, into memory or into a pointer, is not freed, and
    gets a warning.
    """
    functions = [function for function in root.walk(func.Func) if not function.is_declaration]
    for region in (region for op in root.walk() for region in op.regions if len(region.blocks) > 1):
        drop_unreachable(region)
    flow, calls = BufferFlow(root), direct_calls(root)
    flags: dict[Value, Value] = {}
    for function, own_calls in flow.internal.items():
        positions = [at for at, owned in enumerate(flow.summaries[function].owned) if owned is Owned.SOMETIMES]
        append_to_signature(function, own_calls, results=[i1] * len(positions))
        for call in own_calls:
            flags |= {call.results[at]: _add_flag(call) for at in positions}
    for function in functions:
        _Deallocator(function, flow, flags, is_entry_point=calls.get(function) == []).run()


def _add_flag(owner: Operation | Block) -> Value:
    flag = Value(i1, owner)
    flag.hint = "owned"
    (owner.arguments if isinstance(owner, Block) else owner.results).append(flag)
    return flag


class _Deallocator:
    def __init__(self, function: func.Func, flow: BufferFlow, flags: dict[Value, Value], is_entry_point: bool) -> None:
        self.function, self.flow, self.flags, self.is_entry_point = function, flow, flags, is_entry_point
        self.ops = function.walk()
        self.times = {op: time for time, op in enumerate(self.ops)}
        self.regions = [region for op in self.ops for region in op.regions if region.blocks]
        self.has_unknown_branches = any(op.successors and not isinstance(op, cf.Jump) for op in self.ops)
        self.managed: dict[Value, AliasGroup] = {}  # the values of the groups that need work
        self.holders: dict[Block, list[Value]] = defaultdict(list)  # those that are left for their scope's exits

    def run(self) -> None:
        blocks = [block for region in self.regions for block in region.blocks]
        values = [value for block in blocks for value in block.arguments] + [r for op in self.ops for r in op.results]
        groups = {self.flow.groups[value]: None for value in values if value in self.flow.groups}
        chosen = [group for group in groups if self.needs_work(group)]
        self.managed = {value: group for group in chosen for value in group.values}
        for value in values:  # in order, so that flags line up as the memrefs do
            if value in self.managed and value in self.managed[value].received:
                self.flags[value] = _add_flag(value.owner)
        for group in chosen:
            self.free_after_last_uses(group)
        for op in self.ops:
            if isinstance(op, RegionFlow) and (passed := self.managed_among(op.operands)):
                append_operands(op, [Builder(op).constant(0, i1)] * len(passed))  # a loop borrows what it starts from
        for region in self.regions:
            self.leave_scopes(region)

    def needs_work(self, group: AliasGroup) -> bool:
        if group.can_be_managed and not self.has_unknown_branches:
            return not group.is_balanced and bool(group.sources or (group.is_returned and self.is_entry_point))
        is_handed_on = group.is_returned or isinstance(group.escapes_at, bufferization.ToTensor)
        if group.sources and not group.frees and not is_handed_on:
            owner = next(iter(group.sources)).owner
            assert isinstance(owner, Operation)
            where = f"through '{group.escapes_at.name}'" if group.escapes_at else "to its end"
            owner.warn(f"gives a buffer that is left unfreed: it cannot be followed {where}")
        return False

    def managed_among(self, values: Sequence[Value]) -> list[Value]:
        return [value for value in values if value in self.managed]

    def free_after_last_uses(self, group: AliasGroup) -> None:
        """Free each holder whose buffer never leaves its block, and leave the others for their scopes' exits.

        The frees that the program had did not cover every path, so they are erased.
        """
        last: dict[Block, Operation] = {}
        used_across_blocks: set[Region | None] = set()  # regions in which a value is used outside its own block
        for value in group.values:
            for user in value.users:
                for op in [user, *user.ancestors()]:
                    last[op.block] = max(op, last.get(op.block, op), key=self.times.__getitem__)
                    if op.block.parent is value.block.parent:
                        if op.block is not value.block:
                            used_across_blocks.add(op.block.parent)
                        break
        for holder in (value for value in group.values if value in group.sources or value in group.received):
            ops = [op for op in (last.get(holder.block), holder.owner) if isinstance(op, Operation)]
            end = max(ops, key=self.times.__getitem__, default=None)
            if end is None or end.is_terminator or holder.block.parent in used_across_blocks:
                self.holders[holder.block].append(holder)
            else:
                b = Builder(end).after(end)
                free_if(b, holder, self.flag(b, holder))
        for free in group.frees:
            free.erase()

    def flag(self, b: Builder, holder: Value) -> Value:
        return self.flags.get(holder) or b.constant(1, i1)

    def leave_scopes(self, region: Region) -> None:
        scopes = _Scopes(region, self.holders)
        for block in list(region.blocks):
            if isinstance(end := block.last, Branching):
                edges = list(zip(end.successors, end.successor_operands(), strict=True))
                end.set_successor_operands(
                    [self.leave_by_edge(end, at, *edge, scopes) for at, edge in enumerate(edges)]
                )
            elif end and end.is_terminator:
                b, passed = Builder(end), self.managed_among(end.operands)
                flags = self.hand_over(b, list(scopes.left(block, None)), passed)
                if isinstance(end, func.Return):
                    self.finish_return(b, end, flags)
                elif flags:
                    append_operands(end, flags)

    def leave_by_edge(
        self, branch: Operation, number: int, successor: Block, values: Sequence[Value], scopes: _Scopes
    ) -> list[Value]:
        """Gives what the branch has to pass. One of several ways gets a block of its own to free buffers in."""
        b, holders = Builder(branch), list(scopes.left(branch.block, successor))
        if not holders or len(branch.successors) == 1:
            return [*values, *self.hand_over(b, holders, self.managed_among(values))]
        branch.successors[number] = scopes.region.insert(Block())
        b = b.at(branch.successors[number])
        b.insert(cf.Branch([*values, *self.hand_over(b, holders, self.managed_among(values))], dest=successor))
        return []

    def hand_over(self, b: Builder, holders: Sequence[Value], passed: Sequence[Value]) -> list[Value]:
        """End the scopes of these holders, and give a flag for each of the values that are passed on.

        A holder gives the duty to free to the first passed value that is its buffer. If there is none, it frees.
        """
        flags = [b.constant(0, i1) for _ in passed]
        positions = defaultdict(list)
        for at, value in enumerate(passed):
            positions[self.managed[value]].append(at)
        duties = {holder: self.flag(b, holder) for holder in holders}
        for holder in holders:
            for at in positions[self.managed[holder]]:
                same = same_buffer(b, holder, passed[at])
                flags[at] = b(arith.OrI(flags[at], b(arith.AndI(duties[holder], same))))
                duties[holder] = and_not(b, duties[holder], same)
        for holder, duty in duties.items():
            free_if(b, holder, duty)
        return flags

    def finish_return(self, b: Builder, end: func.Return, flags: Sequence[Value]) -> None:
        positions = [at for at, value in enumerate(end.operands) if value in self.managed]
        flag_at = dict(zip(positions, flags, strict=True))
        for at, owned in enumerate(self.flow.summaries[self.function].owned):
            if owned is Owned.SOMETIMES:
                append_operands(end, [flag_at.get(at) or b.constant(0, i1)])
            elif owned is Owned.NEVER and at in flag_at:
                if self.is_entry_point:
                    end.set_operand(at, _cloned_unless(b, end.operands[at], flag_at[at]))
                elif as_int(flag_at[at]) != 0:
                    end.warn("gives a buffer that is left unfreed: only a private function can say when it is new")


def _cloned_unless(b: Builder, buffer: Value, is_owned: Value) -> Value:
    choice = scf.if_then(b, is_owned, [buffer.type])
    owned, borrowed = (block.terminator for block in choice.blocks)
    owned.set_operands([buffer])
    borrowed.set_operands([b.at(borrowed)(bufferization.Clone(buffer))])
    return choice.result


class _Scopes:
    """The dominator tree of a region, with only the blocks that have holders."""

    def __init__(self, region: Region, holders: dict[Block, list[Value]]) -> None:
        self.region, self.holders, self.parents = region, holders, immediate_dominators(region)
        self.nearest: dict[Block | None, Block | None] = {None: None}
        for block in reverse_postorder(region):
            self.nearest[block] = block if block in holders else self.nearest[self.parents.get(block)]

    def left(self, block: Block, successor: Block | None) -> Iterator[Value]:
        """The holders whose scopes end on the way from the block to a successor, or out of the region."""
        kept = self.nearest[self.parents[successor]] if successor else None
        scope = self.nearest[block]
        while scope and scope is not kept:
            yield from self.holders[scope]
            scope = self.nearest[self.parents.get(scope)]
