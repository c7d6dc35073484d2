"""The canonical patterns of the vector dialect: unlike folds, they may make new ops."""

from __future__ import annotations

import math

from pyopt.dialects.vector import lane_patterns, memory_patterns, view_patterns  # noqa: F401 (they register theirs)
from pyopt.dialects.vector.axes import axes_of
from pyopt.dialects.vector.elements import Broadcast, Extract, FromElements, Insert, flat_position, origin_of_part
from pyopt.dialects.vector.masks import ConstantMask, CreateMask, Mask, is_all_true
from pyopt.dialects.vector.shapes import ShapeCast
from pyopt.ir import Builder, Dialect, VectorType, as_int, split_indices
from pyopt.rewrite import Outcome

DIALECT = Dialect("vector")


@DIALECT.pattern(Extract, Insert)
def make_position_static(op: Extract | Insert, b: Builder) -> Outcome:
    """extract %v[%c1]  →  extract %v[1]"""
    pairs = zip(op.position, map(as_int, op.position), op.whole_type.shape, strict=False)
    static, dynamic = split_indices(known if known is not None and 0 <= known < n else at for at, known, n in pairs)
    if static == op.static_position:
        return None
    op.static_position, op.dynamic_position = static, dynamic
    return op


@DIALECT.pattern(Extract)
def extract_from_origin(op: Extract, b: Builder) -> Outcome:
    """extract (extract %v[1])[2]  →  extract %v[1, 2], and likewise past insertions and broadcasts"""
    if not (op.is_static and op.is_exact):
        return None
    source, position = origin_of_part(op.source, op.known_position)
    return None if source is op.source else b(Extract.at(source, position))


@DIALECT.pattern(Extract)
def extract_before_shape_cast(op: Extract, b: Builder) -> Outcome:
    """extract (shape_cast %v : 6x4 to 2x3x4)[1, 1]  →  extract %v[4]"""
    if not (isinstance(cast := op.source.owner, ShapeCast) and op.is_static and op.is_exact):
        return None
    old, part = cast.source.type, axes_of(op.result.type)
    depth = old.rank - len(part)
    if depth < 0 or axes_of(old)[depth:] != part or old.scalable:
        return None
    number = flat_position(op.known_position, cast.result.type.shape[: len(op.known_position)])
    outer = old.shape[:depth]
    return b(Extract.at(cast.source, [number // math.prod(outer[dim + 1 :]) % n for dim, n in enumerate(outer)]))


@DIALECT.pattern(ShapeCast)
def reshape_splat(op: ShapeCast, b: Builder) -> Outcome:
    """shape_cast (broadcast %scalar)  →  broadcast %scalar"""
    splat = op.source.owner
    if not isinstance(splat, Broadcast) or isinstance(splat.source.type, VectorType):
        return None
    return b(Broadcast(splat.source, result=op.result.type))


@DIALECT.pattern(FromElements)
def splat_equal_elements(op: FromElements, b: Builder) -> Outcome:
    """from_elements %x, %x, %x  →  broadcast %x"""
    return b(Broadcast(op.elements[0], result=op.result.type)) if len(set(op.elements)) == 1 else None


@DIALECT.pattern(CreateMask)
def make_mask_constant(op: CreateMask, b: Builder) -> Outcome:
    """create_mask %c3  →  constant_mask [3]"""
    type, bounds = op.result.type, [bound for value in op.values if (bound := as_int(value)) is not None]
    if type.scalable or not type.rank or len(bounds) < type.rank:
        return None
    return b(ConstantMask(mask_dim_sizes=tuple(map(min, bounds, type.shape)), result=type))


@DIALECT.pattern(Mask)
def drop_needless_mask(op: Mask, b: Builder) -> Outcome:
    """mask %all_true { op }  →  op"""
    is_needless = is_all_true(op.mask) or not (op.masked_op or op.passthru)
    return b.move_body(op.body, ()) if is_needless else None
