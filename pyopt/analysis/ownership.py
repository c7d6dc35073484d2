"""Where each buffer comes from, where it goes, and who frees it.

Memrefs that may be the same buffer form an *alias group*. Views, selects, calls and channels (the ways in which loops
and branches hand values on) put values into one group. Each function gets a summary for its callers. The summaries are
revised until none changes, which also handles recursion.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from pyopt.analysis.aliasing import root_of
from pyopt.analysis.calls import callee_of, internal_calls, returns_of
from pyopt.dialects import arith, bufferization, builtin, func, memref
from pyopt.ir import Block, Effect, Operation, Symbols, Unregistered, Value
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.ir.interfaces.flow import Branching, RegionFlow, Use, all_channels


def is_buffer(value: Value) -> bool:
    return ANY_MEMREF.accepts(value.type)


class Owned(IntEnum):
    """Whether a function's result is a buffer that its caller has to free."""

    ALWAYS, SOMETIMES, NEVER = range(3)


class AliasGroup:
    """The memrefs of one function that may be the same buffer, and all that happens to them."""

    def __init__(self, value: Value) -> None:
        self.values = [value]
        self.sources: dict[Value, Owned] = {}  # new buffers on the heap: allocations, and results of calls
        self.received: set[Value] = set()  # the targets of channels
        self.handed_on: list[Use] = []  # the sources of channels, and what is returned
        self.carriers: set[Operation] = set()  # the ops that have it as a result or block argument from a channel
        self.frees: list[Operation] = []
        self.is_returned = False
        self.has_borrowed = False  # some of it is not the function's to free: an argument, a global, the stack
        self.escapes_at: Operation | None = None  # an op beyond which it cannot be followed

    @cached_property
    def is_balanced(self) -> bool:
        """Whether each buffer is freed or handed on exactly once, in the block that it belongs to."""
        ends = [(op.operands[position], op) for op, position in self.handed_on]
        ends += [(op.operands[0], op) for op in self.frees]
        roots = {root_of(value) for value in self.values}
        if self.has_borrowed or len(ends) != len(roots) or len(roots) != len(self.sources) + len(self.received):
            return False
        return roots == {root_of(value) for value, op in ends if root_of(value).block is op.block}

    @cached_property
    def can_be_managed(self) -> bool:
        """Whether it is plain who owns what, so that frees can be put in, or be moved."""
        has_byte_view = any(isinstance(value.owner, memref.View) for value in self.values)
        if has_byte_view and len({root_of(value) for value in self.values}) > 1:
            return False  # buffers are told apart by their addresses, and a memref.view has one of its own
        only_own_frees = not self.has_borrowed and all(isinstance(op, memref.Dealloc) for op in self.frees)
        return self.escapes_at is None and (only_own_frees or not self.frees)


class FunctionSummary(NamedTuple):
    """What a function does with memrefs. A *port* is an argument or a result, counted in that order."""

    aliases: tuple[int, ...]  # for each port, the first one that may be the same buffer
    escaping: frozenset[int]  # the ports that it may free, or let escape
    owned: tuple[Owned, ...]  # for each result

    @staticmethod
    def of_external(function: func.Func) -> FunctionSummary:
        """MLIR's convention: arguments are only borrowed for the call, and each result is a new buffer."""
        inputs, results = len(function.signature.inputs), len(function.signature.results)
        return FunctionSummary(tuple(range(inputs + results)), frozenset(), (Owned.ALWAYS,) * results)


class BufferFlow:
    """The alias groups of the functions in or around `root`, and of their callees, as the IR is now."""

    def __init__(self, root: Operation) -> None:
        self.symbols, self.internal = Symbols(), internal_calls(root)
        self.groups: dict[Value, AliasGroup] = {}
        functions = root.walk(func.Func) or [op for op in root.ancestors() if isinstance(op, func.Func)]
        self.summaries = {function: FunctionSummary.of_external(function) for function in functions}
        callers: dict[func.Func, dict[func.Func, None]] = defaultdict(dict)
        for function in functions:
            for callee in filter(None, map(self.callee, function.walk(func.Call))):
                callers[callee][function] = None
                if callee not in self.summaries:
                    self.summaries[callee] = FunctionSummary.of_external(callee)
                    functions.append(callee)
        stale = [function for function in functions if not function.is_declaration]
        while stale:
            changed = [function for function in stale if self._revise(function)]
            stale = list({caller: None for function in changed for caller in callers[function]})

    def callee(self, op: Operation) -> func.Func | None:
        return callee_of(op, self.symbols)

    def _revise(self, function: func.Func) -> bool:
        """Group the function's buffers again, and say whether its summary has changed."""
        groups = _Grouping(self, function).groups
        self.groups |= groups
        returned = next((end.values for end in returns_of(function)), None)
        if returned is None:
            returned = [Value(type, function) for type in function.signature.results]  # it never returns
        ports = [groups.get(value) or AliasGroup(value) for value in function.body.arguments + returned]
        results, first = ports[len(function.body.arguments) :], dict[AliasGroup, int]()
        old = self.summaries[function]
        aliases = tuple(first.setdefault(group, port) for port, group in enumerate(ports))
        escaping = {
            port for port, group in enumerate(ports) if group.escapes_at or (group.frees and group.has_borrowed)
        }
        owned = [self._owned(function, group, results) for group in results]
        # A summary only ever gets more cautious, so the revisions come to an end.
        self.summaries[function] = FunctionSummary(aliases, old.escaping | escaping, tuple(map(max, old.owned, owned)))
        return self.summaries[function] != old

    def _owned(self, function: func.Func, group: AliasGroup, results: list[AliasGroup]) -> Owned:
        if not group.sources or not group.can_be_managed:
            return Owned.NEVER
        if group.is_balanced or (not group.has_borrowed and results.count(group) == 1):
            return Owned.ALWAYS
        return Owned.SOMETIMES if function in self.internal else Owned.NEVER  # only these can return a flag too


class _Grouping:
    """First joins the values of one function, and then notes what happens to each group."""

    def __init__(self, flow: BufferFlow, function: func.Func) -> None:
        self.flow, ops = flow, function.walk()
        blocks = [block for op in ops for region in op.regions for block in region.blocks]
        values = [value for block in blocks for value in block.arguments]
        values += [result for op in ops for result in op.results]
        self.groups = {value: AliasGroup(value) for value in values if is_buffer(value)}
        channels = [channel for channel in all_channels(function) if channel.targets[0] in self.groups]
        self.sent = {use for channel in channels for use in channel.sources}
        self.received = {target for channel in channels for target in channel.targets}
        ops = [op for op in ops if not self.groups.keys().isdisjoint(op.operands + op.results)]
        for channel in channels:
            self.join(channel.incoming + channel.targets)
        for returned in zip(*(end.values for end in returns_of(function)), strict=True):
            self.join(returned)
        for op in ops:
            self.join_around(op)
        for value, group in self.groups.items():
            self.note_origin(value, group)
        for op in ops:
            for position, value in enumerate(op.operands):
                if value in self.groups:
                    self.note_use(op, position, self.groups[value])

    def join(self, values: Iterable[Value]) -> None:
        groups = list({self.groups[value]: None for value in values if value in self.groups})
        if len(groups) > 1:
            largest = max(groups, key=lambda group: len(group.values))
            for group in groups:
                if group is not largest:
                    largest.values += group.values
                    self.groups |= dict.fromkeys(group.values, largest)

    def join_around(self, op: Operation) -> None:
        """Put an op's results in one group with its operands, unless it is known that they cannot alias."""
        if callee := self.flow.callee(op):
            ports = op.operands + op.results
            for value, alias in zip(ports, self.flow.summaries[callee].aliases, strict=True):
                self.join([value, ports[alias]])
        elif isinstance(op, memref.ViewLike) and sum(map(is_buffer, op.results)) == 1:
            self.join([op.viewed, op.results[0]])
        elif not isinstance(op, RegionFlow | Branching):
            made = op.results + [value for region in op.regions for block in region.blocks for value in block.arguments]
            if made := [value for value in made if is_buffer(value) and (Effect.ALLOCATE, value) not in op.effects()]:
                self.join(op.operands + made)

    def note_origin(self, value: Value, group: AliasGroup) -> None:
        op = value.owner.parent_op if isinstance(value.owner, Block) else value.owner
        assert op is not None
        if value in self.received:
            group.received.add(value)
            group.carriers.add(op)
        elif callee := self.flow.callee(op):
            summary = self.flow.summaries[callee]
            if (owned := summary.owned[value.position]) is not Owned.NEVER:
                group.sources[value] = owned
            group.has_borrowed |= owned is not Owned.ALWAYS
        elif (Effect.ALLOCATE, value) in op.effects() and not isinstance(op, memref.Alloca):
            group.sources[value] = Owned.ALWAYS
        elif not isinstance(op, memref.ViewLike | arith.Select):
            group.has_borrowed = True

    def note_use(self, op: Operation, position: int, group: AliasGroup) -> None:
        if (op, position) in self.sent or isinstance(op, func.Return):
            group.handed_on.append((op, position))
            group.is_returned |= isinstance(op, func.Return)
        elif (Effect.FREE, op.operands[position]) in op.effects():
            group.frees.append(op)
        elif self.lets_escape(op, position):
            group.escapes_at = op

    def lets_escape(self, op: Operation, position: int) -> bool:
        value = op.operands[position]
        if callee := self.flow.callee(op):
            return position in self.flow.summaries[callee].escaping
        if isinstance(op, memref.ExtractAlignedPointerAsIndex):  # harmless if the address is only tested
            return not all(isinstance(user, arith.CmpI | arith.RemUI) for user in op.result.users)
        if isinstance(op, bufferization.ToTensor):
            return op.restrict  # the tensor will live in this very buffer
        if isinstance(op, func.Call | func.CallIndirect | builtin.UnrealizedConversionCast | RegionFlow):
            return True
        return op.is_terminator or escapes_through(op, value) or _is_in_unknown_op(op, value)


def _is_in_unknown_op(op: Operation, value: Value) -> bool:
    """Whether it is in a region of an unknown op, which might run that region later, as async.execute does."""
    for parent in op.ancestors():
        if parent is value.block.parent_op:
            break
        if isinstance(parent, Unregistered):
            return True
    return False
