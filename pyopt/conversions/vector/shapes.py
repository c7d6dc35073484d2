"""Unrolls the ops that move elements around, to shuffles of rows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache

from pyopt.conversions.vector.rows import Position, Rows, assemble, extract, row_positions, row_type, splat
from pyopt.dialects import arith, ub, vector
from pyopt.dialects.vector.elements import Positioned
from pyopt.ir import Builder, Index, Operation, Value, VectorType, as_int
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


@RULES.on(vector.Extract, vector.Insert, vector.Broadcast, vector.ShapeCast, vector.Transpose, vector.Shuffle)
def fold(op: Operation, b: Builder) -> Outcome:
    """extract (insert %row, %v[1])[1]  →  %row, and the like"""
    return b.folded(op)


def _shuffle(b: Builder, first: Value, second: Value, lanes: Iterable[int]) -> Value:
    return b(vector.Shuffle(first, second, mask=tuple(lanes)))


# Positions.


@RULES.on(vector.Extract, vector.Insert)
def poison_position(op: vector.Extract | vector.Insert, b: Builder) -> Outcome:
    """extract %v[-1]  →  poison"""
    return b(ub.Poison(result=op.result.type)) if vector.POISON_INDEX in op.static_position else None


@RULES.on(vector.Extract)
def extract_exact_type(op: vector.Extract, b: Builder) -> Outcome:
    """extract %v[0] : vector<1xf32> from vector<4xf32>  →  broadcast (extract %v[0] : f32)"""
    if op.is_exact:
        return None
    part = extract(b, op.source, *op.position)
    return extract(b, part, 0) if isinstance(part.type, VectorType) else splat(b, part, op.result.type)


def _candidates(b: Builder, op: Positioned) -> tuple[list[tuple[list[Index], Value]], list[Index]] | None:
    """Split a position at the first dynamic index that chooses among rows.

    Gives each static prefix that it may stand for, with the condition that it does, and the rest of the position.
    """
    position, type = op.position, op.whole_type
    for dim, at in enumerate(position[: type.rank - 1]):
        if isinstance(at, Value):
            known, every = as_int(at), range(type.shape[dim])
            choices = [known] if known is not None and known in every else every
            prefixes = [([*position[:dim], i], b(arith.CmpI(at, b.index(i), predicate="eq"))) for i in choices]
            return prefixes, position[dim + 1 :]
    return None


@RULES.on(vector.Extract)
def extract_dynamic_row(op: vector.Extract, b: Builder) -> Outcome:
    """extract %v[%i]  →  %i == 1 ? extract %v[1] : extract %v[0]"""
    if not (split := _candidates(b, op)):
        return None
    ((first, _), *others), rest = split
    part = extract(b, op.source, *first)
    for prefix, is_chosen in others:
        part = b(arith.Select(is_chosen, extract(b, op.source, *prefix), part))
    return extract(b, part, *rest)


@RULES.on(vector.Insert)
def insert_dynamic_row(op: vector.Insert, b: Builder) -> Outcome:
    """insert %x, %v[%i]  →  for each row n: insert (%i == n ? %x : extract %v[n]), %v[n]"""
    if not (split := _candidates(b, op)):
        return None
    whole, (candidates, rest) = op.dest, split
    for prefix, is_chosen in candidates:
        old = extract(b, op.dest, *prefix)
        new = b(vector.Insert.at(op.value_to_store, old, rest))
        whole = b(vector.Insert.at(b(arith.Select(is_chosen, new, old)), whole, prefix))
    return whole


# Broadcasts and slices.


@RULES.on(vector.Broadcast)
def unroll_broadcast(op: vector.Broadcast, b: Builder) -> Outcome:
    """broadcast to n-D  →  the source's rows, or broadcasts of its scalars, repeated"""
    source, type = op.source.type, op.result.type
    if not isinstance(source, VectorType):
        if type.rank <= 1:
            return None
        row = splat(b, op.source, row_type(type))
        return assemble(b, type, lambda _: row)
    rows = Rows(b, op.source)

    @cache
    def stretched(row: Value) -> Value:
        return row if row.type is row_type(type) else splat(b, extract(b, row, *[0] * row.type.rank), row_type(type))

    def row_at(position: Position) -> Value:
        own = zip(position[type.rank - source.rank :], source.shape, strict=False)
        return stretched(rows[tuple(at % extent for at, extent in own)])

    return assemble(b, type, row_at)


@RULES.on(vector.ExtractStridedSlice)
def unroll_extract_slice(op: vector.ExtractStridedSlice, b: Builder) -> Outcome:
    """extract_strided_slice  →  a shuffle of each row"""
    type, rows = op.result.type, Rows(b, op.source)
    *offsets, start = op.offsets + (0,) * (type.rank - len(op.offsets))

    def row_at(position: Position) -> Value:
        row = rows[tuple(map(sum, zip(position, offsets, strict=True)))]
        return row if row.type is row_type(type) else _shuffle(b, row, row, range(start, start + type.shape[-1]))

    return assemble(b, type, row_at)


@RULES.on(vector.InsertStridedSlice)
def unroll_insert_slice(op: vector.InsertStridedSlice, b: Builder) -> Outcome:
    """insert_strided_slice  →  a shuffle of each row with the one that it goes into"""
    part, whole = op.value_to_store.type, op.dest
    new_rows, old_rows = Rows(b, op.value_to_store), Rows(b, whole)
    *offsets, start = op.offsets
    width, window = whole.type.shape[-1], range(start, start + part.shape[-1])
    lanes = [width + lane - start if lane in window else lane for lane in range(width)]
    for position in row_positions(part):
        padded = (0,) * (whole.type.rank - part.rank) + position
        target, row = tuple(map(sum, zip(padded, offsets, strict=True))), new_rows[position]
        row = row if len(window) == width else _shuffle(b, old_rows[target], row, lanes)
        whole = b(vector.Insert.at(row, whole, target))
    return whole


@RULES.on(vector.Shuffle)
def unroll_shuffle(op: vector.Shuffle, b: Builder) -> Outcome:
    """n-D shuffle  →  the chosen rows"""
    if op.v1.type.rank <= 1:
        return None
    first, second, count = Rows(b, op.v1), Rows(b, op.v2), op.counts[0]

    def row_at(position: Position) -> Value:
        at = max(op.mask[position[0]], 0)  # any row will do for poison
        return first[at, *position[1:]] if at < count else second[at - count, *position[1:]]

    return assemble(b, op.result.type, row_at)


# Reshaping and transposing.


def _take(b: Builder, rows: Sequence[Value], start: int, count: int) -> Value:
    """One row of `count` elements, from rows of equal length that are laid end to end."""
    type = rows[0].type
    width = type.size
    first, last = start // width, (start + count - 1) // width
    if type.scalable:
        return _take_scalable(b, rows, start, type.replace(shape=(count,)))
    if width == 1 < count:
        return b(vector.FromElements([extract(b, row, 0) for row in rows[first : last + 1]]))
    if last - first <= 1:
        return _shuffle(b, rows[first], rows[last], range(start % width, start % width + count))
    half = (first + last + 1) // 2 * width - start
    return _shuffle(b, _take(b, rows, start, half), _take(b, rows, start + half, count - half), range(count))


def _take_scalable(b: Builder, rows: Sequence[Value], start: int, type: VectorType) -> Value:
    """Scalable rows cannot be shuffled, but they can be cut into equal pieces and joined."""
    width = rows[0].type.size
    piece = type.replace(shape=(math.gcd(width, type.size),))
    whole = b(ub.Poison(result=type))
    for at in range(0, type.size, piece.size):
        number, offset = divmod(start + at, width)
        part = rows[number]
        if piece.size != width:
            part = b(vector.ScalableExtract(part, pos=offset, result=piece))
        whole = part if piece is type else b(vector.ScalableInsert(part, whole, pos=at))
    return whole


@RULES.on(vector.ShapeCast)
def unroll_shape_cast(op: vector.ShapeCast, b: Builder) -> Outcome:
    """shape_cast  →  shuffles that cut and join the rows"""
    source, type = op.source.type, op.result.type
    if not (source.rank and type.rank):
        return splat(b, extract(b, op.source, *[0] * source.rank), type)
    rows, width = Rows(b, op.source), type.shape[-1]
    flat = [rows[position] for position in row_positions(source)]
    starts = {position: number * width for number, position in enumerate(row_positions(type))}
    return assemble(b, type, lambda position: _take(b, flat, starts[position], width))


def _columns(b: Builder, rows: list[Value]) -> list[Value]:
    """Transpose a matrix by perfect shuffles: interleaving its two halves, log2(rows) times over."""
    count, width = len(rows), rows[0].type.size
    if count == 1 or width == 1:
        return [_take(b, rows, column * count, count) for column in range(width)]
    rounds = (count - 1).bit_length()
    rows = rows + rows[-1:] * ((1 << rounds) - count)
    lanes, half = [lane // 2 + lane % 2 * width for lane in range(2 * width)], len(rows) // 2
    for _ in range(rounds):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [_shuffle(b, *pair, part) for pair in pairs for part in (lanes[:width], lanes[width:])]
    return [_take(b, rows, column << rounds, count) for column in range(width)]


@RULES.on(vector.Transpose)
def unroll_transpose(op: vector.Transpose, b: Builder) -> Outcome:
    """transpose  →  the same rows in another order, or the columns of each matrix that the two row dimensions span"""
    source, order, rows = op.vector.type, op.permutation, Rows(b, op.vector)
    across, last = order[-1], source.rank - 1

    @cache
    def columns(before: Position, after: Position) -> list[Value]:
        return _columns(b, [rows[*before, at, *after] for at in range(source.shape[across])])

    def row_at(position: Position) -> Value:
        index_of = dict(zip(order, position, strict=False))
        point = tuple(index_of.get(dim, 0) for dim in range(last))
        return rows[point] if across == last else columns(point[:across], point[across + 1 :])[index_of[last]]

    return assemble(b, op.result.type, row_at)
