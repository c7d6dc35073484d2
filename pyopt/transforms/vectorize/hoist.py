"""Keeps an accumulator in registers while a loop runs.

for k: v = read(C); write(v + ..., C)   →   v = read(C); for k (carrying v): v + ...; write(v, C)
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from pyopt.analysis.indices import surely_runs
from pyopt.dialects import memref, scf, tensor
from pyopt.ir import Block, Builder, Effect, Operation, Value
from pyopt.ir.interfaces.loops import CountedLoop


def hoist_accumulator(read: Operation, write: Operation, harmless: Collection[Operation]) -> None:
    """Out of as many loops as possible. The ops in `harmless` are known to keep off the accumulator's memory."""
    while isinstance(loop := read.parent_op, scf.For):
        if write.results:
            is_hoisted = _hoist_from_tensor(loop, read, write)
        else:
            is_hoisted = _hoist_from_buffer(loop, read, write, harmless)
        if not is_hoisted:
            return
        harmless = {*harmless, loop}


def _hoist_from_buffer(loop: scf.For, read: Operation, write: Operation, harmless: Collection[Operation]) -> bool:
    others = (op for op in _others_nearest_first(write) if op not in harmless)
    if any(effect is not Effect.PREFETCH for op in others for effect, _ in op.all_effects()):
        return False
    if not hoist_definitions(loop, [*read.operands, *write.operands[1:]]):
        return False
    carry_in_loop(loop, [read], [write])
    return True


def _others_nearest_first(op: Operation) -> Iterator[Operation]:
    """The other ops of its block, nearest first, so that a search in a long block ends soon."""
    earlier, later = op.previous, op.next
    while earlier or later:
        yield from filter(None, (earlier, later))
        earlier, later = earlier and earlier.previous, later and later.next


def _hoist_from_tensor(loop: scf.For, read: Operation, write: Operation) -> bool:
    """The tensor is one that the loop carries, or a slice of that which goes back where it came from."""
    before, after, whole = [read], [write], read.operands[0]
    if not _has_only_users(whole, read, write):
        return False
    if isinstance(part := whole.owner, tensor.ExtractSlice):
        if (back := _matching_insertion(part, write.result)) is None or not surely_runs(loop):
            return False
        before, after, whole = [part, read], [write, back], part.source
    if whole not in loop.iter_args or not _has_only_users(whole, before[0], after[-1]):
        return False
    position = loop.iter_args.index(whole)
    if after[-1].result.uses() != [(loop.body.terminator, position)]:
        return False
    ops = [*before, *after]
    varying = {whole, write.operands[0], *(op.result for op in ops)}
    if not hoist_definitions(loop, [value for op in ops for value in op.operands if value not in varying]):
        return False
    whole.replace_uses(loop.init_args[position])
    final = loop.results[position]
    loop.drop_carried(whole)
    carry_in_loop(loop, before, after)
    final.replace_uses(after[-1].result)
    return True


def _has_only_users(value: Value, first: Operation, second: Operation) -> bool:
    return value.users.keys() == {first, second}


def _matching_insertion(part: tensor.ExtractSlice, updated: Value) -> tensor.InsertSlice | None:
    """The only user of an updated slice, if that inserts it where it was taken from."""
    match updated.uses():
        case [(tensor.InsertSlice() as back, 0)] if back.dest is part.source and back.is_at(part):
            return back
    return None


def carry_in_loop(loop: CountedLoop, before: list[Operation], after: list[Operation]) -> None:
    """Move the ops that read the accumulator and those that write it out of the loop, which carries it instead."""
    old, users = before[-1].result, list(before[-1].result.users)
    for op in before:
        op.move_before(loop)
    inside, final = loop.add_carried(old, after[0].operands[0])
    old.replace_uses(inside, users)
    after[0].set_operand(0, final)
    b = Builder(loop).after(loop)
    for op in after:
        b.insert(op)


def hoist_definitions(loop: CountedLoop, values: Iterable[Value]) -> bool:
    """Move the definitions of these values before the loop, if they are the same in every iteration."""
    pending, needed = list(values), set[Operation]()
    while pending:
        value = pending.pop()
        if value.block is loop.body and value.owner not in needed:
            op = value.owner
            if isinstance(op, Block) or op.regions or op.effects() or op.can_trap():
                return False
            needed.add(op)
            pending += op.operands
    if any(isinstance(op, memref.ViewLike) for op in needed) and not surely_runs(loop):
        return False
    for op in loop.body:
        if op in needed:
            op.move_before(loop)
    return True
