"""Loop-invariant code motion."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from pyopt.analysis.dependence import BufferOrigins, analysing
from pyopt.analysis.indices import surely_runs
from pyopt.dialects import affine
from pyopt.ir import Effect, Operation, Value
from pyopt.ir.interfaces.loops import CountedLoop, Loop
from pyopt.rewrite import Refused


class Speculation(dict[Operation, bool]):
    """Whether an op may run where it would not have: it touches no memory and cannot trap. Keep one for a pass."""

    def __missing__(self, op: Operation) -> bool:
        inner = (inner for region in op.regions for block in region.blocks for inner in block)
        self[op] = not op.effects() and not op.can_trap() and all(self[each] for each in inner)
        return self[op]


def hoist_invariants(loop: Operation, speculation: Speculation | None = None) -> list[Operation]:
    """Move before the loop what is the same in every iteration, and harmless if it never runs. Gives those ops."""
    if not isinstance(loop, Loop):
        raise Refused(loop, "it is not a loop", "cleared of invariants")
    return _move_out(loop, _invariant_ops(loop, (Speculation() if speculation is None else speculation).__getitem__))


def hoist_invariant_accesses(loop: CountedLoop, buffers: BufferOrigins | None = None) -> list[Operation]:
    """Of a loop that surely runs, also move out the loads and stores whose elements the rest of it leaves alone."""
    has_known_effects = all(
        effect is not Effect.UNKNOWN for effect, _ in loop.all_effects()
    )  # an assertion may guard an access
    if not has_known_effects or not surely_runs(loop) or not (candidates := _invariant_ops(loop, _only_accesses)):
        return []
    must_stay = set(candidates)
    with suppress(Refused), analysing(loop, "cleared of invariants", buffers) as analysis:
        statements = analysis.statements(loop)
        own = [statement for statement in statements if statement.op.ancestor_in(loop.body) in must_stay]
        conflicting = set()
        for conflict in analysis.conflicts(own, statements):
            first, second = (statement.op.ancestor_in(loop.body) for statement in conflict[:2])
            is_repeated_store = first is second and conflict.first.is_write and conflict.second.is_write
            if first not in conflicting and not is_repeated_store and analysis.find([conflict], lambda c: c.pairs):
                conflicting.add(first)
        must_stay &= conflicting
    return _move_out(loop, _invariant_ops(loop, lambda op: _only_accesses(op) and op not in must_stay))


def _only_accesses(op: Operation) -> bool:
    is_plain = not op.regions or isinstance(op, affine.For | affine.If)
    return is_plain and all(effect in (Effect.READ, Effect.WRITE) for effect, _ in op.all_effects())


def _invariant_ops(loop: Loop, may_move: Callable[[Operation], bool]) -> list[Operation]:
    """Those that may move, and that use nothing from the loop but each other."""
    blocks = [region.entry for region in loop.regions]
    found: dict[Operation, None] = {}

    def varies(value: Value) -> bool:
        return value.block in blocks and value.owner not in found

    for op in (op for block in blocks for op in block.ops[:-1]):
        if any(map(varies, op.operands)) or not may_move(op):
            continue
        if not (op.regions and any(map(varies, op.captured_values()))):
            found[op] = None
    return list(found)


def _move_out(loop: Loop, ops: list[Operation]) -> list[Operation]:
    for op in ops:
        op.move_before(loop)
    return ops
