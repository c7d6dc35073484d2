"""Lowers transfers on memrefs to a load or store for each row, with the rows in the order of memory."""

from __future__ import annotations

from functools import cached_property

from pyopt.conversions.vector.rows import (
    Offsets,
    Position,
    Rows,
    assemble,
    extract,
    length_of,
    positions,
    row_positions,
    row_type,
    splat,
    transposed,
)
from pyopt.dialects import arith, memref, scf, shaped, ub, vector
from pyopt.dialects.vector.memory import has_contiguous_rows
from pyopt.ir import AffineMap, Builder, Index, MemRefType, Value, VectorType, i1, index
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


def intersect(b: Builder, first: Value, second: Value | None) -> Value:
    return b(arith.AndI(first, second)) if second else first


def is_on_scalars(op: vector.Transfer) -> bool:
    """Whether the base is a memref of the vector's elements."""
    return isinstance(op.base.type, MemRefType) and op.base.type.element is op.vector_type.element


def dims_in_memory_order(op: vector.Transfer) -> list[int]:
    """The vector's dimensions that are not broadcast, from the outermost in the base to the innermost."""
    along = {base_dim: dim for dim, base_dim in enumerate(op.base_dims) if base_dim is not None}
    return [along[base_dim] for base_dim in sorted(along)]


def in_vector_order(b: Builder, op: vector.Transfer, value: Value, order: list[int] | None = None) -> Value:
    """Transpose and broadcast a value that has the transfer's dimensions in this order, or in that of memory."""
    order = dims_in_memory_order(op) if order is None else order
    axes, type = vector.axes_of(op.vector_type), op.vector_type.replace(element=value.type.element)
    if not order:
        return splat(b, extract(b, value, 0), type)
    value = transposed(b, value, [order.index(dim) for dim in sorted(order)])
    narrow = [axis if dim in order else vector.Axis(1) for dim, axis in enumerate(axes)][min(order) :]
    return splat(b, b(vector.ShapeCast(value, result=vector.vector_of(narrow, type.element))), type)


class MemoryRows:
    """A transfer's elements as they lie in memory: a vector without broadcast dimensions, accessed row by row."""

    def __init__(self, b: Builder, op: vector.Transfer) -> None:
        self.b, self.op = b, op
        axes = vector.axes_of(op.vector_type)
        self.order = sorted(
            dims_in_memory_order(op), key=lambda dim: axes[dim].is_scalable
        )  # only rows can be scalable
        self.base_dims = [base_dim for dim in self.order if (base_dim := op.base_dims[dim]) is not None]
        self.type = vector.vector_of([axes[dim] for dim in self.order] or [vector.Axis(1)], op.vector_type.element)
        self.row_type = row_type(self.type)
        self.offsets = Offsets(b, op.indices)
        self.is_single = self.row_type is VectorType((1,), self.type.element)
        runs_last = self.base_dims[-1:] == [op.base.type.rank - 1]
        self.is_contiguous = self.is_single or (runs_last and has_contiguous_rows(op.base.type))

    def load(self, position: Position) -> Value:
        b, base, indices = self.b, self.op.base, self.offsets.moved(self.base_dims, position)
        mask = self._mask_at(position)
        if not self.is_contiguous:
            return b(vector.Gather(*self._strided(indices, mask), self._padding))
        if mask:
            return b(vector.MaskedLoad(base, indices, mask, self._padding))
        if self.is_single:
            return splat(b, b(memref.Load(base, indices)), self.row_type)
        return b(vector.Load(base, indices, result=self.row_type))

    def store(self, position: Position, row: Value) -> None:
        b, base, indices = self.b, self.op.base, self.offsets.moved(self.base_dims, position)
        mask = self._mask_at(position)
        if not self.is_contiguous:
            b.insert(vector.Scatter(*self._strided(indices, mask), row))
        elif mask:
            b.insert(vector.MaskedStore(base, indices, mask, row))
        elif self.is_single:
            b.insert(memref.Store(extract(b, row, 0), base, indices))
        else:
            b.insert(vector.Store(row, base, indices))

    def _mask_at(self, position: Position) -> Value | None:
        mask = None
        for rows in self._masks:
            if not vector.is_all_true(rows[position]):
                mask = intersect(self.b, rows[position], mask)
        return mask

    @cached_property
    def _masks(self) -> list[Rows]:
        """The op's own mask, and one that keeps the transfer within the base."""
        b, op, masks = self.b, self.op, []
        if op.mask:
            masks.append(transposed(b, op.mask, [dims_in_memory_order(op).index(dim) for dim in self.order] or [0]))
        if not all(in_bounds := op.provably_in_bounds):
            dims = zip(self.order, self.base_dims, vector.axes_of(self.type), strict=True)
            bounds = [length_of(b, axis) if in_bounds[dim] else _room(b, op, base_dim) for dim, base_dim, axis in dims]
            masks.append(b(vector.CreateMask(b.indices(bounds), result=vector.mask_type(self.type))))
        return [Rows(b, mask) for mask in masks]

    @cached_property
    def _padding(self) -> Value:
        assert isinstance(self.op, vector.TransferRead)
        return splat(self.b, self.op.padding, self.row_type)

    @cached_property
    def _view_order(self) -> list[int]:
        return sorted(range(self.op.base.type.rank), key=lambda dim: dim == self.base_dims[-1])

    @cached_property
    def _view(self) -> Value:
        """The base with the dimension of the rows last, since that is the one that a gather steps along."""
        order = AffineMap.projection(len(self._view_order), self._view_order)
        return self.op.base if order.is_identity else self.b(memref.Transpose(self.op.base, permutation=order))

    def _strided(self, indices: list[Value], mask: Value | None) -> tuple[Value, list[Value], Value, Value]:
        """The first operands of a gather or a scatter."""
        steps = self.b(vector.Step(result=self.row_type.replace(element=index)))
        mask = mask or self.b.constant(1, vector.mask_type(self.row_type))
        return self._view, [indices[dim] for dim in self._view_order], steps, mask


def _room(b: Builder, op: vector.Transfer, base_dim: int) -> Index:
    """How many elements lie between the start of the transfer and the edge of the base."""
    return b(arith.SubI(b.index(shaped.dim(b, op.base, base_dim)), op.indices[base_dim]))


@RULES.on(vector.TransferRead)
def read_rows(op: vector.TransferRead, b: Builder) -> Outcome:
    """transfer_read  →  a load for each row, then a transpose and a broadcast"""
    if not is_on_scalars(op):
        return None
    rows = MemoryRows(b, op)
    return in_vector_order(b, op, assemble(b, rows.type, rows.load), rows.order)


@RULES.on(vector.TransferWrite)
def write_rows(op: vector.TransferWrite, b: Builder) -> Outcome:
    """transfer_write  →  a transpose, then a store for each row"""
    if not is_on_scalars(op):
        return None
    rows = MemoryRows(b, op)
    values = Rows(b, b(vector.ShapeCast(transposed(b, op.value_to_store, rows.order), result=rows.type)))
    for position in row_positions(rows.type):
        rows.store(position, values[position])
    return []


@RULES.on(vector.Transfer)
def transfer_whole_elements(op: vector.Transfer, b: Builder) -> Outcome:
    """transfer on a memref of vectors  →  for each of its elements: if in bounds and not masked off, load or store"""
    type, depth = op.vector_type, len(op.base_dims)
    element = vector.vector_of(vector.axes_of(type)[depth:], type.element)
    if not isinstance(op.base.type, MemRefType) or op.base.type.element is not element:
        return None
    offsets, whole = Offsets(b, op.indices), b(ub.Poison(result=type))
    dims = enumerate(zip(op.base_dims, op.provably_in_bounds, strict=True))
    rooms = {dim: _room(b, op, base_dim) for dim, (base_dim, fits) in dims if base_dim is not None and not fits}
    for position in positions(type.shape[:depth]):
        indices, lane = (
            offsets.moved(op.base_dims, position),
            [position[dim] for dim in dims_in_memory_order(op)] or [0],
        )
        is_inside = extract(b, op.mask, *lane) if op.mask else b.constant(1, i1)
        for dim, room in rooms.items():
            is_inside = intersect(b, is_inside, b(arith.CmpI(b.index(position[dim]), b.index(room), predicate="slt")))
        if isinstance(op, vector.TransferRead):
            branch = scf.if_then(b, is_inside, [element], with_else=True)
            then, otherwise = (region.entry.terminator for region in branch.regions)
            then.set_operands([b.at(then)(memref.Load(op.base, indices))])
            otherwise.set_operands([op.padding])
            whole = b(vector.Insert.at(branch.result, whole, position))
        else:
            part = extract(b, op.operands[0], *position)
            b.at(scf.if_then(b, is_inside).then_block.terminator).insert(memref.Store(part, op.base, indices))
    return [whole] if isinstance(op, vector.TransferRead) else []
