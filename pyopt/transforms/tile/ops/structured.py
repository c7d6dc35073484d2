"""The tile of a structured op: the same op on slices of its operands.

Each subscript of an indexing map gives one dimension of a slice. For a tile of 4 from i and all 3 of k:

    subscript    offset        size   subscript within the slice
    i            i             4      i
    2 * i + k    2 * i         9      2 * i + k
    i mod 16     i mod 16      4      i                   (the tile lies within one block of 16)
"""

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
from pyopt.transforms.tile.interface import Cut, Piece, Slicer, Tile, Tileable, Window, known_size, offset_index


class OperandTile(NamedTuple):
    value: Value
    window: Window | None  # where it lies in the operand; None if it is all of that
    map: AffineMap  # that indexes it


class StructuredTiling(Tileable):
    """Some inputs cannot be sliced, such as one that is indexed by `i floordiv 3` in tiles of 4.

    With `may_gather`, the piece's body reads such an input with tensor.extract or memref.load. Without it, that loop
    cannot be cut.
    """

    op: linalg.Structured

    def __init__(self, op: linalg.Structured, may_gather: bool = False) -> None:
        super().__init__(op, op.loop_names)
        self.may_gather = may_gather

    def known_extents(self) -> Sequence[Index | None]:
        return [known_size(*self._extent_source(loop)) for loop in range(len(self.loop_names))]

    def extents(self, b: Builder) -> Sequence[Index]:
        return [shaped.dim(b, *self._extent_source(loop)) for loop in range(len(self.loop_names))]

    def _extent_source(self, loop: int) -> tuple[Value, int]:
        """The operand and dimension to take a loop's extent from: a constant if possible, or else an existing value.

        Among equals an output tensor wins, so that later analyses can see that the tiles cover it.
        """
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
        gathered = self._gathered_inputs(cuts.keys(), lambda loop, block: _fits_in_block(cuts[loop], block))
        for position, map in enumerate(self.op.maps):
            for expr in () if position in gathered else map.results:
                if reason := self._index_obstacle(expr, cuts):
                    index = expr.spell(lambda leaf: self.loop_names[min(leaf.dims)])
                    found |= dict.fromkeys(expr.dims & cuts.keys(), f"an operand is indexed by '{index}', {reason}")
        return found

    def _gathered_inputs(self, cut: Collection[int], is_in_block: Callable[[int, int], bool]) -> list[int]:
        """The inputs that cannot be sliced, and will be read in the body. Empty if one alone gives a loop's extent."""
        op = self.op

        def can_be_sliced(expr: Expr) -> bool:
            block = block_of(expr)
            return expr.dims.isdisjoint(cut) or (is_in_block(*block) if block else linear_terms(expr) is not None)

        found = [
            position
            for position, map in enumerate(op.maps[: len(op.inputs)] if self.may_gather else ())
            if not all(can_be_sliced(expr) for expr in map.results)
        ]
        needs_them = any(all(at in found for at, _ in sources) for sources in linalg.loop_sources(op.maps).values())
        return [] if needs_them else found

    def _reordered(self, cuts: Mapping[int, Cut], ordered: Sequence[int]) -> list[int]:
        """The cuts that would change the order of the iterations of the loops in `ordered`.

        Tiling moves the cut loops outwards. That keeps the order only if they are the first of `ordered` anyway, and
        all but the last have tiles of one iteration.
        """
        carried = [loop for loop in ordered if self.op.static_extents[loop] != 1]
        cut = [loop for loop in cuts if loop in carried]
        for at, loop in enumerate(cut):
            if loop != carried[at] or (at and cuts[cut[at - 1]].size != 1):
                return cut[at:]
        return []

    def _index_obstacle(self, expr: Expr, cuts: Mapping[int, Cut]) -> str | None:
        """Why a subscript has no slice under these cuts, if it has none."""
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
        op, b, gathered = self.op, slicer.b, self._gathered_inputs(tile.cut, partial(_lies_in_block, tile))
        carried = self._carried(into)
        sliced = [position for position in range(len(op.operands)) if position not in gathered]
        parts = [self.operand_tile(slicer, tile, position, carried[position]) for position in sliced]
        operands, windows, maps = zip(*parts, strict=True)
        first_output = len(op.inputs) - len(gathered)
        # A named op stays one if its maps and its body need no change. Otherwise the piece is a linalg.generic.
        keeps_form = tuple(maps) == op.maps and not op.index_ops
        typed = _with_equal_extents(b, operands, maps) if keeps_form and isinstance(op, Primitive) else operands
        inputs, outputs = typed[:first_output], typed[first_output:]
        piece = b.insert(op.on(inputs, outputs) if keeps_form else remapped(op, inputs, outputs, maps))
        for position in reversed(gathered):
            _read_in_body(b.at_start(piece.body), position, op.operands[position], op.maps[position])
        for index in piece.index_ops:
            if index.dim in tile.cut:
                offset_index(b.after(index), index.result, tile.offsets[index.dim])
        results = [
            shaped.cast(b, new, old.type) for new, old in zip(piece.results, operands[first_output:], strict=False)
        ]
        return Piece(piece, list(zip(results, windows[first_output:], strict=False)))

    def operand_tile(self, slicer: Slicer, tile: Tile, position: int, carried: Value | None) -> OperandTile:
        operand, map = self.op.operands[position], self.op.maps[position]
        window, map = window_of(slicer.b, operand, map, tile) if map.dims & tile.cut else (None, map)
        return OperandTile(slicer.take(operand, window, carried), window, map)

    def _carried(self, into: Sequence[Value | None]) -> list[Value | None]:
        """For each operand, the tensor that the loops carry in its place, if any.

        An input that is also an output under the same map is read from the carried tensor too. Otherwise bufferization
        would have to keep a copy of the original.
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
    slice_dims = [_slice_dim(b, operand, dim, expr, tile) for dim, expr in enumerate(map.results)]
    offsets, sizes, strides, exprs = zip(*slice_dims, strict=True) if slice_dims else ((), (), (), ())
    return Window(offsets, sizes, strides), map.replace(results=exprs)


class _SliceDim(NamedTuple):
    """One dimension of a slice, and the index into it."""

    offset: Index
    size: Index
    stride: int
    subscript: Expr


def _slice_dim(b: Builder, operand: Value, dim: int, expr: Expr, tile: Tile) -> _SliceDim:
    if isinstance(expr, Dim):
        return _SliceDim(tile.offsets[expr.position], tile.sizes[expr.position], 1, expr)
    if not expr.dims & tile.cut:
        return _SliceDim(0, shaped.dim(b, operand, dim), 1, expr)
    if block := block_of(expr):
        loop, block_size = block
        if (bound := upper_bound(tile.sizes[loop])) and bound <= block_size:
            return _dim_in_one_block(b, expr, tile, loop, block_size)
        return _dim_of_whole_blocks(b, operand, dim, expr, tile)
    linear = linear_terms(expr)
    assert linear is not None
    return _linear_dim(b, expr, tile, *linear)


def _dim_in_one_block(b: Builder, expr: Expr, tile: Tile, loop: int, block_size: int) -> _SliceDim:
    """For `loop floordiv block_size` and `loop mod block_size`, where each tile lies within one block."""
    if isinstance(expr, Binary) and expr.kind == "floordiv":
        return _SliceDim(affine.apply(b, expr, tile.offsets), 1, 1, Constant(0))
    offset = 0 if divides(block_size, tile.offsets[loop]) else affine.apply(b, expr, tile.offsets)
    return _SliceDim(offset, tile.sizes[loop], 1, Dim(loop))


def _dim_of_whole_blocks(b: Builder, operand: Value, dim: int, expr: Expr, tile: Tile) -> _SliceDim:
    """For `loop floordiv n` and `loop mod n`, where each tile starts at the start of a block."""
    if isinstance(expr, Binary) and expr.kind == "floordiv":
        count = affine.apply(b, ceildiv(expr.lhs, expr.rhs), tile.sizes)
        return _SliceDim(affine.apply(b, expr, tile.offsets), count, 1, expr)
    return _SliceDim(0, shaped.dim(b, operand, dim), 1, expr)


def _linear_dim(b: Builder, expr: Expr, tile: Tile, factors: dict[int, int], constant: int) -> _SliceDim:
    """For a sum of loops times factors, such as a convolution's `2 * i + k` or a reversal's `9 - i`.

    The new subscript stands in a map, so it cannot mention a dynamic size. So if a loop of dynamic size has a negative
    factor, the slice runs backwards, with stride -1. Loops that run against the slice's direction then have static
    sizes, and a constant `margin` before the first iteration's element leaves room for them.
    """
    static = {loop: size for loop in factors if isinstance(size := tile.sizes[loop], int)}
    stride = -1 if any(factor < 0 and loop not in static for loop, factor in factors.items()) else 1
    margin = sum(abs(factors[loop]) * (size - 1) for loop, size in static.items() if factors[loop] * stride < 0)
    offset = affine.apply(b, expr - stride * margin, tile.offsets)

    length = sum((abs(factor) * (Dim(loop) - 1) for loop, factor in factors.items()), as_expr(1)).simplified()
    may_be_empty = [loop for loop in factors if tile.may_be_empty(loop)]
    if sum(abs(factors[loop]) for loop in may_be_empty) > 1:  # the length could come out negative
        size = affine.maximum(b, [length, as_expr(0)], tile.sizes)
    else:
        size = affine.apply(b, length, tile.sizes)

    is_unchanged = stride == 1 and margin == constant
    return _SliceDim(offset, size, stride, expr if is_unchanged else (stride * (expr - constant) + margin).simplified())
