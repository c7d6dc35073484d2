"""Where the elements of a view lie, given where those of its source do.

`view_layout` serves both -expand-strided-metadata, which computes with arith ops, and the lowering to LLVM.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.conversions.index_builder import IndexBuilder
from pyopt.dialects import memref
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Extent, Index, MemRefType, Operation, Value, index
from pyopt.rewrite import Outcome, Rules, apply_rules

STRIDED_VIEWS = (memref.SubView, memref.Transpose, memref.ExpandShape, memref.CollapseShape)


class Layout(NamedTuple):
    offset: Index
    sizes: Sequence[Index]
    strides: Sequence[Index]

    def refined_by(self, type: MemRefType) -> Layout:
        """This layout, with a constant for each offset, size and stride that is static in the type."""
        assert type.strided is not None
        (offset,) = _prefer_static([type.strided.offset], [self.offset])
        sizes, strides = _prefer_static(type.shape, self.sizes), _prefer_static(type.strided.strides, self.strides)
        return Layout(offset, sizes, strides)


def _prefer_static(static: Sequence[Extent], computed: Sequence[Index]) -> list[Index]:
    return [value if number is None else number for number, value in zip(static, computed, strict=True)]


def view_layout(b: IndexBuilder, op: Operation, source: Layout) -> Layout:
    """The layout of the result of one of the STRIDED_VIEWS ops."""
    offset, sizes, strides = source
    match op:
        case memref.SubView():
            kept, sizes, steps = op.kept_dims, op.mixed_sizes, op.mixed_strides
            offset = b.add(offset, *map(b.mul, op.mixed_offsets, strides))
            return Layout(offset, [sizes[dim] for dim in kept], [b.mul(strides[dim], steps[dim]) for dim in kept])
        case memref.Transpose():
            return Layout(offset, [sizes[dim] for dim in op.source_dims], [strides[dim] for dim in op.source_dims])
        case memref.ExpandShape():
            sizes = _prefer_static(op.result.type.shape, op.mixed_sizes)
            groups = [[sizes[dim] for dim in group] for group in op.reassociation]
            split = [part for group, whole in zip(groups, strides, strict=True) for part in b.row_major(group, whole)]
            return Layout(offset, sizes, split or [1] * len(sizes))
    assert isinstance(op, memref.CollapseShape)
    merged = [b.mul(*(sizes[dim] for dim in group)) for group in op.reassociation]
    return Layout(offset, merged, [_innermost_stride(b, source, group) for group in op.reassociation])


def _innermost_stride(b: IndexBuilder, source: Layout, group: Sequence[int]) -> Index:
    """The stride of a collapsed group: that of its last dimension whose size is not 1, since those may have any."""
    stride = source.strides[group[0]]
    for dim in group[1:]:
        stride = b.if_equal(source.sizes[dim], 1, stride, source.strides[dim])
    return stride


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
    return base, layout.refined_by(source.type)


@RULES.on(*STRIDED_VIEWS)
def reinterpret_view(op: memref.ViewLike, b: IndexBuilder) -> Outcome:
    """subview m[i] [n] [s]  →  reinterpret_cast base(m) to offset(m) + i * stride(m), [n], [s * stride(m)]"""
    base, layout = _layout_of(b, op.viewed)
    offset, sizes, strides = view_layout(b, op, layout).refined_by(op.result.type)
    return b(memref.ReinterpretCast.of([base], [offset], sizes, strides, result=op.result.type))
