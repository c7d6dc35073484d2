"""Layouts that no strides describe, such as tiled ones, become part of the shape and of each access."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from pyopt.conversions.affine_to_scf import expand
from pyopt.dialects import affine, arith, func, memref
from pyopt.dialects.affine.ranges import Range, range_of_expr
from pyopt.dialects.builtin import Module
from pyopt.ir import AffineMap, Builder, FunctionType, MemRefType, Operation, Type, Value, element_of, types_of


class Normal(NamedTuple):
    """A memref with the identity layout, and the map that takes the old indices to its own."""

    type: MemRefType
    map: AffineMap


def normalize_memrefs(module: Module) -> None:
    """Give the identity layout to memrefs whose affine layout is not strided.

    memref<16xf32, (i) -> (i floordiv 4, i mod 4)> becomes memref<4x4xf32>, and each load and store applies the map.
    That takes a static shape and a map without symbols. A type is left if an op does more with it than to allocate,
    free, load, store, measure or hand it on; --remarks tells which.
    """
    ops = module.walk()
    normals = {type: normal for op in ops for type in _types(op) if (normal := _normal(type))}
    for op in ops:
        for type in _fixed_types(op):
            if normals.pop(type, None):
                op.remark(f"keeps '{type}' from being normalized")
    for op in ops:
        _reindex(op, normals)

    def retyped(types: Iterable[Type]) -> tuple[Type, ...]:
        return tuple(normals[type].type if type in normals else type for type in types)

    for op in ops:
        for value in _defined(op):
            (value.type,) = retyped([value.type])
        if isinstance(op, func.Func):
            op.function_type = FunctionType(retyped(op.signature.inputs), retyped(op.signature.results))


def _normal(type: Type) -> Normal | None:
    if not isinstance(type, MemRefType) or type.strided or not type.is_static:
        return None
    layout = type.layout
    assert isinstance(layout, AffineMap)
    if layout.num_symbols:
        return None
    indices = [Range(0, max(extent - 1, 0)) for extent in type.static_shape]
    ranges = [range_of_expr(result, indices, []) for result in layout.results]
    if any(math.isinf(end) for ends in ranges for end in ends):  # it divides by zero
        return None
    starts = [min(int(low), 0) for low, _ in ranges]
    shape = tuple(int(high) - start + 1 for (_, high), start in zip(ranges, starts, strict=True))
    results = [result - start for result, start in zip(layout.results, starts, strict=True)]
    return Normal(type.replace(shape=shape, layout=None), AffineMap.of(type.rank, results))


def _defined(op: Operation) -> list[Value]:
    return op.results + [argument for region in op.regions for block in region.blocks for argument in block.arguments]


def _types(op: Operation) -> tuple[Type, ...]:
    declared = op.signature.inputs + op.signature.results if isinstance(op, func.Func) else ()
    return declared + types_of(op.operands + _defined(op))


def _fixed_types(op: Operation) -> list[Type]:
    """The op's types that must not change: those nested in other types, and all of them if the op is not understood."""
    fixed = [part for type in _types(op) for part in _parts(type)]
    is_understood = (
        op.dialect in ("func", "cf", "scf")
        or isinstance(op, memref.Allocation | memref.Dealloc | memref.Load | memref.Store | arith.Select)
        or (op.dialect == "affine" and not getattr(op, "is_vector", False))
        or (isinstance(op, memref.Dim) and op.fold() is not None)
    )
    return fixed if is_understood else [*fixed, *_types(op)]


def _parts(type: Type) -> list[Type]:
    parts = type.inputs + type.results if isinstance(type, FunctionType) else (element_of(type),)
    return [inner for part in parts if part is not type for inner in (part, *_parts(part))]


def _reindex(op: Operation, normals: dict[Type, Normal]) -> None:
    b = Builder(op)
    match op:
        case memref.Load() | memref.Store() if normal := normals.get(op.memref.type):
            op.indices = expand(b, normal.map, op.indices)
        case affine.Access() if normal := normals.get(op.memref.type):
            op.map = normal.map.after(op.map)
        case memref.Dim() if op.source.type in normals and (size := b.folded(op)):
            op.replace_with(size)
