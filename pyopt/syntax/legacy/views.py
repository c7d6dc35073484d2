"""Old views of buffers. Each becomes a modern view, cast to the type that the text gives it if that differs."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import affine, memref, shaped
from pyopt.dialects.memref.views import STRIDED
from pyopt.ir import Builder, Error, Index, MemRefType, Operation, StridedLayout, Type, Value, VectorType, join_indices
from pyopt.ir.affine import dims
from pyopt.ir.attributes import element_bytes
from pyopt.ir.types import ComplexType, ScalarType, compatible_shapes, row_major_strides
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.names import standard
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Mixed = list[Name | int]
d0, d1 = dims(2)


def layout_of(type: MemRefType) -> StridedLayout:
    if type.strided is None:
        raise Error(f"expected a memref with a strided layout, but got '{type}'")
    return type.strided


def as_written(b: Builder, view: Operation, type: MemRefType) -> Operation:
    """The last op of an upgrade, whose result has exactly that type."""
    return view if view.result.type is type else memref.Cast(b.insert(view).result, result=type)


@reads("old_view_form", memref.View, spelled=standard("view"))
def read_view(
    r: Reader, kind: Kind, name: Name, first: list[Name], second: list[Name], source_type: Type, written: Type
) -> Operation:
    """view %bytes[%offset][%n]  →  memref.view %bytes[%offset * element size][%n]

    The old parser ignored which bracket held what: there is an offset if the result's layout has a dynamic one.
    """
    b, type = r.builder, r.expect(written, STRIDED)
    source, layout = r.value(name, r.expect(source_type, memref.View.operand_fields[0].constraint)), layout_of(type)
    operands, wanted = r.indices(first + second), (layout.offset, *type.shape)
    if len(operands) != wanted.count(None):
        raise Error(f"a view of '{type}' takes {wanted.count(None)} operands, for its dynamic offset and sizes")
    offset, *sizes = join_indices(wanted, operands)
    size = _size_in_bytes(type.element)
    if layout.offset in (0, None) and _is_contiguous(type):
        shift = b.index(affine.apply(b, d0 * size, [offset]))
        dynamic_sizes = operands[1:] if layout.offset is None else operands
        view = kind(source, shift, dynamic_sizes, result=type.replace(layout=None))
        return as_written(b, view, type)
    # Today's views are contiguous, so lay the strides over a flat one.
    count = b.index(affine.apply(b, d0 // size, [shaped.dim(b, source, 0)]))
    flat = b(kind(source, b.index(0), [count], result=type.replace(shape=(None,), layout=None)))
    strides: list[Index] = []
    for dim in reversed(range(type.rank)):
        stride = layout.strides[dim]
        packed = affine.apply(b, d0 * d1, [strides[0], sizes[dim + 1]]) if strides and stride is None else 1
        strides.insert(0, b.index(packed) if stride is None else stride)
    return memref.ReinterpretCast.of([flat], [offset], sizes, strides, result=type)


def _is_contiguous(type: MemRefType) -> bool:
    """A dynamic stride was the size times the stride of the next dimension."""
    strides = zip(layout_of(type).strides, row_major_strides(type.shape), strict=True)
    return all(stride in (None, packed) for stride, packed in strides)


def _size_in_bytes(element: Type) -> int:
    if isinstance(element, VectorType):
        return element.size * _size_in_bytes(element.element)
    if not isinstance(element, ScalarType | ComplexType):
        raise Error(f"a view cannot hold '{element}'")
    return element_bytes(element)


@reads("old_subview_form", memref.SubView, spelled=standard("subview"))
def read_subview(
    r: Reader, kind: Kind, name: Name, offsets: Mixed, sizes: Mixed, strides: Mixed, source_type: Type, written: Type
) -> Operation:
    """A list was left empty where the result's type had its numbers."""
    source, type = r.value(name, r.expect(source_type, STRIDED)), r.expect(written, STRIDED)
    if type.rank != source.type.rank:
        raise Error("the result of a subview must have the rank of its source")
    outer, inner = layout_of(source.type), layout_of(type)
    return subview(
        r.builder,
        source,
        r.mixed(offsets) or _offsets_between(outer, inner),
        r.mixed(sizes) or _static(type.shape, "sizes"),
        r.mixed(strides) or list(map(_step_between, outer.strides, inner.strides)),
        type,
    )


def subview(
    b: Builder,
    source: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index],
    type: MemRefType,
    drop: Sequence[int] = (),
) -> Operation:
    if not len(offsets) == len(sizes) == len(strides) == source.type.rank:
        raise Error(f"expected {source.type.rank} offsets, sizes and strides")
    view = memref.SubView.of([source], offsets, sizes, strides)
    exact = memref.subview_type(source.type, view.static_offsets, view.static_sizes, view.static_strides, drop)
    if exact.element is not type.element or not compatible_shapes(exact.shape, type.shape):
        raise Error(f"this is a view of type '{exact}', not '{type}'")
    view.result.type = type if type.replace(layout=type.strided) is exact else exact
    return as_written(b, view, type)


def _static(numbers: Sequence[int | None], noun: str) -> list[Index]:
    if None in numbers:
        raise Error(f"a subview without {noun} needs a type in which they are static")
    return join_indices(numbers, ())


def _offsets_between(outer: StridedLayout, inner: StridedLayout) -> list[Index]:
    """The subscripts of the element that lies at the inner layout's offset."""
    rest = 0 if inner.offset is None or outer.offset is None else inner.offset - outer.offset
    offsets: list[Index] = [0] * len(outer.strides)
    for stride, dim in sorted(((stride, dim) for dim, stride in enumerate(outer.strides) if stride), reverse=True):
        offsets[dim], rest = divmod(rest, stride)
    if rest:
        raise Error("the offset of this subview is not that of any element of its source")
    return offsets


def _step_between(outer: int | None, inner: int | None) -> int:
    if outer and inner and inner % outer:
        raise Error(f"a stride of {inner} is no multiple of its source's stride of {outer}")
    return inner // outer if outer and inner else 1
