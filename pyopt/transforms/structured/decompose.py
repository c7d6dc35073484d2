"""Pack, unpack and softmax as the structured ops and tensor ops that they are made of."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from math import prod

from pyopt.dialects import affine, arith, linalg, math, memref, shaped, tensor
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped import collapsed_shape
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


class ExpandedShape:
    """The shape halfway between a plain tensor and its packed form.

    Packing 8x15 in tiles of 2x3 gives 4x5x2x3. The expanded shape, 4x2x5x3, has the dimensions in the plain order, with
    each tiled one split in two. So it is a reshape away from the one, and a transpose away from the other.
    """

    def __init__(self, op: linalg.Relayout, b: Builder) -> None:
        op.require(op.source.type.element is op.dest.type.element, "cannot change the element type")
        parts = op.packed_dims
        self.order = [at for part in parts for at in part]  # which packed dimension each one here is
        numbers = count()
        self.groups = tuple(tuple(next(numbers) for _ in part) for part in parts)
        shape = tuple(op.packed.type.shape[at] for at in self.order)
        self.type = op.plain.type.replace(shape=shape)
        self.collapsed_type = self.type.replace(shape=collapsed_shape(shape, self.groups))
        self.sizes = [shaped.dim(b, op.packed, at) for at in self.order]

    def dynamic_sizes(self, b: Builder) -> list[Value]:
        return [b.index(size) for size, extent in zip(self.sizes, self.type.shape, strict=True) if extent is None]

    def collapsed_sizes(self, b: Builder) -> list[Index]:
        """The sizes of the plain tensor, rounded up to whole tiles."""
        return [affine.apply(b, prod(dims(len(group))), [self.sizes[at] for at in group]) for group in self.groups]

    def expansion(self, b: Builder, plain: Value) -> tensor.ExpandShape:
        collapsed, sizes = shaped.cast(b, plain, self.collapsed_type), self.dynamic_sizes(b)
        return tensor.ExpandShape(collapsed, sizes, reassociation=self.groups, static_output_shape=self.type.shape)


@RULES.on(linalg.Pack)
def decompose_pack(op: linalg.Pack, b: Builder) -> Outcome:
    """pack  →  transpose(expand_shape(pad(source)))"""
    expanded, source = ExpandedShape(op, b), op.source
    shape, padded_shape = source.type.shape, expanded.collapsed_type.shape
    is_exact = all(padded_shape[dim] and shape[dim] == padded_shape[dim] for dim in op.inner_dims_pos)
    # Without a padding value the tiles should fit exactly. Where that is unproven, zeros keep reads in bounds.
    if not is_exact and (op.padding_value or isinstance(source.type.element, ScalarType)):
        sizes = [size if dim in op.inner_dims_pos else None for dim, size in enumerate(expanded.collapsed_sizes(b))]
        source = pad_high(b, source, sizes, op.padding_value or b.constant(0, source.type.element)).result
    permutation = linalg.inverse_permutation(expanded.order)
    return b.insert(linalg.Transpose(b(expanded.expansion(b, source)), op.dest, permutation=permutation))


def pad_high(
    b: Builder, source: Value, sizes: Sequence[Index | None], value: Value, nofold: bool = False
) -> tensor.Pad:
    """Insert a tensor.pad that brings each dimension up to a size, or for None leaves it."""
    wanted, actual = dims(2)
    high = [
        0 if size is None else affine.apply(b, wanted - actual, [size, shaped.dim(b, source, dim)])
        for dim, size in enumerate(sizes)
    ]
    body = Block([index] * len(high))
    body.insert(tensor.Yield(value))
    static, dynamic = split_indices(high)
    op = tensor.Pad(source, [], dynamic, static_low=[0] * len(high), static_high=static, nofold=nofold, body=body)
    shape = [size if isinstance(size, int) else extent for size, extent in zip(sizes, op.padded_shape, strict=True)]
    op.result.type = source.type.replace(shape=tuple(shape))
    return b.insert(op)


@RULES.on(linalg.UnPack)
def decompose_unpack(op: linalg.UnPack, b: Builder) -> Outcome:
    """unpack  →  collapse_shape(transpose(source)), and a copy of the part that is not padding"""
    expanded, dest = ExpandedShape(op, b), op.dest
    is_whole = expanded.collapsed_type is dest.type and dest.type.is_static
    target = (
        b(expanded.expansion(b, dest)) if is_whole else b(tensor.Empty(expanded.dynamic_sizes(b), result=expanded.type))
    )
    transposed = b(linalg.Transpose(op.source, target, permutation=expanded.order))
    collapsed = b(tensor.CollapseShape(transposed, reassociation=expanded.groups))
    if is_whole:
        return collapsed
    return b.insert(linalg.copy(shaped.take_slice(b, collapsed, [0] * dest.type.rank, shaped.sizes(b, dest)), dest))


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
    rows = AffineMap.projection(rank, [dim for dim in range(rank) if dim != op.dimension])

    def run(step: linalg.Structured) -> Value:
        return (b.insert(step).results or step.outputs)[0]

    def reduce(source: Value, combiner: type[arith.Elementwise], neutral: float) -> Value:
        start = run(linalg.fill(b.constant(neutral, element), scratch))
        iterators = linalg.iterators_for(rows)
        return run(linalg.generic([source], [start], [whole, rows], iterators, lambda b, x: [b(combiner(x[1], x[0]))]))

    def exponential(b: Builder, x: list[Value]) -> list[Value]:
        if element.format.specials == "ieee":
            return [b(math.Exp(b(arith.SubF(x[0], x[1]))))]
        value, greatest = (b(arith.ExtF(number, result=f32)) for number in x[:2])  # the type has no -inf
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
