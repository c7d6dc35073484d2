"""Copies a matrix product's inputs, at run time, into the order in which its register tiles will read them.

A packed layout is only an indexing map. B[k, n] in panels of 16 columns is P[n floordiv 16, k, n mod 16], and a tile
of 16 columns then sees one contiguous panel.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.analysis import structured
from pyopt.analysis.bounds import divides
from pyopt.analysis.contraction import Factor, match_contraction
from pyopt.dialects import affine, arith, linalg, memref, shaped
from pyopt.dialects.linalg.structured import BodyBuilder
from pyopt.ir import AffineMap, Builder, Index, Operation, Shape, Type, Value, i8, i32, split_indices
from pyopt.ir.affine import Dim, Expr, ceildiv
from pyopt.schedule.kernels.group import Group
from pyopt.schedule.kernels.plans import Accumulate, Packing
from pyopt.schedule.kernels.weights import Weights, rearranged, with_input
from pyopt.target.machine import Machine
from pyopt.target.tile_sizes import panel_layout, streaming_tile
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.ops.structured import remapped
from pyopt.transforms.tile.promotion import scratch_buffer

ROWS_AT_ONCE = 4  # copied into a panel; the panels may all share one cache set, so a row of each in turn is slow
SIGN_BIT = 128

Encoder = Callable[[Builder, Value], Value]


def pack(step: Group, packing: Packing, machine: Machine, widens: bool = False) -> Group:
    """Copy one input of the anchor into its new layout. With `widens`, the copy also does the product's conversion."""
    op, (position, layout, _) = step.anchor, packing
    cast = _cast_of(op, position) if widens else None
    element = cast.result.type if cast else op.inputs[position].type.element

    def convert(b: Builder, value: Value) -> Value:
        return b(cast.remade([value])) if cast else value

    buffer = _Packer(step, machine).copy(position, list(layout), element, convert)
    return step.with_anchor(_without_cast(with_input(op, position, buffer, layout), position, cast))


def widen(step: Group, position: int) -> tuple[Group, linalg.Structured]:
    """Convert all of an input ahead of the product. Also gives the op that does so, which is yet to be tiled."""
    op, b, source = step.anchor, step.builder, step.anchor.inputs[position]
    cast, maps = _cast_of(op, position), [AffineMap.identity(source.type.rank)] * 2
    buffer = scratch_buffer(step.ops[0], step.ops[-1], shaped.sizes(b, source), cast.result.type)
    copy = linalg.generic([source], [buffer], maps, linalg.iterators_for(maps[0]), lambda b, x: [b(cast.remade(x[:1]))])
    new = _without_cast(with_input(op, position, buffer, op.maps[position].results), position, cast)
    b.insert(copy)
    return step.with_anchor(new), copy


def _cast_of(op: linalg.Structured, position: int) -> Operation:
    [cast] = op.body_arguments[position].users
    return cast


def _without_cast(op: linalg.Structured, position: int, cast: Operation | None) -> linalg.Structured:
    """Drop the cast from the body of an op whose input has been converted already. `cast` is the original op's."""
    if cast:
        own = _cast_of(op, position)
        op.body.arguments[position] = Value(cast.result.type, op.body)
        own.replace_with([op.body.arguments[position]])
    return op


def pack_groups(
    step: Group, plan: Accumulate, machine: Machine, weights: Weights | None = None
) -> tuple[Group, Accumulate]:
    """Pack both inputs of a product of bytes in the groups that the dot-product instruction takes.

    The depth loop k becomes two, k floordiv group and k mod group, and zeros fill up the last group. With `weights`,
    B is a constant, and is packed now.
    """
    op, unit, product, packer = step.anchor, plan.tile.unit, match_contraction(step.anchor), _Packer(step, machine)
    assert unit and product and plan.factors and plan.row is not None
    a, b = (product.lhs, product.rhs) if plan.factors[0] == product.lhs.position else (product.rhs, product.lhs)
    depth, count = Dim(plan.reductions[-1]), len(op.iterators)
    # The instruction wants inputs of equal signs, or of mixed ones. If they are not so, A's sign bit is flipped.
    flips = unit.signs != "signed" and (a.is_unsigned == b.is_unsigned) == (unit.signs == "mixed")
    a_layout = panel_layout(a.map, plan.row, plan.reductions, plan.tile.rows if unit.rows > 1 else None)
    if unit.rows == 1:
        a_layout = (a_layout[-1], *a_layout[:-1])
    b_layout = panel_layout(b.map, plan.column, plan.reductions, None if machine.is_scalable else plan.tile.columns)
    inputs, maps = [], []
    for factor, layout in (a, a_layout), (b, b_layout):

        def encode(b: Builder, byte: Value, factor: Factor = factor) -> Value:
            if flips and factor is a:
                return b(arith.XOrI(byte, b.constant(SIGN_BIT, i8)))
            return arith.convert(b, byte, unit.element, factor.is_unsigned)

        # Each input is [..., k floordiv group, ..., k mod group]. The new op sees those as its loops k and `count`.
        grouped = [depth // unit.group if expr is depth else expr for expr in layout]
        grouped.append(depth % unit.group)
        if weights and factor is b:
            array = rearranged(weights.numbers(b.operand, b.is_unsigned), b.map, grouped)
            inputs.append(weights.buffer(packer.b, array, unit.element))
        else:
            inputs.append(packer.copy(factor.position, grouped, unit.element, encode))
        maps.append(AffineMap.of(count + 1, [*layout, Dim(count)]))
    unsigned = [False, False] if unit.signs == "signed" else [a.is_unsigned != flips, b.is_unsigned]

    def multiply_add(b: Builder, values: list[Value]) -> list[Value]:
        lhs, rhs = (arith.convert(b, value, i32, sign) for value, sign in zip(values, unsigned, strict=False))
        return [b(arith.AddI(values[2], b(arith.MulI(lhs, rhs))))]

    maps.append(op.maps[-1].replace(num_dims=count + 1))
    new = linalg.generic(inputs, op.outputs, maps, [*op.iterators, linalg.REDUCTION], multiply_add)
    step = step.with_anchor(packer.correction(a, b, weights), new) if flips else step.with_anchor(new)
    return step, plan._replace(reductions=(*plan.reductions, count), factors=(0, 1))


class _Packer:
    def __init__(self, step: Group, machine: Machine) -> None:
        self.step, self.op, self.machine, self.b = step, step.anchor, machine, step.builder
        self.extents = self.op.extents(self.b)

    def scratch(self, sizes: Sequence[Index], element: Type) -> Value:
        return scratch_buffer(self.step.ops[0], self.step.ops[-1], sizes, element)

    def correction(self, a: Factor, b: Factor, weights: Weights | None) -> linalg.Structured:
        """With its sign bit flipped, a byte of A is off by 128, and so C is off by 128 times a column's sum."""
        loops = self.op.maps[-1].projected_dims or ()
        columns = [loop for loop in loops if loop in b.map.dims]
        if weights:
            reductions = sorted(b.map.dims - set(columns))
            array = rearranged(weights.numbers(b.operand, b.is_unsigned), b.map, [*map(Dim, columns + reductions)])
            sums = weights.buffer(self.b, array.reshape(*array.shape[: len(columns)], -1).sum(-1), i32)
        else:
            sums = self.column_sums(b, columns)

        def correct(inner: Builder, values: list[Value]) -> list[Value]:
            scale = inner.constant(SIGN_BIT if a.is_unsigned else -SIGN_BIT, i32)
            return [inner(arith.AddI(values[1], inner(arith.MulI(values[0], scale))))]

        maps = AffineMap.projection(len(loops), map(loops.index, columns)), AffineMap.identity(len(loops))
        return linalg.generic([sums], self.op.outputs, maps, [linalg.PARALLEL] * len(loops), correct)

    def column_sums(self, b: Factor, columns: list[int]) -> Value:
        sums = self.scratch([self.extents[loop] for loop in columns], i32)
        self.b.insert(linalg.fill(self.b.constant(0, i32), sums))

        def add(inner: Builder, values: list[Value]) -> list[Value]:
            return [inner(arith.AddI(values[-1], arith.convert(inner, values[0], i32, b.is_unsigned)))]

        self.stream(b.position, sums, [Dim(loop) for loop in columns], add)
        return sums

    def copy(self, position: int, layout: list[Expr], element: Type, encode: Encoder = lambda _, x: x) -> Value:
        """A new buffer with a copy of an input in that layout. Zeros fill up a partial last block."""
        b = self.b
        sizes = [self.size_of(expr) for expr in layout]
        buffer = target = self.scratch(sizes, element)
        for dim, expr in enumerate(layout):
            block = structured.block_of(expr)
            if block and expr is Dim(block[0]) // block[1] and not divides(block[1], self.extents[block[0]]):
                offsets, lengths = [0] * len(sizes), list(sizes)
                full = affine.apply(b, expr, self.extents)
                lengths[dim] = affine.apply(b, Dim(0) - Dim(1), [sizes[dim], full])
                last = shaped.take_slice(b, buffer, [*offsets[:dim], full, *offsets[dim + 1 :]], lengths)
                b.insert(linalg.fill(b.constant(0, element), last))
        if (block := structured.block_of(layout[-1])) and layout[-2] is Dim(block[0]) // block[1]:
            # [..., k floordiv n, k mod n] is just [..., k], which is simpler to copy into.
            groups = shaped.groups_around(range(len(layout) - 1), len(layout))
            whole = b(memref.CollapseShape(buffer, reassociation=groups))
            layout = [*layout[:-2], Dim(block[0])]
            target = shaped.take_slice(b, whole, [0] * len(layout), [self.size_of(expr) for expr in layout])
        self.stream(position, target, layout, lambda inner, values: [encode(inner, values[0])])
        return buffer

    def size_of(self, expr: Expr) -> Index:
        """The extent of the dimension that has this subscript."""
        if block := structured.block_of(expr):
            loop, size = block
            if expr is Dim(loop) % size:
                return size
            expr = ceildiv(Dim(loop), size)
        return affine.apply(self.b, expr, self.extents)

    def stream(self, position: int, target: Value, layout: list[Expr], body: BodyBuilder) -> None:
        """Apply `body` to an input and the target, in the input's order in memory, a few vectors at a time."""
        indexing = self.op.maps[position]
        loops = list(dict.fromkeys([*structured.loops_along(self.op, indexing), *sorted(indexing.dims)]))
        inputs, subscripts = [self.op.inputs[position]], [indexing.results, layout]
        # In a sum over windows, even a tile has no operand with the window's extents. So add one, as poolings have.
        if window := [loop for loop in loops if Dim(loop) not in indexing.results and not _uses(layout, loop)]:
            inputs.append(self.scratch([self.extents[loop] for loop in window], i8))
            subscripts.insert(1, [Dim(loop) for loop in window])
        renamed = [Dim(loops.index(loop)) if loop in loops else Dim(0) for loop in range(len(self.extents))]
        maps = [AffineMap.of(len(loops), (e.substitute(renamed) for e in exprs)) for exprs in subscripts]
        fields = {"indexing_maps": maps, "iterator_types": linalg.iterators_for(maps[-1])}
        op = _CopyWithExtents(inputs, [target], body=linalg.build_body([*inputs, target], body), **fields)
        op.given_extents = [self.extents[loop] for loop in loops]
        vectors = streaming_tile(self.b.insert(op), self.machine)
        blocks = dict(filter(None, map(structured.block_of, maps[-1].results)))
        # A vector must not straddle two blocks of the layout. Loops with neither vectors nor blocks go one by one.
        sizes = {loop: math.gcd(vectors.get(loop, 0), blocks.get(loop, 0)) or 1 for loop in range(len(loops))}
        if len(loops) - 1 in blocks and sizes.get(len(loops) - 2) == 1:
            sizes[len(loops) - 2] = ROWS_AT_ONCE
        Nest(_CopyTiling(op)).sequential(sizes, peel=sizes)


def _uses(layout: Sequence[Expr], loop: int) -> bool:
    return any(loop in expr.dims for expr in layout)


class _CopyWithExtents(linalg.Generic):
    """A copy that is told its loops' extents. It exists only until it is tiled.

    A linalg op takes each extent from an operand that the loop indexes plainly. A copy from a convolution's window,
    d0 + d1, to a packed layout, d0 floordiv 16, has no such operand.
    """

    given_extents: list[Index]

    @property
    def static_extents(self) -> Shape:
        return split_indices(self.given_extents)[0]

    def on(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Any:
        return remapped(self, inputs, outputs, self.maps)


class _CopyTiling(StructuredTiling):
    op: _CopyWithExtents

    def known_extents(self) -> Sequence[Index]:
        return self.op.given_extents

    def extents(self, b: Builder) -> Sequence[Index]:
        return self.op.given_extents
