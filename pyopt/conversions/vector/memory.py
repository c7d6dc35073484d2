"""Unrolls n-D loads, stores, gathers and scatters to one for each row."""

from __future__ import annotations

from pyopt.conversions.vector.rows import Offsets, Position, Rows, assemble, row_positions, row_type
from pyopt.dialects import memref, vector
from pyopt.ir import Builder, MemRefType, Operation, Value, VectorType
from pyopt.rewrite import Outcome, Rules

RULES = Rules()

Contiguous = vector.Load | vector.Store | vector.MaskedLoad | vector.MaskedStore


@RULES.on(vector.Load, vector.Store)
def access_whole_element(op: vector.Load | vector.Store, b: Builder) -> Outcome:
    """vector.load from a memref of vectors  →  memref.load"""
    if not isinstance(op.base.type.element, VectorType):
        return None
    if isinstance(op, vector.Load):
        return b.insert(memref.Load(op.base, op.indices))
    return b.insert(memref.Store(op.value_to_store, op.base, op.indices))


@RULES.on(vector.Load, vector.Store, vector.MaskedLoad, vector.MaskedStore, vector.Gather, vector.Scatter)
def unroll_access(op: Contiguous | vector.Gather | vector.Scatter, b: Builder) -> Outcome:
    """load %m[%i, %j] : vector<2x4xf32>  →  load %m[%i, %j] and load %m[%i + 1, %j] : vector<4xf32>"""
    type, base = op.vector_type, op.base.type
    if type.rank <= 1 or not isinstance(base, MemRefType):
        return None
    op.require(not isinstance(op, Contiguous) or base.rank >= type.rank, "needs a memref of at least the vector's rank")
    rows = {value: Rows(b, value) for value in op.operands if isinstance(value.type, VectorType)}
    offsets = Offsets(b, op.indices if isinstance(op, Contiguous) else op.offsets)

    def access(position: Position) -> Operation:
        operands = [rows[value][position] if value in rows else value for value in op.operands]
        part = op.remade(operands, [row_type(type)] * len(op.results))
        if isinstance(part, Contiguous):
            part.indices = offsets.moved(range(base.rank - type.rank, base.rank), position)
            part.alignment = None if any(position) else part.alignment
        return part

    if op.results:
        return assemble(b, type, lambda position: b(access(position)))
    for position in row_positions(type):
        b.insert(access(position))
    return []


@RULES.on(vector.ExpandLoad, vector.CompressStore)
def flatten_access(op: vector.ExpandLoad | vector.CompressStore, b: Builder) -> Outcome:
    """expandload : vector<2x4xf32>  →  expandload : vector<8xf32>, since where a row starts depends on those before"""
    if op.vector_type.rank <= 1:
        return None
    vectors = op.operands[-2:]  # the mask, and the values or the pass-through
    flat = [b(vector.ShapeCast(lanes, result=lanes.type.replace(shape=(lanes.type.size,)))) for lanes in vectors]
    part = b.insert(op.remade([*op.operands[:-2], *flat], [flat[-1].type] * len(op.results)))
    return [b(vector.ShapeCast(result, result=op.vector_type)) for result in part.results]


@RULES.on(memref.Load, memref.Store)
def access_through_type_cast(op: memref.Load | memref.Store, b: Builder) -> Outcome:
    """memref.load (type_cast %m)[]  →  vector.load %m[0, 0]

    LLVM pads and aligns the rows of a vector in memory, where the memref's own rows follow each other closely.
    """
    cast = op.memref.owner
    if not isinstance(cast, vector.TypeCast) or isinstance(cast.source.type.element, VectorType):
        return None
    if not isinstance(type := op.memref.type.element, VectorType):
        return None
    indices: list[Value] = op.indices + [b.index(0)] * type.rank
    if isinstance(op, memref.Load):
        return b(vector.Load(cast.source, indices, result=type))
    return b.insert(vector.Store(op.operands[0], cast.source, indices))
