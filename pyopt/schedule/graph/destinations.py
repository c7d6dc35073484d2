"""-compute-in-place: a tensor is computed in the slice where it will be inserted, so that the insertion copies nothing.

%x = op outs(%empty); ...; insert_slice %x into %t   →   %x = op outs(extract_slice %t); insert_slice %x into %t
"""

from __future__ import annotations

from pyopt.analysis import structured
from pyopt.dialects import cf, func, linalg, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped.extents import is_extent
from pyopt.ir import Builder, Operation, TensorType, Value
from pyopt.rewrite import simplify


def compute_in_place(module: Module) -> None:
    """Compute a tensor inside the larger one that it is inserted into, so that padding and concatenating copy nothing.

    The slice becomes the destination of the tensor's first producer. After bufferization the insertion is gone.
    """
    for function in module.walk(func.Func):
        for block in function.region.blocks:
            # The last insertion goes first, so that an inner concatenation can start from the outer one's slice.
            for op in [
                op for op in reversed(block.ops) if isinstance(op, tensor.InsertSlice) and _is_being_assembled(op.dest)
            ]:
                _compute_in_slice(op)
    simplify(module)


def _is_being_assembled(value: Value) -> bool:
    """Whether it is an empty or filled tensor that has had nothing but insertions so far."""
    while isinstance(value.owner, tensor.InsertSlice) and len(value.users) == 1:
        value = value.owner.dest
    if isinstance(filling := value.owner, linalg.Fill) and len(value.users) == 1:
        value = filling.outputs[0]
    return isinstance(value.owner, tensor.Empty)


def _first_writer(value: Value) -> tuple[Operation, int] | None:
    """Follows the value's destinations back to a tensor.empty. Gives the op that uses it, and the operand's number."""
    block = value.block
    while isinstance(op := value.owner, linalg.Structured | tensor.InsertSlice) and op.parent is block:
        position = op.tied_position(value)
        value = op.operands[position]
        if isinstance(value.owner, tensor.Empty):
            return op, position
        if len(value.users) > 1:
            break
    return None


def _compute_in_slice(op: tensor.InsertSlice) -> None:
    if isinstance(empty := op.dest.owner, tensor.Empty) and len(op.dest.users) > 1:  # it must be a buffer of its own
        op.set_operand(1, Builder(op).insert(empty.clone()).result)
    start = _first_writer(op.source) if op.source.block is op.parent else None
    moving = _to_move_before(start[0], op.operands[1:]) if start else None
    if start is None or moving is None or _would_skip_a_check(start[0], [*moving, op]):
        # A copy cannot be avoided. A linalg.copy becomes a tiled kernel, whereas the bufferizer's would be plain loops.
        b = Builder(op)
        copy = b.insert(linalg.copy(op.source, shaped.allocate_as(b, op.source.type, shaped.sizes(b, op.source))))
        op.set_operand(0, copy.result)
        start, moving = (copy, 1), []
    first, position = start
    for other in moving:
        other.move_before(first)
    window = op.mixed_offsets, op.mixed_sizes, op.mixed_strides
    part = Builder(first).insert(tensor.ExtractSlice.of([op.dest], *window, result=op.source.type))
    first.set_operand(position, part.result)


def _to_move_before(place: Operation, values: list[Value]) -> list[Operation] | None:
    """The ops that would have to move up for these values to be ready, if they are all cheap and safe to move."""
    found: dict[Operation, None] = {}
    pending = list(values)
    while pending:
        op = pending.pop().owner
        if isinstance(op, Operation) and op.parent is place.parent and op not in found and not op.is_before(place):
            if op is place or not _is_cheap(op):
                return None
            found[op] = None
            pending += op.operands + op.captured_values()
    return sorted(found, key=lambda op: op.order)


def _would_skip_a_check(place: Operation, ops: list[Operation]) -> bool:
    """Whether moving the ops to `place` would put a slice ahead of an assertion that may keep it in bounds."""
    unsure = [op for op in ops if isinstance(op, tensor.InsertSlice | tensor.ExtractSlice) and not _is_in_bounds(op)]
    passed: Operation | None = place
    while unsure and passed and passed is not unsure[-1]:
        if passed.walk(cf.Assert):
            return True
        passed = passed.next
    return False


def _is_in_bounds(op: tensor.InsertSlice | tensor.ExtractSlice) -> bool:
    """Whether in each dimension the slice is either the whole extent, or static and so checked by the verifier."""
    whole = op.dest if isinstance(op, tensor.InsertSlice) else op.source
    for dim, (offset, size, stride) in enumerate(zip(op.mixed_offsets, op.mixed_sizes, op.mixed_strides, strict=True)):
        is_static = all(isinstance(number, int) for number in (offset, size, stride, whole.type.shape[dim]))
        if not is_static and not (offset == 0 and stride == 1 and is_extent(size, whole, dim)):
            return False
    return True


def _is_cheap(op: Operation) -> bool:
    """Whether it only sets up a tensor or computes a size. A division does not count: an assertion may guard it."""
    if isinstance(op, linalg.Structured):
        return structured.only_copies(op) and bool(op.results)
    if any(isinstance(result.type, TensorType) for result in op.results):
        return isinstance(op, tensor.Empty | shaped.Slice | shaped.Regroup)
    return not op.regions and not op.effects() and not op.can_trap()
