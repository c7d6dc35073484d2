"""Building the op that suits a container, be it a tensor or a memref."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pyopt.dialects import memref, tensor
from pyopt.dialects.common.tensor_memref import Groups, collapsed_shape, dropped_units, overrun, refines
from pyopt.dialects.memref.layouts import static_metadata
from pyopt.ir import Builder, Index, MemRefType, Shape, ShapedType, TensorType, Type, Value, split_indices
from pyopt.ir.constraints import ANY_MEMREF

ALIGNMENT = 64  # a cache line, and the widest vector


def allocate(b: Builder, kind: type[TensorType | MemRefType], sizes: Sequence[Index], element: Type) -> Value:
    """A tensor.empty or a memref.alloc."""
    return allocate_as(b, kind(split_indices(sizes)[0], element), sizes)


def allocate_as(b: Builder, type: TensorType | MemRefType, sizes: Sequence[Index]) -> Value:
    """The same, of exactly this type. `sizes` has an entry for every dimension."""
    dynamic = [b.index(size) for size, extent in zip(sizes, type.shape, strict=True) if extent is None]
    if isinstance(type, TensorType):
        return b(tensor.Empty(dynamic, result=type))
    return b(memref.Alloc(dynamic, alignment=ALIGNMENT, result=type))


def cast(b: Builder, value: Value, type: Type) -> Value:
    """The value as a compatible type: itself, if it has that type."""
    if value.type is type:
        return value
    return b((memref.Cast if ANY_MEMREF.accepts(type) else tensor.Cast)(value, result=type))


def expand(b: Builder, value: Value, groups: Groups, sizes: Sequence[Index]) -> Value:
    """A tensor.expand_shape to these sizes. Those that are numbers are static in its type."""
    shape, dynamic = split_indices(sizes)
    value = cast(b, value, value.type.replace(shape=collapsed_shape(shape, groups)))
    return b(tensor.ExpandShape(value, dynamic, reassociation=groups, static_output_shape=shape))


def uncast(value: Value) -> Value:
    """What the value is a cast of, if that has a type at least as static. Otherwise the value itself."""
    op = value.owner
    if not isinstance(op, tensor.Cast | memref.Cast) or not isinstance(op.source.type, ShapedType):
        return value
    if not isinstance(value.type, ShapedType):
        return op.source if _static_numbers(op.source.type) is not None else value
    known, stated = _static_numbers(op.source.type), _static_numbers(value.type)
    same_encoding = getattr(op.source.type, "encoding", None) is getattr(value.type, "encoding", None)
    gains_layout = getattr(op.source.type, "layout", None) and not getattr(value.type, "layout", None)
    keeps_all = known is not None and stated is not None and refines(known, stated)
    return op.source if keeps_all and same_encoding and not gains_layout else value


def _static_numbers(type: ShapedType) -> Shape | None:
    """A tensor's shape, or a memref's offset, sizes and strides. None if the layout is not strided."""
    if not isinstance(type, MemRefType):
        return type.shape
    return static_metadata(type) if type.strided else None


def _window(
    b: Builder, whole: Value, offsets: Sequence[Index], sizes: Sequence[Index], strides: Sequence[Index] | None
) -> list[Sequence[Index]]:
    """The offsets, sizes and strides for a slice op.

    The verifier refuses a static slice that is out of bounds, even in code that never runs. Its offsets become values.
    """
    lists = [offsets, sizes, [1] * len(sizes) if strides is None else strides]
    static = [split_indices(mixed)[0] for mixed in lists]
    if overrun(whole.type.shape, *static) is not None or any((offset or 0) < 0 for offset in static[0]):
        lists[0] = b.indices(offsets)
    return lists


def take_slice(
    b: Builder,
    value: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index] | None = None,
    drop: Collection[int] = (),
) -> Value:
    """A memref.subview or a tensor.extract_slice, without the unit dimensions in `drop`."""
    lists = _window(b, value, offsets, sizes, strides)
    static_offsets, static_sizes, static_strides = (split_indices(mixed)[0] for mixed in lists)
    if isinstance(value.type, MemRefType):
        type = memref.subview_type(value.type, static_offsets, static_sizes, static_strides, drop)
        return b(memref.SubView.of([value], *lists, result=type))
    shape = tuple(size for dim, size in enumerate(static_sizes) if dim not in drop)
    return b(tensor.ExtractSlice.of([value], *lists, result=value.type.replace(shape=shape)))


def insert_slice(
    b: Builder,
    source: Value,
    dest: Value,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index] | None = None,
) -> Value:
    """The tensor `dest` with `source` put in. A memref is changed where it is, and given back."""
    shape = split_indices(sizes)[0]
    if isinstance(dest.type, MemRefType):
        drop = dropped_units(shape, shape, source.type.shape) or ()
        b.insert(memref.Copy(source, take_slice(b, dest, offsets, sizes, strides, drop)))
        return dest
    if source.type.rank == len(shape):
        source = cast(b, source, source.type.replace(shape=shape))
    return b(tensor.InsertSlice.of([source, dest], *_window(b, dest, offsets, sizes, strides)))
