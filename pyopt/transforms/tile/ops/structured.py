"""The tile of a structured op: the same op on slices of its operands."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from math import gcd
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.analysis.bounds import divides, divisor_of, upper_bound
from pyopt.analysis.structured import block_of, linear_terms
from pyopt.dialects import affine, linalg, memref, shaped, tensor
from pyopt.dialects.linalg.primitives import Primitive
from pyopt.ir import AffineMap, Builder, Index, TensorType, Value
from pyopt.ir.affine import Binary, Constant, Dim, Expr, as_expr, ceildiv
from pyopt.transforms.tile.interface import Cut, Piece, Slicer, Tile, Tileable, Window, known_size, shift


class OperandTile(NamedTuple):
    value: Value
    window: Window | None  # where it lies in the operand; None if it is all of that
    map: AffineMap  # that indexes it


class StructuredTiling(Tileable):
    """With `may_gather`, an input that no slice can follow is no obstacle: the tile's body reads it by subscripts."""

    op: linalg.Structured

    def __init__(self, op: linalg.Structured, may_gather: bool = False) -> None:
        super().__init__(op, op.loop_names)
        self.may_gather = may_gather

    def known_extents(self) -> Sequence[Index | None]:
        return [known_size(*self._extent_source(loop)) for loop in range(len(self.loop_names))]

    def extents(self, b: Builder) -> Sequence[Index]:
        return [shaped.dim(b, *self._extent_source(loop)) for loop in range(len(self.loop_names))]

    def _extent_source(self, loop: int) -> tuple[Value, int]:
        """The operand that tells most. Among equals an output tensor wins, so that the tiles visibly cover it."""
        op = self.op

        def preference(source: tuple[int, int]) -> tuple[bool, ...]:
            size = known_size(op.operands[source[0]], source[1])
            return isinstance(size, int), size is not None, bool(op.results) and source[0] >= len(op.inputs)

        position, dim = max(linalg.loop_sources(op.maps)[loop], key=preference)
        return op.operands[position], dim

    def destinations(self, b: Builder) -> list[Value]:
        return list(self.op.outputs) if self.op.results else []

    def is_independent(self, loop: int) -> bool:
        return structured.is_independent(self.op, loop) and not structured.has_side_effects(self.op)

    def result_loops(self, position: int) -> Sequence[int] | None:
        loops = structured.output_maps(self.op)[position].projected_dims
        return loops if loops is not None and self.can_cut_freely(loops) else None

    def can_cut_freely(self, loops: Collection[int]) -> bool:
        """Whether any box along these loops can be computed alone."""
        cuts = dict.fromkeys(loops, Cut(size=None, is_static=False))
        return all(map(self.is_independent, loops)) and not self.obstacles(cuts)

    def obstacles(self, cuts: Mapping[int, Cut]) -> dict[int, str]:
        op, found = self.op, dict[int, str]()
        if structured.has_side_effects(op):
            reordered = self._reordered(cuts, range(len(op.iterators)))
            found = dict.fromkeys(reordered, "the body has side effects, whose order would change")
        elif not structured.combiners(op):
            reordered = self._reordered(cuts, structured.carried_loops(op))
            found = dict.fromkeys(reordered, "the result depends on the order of its iterations")
        gathered = self._gathered(cuts.keys(), lambda loop, block: _fits_in_block(cuts[loop], block))
        for position, map in enumerate(self.op.maps):
            for expr in () if position in gathered else map.results:
                if reason := self._index_obstacle(expr, cuts):
                    index = expr.spell(lambda leaf: self.loop_names[min(leaf.dims)])
                    found |= dict.fromkeys(expr.dims & cuts.keys(), f"an operand is indexed by '{index}', {reason}")
        return found

    def _gathered(self, cut: Collection[int], is_in_block: Callable[[int, int], bool]) -> list[int]:
        """The inputs that no slice can follow, provided that the other operands give every loop's extent."""
        op = self.op

        def is_followed(expr: Expr) -> bool:
            block = block_of(expr)
            return expr.dims.isdisjoint(cut) or (is_in_block(*block) if block else linear_terms(expr) is not None)

        found = [
            position
            for position, map in enumerate(op.maps[: len(op.inputs)] if self.may_gather else ())
            if not all(is_followed(expr) for expr in map.results)
        ]
        needs_them = any(all(at in found for at, _ in sources) for sources in linalg.loop_sources(op.maps).values())
        return [] if needs_them else found

    def _reordered(self, cuts: Mapping[int, Cut], ordered: Sequence[int]) -> list[int]:
        """Cut loops that would overtake others, among those whose order matters.

        The order is kept if the cuts are those of its first loops, and all but the last have tiles of one iteration.
        """
        carried = [loop for loop in ordered if self.op.static_extents[loop] != 1]
        cut = [loop for loop in cuts if loop in carried]
        for at, loop in enumerate(cut):
            if loop != carried[at] or (at and cuts[cut[at - 1]].size != 1):
                return cut[at:]
        return []

    def _index_obstacle(self, expr: Expr, cuts: Mapping[int, Cut]) -> str | None:
        if not expr.dims & cuts.keys():
            return None
        if (block := block_of(expr)) and _follows_blocks(cuts[block[0]], block[1]):
            return None
        if (linear := linear_terms(expr)) is None:
            return "which no slice can follow"
        factors, extents = linear[0], self.op.static_extents
        varying = [loop for loop in factors if not (cuts[loop].is_static if loop in cuts else extents[loop])]
        if any(factors[loop] > 0 for loop in varying) and any(factors[loop] < 0 for loop in varying):
            return "which runs both ways in tiles of unknown size"
        return None

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        op, b, gathered = self.op, slicer.b, self._gathered(tile.cut, partial(_lies_in_block, tile))
        carried = enumerate(self._carried(into))
        parts = [
            self.operand_tile(slicer, tile, position, each) for position, each in carried if position not in gathered
        ]
        operands, windows, maps = zip(*parts, strict=True)
        first_output = len(op.inputs) - len(gathered)
        is_same = tuple(maps) == op.maps and not op.index_ops
        typed = _with_equal_extents(b, operands, maps) if is_same and isinstance(op, Primitive) else operands
        inputs, outputs = typed[:first_output], typed[first_output:]
        piece = b.insert(op.on(inputs, outputs) if is_same else remapped(op, inputs, outputs, maps))
        for position in reversed(gathered):
            _read_in_body(b.at_start(piece.body), position, op.operands[position], op.maps[position])
        for index in piece.index_ops:
            if index.dim in tile.cut:
                shift(b.after(index), index.result, tile.offsets[index.dim])
        results = [
            shaped.cast(b, new, old.type) for new, old in zip(piece.results, operands[first_output:], strict=False)
        ]
        return Piece(piece, list(zip(results, windows[first_output:], strict=False)))

    def operand_tile(self, slicer: Slicer, tile: Tile, position: int, carried: Value | None) -> OperandTile:
        operand, map = self.op.operands[position], self.op.maps[position]
        window, map = window_of(slicer.b, operand, map, tile) if map.dims & tile.cut else (None, map)
        return OperandTile(slicer.take(operand, window, carried), window, map)

    def _carried(self, into: Sequence[Value | None]) -> list[Value | None]:
        """For each operand, what the loops carry in its place.

        An input that is updated element by element is read from there too, so that the loops need no second copy.
        """
        op = self.op
        if not into:
            return [None] * len(op.maps)
        outputs = zip(op.outputs, structured.output_maps(op), into, strict=True)
        in_place = {(output, map): carried for output, map, carried in outputs if map.is_permutation}
        return [*(in_place.get(access) for access in zip(op.inputs, op.maps, strict=False)), *into]


def _with_equal_extents(b: Builder, operands: Sequence[Value], maps: Sequence[AffineMap]) -> list[Value]:
    """linalg.reduce and its kin need an extent to be static in all of their operands or in none.

    A slice has a static one wherever any operand shows a constant, but an operand that is not sliced may not.
    """
    known: dict[Expr, int] = {}
    for operand, map in zip(operands, maps, strict=True):
        known |= {loop: size for loop, size in zip(map.results, operand.type.shape, strict=True) if size is not None}
    return [
        shaped.cast(b, operand, operand.type.replace(shape=tuple(known.get(loop) for loop in map.results)))
        for operand, map in zip(operands, maps, strict=True)
    ]


def _fits_in_block(cut: Cut, block_size: int) -> bool:
    return cut.size is not None and divides(cut.size, block_size)


def _follows_blocks(cut: Cut, block_size: int) -> bool:
    """Whether each tile lies within one block, or else starts where a block does."""
    return _fits_in_block(cut, block_size) or (cut.size is not None and divides(block_size, cut.size))


def _lies_in_block(tile: Tile, loop: int, block_size: int) -> bool:
    bound = upper_bound(tile.sizes[loop])
    return bound is not None and bound <= gcd(divisor_of(tile.offsets[loop]), block_size)


def remapped(
    op: linalg.Structured, inputs: Sequence[Value], outputs: Sequence[Value], maps: Sequence[AffineMap]
) -> linalg.Structured:
    """A linalg.generic with the op's loops and body, on other operands under other maps."""
    body = op.regions[0].clone()
    generic = linalg.Generic(inputs, outputs, indexing_maps=tuple(maps), iterator_types=op.iterators, body=body)
    generic.attributes = dict(op.attributes)
    return generic


def _read_in_body(b: Builder, position: int, operand: Value, map: AffineMap) -> None:
    """Replace one of the body's arguments with a read of the element that it stood for."""
    argument = b.block.arguments.pop(position)
    point = [b(linalg.Index(dim=loop)) if loop in map.dims else 0 for loop in range(map.num_dims)]
    subscripts = b.indices(affine.apply(b, expr, point) for expr in map.results)
    read = tensor.Extract if isinstance(operand.type, TensorType) else memref.Load
    argument.replace_uses(b(read(operand, subscripts)))


def window_of(b: Builder, operand: Value, map: AffineMap, tile: Tile) -> tuple[Window, AffineMap]:
    """The slice of an operand that a tile touches, and the map that indexes that slice."""
    spans = [_span(b, operand, dim, expr, tile) for dim, expr in enumerate(map.results)]
    offsets, sizes, strides, exprs = zip(*spans, strict=True) if spans else ((), (), (), ())
    return Window(offsets, sizes, strides), map.replace(results=exprs)


class _Span(NamedTuple):
    """One dimension of a slice, and the index into it."""

    offset: Index
    size: Index
    stride: int
    subscript: Expr


def _span(b: Builder, operand: Value, dim: int, expr: Expr, tile: Tile) -> _Span:
    if isinstance(expr, Dim):
        return _Span(tile.offsets[expr.position], tile.sizes[expr.position], 1, expr)
    if not expr.dims & tile.cut:
        return _Span(0, shaped.dim(b, operand, dim), 1, expr)
    if block := block_of(expr):
        is_within = (upper_bound(tile.sizes[block[0]]) or block[1] + 1) <= block[1]
        return _span_in_block(b, expr, tile, *block) if is_within else _span_of_blocks(b, operand, dim, expr, tile)
    linear = linear_terms(expr)
    assert linear is not None
    return _linear_span(b, expr, tile, *linear)


def _span_in_block(b: Builder, expr: Expr, tile: Tile, loop: int, block_size: int) -> _Span:
    """For `loop floordiv block_size` and `loop mod block_size`, where each tile lies within one block."""
    if isinstance(expr, Binary) and expr.kind == "floordiv":
        return _Span(affine.apply(b, expr, tile.offsets), 1, 1, Constant(0))
    offset = 0 if divides(block_size, tile.offsets[loop]) else affine.apply(b, expr, tile.offsets)
    return _Span(offset, tile.sizes[loop], 1, Dim(loop))


def _span_of_blocks(b: Builder, operand: Value, dim: int, expr: Expr, tile: Tile) -> _Span:
    """The same, where each tile starts at the start of a block."""
    if isinstance(expr, Binary) and expr.kind == "floordiv":
        count = affine.apply(b, ceildiv(expr.lhs, expr.rhs), tile.sizes)
        return _Span(affine.apply(b, expr, tile.offsets), count, 1, expr)
    return _Span(0, shaped.dim(b, operand, dim), 1, expr)


def _linear_span(b: Builder, expr: Expr, tile: Tile, factors: dict[int, int], constant: int) -> _Span:
    """For a sum of loops times factors, such as a window's `2 * i + k` or a mirror's `9 - i`.

    The slice runs the way of the loops whose sizes vary. Those that run against it need a lead, so that they end at
    its start. Their sizes are static, so the lead is a constant, as it must be to stand in a map.
    """
    static = {loop: size for loop in factors if isinstance(size := tile.sizes[loop], int)}
    stride = -1 if any(factor < 0 and loop not in static for loop, factor in factors.items()) else 1
    lead = sum(abs(factors[loop]) * (size - 1) for loop, size in static.items() if factors[loop] * stride < 0)
    offset = affine.apply(b, expr - stride * lead, tile.offsets)

    length = sum((abs(factor) * (Dim(loop) - 1) for loop, factor in factors.items()), as_expr(1)).simplified()
    may_be_empty = [loop for loop in factors if tile.may_be_empty(loop)]
    if sum(abs(factors[loop]) for loop in may_be_empty) > 1:  # the length could come out negative
        size = affine.maximum(b, [length, as_expr(0)], tile.sizes)
    else:
        size = affine.apply(b, length, tile.sizes)

    is_unchanged = stride == 1 and lead == constant
    return _Span(offset, size, stride, expr if is_unchanged else (stride * (expr - constant) + lead).simplified())
