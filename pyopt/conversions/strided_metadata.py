"""Where the elements of a view lie, given where those of its source do.

`view_layout` serves both -expand-strided-metadata, which computes with arith ops, and the lowering to LLVM.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, Protocol

from pyopt.dialects import arith, memref
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Extent, Index, MemRefType, Operation, Value, as_int, index
from pyopt.rewrite import Outcome, Rules, apply_rules

RESTRIDING = (memref.SubView, memref.Transpose, memref.ExpandShape, memref.CollapseShape)


class Arithmetic(Protocol):
    def add(self, *terms: Index) -> Index: ...
    def mul(self, *factors: Index) -> Index: ...
    def if_equal(self, lhs: Index, rhs: Index, then: Index, otherwise: Index) -> Index: ...


class Layout(NamedTuple):
    offset: Index
    sizes: Sequence[Index]
    strides: Sequence[Index]

    def sharpened(self, type: MemRefType) -> Layout:
        """With numbers wherever the type has them."""
        assert type.strided is not None
        (offset,) = _prefer_static([type.strided.offset], [self.offset])
        sizes, strides = _prefer_static(type.shape, self.sizes), _prefer_static(type.strided.strides, self.strides)
        return Layout(offset, sizes, strides)


def _prefer_static(static: Sequence[Extent], computed: Sequence[Index]) -> list[Index]:
    return [value if number is None else number for number, value in zip(static, computed, strict=True)]


def row_major(m: Arithmetic, sizes: Sequence[Index], innermost: Index = 1) -> list[Index]:
    """The strides of elements that follow each other at a distance of `innermost`."""
    strides = [innermost] if sizes else []
    for size in sizes[:0:-1]:
        strides.append(m.mul(strides[-1], size))
    return strides[::-1]


def view_layout(m: Arithmetic, op: Operation, source: Layout) -> Layout:
    """The layout of the result of one of the RESTRIDING ops."""
    offset, sizes, strides = source
    match op:
        case memref.SubView():
            kept, sizes, steps = op.kept_dims, op.mixed_sizes, op.mixed_strides
            offset = m.add(offset, *map(m.mul, op.mixed_offsets, strides))
            return Layout(offset, [sizes[dim] for dim in kept], [m.mul(strides[dim], steps[dim]) for dim in kept])
        case memref.Transpose():
            return Layout(offset, [sizes[dim] for dim in op.source_dims], [strides[dim] for dim in op.source_dims])
        case memref.ExpandShape():
            sizes = _prefer_static(op.result.type.shape, op.mixed_sizes)
            groups = [[sizes[dim] for dim in group] for group in op.reassociation]
            split = [part for group, whole in zip(groups, strides, strict=True) for part in row_major(m, group, whole)]
            return Layout(offset, sizes, split or [1] * len(sizes))
    assert isinstance(op, memref.CollapseShape)
    merged = [m.mul(*(sizes[dim] for dim in group)) for group in op.reassociation]
    return Layout(offset, merged, [_innermost_stride(m, source, group) for group in op.reassociation])


def _innermost_stride(m: Arithmetic, source: Layout, group: Sequence[int]) -> Index:
    """A dimension of size 1 may have any stride at all, so it has no say."""
    stride = source.strides[group[0]]
    for dim in group[1:]:
        stride = m.if_equal(source.sizes[dim], 1, stride, source.strides[dim])
    return stride


class IndexBuilder(Builder):
    """Arithmetic on indices, in the arith dialect."""

    def add(self, *terms: Index) -> Index:
        known = sum(term for term in terms if isinstance(term, int))
        return self._combine(arith.AddI, terms, known, identity=0)

    def mul(self, *factors: Index) -> Index:
        known = reduce(int.__mul__, (factor for factor in factors if isinstance(factor, int)), 1)
        return known and self._combine(arith.MulI, factors, known, identity=1)

    def if_equal(self, lhs: Index, rhs: Index, then: Index, otherwise: Index) -> Index:
        if as_int(lhs) is not None and as_int(rhs) is not None:
            return then if as_int(lhs) == as_int(rhs) else otherwise
        condition = self(arith.CmpI(self.index(lhs), self.index(rhs), predicate="eq"))
        return self(arith.Select(condition, self.index(then), self.index(otherwise)))

    def _combine(self, kind: type[Operation], operands: Sequence[Index], known: int, identity: int) -> Index:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if values and known != identity:
            values.append(self.index(known))
        return reduce(lambda lhs, rhs: self(kind(lhs, rhs)), values) if values else known


RULES = Rules()


def expand_strided_metadata(module: Module) -> None:
    """Rewrite subviews, transposes, expansions and collapses as memref.reinterpret_cast of the whole buffer."""
    apply_rules(module, RULES, IndexBuilder)


def _layout_of(b: Builder, source: Value[MemRefType]) -> tuple[Value, Layout]:
    """A memref for the start of the buffer, and the layout of `source` in that."""
    if isinstance(cast := source.owner, memref.ReinterpretCast):
        base, layout = cast.source, Layout(cast.mixed_offsets[0], cast.mixed_sizes, cast.mixed_strides)
    else:
        base_type = source.type.replace(shape=(), layout=None)
        types = [base_type, *[index] * (1 + 2 * source.type.rank)]
        fields = b.insert(memref.ExtractStridedMetadata.assemble([source], types))
        base, layout = fields.base_buffer, Layout(fields.offset, fields.sizes, fields.strides)
    return base, layout.sharpened(source.type)


@RULES.on(*RESTRIDING)
def reinterpret_view(op: memref.ViewLike, b: IndexBuilder) -> Outcome:
    """subview m[i] [n] [s]  →  reinterpret_cast base(m) to offset(m) + i * stride(m), [n], [s * stride(m)]"""
    base, layout = _layout_of(b, op.viewed)
    offset, sizes, strides = view_layout(b, op, layout).sharpened(op.result.type)
    return b(memref.ReinterpretCast.of([base], [offset], sizes, strides, result=op.result.type))
