"""Turning variables in memory into SSA values, by the method of Cytron and others.

A *slot* is a stack allocation of one element that is only loaded and stored. Blocks in which different stores meet
get an argument for it. Then one walk down the dominator tree knows each slot's current value, which replaces its loads.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Annotated, NamedTuple

from pyopt.dialects import affine, llvm, memref, scf, ub
from pyopt.ir import Block, Builder, Effect, Operation, Region, ScalarType, Type, Value, VectorType, as_int
from pyopt.ir.dominance import dominance_frontiers, dominator_tree
from pyopt.ir.interfaces.flow import (
    Branching,
    RegionFlow,
    all_channels,
    append_operands,
    erase_channels,
    is_yield,
    unused_channels,
)
from pyopt.rewrite import is_dead
from pyopt.rewrite.driver import constant_block
from pyopt.transforms.utils.blocks import drop_unreachable, tidy_blocks

LOADS = (memref.Load, affine.Load, llvm.Load)
STORES = (memref.Store, affine.Store, llvm.Store)  # each has the value first, and then the buffer


class Slot(NamedTuple):
    alloca: Operation
    type: Type  # of the value in it


def promote_slots(
    root: Operation,
    *,
    region_simplify: Annotated[bool, "afterwards, join the blocks that always follow each other"] = True,
) -> None:
    """Replace each memref.alloca or llvm.alloca of one element by SSA values, if it is only loaded and stored.

    Its value is carried through block arguments, and through the loops and branches of scf and affine.
    """
    unknown_branches = [op for op in root.walk() if op.successors and not isinstance(op, Branching)]
    opaque = {parent for op in unknown_branches for parent in op.ancestors()}
    while slots := [slot for op in root.walk()[1:] if op.parent_op not in opaque and (slot := _as_slot(op))]:
        regions = {region for slot in slots if (region := slot.alloca.block.parent) and len(region.blocks) > 1}
        _Promotion(root, slots).run()
        if region_simplify:
            for region in regions:
                tidy_blocks(region)
        if all(isinstance(slot.type, ScalarType) for slot in slots):
            return  # otherwise one of them may have held the address of another


def _as_slot(op: Operation) -> Slot | None:
    if isinstance(op, memref.Alloca) and all(extent == 1 for extent in op.result.type.shape):
        slot = Slot(op, op.result.type.element)
    elif isinstance(op, llvm.Alloca) and as_int(op.array_size) == 1:
        slot = Slot(op, op.elem_type)
    else:
        return None
    return slot if all(_can_replace(user, slot) for user in op.result.users) else None


def _can_replace(user: Operation, slot: Slot) -> bool:
    if not isinstance(user, LOADS + STORES) or (Effect.UNKNOWN, None) in user.effects():
        return False
    moved = (user.results or user.operands)[0]
    if moved.type is not slot.type or moved is slot.alloca.result:
        return False
    # Parallel iterations may all see the value, but cannot hand a new one on.
    enclosing = _enclosing_ops(user, slot)
    return all(isinstance(op, RegionFlow) and not (op.is_concurrent and isinstance(user, STORES)) for op in enclosing)


def _enclosing_ops(user: Operation, slot: Slot) -> list[Operation]:
    """The ops that are around a load or store, but not around its slot."""
    enclosing = []
    while user.block.parent is not slot.alloca.block.parent and (parent := user.parent_op):
        enclosing.append(parent)
        user = parent
    return enclosing


class _Promotion:
    def __init__(self, root: Operation, slots: list[Slot]) -> None:
        self.root = root
        self.slots = {slot.alloca.result: slot for slot in slots}
        self.current: dict[Slot, Value | None] = {}  # None while it is uninitialized
        self.history: list[tuple[Slot, Value | None]] = []  # what `current` was, to go back up the tree
        self.added: set[Value] = set()  # the new arguments and results
        self.undefined: dict[tuple[Block, Type, bool], Operation] = {}
        # The slots that each block and each op with regions changes, as ordered sets.
        self.changed: dict[Block | Operation, dict[Slot, None]] = defaultdict(dict)
        for slot in slots:
            self.changed[slot.alloca.block][slot] = None
            for store in (user for user in slot.alloca.result.users if isinstance(user, STORES)):
                self.changed[store.block][slot] = None
                for parent in _enclosing_ops(store, slot):
                    self.changed[parent][slot] = self.changed[parent.block][slot] = None

    def run(self) -> None:
        for region in self.root.regions:
            self.visit_region(region, [])
        channels = [channel for channel in all_channels(self.root) if not self.added.isdisjoint(channel.targets)]
        erase_channels(unused_channels(channels))
        for op in [*(slot.alloca for slot in self.slots.values()), *self.undefined.values()]:
            if op.parent and is_dead(op):
                op.erase()

    def value_of(self, slot: Slot, user: Operation) -> Value:
        """Before the first store, any value will do."""
        if value := self.current.get(slot):
            return value
        top, is_llvm = constant_block(user.block, self.root), isinstance(slot.alloca, llvm.Alloca)
        if (key := (top, slot.type, is_llvm)) not in self.undefined:
            b = Builder(top, slot.alloca.location).at_start(top)
            if is_llvm:
                b.insert(llvm.Undef(res=slot.type))
            elif isinstance(slot.type, ScalarType | VectorType):
                b.constant(0, slot.type)
            else:
                b.insert(ub.Poison(result=slot.type))
            self.undefined[key] = b.created[-1]
        return self.undefined[key].result

    def assign(self, slot: Slot, value: Value | None) -> None:
        self.history.append((slot, self.current.get(slot)))
        self.current[slot] = value

    def receive(self, owner: Block | Operation, slots: list[Slot]) -> None:
        """Give a block an argument, or an op a result, for each slot."""
        for slot in slots:
            value = Value(slot.type, owner)
            value.hint = slot.alloca.result.hint
            (owner.arguments if isinstance(owner, Block) else owner.results).append(value)
            self.added.add(value)
            self.assign(slot, value)

    def visit_region(self, region: Region, carried: list[Slot], repeats: bool = False) -> None:
        """The terminators that leave the region hand on the `carried` slots."""
        if not region.blocks:
            return
        if len(region.blocks) > 1:
            drop_unreachable(region)
        tree = dominator_tree(region)
        merged = self.merge_points(region)
        if repeats:
            merged[region.entry] = carried
        pending: list[Block | int] = [region.entry]
        while pending:  # a block to enter, or, on leaving one, the length to undo the history back to
            step = pending.pop()
            if isinstance(step, Block):
                pending += [len(self.history), *tree[step]]
                self.receive(step, merged[step])
                for op in step:
                    self.visit(op)
                self.hand_on(step, merged, carried)
            else:
                while len(self.history) > step:
                    slot, value = self.history.pop()
                    self.current[slot] = value

    def merge_points(self, region: Region) -> dict[Block, list[Slot]]:
        """For each block, the slots that need an argument there: the iterated dominance frontier of their stores."""
        frontiers = dominance_frontiers(region)
        merged: dict[Block, dict[Slot, None]] = {block: {} for block in region.blocks}
        pending = [(block, slot) for block in region.blocks for slot in self.changed.get(block, ())]
        for block, slot in pending:
            for meeting in frontiers[block]:
                if slot not in merged[meeting]:
                    merged[meeting][slot] = None
                    pending.append((meeting, slot))
        return {block: list(slots) for block, slots in merged.items()}

    def hand_on(self, block: Block, merged: dict[Block, list[Slot]], carried: list[Slot]) -> None:
        end = block.last
        if isinstance(end, Branching):
            edges = zip(end.successors, end.successor_operands(), strict=True)
            passed = [[*values, *(self.value_of(slot, end) for slot in merged[to])] for to, values in edges]
            end.set_successor_operands(passed)
        elif carried and end and is_yield(end):
            append_operands(end, [self.value_of(slot, end) for slot in carried])

    def visit(self, op: Operation) -> None:
        if isinstance(op, LOADS) and (slot := self.slots.get(op.operands[0])):
            op.replace_with([self.value_of(slot, op)])
        elif isinstance(op, STORES) and (slot := self.slots.get(op.operands[1])):
            self.assign(slot, op.operands[0])
            op.erase()
        elif op.results and (slot := self.slots.get(op.results[0])):
            self.assign(slot, None)
        elif op.regions:
            self.visit_control_flow(op, list(self.changed.get(op, ())))

    def visit_control_flow(self, op: Operation, carried: list[Slot]) -> None:
        """if c { store x }  →  r = if c { yield x } else { yield old }"""
        repeats = isinstance(op, RegionFlow) and op.may_repeat
        if carried and isinstance(op, scf.Conditional) and not op.else_block:
            Builder(op.regions[1].insert(Block())).insert(op.yield_kind())
        if carried and repeats:
            append_operands(op, [self.value_of(slot, op) for slot in carried])
        for region in op.regions:
            self.visit_region(region, carried, repeats)
        self.receive(op, carried)
