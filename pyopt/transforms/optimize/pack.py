"""Copies a matrix product's inputs into the order in which its register tiles will read them.

A packed layout is only an indexing map. B[k, n] in panels of 16 columns is P[n floordiv 16, k, n mod 16], and a tile
of 16 columns then sees one contiguous panel.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from pyopt.analysis import structured
from pyopt.analysis.bounds import divides, upper_bound
from pyopt.analysis.contraction import Factor, MatrixProduct, match_matrix_product
from pyopt.dialects import affine, arith, linalg, memref, shaped
from pyopt.dialects.builtin import Module
from pyopt.dialects.linalg.structured import BodyBuilder
from pyopt.ir import AffineMap, Builder, Index, Operation, Shape, Type, Value, i8, i32, split_indices
from pyopt.ir.affine import Binary, Dim, Expr, ceildiv
from pyopt.target import Target
from pyopt.target.machine import DotUnit, Machine, machine_of
from pyopt.target.tile_sizes import RegisterTile, register_tile, streaming_tile
from pyopt.transforms.optimize.common import (
    Rows,
    Vectors,
    candidates,
    check_register_options,
    replace_among_neighbours,
    with_neighbours,
)
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.promotion import scratch_buffer
from pyopt.transforms.tile.structured import remapped

STRIPS_TO_REPAY = 6  # B is copied once and read once for each strip of A
ROWS_AT_ONCE = 4  # into a panel: all panels may share a cache set, so going round them line by line is slow
SIGN_BIT = 128

Encoder = Callable[[Builder, Value], Value]


def pack_operands(module: Module, *, rows: Rows = 0, vectors: Vectors = 0, target: Target) -> None:
    """Copy B of each matrix product into panels as wide as a register tile, where that pays.

    For bytes, both inputs are packed in the groups that the target's dot-product instruction takes.
    """
    check_register_options(rows, vectors)
    machine = machine_of(target)
    for op in candidates(module):
        if (product := match_matrix_product(op)) and not any(map(structured.block_of, product.b.map.results)):
            packer = _Packer(product, machine, register_tile(product, machine, rows, vectors))
            if packer.tile.unit:
                packer.pack_groups(packer.tile.unit)
            elif packer.pays():
                packer.pack_panels()
            else:
                op.remark("is not packed: too few rows would read the copy")


class _Packer:
    def __init__(self, product: MatrixProduct, machine: Machine, tile: RegisterTile) -> None:
        self.product, self.op, self.machine, self.tile = product, product.op, machine, tile
        self.b = Builder(self.op)
        self.extents = self.op.extents(self.b)
        self.neighbours = with_neighbours(self.op, [product.row, product.column]).ops

    def pays(self) -> bool:
        product, b = self.product, self.product.b
        strides = b.operand.type.strided.strides if b.operand.type.strided else (None,)
        terms = structured.linear_terms(b.map.results[-1])
        if strides[-1] != 1 or not terms or terms[0].get(product.column) != 1:
            return True  # its rows could not even be loaded as vectors
        bounds = [upper_bound(self.extents[loop]) for loop in (product.row, *product.outer_loops(in_b=False))]
        return math.prod(math.inf if n is None else n for n in bounds) >= STRIPS_TO_REPAY * self.tile.rows

    def layout(self, factor: Factor, loop: int, block: int | None) -> list[Expr]:
        """[other loops, loop floordiv block, reductions, loop mod block]; without a block, the loop comes last."""
        reductions = self.product.contraction.reductions
        others = [Dim(at) for at in sorted(factor.map.dims) if at != loop and at not in reductions]
        if block is None:
            return [*others, *map(Dim, reductions), Dim(loop)]
        return [*others, Dim(loop) // block, *map(Dim, reductions), Dim(loop) % block]

    @property
    def panel(self) -> int | None:
        """A map cannot speak of vscale, so for scalable tiles B is one wide panel."""
        return None if self.machine.is_scalable else self.tile.columns

    def pack_panels(self) -> None:
        product, op = self.product, self.op
        layout = self.layout(product.b, product.column, self.panel)
        inputs, maps = list(op.inputs), list(op.maps)
        inputs[product.b.position] = self.copy(product.b, layout, product.b.operand.type.element)
        maps[product.b.position] = AffineMap.of(len(self.extents), layout)
        replace_among_neighbours(op, self.neighbours, [remapped(op, inputs, op.outputs, maps)])

    def pack_groups(self, unit: DotUnit) -> None:
        """The depth loop k becomes two, k floordiv group and k mod group, and zeros fill up the last group."""
        product, depth, count = self.product, Dim(self.product.depth), len(self.extents)
        a, b = product.a, product.b
        flips = unit.signs != "signed" and (a.is_unsigned == b.is_unsigned) == (unit.signs == "mixed")
        row_block = self.tile.rows if unit.rows > 1 else None
        a_layout = self.layout(a, product.row, row_block)
        if not row_block:
            a_layout = [a_layout[-1], *a_layout[:-1]]
        inputs, maps = [], []
        for factor, layout in (a, a_layout), (b, self.layout(b, product.column, self.panel)):

            def encode(b: Builder, byte: Value, factor: Factor = factor) -> Value:
                if flips and factor is a:
                    return b(arith.XOrI(byte, b.constant(SIGN_BIT, i8)))
                return arith.convert(b, byte, unit.element, factor.is_unsigned)

            grouped = [depth // unit.group if expr is depth else expr for expr in layout]
            inputs.append(self.copy(factor, [*grouped, depth % unit.group], unit.element, encode))
            maps.append(AffineMap.of(count + 1, [*layout, Dim(count)]))
        unsigned = [False, False] if unit.signs == "signed" else [a.is_unsigned != flips, b.is_unsigned]

        def multiply_add(b: Builder, values: list[Value]) -> list[Value]:
            lhs, rhs = (arith.convert(b, value, i32, sign) for value, sign in zip(values, unsigned, strict=False))
            return [b(arith.AddI(values[2], b(arith.MulI(lhs, rhs))))]

        maps.append(self.op.maps[-1].replace(num_dims=count + 1))
        new = linalg.generic(inputs, self.op.outputs, maps, [*self.op.iterators, linalg.REDUCTION], multiply_add)
        replace_among_neighbours(self.op, self.neighbours, [self.correction(), new] if flips else [new])

    def correction(self) -> Operation:
        """With its sign bit flipped, a byte of A is off by 128, and so C is off by 128 times a column's sum."""
        product, b = self.product, self.product.b
        columns = [loop for loop in product.contraction.output_loops if loop in b.map.dims]
        sums = scratch_buffer(self.op, self.neighbours[-1], [self.extents[loop] for loop in columns], i32)
        self.b.insert(linalg.fill(self.b.constant(0, i32), sums))

        def add(inner: Builder, values: list[Value]) -> list[Value]:
            return [inner(arith.AddI(values[1], arith.convert(inner, values[0], i32, b.is_unsigned)))]

        self.stream(b, sums, [Dim(loop) for loop in columns], add)

        def correct(inner: Builder, values: list[Value]) -> list[Value]:
            scale = inner.constant(SIGN_BIT if product.a.is_unsigned else -SIGN_BIT, i32)
            return [inner(arith.AddI(values[1], inner(arith.MulI(values[0], scale))))]

        loops = product.contraction.output_loops
        maps = AffineMap.picking(len(loops), map(loops.index, columns)), AffineMap.identity(len(loops))
        return linalg.generic([sums], self.op.outputs, maps, [linalg.PARALLEL] * len(loops), correct)

    def copy(self, factor: Factor, layout: list[Expr], element: Type, encode: Encoder = lambda _, x: x) -> Value:
        """A new buffer with the factor in that layout, and zeros in the rest of its last blocks."""
        b = self.b
        sizes = [self.size_of(expr) for expr in layout]
        buffer = target = scratch_buffer(self.op, self.neighbours[-1], sizes, element)
        for dim, expr in enumerate(layout):
            block = structured.block_of(expr)
            if block and expr is Dim(block[0]) // block[1] and not divides(block[1], self.extents[block[0]]):
                offsets, lengths = [0] * len(sizes), list(sizes)
                full = affine.apply(b, expr, self.extents)
                lengths[dim] = affine.apply(b, Dim(0) - Dim(1), [sizes[dim], full])
                last = shaped.take_slice(b, buffer, [*offsets[:dim], full, *offsets[dim + 1 :]], lengths)
                b.insert(linalg.fill(b.constant(0, element), last))
        if (block := structured.block_of(layout[-1])) and layout[-2] is Dim(block[0]) // block[1]:
            groups = [(dim,) for dim in range(len(layout) - 2)] + [(len(layout) - 2, len(layout) - 1)]
            whole = b(memref.CollapseShape(buffer, reassociation=tuple(groups)))  # these two are simply the loop
            layout = [*layout[:-2], Dim(block[0])]
            target = shaped.take_slice(b, whole, [0] * len(layout), [self.size_of(expr) for expr in layout])
        self.stream(factor, target, layout, lambda inner, values: [encode(inner, values[0])])
        return buffer

    def size_of(self, expr: Expr) -> Index:
        if block := structured.block_of(expr):
            assert isinstance(expr, Binary)
            return (
                block[1] if expr.kind == "mod" else affine.apply(self.b, ceildiv(Dim(block[0]), block[1]), self.extents)
            )
        return affine.apply(self.b, expr, self.extents)

    def stream(self, factor: Factor, target: Value, layout: list[Expr], body: BodyBuilder) -> None:
        """Go through a factor in the order in which it lies, a few vectors at a time."""
        loops = list(dict.fromkeys([*structured.loops_along(self.op, factor.map), *sorted(factor.map.dims)]))
        renamed = [Dim(loops.index(loop)) if loop in loops else Dim(0) for loop in range(len(self.extents))]
        maps = [
            AffineMap.of(len(loops), (e.substitute(renamed) for e in exprs)) for exprs in (factor.map.results, layout)
        ]
        fields = {"indexing_maps": maps, "iterator_types": linalg.iterators_for(maps[1])}
        op = _Draft([factor.operand], [target], body=linalg.build_body([factor.operand, target], body), **fields)
        op.known = [self.extents[loop] for loop in loops]
        vectors = streaming_tile(self.b.insert(op), self.machine)
        blocks = dict(filter(None, map(structured.block_of, maps[1].results)))
        sizes = {loop: math.gcd(vectors.get(loop, 0), blocks.get(loop, 0)) or 1 for loop in range(len(loops))}
        if len(loops) - 1 in blocks and sizes.get(len(loops) - 2) == 1:
            sizes[len(loops) - 2] = ROWS_AT_ONCE
        Nest(StructuredTiling(op)).sequential(sizes, peel=sizes)


class _Draft(linalg.Generic):
    """A copy that is about to be tiled. Between a window and a packed layout, no operand may give a loop's extent."""

    known: list[Index]

    @property
    def static_extents(self) -> Shape:
        return split_indices(self.known)[0]

    def extents(self, b: Builder) -> list[Index]:
        return self.known

    def on(self, inputs: Sequence[Value], outputs: Sequence[Value]) -> Any:
        return remapped(self, inputs, outputs, self.maps)
