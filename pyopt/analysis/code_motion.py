"""How far an op may be moved: up to the definitions of its operands, and down while the tensors that it reads last.

A tensor is a value, so normally it can be read at any time. There are two exceptions. After `to_tensor restrict` the
tensor lives in a buffer of the program's, which the program may overwrite or free once it has read the tensor. And
`dealloc_tensor` frees a tensor outright. Where either op occurs, no read may move down past a write or a free.
"""

from __future__ import annotations

from pyopt.dialects import bufferization, cf, func, tensor
from pyopt.ir import Effect, Operation, Value
from pyopt.ir.constraints import ANY_TENSOR


def is_defined_before(value: Value, op: Operation) -> bool:
    """Whether the value is defined earlier in the op's block, or in a block around it."""
    place = op.ancestor_in(value.block)
    return place is not None and (not isinstance(value.owner, Operation) or value.owner.is_before(place))


def tensors_may_change(root: Operation) -> bool:
    """Whether `to_tensor restrict` or `dealloc_tensor` occurs within `root`."""
    return any(
        isinstance(op, bufferization.DeallocTensor) or (isinstance(op, bufferization.ToTensor) and op.restrict)
        for op in root.walk()
    )


def may_move_down(op: Operation, place: Operation) -> bool:
    """Whether the op would read the same elements if it ran in or just before `place`, which comes later."""
    if not any(map(_may_be_in_buffer, op.operands + op.captured_values())):
        return True
    last, passed = place.ancestor_in(op.block), op.next
    while passed and not _may_write(passed):
        if passed is last:
            return True
        passed = passed.next
    return not tensors_may_change(op.enclosing(func.Function) or [*op.ancestors()][-1])


def segments_between_writes(root: Operation) -> list[list[Operation]]:
    """Cut each block within `root` after each op that may change a tensor. A read may move freely in its segment."""
    may_change = tensors_may_change(root)
    segments: list[list[Operation]] = []
    for block in (block for op in root.walk() for region in op.regions for block in region.blocks):
        segments.append([])
        for op in block:
            segments[-1].append(op)
            if may_change and _may_write(op):
                segments.append([])
    return [segment for segment in segments if segment]


def _may_be_in_buffer(value: Value) -> bool:
    return ANY_TENSOR.accepts(value.type) and value.constant is None and not isinstance(value.owner, tensor.Empty)


def _may_write(op: Operation) -> bool:
    effects = (effect for inner in op.walk() if not isinstance(inner, cf.Assert) for effect, _ in inner.effects())
    return any(effect in (Effect.WRITE, Effect.FREE, Effect.UNKNOWN) for effect in effects)
