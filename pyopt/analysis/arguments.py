"""What a function demands of its arguments: which it may write or free, and which of their extents must agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from pyopt.analysis.calls import callee_of
from pyopt.analysis.equivalence import EquivalenceClasses
from pyopt.analysis.extent_rules import ArgumentAxis, ExtentRules, SharedExtent, SlidingWindow
from pyopt.analysis.structured import is_array
from pyopt.dialects import bufferization, func, linalg, memref, scf, shaped, tensor
from pyopt.ir import (
    Block,
    Effect,
    Operation,
    Symbols,
    Value,
    as_int,
    join_indices,
)
from pyopt.ir.affine import Dim, Expr
from pyopt.ir.constraints import ANY_MEMREF
from pyopt.ir.interfaces.effects import escapes_through
from pyopt.ir.interfaces.flow import RegionFlow

MAX_CALLS = 64  # how many calls are looked into, which bounds the cost of recursion and of wide call trees
# Marks a function whose loops were changed in a way that is right only if no buffer is passed to it twice.
DISTINCT_ARGUMENTS = "pyopt.distinct_arguments"


def written_arguments(function: func.Function) -> set[int]:
    """The positions of the memrefs that it may write, itself or through the functions that it calls."""
    return _arguments_with(function, {Effect.WRITE, Effect.UNKNOWN})


def freed_arguments(function: func.Function) -> set[int]:
    return _arguments_with(function, {Effect.FREE})


def _arguments_with(function: func.Function, effects: set[Effect]) -> set[int]:
    symbols = Symbols()
    buffers = [argument for argument in function.body.arguments if ANY_MEMREF.accepts(argument.type)]
    return {buffer.position for buffer in buffers if effects & _effects_on(buffer, symbols)}


def _effects_on(buffer: Value, symbols: Symbols) -> set[Effect]:
    """All that may happen to the buffer, through any value that may alias it."""
    effects: set[Effect] = set()
    aliases, pending = {buffer}, [buffer]
    calls: dict[Operation | None, list[Operation]] = defaultdict(list)  # by callee: the calls that pass it
    returned: dict[Operation | None, set[int]] = defaultdict(set)  # by callee: the results that it may become
    while pending:
        value = pending.pop()
        for op, position in value.uses():
            if callee := _defined_callee(op, symbols):
                calls[callee].append(op)
                reached = [callee.body.arguments[position], *(op.results[at] for at in returned[callee])]
            elif isinstance(op, func.Return):
                returned[op.parent_op].add(position)
                reached = [call.results[position] for call in calls[op.parent_op]]
            else:
                effects.update(_own_effects(op, value, symbols))
                reached = list(_receivers(op, value))
            fresh = {other for other in reached if ANY_MEMREF.accepts(other.type)} - aliases
            aliases |= fresh
            pending += fresh
    return effects


def _defined_callee(op: Operation, symbols: Symbols) -> func.Func | None:
    callee = callee_of(op, symbols)
    return callee if callee and not callee.is_declaration else None


def _own_effects(op: Operation, buffer: Value, symbols: Symbols) -> list[Effect]:
    if (callee := callee_of(op, symbols)) and callee.only_reads_arguments:
        return [Effect.READ]
    if isinstance(op, bufferization.ToTensor) and op.writable:
        return [Effect.WRITE]
    if isinstance(op, memref.ExtractAlignedPointerAsIndex) or escapes_through(op, buffer):
        return [Effect.UNKNOWN]  # it goes where we cannot follow
    return [effect for effect, value in op.effects() if value in (buffer, None)]


def _receivers(op: Operation, buffer: Value) -> Iterator[Value]:
    """The values that the op may hand the buffer on to. Control flow keeps its type."""
    parent = op.parent_op if op.is_terminator else op
    if not op.is_terminator and not op.regions:
        yield from (result for result in op.results if (Effect.ALLOCATE, result) not in op.effects())
    elif op.successors:
        for block, values in zip(op.successors, op.successor_operands(), strict=True):
            yield from (argument for argument, value in zip(block.arguments, values, strict=True) if value is buffer)
    elif parent and not isinstance(parent, func.Function):
        arguments = [argument for region in parent.regions for block in region.blocks for argument in block.arguments]
        yield from (value for value in arguments + parent.results if value.type is buffer.type)


def extent_rules(function: func.Function) -> ExtentRules:
    """The conditions that the function's ops put on the extents of its arguments.

    Ops in branches are left out, since a branch may be there just to tell shapes apart.
    """
    facts = _EqualExtents()
    facts.follow(function.body, 0)
    leader = facts.classes.leader
    groups: dict[Hashable, list[ArgumentAxis]] = {}
    for argument in filter(is_array, function.body.arguments):
        for dim, extent in enumerate(argument.type.shape):
            if extent is None:
                groups.setdefault(leader((0, argument, dim)), []).append(ArgumentAxis(argument.position, dim))
    shared = [SharedExtent(tuple(axes), root if isinstance(root, int) else None) for root, axes in groups.items()]
    windows = []
    for indexed, subscript, loops in facts.windows:
        roots = list(map(leader, loops))
        known = [root if isinstance(root, int) else groups[root][0] for root in roots if _is_known(root, groups)]
        if (axes := groups.get(leader(indexed))) and len(known) == len(loops):
            windows.append(SlidingWindow(axes[0], subscript, tuple(known)))
    return ExtentRules([group for group in shared if len(group.axes) > 1 or group.fixed is not None], windows)


def _is_known(root: Hashable, groups: dict[Hashable, list[ArgumentAxis]]) -> bool:
    """Whether the leader of a class is a number, or the class has an extent of an argument in it."""
    return isinstance(root, int) or root in groups


class _EqualExtents:
    """Finds the extents that must be equal.

    An extent is a number, or else one of the keys (call, index value), (call, array, dim) and (call, op, loop). `call`
    numbers the calls that have been followed, so that two calls of one function may have different extents.
    """

    def __init__(self) -> None:
        self.classes = EquivalenceClasses[Hashable]()  # a class that has a number is led by it
        self.windows: list[tuple[Hashable, Expr, list[Hashable]]] = []
        self.symbols, self.calls = Symbols(), 0

    def join(self, first: Sequence[Hashable], second: Sequence[Hashable]) -> None:
        for a, b in zip(first, second, strict=False):  # an unranked array has no extents to join
            a, b = self.classes.leader(a), self.classes.leader(b)
            if not isinstance(a, int):
                self.classes.merge(a, into=b)
            elif not isinstance(b, int):
                self.classes.merge(b, into=a)

    def follow(self, block: Block, call: int) -> None:
        for op in block:
            if isinstance(op, linalg.Structured):
                self._structured(op, call)
            elif isinstance(op, shaped.Dim) and (dim := as_int(op.operands[1])) is not None:
                self.join(_extents(op.result, call), _extents(op.operands[0], call)[dim:])
            elif isinstance(op, tensor.Empty | memref.Alloc | memref.Alloca):
                sizes = join_indices(op.result.type.shape, op.operands)
                self.join(_extents(op.result, call), [n if isinstance(n, int) else _extents(n, call)[0] for n in sizes])
            elif op.is_elementwise or isinstance(op, _SAME_SHAPE_OPS):
                arrays = list(filter(is_array, op.operands + op.results))
                for array in arrays[1:]:
                    self.join(_extents(array, call), _extents(arrays[0], call))
            elif isinstance(op, RegionFlow) and not isinstance(op, scf.Choice):
                self.follow(op.regions[0].entry, call)
            elif (callee := _defined_callee(op, self.symbols)) and self.calls < MAX_CALLS:
                self._call(op, callee, call)

    def _structured(self, op: linalg.Structured, call: int) -> None:
        loops: list[Hashable] = [(call, op, loop) for loop in range(len(op.iterators))]
        for operand, map in zip(op.operands, op.maps, strict=True):
            for extent, subscript in zip(_extents(operand, call), map.results, strict=False):
                if isinstance(subscript, Dim):
                    self.join([extent], [loops[subscript.position]])
                else:
                    self.windows.append((extent, subscript, loops))
        for result, output in zip(op.results, op.outputs, strict=False):
            self.join(_extents(result, call), _extents(output, call))

    def _call(self, op: Operation, callee: func.Func, outer: int) -> None:
        self.calls = inner = self.calls + 1
        self.follow(callee.body, inner)
        returned = callee.body.terminator.operands if len(callee.region.blocks) == 1 else []
        for given, received in zip(op.operands + op.results, callee.body.arguments + returned, strict=False):
            self.join(_extents(given, outer), _extents(received, inner))


_SAME_SHAPE_OPS = (
    shaped.Cast,
    memref.Copy,
    memref.AssumeAlignment,
    bufferization.ToTensor,
    bufferization.ToBuffer,
    bufferization.MaterializeInDestination,
    linalg.Softmax,
)


def _extents(value: Value, call: int) -> list[Hashable]:
    """The extents of an array. For an index, just itself, since it may be used as an extent."""
    if is_array(value):
        return [(call, value, dim) if extent is None else extent for dim, extent in enumerate(value.type.shape)]
    if hasattr(value.type, "element"):
        return []
    return [(call, value) if (number := as_int(value)) is None else number]
