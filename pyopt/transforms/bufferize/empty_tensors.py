"""Computing a tensor in the place where it ends up, so that it needs no buffer of its own."""

from __future__ import annotations

from pyopt.analysis.code_motion import is_defined_before
from pyopt.dialects import bufferization, shaped, tensor
from pyopt.ir import Builder, Effect, Operation, Value
from pyopt.ir.interfaces.destination import DestinationStyle
from pyopt.ir.interfaces.flow import Use
from pyopt.ir.interfaces.loops import CountedLoop
from pyopt.rewrite import Refused, is_masked, refusals_as

WriteToDestination = tensor.Insertion | bufferization.MaterializeInDestination
MAX_OPS_BETWEEN = 1000  # that are checked for accesses to a memref, which keeps long blocks linear


def eliminate_empty_tensors(root: Operation) -> None:
    """Start each computation that begins with tensor.empty in the slice or buffer that its result is put into.

    -one-shot-bufferize then needs neither an allocation nor a copy for it.
    """
    for op in root.walk():
        if isinstance(op, WriteToDestination):
            with refusals_as("remark"):
                compute_in_destination(op)


def compute_in_destination(op: WriteToDestination) -> Value | None:
    """insert_slice f(empty) into t  →  insert_slice f(extract_slice t) into t

    Gives what stands for the empty tensor now, or None if the source does not start from one.
    """
    if (start := _empty_start(op)) is None:
        return None
    first, position = start
    empty, b = first.operands[position], Builder(first)
    if not all(is_defined_before(value, first) for value in op.operands[1:]):
        raise Refused(op, "its destination is defined after the work on its source begins", "computed in place")
    if isinstance(op, tensor.Insertion):
        lists = op.mixed_offsets, op.mixed_sizes, op.mixed_strides
        place = b(tensor.ExtractSlice.of([op.dest], *lists, result=op.source.type))
    elif not op.fills_buffer:
        place = op.dest
    elif op.restrict and _no_access_between(first, op):
        place = b.insert(bufferization.ToTensor(op.dest, restrict=True, writable=True)).result
        op.restrict = False  # only one op may promise that
    else:
        raise Refused(op, "something else may use its destination in the meantime", "computed in place")
    first.set_operand(position, shaped.cast(b, place, empty.type))
    if not empty.users and isinstance(empty.owner, Operation):
        empty.owner.erase()
    return place


def _empty_start(op: WriteToDestination) -> Use | None:
    """The use of a tensor.empty from which a chain of updates, each the only user of the last, leads to the op."""
    use: Use = (op, 0)
    while True:
        user, position = use
        value = user.operands[position]
        if isinstance(producer := value.owner, tensor.Empty):
            return use if user is not op and not is_masked(user) else None
        if len(value.users) > 1:
            return None
        if isinstance(producer, DestinationStyle):
            use = producer, producer.tied_position(value)
        elif isinstance(producer, CountedLoop) and value.type.is_static:
            use = producer.channels()[value.position].sources[0]
        else:
            return None


def _no_access_between(first: Operation, last: Operation) -> bool:
    """Whether no op from one up to the other touches memory."""
    op: Operation | None = first
    for _ in range(MAX_OPS_BETWEEN):
        if op is None or op is last or any(effect is not Effect.ALLOCATE for effect, _ in op.all_effects()):
            break
        op = op.next
    return op is last
