"""Keeps an accumulator in registers while a loop runs.

for k: v = read(C); write(v + ..., C)   →   v = read(C); for k (carrying v): v + ...; write(v, C)
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from pyopt.analysis.bounds import DEPTH
from pyopt.dialects import memref, scf, shaped, tensor
from pyopt.dialects.affine.ranges import range_of
from pyopt.ir import Block, Builder, Operation, Value
from pyopt.transforms.carried import add_carried, drop_carried


def hoist_accumulator(read: Operation, write: Operation, strangers_to: Collection[Operation]) -> None:
    """Out of as many loops as possible. The ops in `strangers_to` are known to keep off the accumulator's memory."""
    while isinstance(loop := read.parent_op, scf.For) and write.parent is loop.body:
        if not (_hoist_from_tensor if write.results else _hoist_from_buffer)(loop, read, write, strangers_to):
            return


def _hoist_from_buffer(loop: scf.For, read: Operation, write: Operation, strangers_to: Collection[Operation]) -> bool:
    if any(op not in strangers_to and op.all_effects() for op in loop.body):
        return False
    if not _lift(loop, [*read.operands, *write.operands[1:]]):
        return False
    _carry(loop, [read], [write])
    return True


def _hoist_from_tensor(loop: scf.For, read: Operation, write: Operation, _: Collection[Operation]) -> bool:
    """The tensor is one that the loop carries, or a slice of that which goes back where it came from."""
    before, after, whole = [read], [write], read.operands[0]
    if set(whole.users) != {read, write}:
        return False
    if isinstance(part := whole.owner, tensor.ExtractSlice):
        back = next(iter(write.result.users), None)
        if not isinstance(back, tensor.InsertSlice) or len(write.result.uses()) > 1 or not _same_slice(part, back):
            return False
        before, after, whole = [part, read], [write, back], part.source
    position = loop.iter_args.index(whole) if whole in loop.iter_args else -1
    if set(whole.users) != {before[0], after[-1]} or after[-1].result.uses() != [(loop.body.terminator, position)]:
        return False
    chain = {whole, write.operands[0], *(op.result for op in (*before, *after))}
    if not _lift(
        loop, [value for op in (*before, *after) for value in op.operands if value not in chain], len(before) > 1
    ):
        return False
    whole.replace_uses(loop.init_args[position])
    final = loop.results[position]
    drop_carried(loop, whole)
    _carry(loop, before, after)
    final.replace_uses(after[-1].result)
    return True


def _same_slice(part: tensor.ExtractSlice, back: tensor.InsertSlice) -> bool:
    lists = "mixed_offsets", "mixed_sizes", "mixed_strides"
    return back.dest is part.source and all(shaped.same_indices(getattr(part, n), getattr(back, n)) for n in lists)


def _carry(loop: scf.For, before: list[Operation], after: list[Operation]) -> None:
    old, users = before[-1].result, list(before[-1].result.users)
    for op in before:
        op.move_before(loop)
    inside, final = add_carried(loop, old, after[0].operands[0])
    old.replace_uses(inside, users)
    after[0].set_operand(0, final)
    b = Builder(loop).after(loop)
    for op in after:
        b.insert(op)


def _lift(loop: scf.For, values: Iterable[Value], takes_slice: bool = False) -> bool:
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
    # If the loop never runs, nothing says that a slice which it would have taken is in bounds.
    if (takes_slice or any(isinstance(op, memref.ViewLike) for op in needed)) and not _surely_runs(loop):
        return False
    for op in loop.body:
        if op in needed:
            op.move_before(loop)
    return True


def _surely_runs(loop: scf.For) -> bool:
    return range_of(loop.lower_bound, DEPTH).high < range_of(loop.upper_bound, DEPTH).low
