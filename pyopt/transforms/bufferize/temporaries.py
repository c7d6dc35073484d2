"""Chooses where temporaries are computed, so that they need no buffers of their own.

A *chain* starts with an op that overwrites an empty tensor, and goes on through updates that are each the only user
of the one before. Any tensor of that shape would do as its start, so the best is the one that its end goes into.
"""

from __future__ import annotations

from pyopt.dialects import linalg, scf, shaped, tensor
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.transforms.bufferize.liveness import is_elementwise_access, reads
from pyopt.transforms.bufferize.memrefs import is_tensor

Chains = dict[Value, linalg.Structured]  # for the tensor at the end of each chain, the op at its start


def choose_destinations(root: Operation) -> None:
    chains: Chains = {}
    for op in root.walk():
        if isinstance(op, tensor.Insertion):
            _compute_in_window(op, chains)
        elif isinstance(op, linalg.Structured) and len(op.results) == 1 and not reads(op, len(op.inputs)):
            _compute_on_input(op, chains)
            if _is_empty(op.outputs[0]):
                chains[op.result] = op
        for result in filter(is_tensor, op.results):
            if (earlier := _updated(op, result)) and (first := _start(earlier, op, chains)):
                chains[result] = first


def _compute_in_window(op: tensor.Insertion, chains: Chains) -> None:
    """insert_slice f(empty) into t  →  insert_slice f(extract_slice t) into t"""
    if first := _start(op.source, op, chains):
        _restart_in_slice(first, op)


def _compute_on_input(op: linalg.Structured, chains: Chains) -> None:
    """add ins(f(empty), y) outs(z)  →  add ins(f(z), y) outs(f(z))"""
    output = op.outputs[0]
    for position, value in enumerate(op.inputs):
        first = _start(value, op, chains)
        if first is None or value.type is not output.type or not is_elementwise_access(op, position, len(op.inputs)):
            continue
        if _is_empty(output) or ((unread := _unread_output_slice(op)) and _restart_in_slice(first, unread)):
            _set_output(op, value)
            return


def _start(value: Value, user: Operation, chains: Chains) -> linalg.Structured | None:
    """The first op of the chain that ends in `value`, if `user` can carry it on."""
    place = user.parent_op if isinstance(user, tensor.ParallelInsertSlice) else user
    first = chains.get(value)
    return first if first and place and len(value.users) == 1 and first.block is place.block else None


def _updated(op: Operation, result: Value) -> Value | None:
    if not isinstance(op, scf.CountedLoop):
        return shaped.updated_operand(result)
    init = op.init_args[result.position]
    axes = range(result.type.rank) if isinstance(result.type, TensorType) else ()
    return init if all(shaped.trace(result, axis) == shaped.trace(init, axis) for axis in axes) else None


def _restart_in_slice(first: linalg.Structured, window: shaped.Slice) -> bool:
    """Have a chain start in that slice, if the slice's operands are defined before the chain's first op."""
    needed = [window.whole, *window.offsets, *window.sizes, *window.strides]
    producers = (value.owner for value in needed if value.block is first.block and isinstance(value.owner, Operation))
    if not all(producer.is_before(first) for producer in producers):
        return False
    lists = window.mixed_offsets, window.mixed_sizes, window.mixed_strides
    _set_output(first, Builder(first)(tensor.ExtractSlice.of([window.whole], *lists, result=first.result.type)))
    return True


def _set_output(op: linalg.Structured, value: Value) -> None:
    old, op.outputs = op.outputs[0], [value]
    if isinstance(old.owner, tensor.Empty | tensor.ExtractSlice) and not old.users:
        old.owner.erase()


def _is_empty(value: Value) -> bool:
    whole = value.owner.source if isinstance(value.owner, tensor.ExtractSlice) else value
    return isinstance(whole.owner, tensor.Empty)


def _unread_output_slice(op: linalg.Structured) -> tensor.ExtractSlice | None:
    """The slice that is the op's output, if nothing else reads it or the tensor that it is taken from."""
    output = op.outputs[0]
    if not isinstance(taken := output.owner, tensor.ExtractSlice) or output.uses() != [(op, len(op.inputs))]:
        return None
    is_unread = all(user is taken or isinstance(user, tensor.Insertion | tensor.Dim) for user in taken.source.users)
    return taken if is_unread else None
