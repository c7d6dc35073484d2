"""Tensors that flow through loops and branches.

If a loop updates a tensor in place, or all branches leave it in the same place, no value needs to carry it: the
iter_arg or result is dropped. Any other tensor's buffer is handed over to the block argument or result that the tensor
becomes, whose block then owns it.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from pyopt.dialects import affine, cf, scf, shaped, tensor, vector
from pyopt.ir import Block, Builder, Operation, Value
from pyopt.ir.interfaces.flow import RunsOnce
from pyopt.rewrite import Rules
from pyopt.transforms.bufferize import memrefs
from pyopt.transforms.bufferize.memrefs import is_tensor
from pyopt.transforms.bufferize.places import Place
from pyopt.transforms.bufferize.walk import Bufferizer

RULES = Rules()


def _without(values: Sequence[Value], positions: Container[int]) -> list[Value]:
    return [value for position, value in enumerate(values) if position not in positions]


def _terminators(op: Operation) -> list[Operation]:
    """The terminators that give the op its results."""
    return [block.terminator for region in op.regions for block in region.blocks if not block.terminator.successors]


# Which carried tensors are updated in place.


def _origin(value: Value, block: Block, state: Bufferizer) -> Value:
    """Follow a chain of updates back to its start, or until it leaves the ops of `block`."""
    while value.block is block and isinstance(op := value.owner, Operation):
        if value not in state.origins:
            state.origins[value] = _updated(op, value, state)
        if (earlier := state.origins[value]) is None:
            break
        value = earlier
    return value


def _updated(op: Operation, result: Value, state: Bufferizer) -> Value | None:
    """The tensor that this result is an update of, if there is one."""
    if isinstance(op, tensor.Cast):
        return op.source
    if isinstance(op, scf.CountedLoop):
        return op.init_args[result.position] if _is_updated_in_place(op, result.position, state) else None
    if isinstance(op, RunsOnce | vector.Mask) and _terminators(op):
        first, *others = (_origin(end.operands[result.position], end.block, state) for end in _terminators(op))
        return first if all(other is first for other in others) and not first.is_defined_in(op) else None
    return shaped.updated_operand(result)


def _is_updated_in_place(loop: scf.CountedLoop, number: int, state: Bufferizer) -> bool:
    argument = loop.iter_args[number]
    return is_tensor(argument) and _origin(loop.body.terminator.operands[number], loop.body, state) is argument


def _start_in_place(op: Operation, position: int, result: Value, state: Bufferizer) -> Place:
    """The place in which a loop updates one of its carried tensors: that of the initial value, or a copy."""
    init = op.operands[position]
    # An empty tensor may also be used inside the loop. It has no elements to copy, so a second buffer is cheap.
    place = (
        state.duplicate(init, op) if init in state.unspecified and len(init.users) > 1 else state.write(op, position)
    )
    state.assign(result, place)
    return place


# Loops.


@RULES.on(scf.CountedLoop)
def bufferize_for(op: scf.CountedLoop, state: Bufferizer) -> None:
    """for iter_args(%t = %init) { yield update(%t) }  →  for { update(buffer of %init) }"""
    first, body = len(op.operands) - len(op.init_args), op.body
    in_place = [number for number in range(len(op.results)) if _is_updated_in_place(op, number, state)]
    outer = {number: _start_in_place(op, first + number, op.results[number], state) for number in in_place}
    inner = {number: state.borrow(place.memref, body, writable=True) for number, place in outer.items()}
    op.init_args = [state.hand_over(value, op) for value in _without(op.init_args, in_place)]
    op.results = _without(op.results, in_place)
    state.own_all(op.results, op.block)
    for number, place in inner.items():
        state.assign(op.iter_args[number], place)
    body.arguments[1:] = _without(op.iter_args, in_place)

    def finish(end: Operation) -> None:
        yielded = end.operands
        end.set_operands([state.hand_over(value, end) for value in _without(yielded, in_place)])
        for number, place in inner.items():
            if state.place(yielded[number]) is not place:  # some update had to be made in a copy
                memrefs.copy(state.b, state.place(yielded[number]).memref, place.memref)

    state.visit_regions(op, finish=finish)


@RULES.on(scf.Forall)
def bufferize_forall(op: scf.Forall, state: Bufferizer) -> None:
    """forall shared_outs(%t = %init)  →  forall on the buffer of %init"""
    first = len(op.operands) - len(op.results)
    places = [_start_in_place(op, first + number, result, state) for number, result in enumerate(op.results)]

    def assign_arguments(body: Block) -> None:
        for argument, place in zip(op.shared_args, places, strict=True):
            state.assign(argument, state.borrow(place.memref, body, writable=True))
        body.arguments = op.induction_variables

    op.shared_outs, op.results = [], []
    state.visit_regions(op, assign_arguments)


@RULES.on(scf.While, scf.Condition, scf.Parallel, scf.Reduce, scf.ReduceReturn, cf.Branch, scf.Yield, affine.Yield)
def hand_over_operands(op: Operation, state: Bufferizer) -> None:
    """The general case: the buffer of every tensor operand is passed on, together with its ownership."""
    op.set_operands([state.hand_over(value, op) for value in op.operands])
    state.own_all(op.results, op.block)
    state.visit_regions(op)


# Branches.


@RULES.on(RunsOnce)
def bufferize_branches(op: Operation, state: Bufferizer) -> None:
    """A result that every branch leaves in one place has that place. For any other, the branches yield buffers."""
    ends: list[Operation] = []
    state.visit_regions(op, finish=ends.append, free=False)
    in_place = {}
    for number, result in enumerate(op.results):
        places = {state.place(end.operands[number]) for end in ends if is_tensor(result)}
        if len(places) == 1 and not (place := places.pop()).memref.is_defined_in(op):
            in_place[number] = place
    for end in ends:
        state.b = Builder(end)
        end.set_operands([state.hand_over(value, end) for value in _without(end.operands, in_place)])
    for region in op.regions:
        state.free(region)
    for number, place in in_place.items():
        state.assign(op.results[number], place)
    op.results = _without(op.results, in_place)
    state.own_all(op.results, op.block)
