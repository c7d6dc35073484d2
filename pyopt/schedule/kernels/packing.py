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
from pyopt.ir import AffineMap, Builder, Index, Shape, Type, Value, i8, i32, split_indices
from pyopt.ir.affine import Binary, Dim, Expr, ceildiv
from pyopt.schedule.kernels.group import Group
from pyopt.schedule.kernels.plans import Accumulate, Packing
from pyopt.schedule.kernels.weights import with_input
from pyopt.target.machine import Machine
from pyopt.target.tile_sizes import panel_layout, streaming_tile
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.tile.promotion import scratch_buffer
from pyopt.transforms.tile.structured import remapped

ROWS_AT_ONCE = 4  # into a panel: all panels may share a cache set, so going round them line by line is slow
SIGN_BIT = 128

Encoder = Callable[[Builder, Value], Value]


def pack(step: Group, packing: Packing, machine: Machine) -> Group:
    position, layout, _ = packing
    buffer = _Packer(step, machine).copy(position, list(layout), step.anchor.inputs[position].type.element)
    return step.with_anchor(with_input(step.anchor, position, buffer, layout))


def pack_groups(step: Group, plan: Accumulate, machine: Machine) -> tuple[Group, Accumulate]:
    """Pack both inputs of a product of bytes in the groups that the dot-product instruction takes.

    The depth loop k becomes two, k floordiv group and k mod group, and zeros fill up the last group.
    """
    op, unit, product, packer = step.anchor, plan.tile.unit, match_contraction(step.anchor), _Packer(step, machine)
    assert unit and product and plan.factors and plan.row is not None
    a, b = (product.lhs, product.rhs) if plan.factors[0] == product.lhs.position else (product.rhs, product.lhs)
    depth, count = Dim(plan.reductions[-1]), len(op.iterators)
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

        grouped = [depth // unit.group if expr is depth else expr for expr in layout]
        inputs.append(packer.copy(factor.position, [*grouped, depth % unit.group], unit.element, encode))
        maps.append(AffineMap.of(count + 1, [*layout, Dim(count)]))
    unsigned = [False, False] if unit.signs == "signed" else [a.is_unsigned != flips, b.is_unsigned]

    def multiply_add(b: Builder, values: list[Value]) -> list[Value]:
        lhs, rhs = (arith.convert(b, value, i32, sign) for value, sign in zip(values, unsigned, strict=False))
        return [b(arith.AddI(values[2], b(arith.MulI(lhs, rhs))))]

    maps.append(op.maps[-1].replace(num_dims=count + 1))
    new = linalg.generic(inputs, op.outputs, maps, [*op.iterators, linalg.REDUCTION], multiply_add)
    step = step.with_anchor(*([packer.correction(a, b)] if flips else []), new)
    return step, plan._replace(reductions=(*plan.reductions, count), factors=(0, 1))


class _Packer:
    def __init__(self, step: Group, machine: Machine) -> None:
        self.step, self.op, self.machine, self.b = step, step.anchor, machine, step.builder
        self.extents = self.op.extents(self.b)

    def scratch(self, sizes: Sequence[Index], element: Type) -> Value:
        return scratch_buffer(self.step.ops[0], self.step.ops[-1], sizes, element)

    def correction(self, a: Factor, b: Factor) -> linalg.Structured:
        """With its sign bit flipped, a byte of A is off by 128, and so C is off by 128 times a column's sum."""
        loops = self.op.maps[-1].picked or ()
        columns = [loop for loop in loops if loop in b.map.dims]
        sums = self.scratch([self.extents[loop] for loop in columns], i32)
        self.b.insert(linalg.fill(self.b.constant(0, i32), sums))

        def add(inner: Builder, values: list[Value]) -> list[Value]:
            return [inner(arith.AddI(values[1], arith.convert(inner, values[0], i32, b.is_unsigned)))]

        self.stream(b.position, sums, [Dim(loop) for loop in columns], add)

        def correct(inner: Builder, values: list[Value]) -> list[Value]:
            scale = inner.constant(SIGN_BIT if a.is_unsigned else -SIGN_BIT, i32)
            return [inner(arith.AddI(values[1], inner(arith.MulI(values[0], scale))))]

        maps = AffineMap.picking(len(loops), map(loops.index, columns)), AffineMap.identity(len(loops))
        return linalg.generic([sums], self.op.outputs, maps, [linalg.PARALLEL] * len(loops), correct)

    def copy(self, position: int, layout: list[Expr], element: Type, encode: Encoder = lambda _, x: x) -> Value:
        """A new buffer with an input in that layout, and zeros in the rest of its last blocks."""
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
            groups = [(dim,) for dim in range(len(layout) - 2)] + [(len(layout) - 2, len(layout) - 1)]
            whole = b(memref.CollapseShape(buffer, reassociation=tuple(groups)))  # these two are simply the loop
            layout = [*layout[:-2], Dim(block[0])]
            target = shaped.take_slice(b, whole, [0] * len(layout), [self.size_of(expr) for expr in layout])
        self.stream(position, target, layout, lambda inner, values: [encode(inner, values[0])])
        return buffer

    def size_of(self, expr: Expr) -> Index:
        if block := structured.block_of(expr):
            assert isinstance(expr, Binary)
            return (
                block[1] if expr.kind == "mod" else affine.apply(self.b, ceildiv(Dim(block[0]), block[1]), self.extents)
            )
        return affine.apply(self.b, expr, self.extents)

    def stream(self, position: int, target: Value, layout: list[Expr], body: BodyBuilder) -> None:
        """Go through an input in the order in which it lies, a few vectors at a time."""
        source, indexing = self.op.inputs[position], self.op.maps[position]
        loops = list(dict.fromkeys([*structured.loops_along(self.op, indexing), *sorted(indexing.dims)]))
        renamed = [Dim(loops.index(loop)) if loop in loops else Dim(0) for loop in range(len(self.extents))]
        maps = [
            AffineMap.of(len(loops), (e.substitute(renamed) for e in exprs)) for exprs in (indexing.results, layout)
        ]
        fields = {"indexing_maps": maps, "iterator_types": linalg.iterators_for(maps[1])}
        op = _Draft([source], [target], body=linalg.build_body([source, target], body), **fields)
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
