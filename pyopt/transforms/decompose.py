"""Pack, unpack and softmax as the structured ops and tensor ops that they are made of."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from pyopt.dialects import affine, arith, linalg, math, memref, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped_ops import collapsed_shape
from pyopt.ir import (
    AffineMap,
    Block,
    Builder,
    FloatType,
    Index,
    MemRefType,
    ScalarType,
    TensorType,
    Value,
    f32,
    index,
    split_indices,
)
from pyopt.ir.affine import dims
from pyopt.rewrite import Outcome, Rules, apply_rules

RULES = Rules()


def decompose(module: Module) -> None:
    """Rewrite linalg.pack, linalg.unpack and linalg.softmax as simpler ops.

    A pack is a pad, a reshape and a transpose, and an unpack the reverse. A softmax is two reductions and two
    elementwise steps.
    """
    apply_rules(module, RULES)


class Split:
    """The shape between a plain tensor and a packed one: plain, but with each tiled dimension split in two."""

    def __init__(self, op: linalg.Relayout, b: Builder) -> None:
        op.require(op.source.type.element is op.dest.type.element, "cannot change the element type")
        rank = op.plain.type.rank
        parts = [[at] for at in linalg.inverse_permutation(op.outer_order)]
        for tile, dim in enumerate(op.inner_dims_pos):
            parts[dim].append(rank + tile)
        self.order = [at for part in parts for at in part]  # which packed dimension each one here is
        numbers = count()
        self.groups = tuple(tuple(next(numbers) for _ in part) for part in parts)
        shape = tuple(op.packed.type.shape[at] for at in self.order)
        self.type = op.plain.type.replace(shape=shape)
        self.joined_type = self.type.replace(shape=collapsed_shape(shape, self.groups))
        self.sizes = [shaped.dim(b, op.packed, at) for at in self.order]

    def dynamic_sizes(self, b: Builder) -> list[Value]:
        return [b.index(size) for size, extent in zip(self.sizes, self.type.shape, strict=True) if extent is None]

    def expand(self, b: Builder, plain: Value) -> Value:
        joined, sizes = shaped.cast(b, plain, self.joined_type), self.dynamic_sizes(b)
        return b(tensor.ExpandShape(joined, sizes, reassociation=self.groups, static_output_shape=self.type.shape))


@RULES.on(linalg.Pack)
def decompose_pack(op: linalg.Pack, b: Builder) -> Outcome:
    """pack  →  transpose(expand_shape(pad(source)))"""
    split, source = Split(op, b), op.source
    tiles, tile, size = dims(3)
    high: list[Index] = [0] * source.type.rank
    for dim in op.inner_dims_pos:
        operands = [*(split.sizes[at] for at in split.groups[dim]), shaped.dim(b, source, dim)]
        high[dim] = affine.apply(b, tiles * tile - size, operands)
    # Without a padding value the tiles should fit exactly. Where that is unproven, zeros keep reads in bounds.
    if any(high) and (op.padding_value or isinstance(source.type.element, ScalarType)):
        source = _pad(b, source, high, op.padding_value or b.constant(0, source.type.element))
    permutation = linalg.inverse_permutation(split.order)
    return b.insert(linalg.Transpose(split.expand(b, source), op.dest, permutation=permutation))


def _pad(b: Builder, source: Value, high: Sequence[Index], value: Value) -> Value:
    body = Block([index] * len(high))
    body.insert(tensor.Yield(value))
    static, dynamic = split_indices(high)
    return b(tensor.Pad(source, [], dynamic, static_low=[0] * len(high), static_high=static, body=body))


@RULES.on(linalg.UnPack)
def decompose_unpack(op: linalg.UnPack, b: Builder) -> Outcome:
    """unpack  →  collapse_shape(transpose(source)), and a copy of the part that is not padding"""
    split, dest = Split(op, b), op.dest
    is_whole = split.joined_type is dest.type and dest.type.is_static
    target = split.expand(b, dest) if is_whole else b(tensor.Empty(split.dynamic_sizes(b), result=split.type))
    transposed = b(linalg.Transpose(op.source, target, permutation=split.order))
    joined = b(tensor.CollapseShape(transposed, reassociation=split.groups))
    if is_whole:
        return joined
    return b.insert(linalg.copy(shaped.take_slice(b, joined, [0] * dest.type.rank, shaped.sizes(b, dest)), dest))


@RULES.on(linalg.Softmax)
def decompose_softmax(op: linalg.Softmax, b: Builder) -> Outcome:
    """softmax(x)  →  e / sum(e), where e = exp(x - max(x)), which cannot overflow"""
    element, rank = op.input.type.element, op.input.type.rank
    if not isinstance(element, FloatType):
        raise op.error(f"can only be computed on floats, not on '{element}'")
    kind = TensorType if isinstance(op.output.type, TensorType) else MemRefType
    if not isinstance(op.input.type, kind):
        raise op.error("must work on either tensors or memrefs")
    whole = AffineMap.identity(rank)
    rows = AffineMap.picking(rank, [dim for dim in range(rank) if dim != op.dimension])

    def run(step: linalg.Structured) -> Value:
        return (b.insert(step).results or step.outputs)[0]

    def reduce(source: Value, combiner: type[arith.Elementwise], neutral: float) -> Value:
        start = run(linalg.fill(b.constant(neutral, element), scratch))
        iterators = linalg.iterators_for(rows)
        return run(linalg.generic([source], [start], [whole, rows], iterators, lambda b, x: [b(combiner(x[1], x[0]))]))

    def exponential(b: Builder, x: list[Value]) -> list[Value]:
        if element.format.specials == "ieee":
            return [b(math.Exp(b(arith.SubF(x[0], x[1]))))]
        value, greatest = (b(arith.ExtF(number, result=f32)) for number in x[:2])  # with no -inf to overflow to
        return [b(arith.TruncF(b(math.Exp(b(arith.SubF(value, greatest)))), result=element))]

    parallel = linalg.iterators_for(whole)
    scratch = shaped.allocate(b, kind, [shaped.dim(b, op.input, dim) for dim in sorted(rows.dims)], element)
    greatest = reduce(op.input, arith.MaximumF, element.format.lowest)
    powers = run(linalg.generic([op.input, greatest], [op.output], [whole, rows, whole], parallel, exponential))
    total = reduce(powers, arith.AddF, 0)
    scaled = run(linalg.generic([total], [powers], [rows, whole], parallel, lambda b, x: [b(arith.DivF(x[1], x[0]))]))
    if kind is TensorType:
        return scaled
    b.insert(memref.Dealloc(scratch))
    return []
