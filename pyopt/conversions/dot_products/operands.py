"""The inputs of a widening matrix product, as the flat registers that dot-product instructions take."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from pyopt.dialects import affine, arith, memref, shaped, vector
from pyopt.ir import Builder, IntegerType, MemRefType, Operation, Type, Value, VectorType, as_int, i1
from pyopt.ir.affine import dims

SCALABLE = frozenset({0})


def register_type(length: int, element: Type, is_scalable: bool = False) -> VectorType:
    return VectorType((length,), element, SCALABLE if is_scalable else frozenset())


def bitcast(b: Builder, row: Value, element: IntegerType) -> Value:
    length = row.type.size * row.type.element.width // element.width
    return b(vector.BitCast(row, result=row.type.replace(shape=(length,), element=element)))


def part_of(b: Builder, row: Value, start: int, length: int) -> Value:
    """Some lanes of a 1-D vector; zeros past its end. For a scalable one, both numbers are times vscale."""
    size = row.type.size
    if start == 0 and length == size:
        return row
    if row.type.scalable:
        return b(vector.ScalableExtract(row, pos=start, result=row.type.replace(shape=(length,))))
    lanes = tuple(min(lane, size) for lane in range(start, start + length))
    return b(vector.Shuffle(row, b.constant(0, row.type), mask=lanes))


def joined(b: Builder, parts: Sequence[Value]) -> Value:
    """1-D vectors of one type, end to end."""
    if len(parts) == 1:
        return parts[0]
    type = parts[0].type
    whole = b.constant(0, type.replace(shape=(type.size * len(parts),)))
    for at, part in enumerate(parts):
        if type.scalable:
            whole = b(vector.ScalableInsert(part, whole, pos=at * type.size))
        else:
            whole = b(vector.InsertStridedSlice(part, whole, offsets=(at * type.size,), strides=(1,)))
    return whole


class NarrowInput:
    """One input, before it was widened: `count` lines (rows of A, or columns of B) of `depth` integers each."""

    def __init__(self, b: Builder, operand: Value, depth_dim: int) -> None:
        widening = operand.owner if isinstance(operand.owner, arith.ExtSI | arith.ExtUI) else None
        self.b, self.value = b, widening.source if widening else operand
        self.is_unsigned = isinstance(widening, arith.ExtUI)
        type = self.value.type
        self.element, self.depth, self.is_scalable = type.element, type.shape[depth_dim], bool(type.scalable)
        self.count = type.size // self.depth
        self.is_transposed = depth_dim < type.rank - 1
        self._registers: dict[tuple[int, int, int, int], Value] = {}

    def can_give(self, group: int) -> bool:
        """Whether `register` can be built. A scalable vector cannot be taken apart along its first dimension."""
        return not self.is_scalable or self.is_transposed or self._contiguous_read(2, group) is not None

    def register(self, first: int, count: int, start: int, group: int) -> Value:
        """A register with `group` integers from `start` on, of each of `count` lines in turn. Zeros fill any gaps."""
        key = first, count, start, group
        if key not in self._registers:
            read = self._contiguous_read(count, group) if first + count <= self.count else None
            self._registers[key] = self._load(read, first, count) if read else self._shuffle(*key)
        return self._registers[key]

    def _shuffle(self, first: int, count: int, start: int, group: int) -> Value:
        b = self.b
        if self.is_transposed:
            zeros = register_type(self.count, self.element, self.is_scalable)
            rows = [self._row(k) if k < self.depth else b.constant(0, zeros) for k in range(start, start + group)]
            return part_of(b, _interleaved(b, rows), first * group, count * group)
        zeros = register_type(self.depth, self.element)
        lines = [self._row(n) if n < self.count else b.constant(0, zeros) for n in range(first, first + count)]
        return joined(b, [part_of(b, line, start, group) for line in lines])

    def _row(self, position: int) -> Value:
        if self.value.type.rank == 1:
            return self.value
        return self.b(vector.Extract(self.value, static_position=(position,)))

    def _contiguous_read(self, count: int, group: int) -> vector.TransferRead | None:
        """The read that gave this input, if `count` of its lines lie end to end in memory."""
        read = self.value.owner
        if not isinstance(read, vector.TransferRead) or self.is_transposed or self.depth != group:
            return None
        type = read.base.type
        if not isinstance(type, MemRefType) or not type.strided or read.is_masked or not all(read.provably_in_bounds):
            return None
        if read.base_dims[-1] != type.rank - 1 or type.strided.strides[-1] != 1 or None in read.base_dims:
            return None
        has_no_gaps = type.rank > 1 and type.shape[-1] == type.strided.strides[-2] == group
        if count > 1 and not (read.base_dims[0] == type.rank - 2 and has_no_gaps):
            return None
        mask = read.mask and read.mask.owner
        # Lanes that the mask turns off are loaded as zero.
        is_prefix = isinstance(mask, vector.CreateMask) and as_int(mask.values[-1]) == group
        return read if not mask or (self.is_scalable and is_prefix and as_int(read.padding) == 0) else None

    def _load(self, read: vector.TransferRead, first: int, count: int) -> Value:
        """Load `count` lines from memory again, at the place of the transfer_read that read them all."""
        b, type = self.b.at(read), register_type(count * self.depth, self.element, self.is_scalable)
        indices, (d0, d1, d2) = list(read.indices), dims(3)
        skipped = affine.apply(b, d0 * first, [b(vector.VectorScale()) if self.is_scalable else 1])
        if count == 1:
            dim = read.base_dims[0] or 0
            indices[dim] = b.index(affine.apply(b, d0 + d1, [indices[dim], skipped]))
            return b(vector.Load(read.base, indices, result=type))
        indices[-2:] = [b.index(affine.apply(b, (d0 + d2) * self.depth + d1, [*indices[-2:], skipped]))]
        if not read.mask:
            return b(vector.Load(self._flat_base, indices, result=type))
        assert isinstance(read.mask.owner, Operation)
        left = affine.apply(b, (d0 - d1) * self.depth, [read.mask.owner.operands[0], skipped])
        mask = b(vector.CreateMask([b.index(left)], result=type.replace(element=i1)))
        return b(vector.MaskedLoad(self._flat_base, indices, mask, b.constant(0, type)))

    @cached_property
    def _flat_base(self) -> Value:
        read = self.value.owner
        assert isinstance(read, vector.TransferRead)
        rank = read.base.type.rank
        groups = shaped.groups_around(range(rank - 1), rank)
        return self.b.at(read)(memref.CollapseShape(read.base, reassociation=groups))


def _interleaved(b: Builder, rows: Sequence[Value]) -> Value:
    """The first lane of each row, then the second of each, and so on."""
    if len(rows) == 1:
        return rows[0]
    return b(vector.Interleave(_interleaved(b, rows[::2]), _interleaved(b, rows[1::2])))
