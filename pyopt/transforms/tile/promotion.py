"""Promotion: an op works on contiguous copies of its tiles, which suit the caches better than strided views."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyopt.analysis.aliasing import may_alias
from pyopt.analysis.bounds import upper_bound
from pyopt.analysis.padding import Padding, harmless_padding, padding_obstacle
from pyopt.analysis.structured import is_array
from pyopt.dialects import cf, linalg, memref, scf, shaped
from pyopt.ir import Attribute, Builder, Effect, Index, MemRefType, Operation, TensorType, Type, Value, split_indices
from pyopt.rewrite import Refused
from pyopt.transforms.tile.interface import known_sizes


class Storage(NamedTuple):
    """Where a scratch buffer lives."""

    on_stack: bool = False
    alignment: int = shaped.ALIGNMENT
    memory_space: Attribute | None = None


HEAP = Storage()


class Promoted(NamedTuple):
    op: linalg.Structured
    copies: list[Operation]  # into the buffers, and for outputs back again


def scratch_buffer(
    first: Operation, last: Operation, sizes: Sequence[Index], element: Type, storage: Storage = HEAP
) -> Value:
    """A buffer that lasts from one op to another of its block. Loops around them share one where they can."""
    b, whole = Builder(first), [size if (bound := upper_bound(size)) is None else bound for size in sizes]
    while isinstance(loop := first.parent_op, scf.For):
        if any(isinstance(size, Value) and size.is_defined_in(loop) for size in whole):
            break
        first = last = loop
    shape, dynamic = split_indices(whole)
    type = MemRefType(shape, element).replace(memory_space=storage.memory_space)
    kind = memref.Alloca if storage.on_stack else memref.Alloc
    buffer = b.at(first)(kind(dynamic, alignment=storage.alignment, result=type))
    if not storage.on_stack:
        b.after(last).insert(memref.Dealloc(buffer))
    return buffer if whole == list(sizes) else shaped.take_slice(b, buffer, [0] * len(sizes), sizes)


def promote(
    op: Operation, positions: Collection[int], *, full_tiles: Collection[int] = (), storage: Storage = HEAP
) -> Promoted:
    """op(tile)  →  copy(tile, buffer); op(buffer), and for an output also copy(buffer, tile)

    The operands in `full_tiles` are padded to the greatest size that they can have, and the op runs on all of that.
    """
    if not isinstance(op, linalg.Structured):
        raise Refused(op, "it is not a structured op", "promoted")
    for at in positions:
        if not (0 <= at < len(op.operands) and is_array(op.operands[at])):
            raise Refused(op, f"its operand {at} is no tensor or memref", "promoted")
        if _body_interferes(op, at):
            raise Refused(op, f"its body may access operand {at} directly, and would not see the copy", "promoted")
    if storage.alignment <= 0 or storage.alignment.bit_count() != 1:
        raise Refused(op, f"the alignment {storage.alignment} is no power of two", "promoted")
    full = {at: _full_sizes(op.operands[at]) for at in positions if at in full_tiles}
    padding = _padding_for(op, [at for at in full if full[at] != known_sizes(op.operands[at])])

    b, operands, first_output = Builder(op), list(op.operands), len(op.inputs)
    copies: list[Operation] = []
    for at in dict.fromkeys(positions):
        tile = operands[at]
        sizes = shaped.sizes(b, tile)
        if isinstance(tile.type, TensorType):
            copies.append(b.insert(linalg.copy(tile, shaped.allocate(b, TensorType, sizes, tile.type.element))))
            operands[at] = copies[-1].result
            continue
        if at in full:
            whole = [bound or size for bound, size in zip(full[at], sizes, strict=True)]
            operands[at] = scratch_buffer(op, op, whole, tile.type.element, storage)
            _clear(b, operands[at], padding.get(at))
            part = shaped.take_slice(b, operands[at], [0] * len(sizes), sizes)
        else:
            operands[at] = part = scratch_buffer(op, op, sizes, tile.type.element, storage)
        copies.append(b.insert(linalg.copy(tile, part)))
        if at >= first_output:
            copies.append(b.after(op).insert(linalg.copy(part, tile)))
    promoted = b.insert(op.on(operands[:first_output], operands[first_output:]))
    results = [shaped.cast(b, new, old.type) for new, old in zip(promoted.results, op.results, strict=True)]
    op.replace_with(results, promoted)
    return Promoted(promoted, copies)


def _body_interferes(op: linalg.Structured, position: int) -> bool:
    """Whether an op in the body may write a memref operand, or read one that is an output."""
    operand, is_output = op.operands[position], position >= len(op.inputs)
    return isinstance(operand.type, MemRefType) and any(
        (is_output or effect is not Effect.READ) and (buffer is None or may_alias(buffer, operand))
        for inner in op.body.walk()
        if not isinstance(inner, cf.Assert)
        for effect, buffer in inner.effects()
    )


def _full_sizes(operand: Value) -> list[Index | None]:
    return [size and (upper_bound(size) or size) for size in known_sizes(operand)]


def _padding_for(op: linalg.Structured, grown: Collection[int]) -> Padding:
    """What to pad each operand with. Refuses unless all operands that a longer loop indexes grow with it."""
    loops: set[int] = set()
    for at in grown:
        operand = op.operands[at]
        if op.results or not op.maps[at].is_projected_permutation:
            raise Refused(op, f"its operand {at} cannot be a full tile: pad the op instead", "promoted")
        sizes = zip(op.maps[at].projected_dims or (), _full_sizes(operand), known_sizes(operand), strict=True)
        loops |= {loop for loop, full, size in sizes if full != size}
    for at, map in enumerate(op.maps):
        if at not in grown and map.dims & loops:
            raise Refused(op, f"its operand {at} would have to be a full tile too", "promoted")
    padding = harmless_padding(op, loops, {})
    if reason := padding_obstacle(op, loops, padding):
        raise Refused(op, reason, "promoted")
    return padding


def _clear(b: Builder, buffer: Value, element: Attribute | None) -> None:
    if element is not None:
        b.insert(linalg.fill(b.materialize(element), buffer))
