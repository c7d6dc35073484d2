"""The tensor, memref and bufferization dialects since MLIR 13."""

from __future__ import annotations

from itertools import combinations, islice
from math import prod
from typing import Any

from pyopt.dialects import affine, bufferization, func, linalg, memref, shaped, tensor
from pyopt.dialects.memref.atomics import UPDATES
from pyopt.dialects.memref.layouts import static_metadata
from pyopt.ir import (
    AffineMap,
    Attribute,
    Builder,
    DictionaryAttr,
    MemRefType,
    Notation,
    Operand,
    Operands,
    Operation,
    Property,
    Result,
    ShapedType,
    Type,
    Value,
)
from pyopt.ir.affine import Dim
from pyopt.ir.codecs import EXTENTS, numbered_enum, one_of
from pyopt.ir.constraints import ANY_MEMREF, ANY_TENSOR, INDEX, TENSOR
from pyopt.ir.verifier import check_fields
from pyopt.syntax.forms import Kind, add_upgrade, reads
from pyopt.syntax.legacy.names import standard
from pyopt.syntax.legacy.upgrades import TYPE, UP_TO_TYPES, OldOp, Outcome, completes, older_format, upgrades
from pyopt.syntax.legacy.views import as_written, layout_of
from pyopt.syntax.reader import Reader
from pyopt.syntax.spellings import spelling_for
from pyopt.syntax.tree import Name

ONE_TYPE = rf"{UP_TO_TYPES}(?!tensor){TYPE}(?!to\b)"
NO_OUTPUT_SHAPE = r"%[\w$.#-]++\s*+\[[\d\s,\[\]]*+[:{]"
EXPAND_TENSOR = ["tensor.expand_shape", "linalg.tensor_expand_shape"]
EXPAND_MEMREF = ["memref.expand_shape", "linalg.expand_shape"]
ARGUMENT_ATTRIBUTES = {
    "linalg.inplaceable": "bufferization.writable",
    "linalg.buffer_layout": "bufferization.buffer_layout",
}
MOST_CHOICES = 1000  # how many sets of unit dimensions to try, to find those that a subview drops
RENAMED_UPDATES = {"maxf": "maximumf", "minf": "minimumf"}


# Making tensors.


class InitTensor(OldOp, was="linalg.init_tensor"):
    sizes = Operands(INDEX)
    static_sizes = Property(EXTENTS)
    result = Result(TENSOR)
    format = "mixed($sizes, $static_sizes) attrs : type($result)"


@upgrades(InitTensor)
def upgrade_init_tensor(op: InitTensor, b: Builder) -> Outcome:
    op.require(op.static_sizes == op.result.type.shape, "has sizes that do not match its type")
    return tensor.Empty(op.sizes, result=op.result.type)


@upgrades(tensor.Pad)
def yield_padding(op: tensor.Pad, b: Builder) -> Outcome:
    """its body ended in a linalg.yield"""
    end = op.body.last
    if not isinstance(end, linalg.Yield):
        return None
    Builder(end, end.location).insert(tensor.Yield.assemble(end.operands, []))
    end.erase()
    return op


# Between tensors and buffers. The type of the tensor was not written.


@older_format("bufferization.to_tensor", "memref.tensor_load", before=ONE_TYPE)
class ToTensor(bufferization.ToTensor):
    format = "$buffer (restrict $restrict)? (writable $writable)? attrs : type($buffer)"


@older_format("bufferization.to_memref", "memref.buffer_cast", *standard("tensor_to_memref"), before=ONE_TYPE)
class ToMemref(bufferization.ToBuffer):
    tensor = Operand(ANY_TENSOR.derived("result", bufferization.tensor_type))
    format = "$tensor (read_only $read_only)? attrs : type($result)"


class TensorStore(OldOp, was="memref.tensor_store"):
    tensor = Operand(ANY_TENSOR.derived("memref", bufferization.tensor_type))
    memref = Operand(ANY_MEMREF)
    format = "$tensor , $memref attrs : type($memref)"


for name in standard("tensor_store"):
    add_upgrade(name, spelling_for(TensorStore))


@upgrades(TensorStore)
def upgrade_tensor_store(op: TensorStore, b: Builder) -> Outcome:
    return bufferization.MaterializeInDestination(op.tensor, op.memref, writable=True)


@completes(bufferization.AllocTensor)
def complete_alloc_tensor(op: bufferization.AllocTensor, b: Builder) -> Outcome:
    """it had no size hint, and said whether its buffer escapes, which bufferization now works out"""
    lacks_hint = len(op.segments) == 2
    if lacks_hint:
        op.segments += (0,)
    return op if op.attributes.pop("bufferization.escape", None) or lacks_hint else None


@completes(func.Func)
def rename_argument_attributes(op: func.Func, b: Builder) -> Outcome:
    """linalg.inplaceable and linalg.buffer_layout moved to the bufferization dialect"""
    if not any(key in ARGUMENT_ATTRIBUTES for each in op.arg_attrs or () for key, _ in each.entries):
        return None
    op.arg_attrs = tuple(
        DictionaryAttr.of({ARGUMENT_ATTRIBUTES.get(key, key): value for key, value in each.entries})
        for each in op.arg_attrs or ()
    )
    return op


# expand_shape had no output_shape, since a group had at most one dynamic size.


@reads("old_expand_form", tensor.ExpandShape, spelled=EXPAND_TENSOR, before=NO_OUTPUT_SHAPE)
@reads("old_expand_form", memref.ExpandShape, spelled=EXPAND_MEMREF, before=NO_OUTPUT_SHAPE)
def read_expand_shape(r: Reader, kind: Kind, name: Name, groups: Attribute, source: Type, result: Type) -> Operation:
    r.attributes["reassociation"] = groups
    return kind.assemble([r.value(name, source)], [result])


@completes(shaped.ExpandShape)
def add_output_shape(op: shaped.ExpandShape, b: Builder) -> Outcome:
    """its output_shape follows from its types"""
    if "static_output_shape" in op.properties or len(op.operands) != 1 or len(op.results) != 1:
        return None
    if not isinstance(type := op.result.type, ShapedType):
        return None
    op.static_output_shape = type.shape
    check_fields(op)
    op.check_groups(type, op.src.type)
    for position, group in enumerate(op.reassociation):
        extents = [type.shape[dim] for dim in group]
        if None in extents:
            others = prod(extent for extent in extents if extent is not None)
            op.require(extents.count(None) == 1 and others, "needs an 'output_shape': its types do not tell its sizes")
            dim_op = memref.Dim if isinstance(type, MemRefType) else tensor.Dim
            size = affine.apply(b, Dim(0) // others, [b.insert(dim_op(op.src, b.index(position))).result])
            op.output_shape = [*op.output_shape, b.index(size)]
    return op


# A view's type could be less static than the inferred one, or give its layout as an affine map.


def _is_less_static(written: MemRefType, exact: MemRefType) -> bool:
    if not memref.Cast.connects(exact, written) or written.shape != exact.shape:
        return False
    stated, known = layout_of(written), layout_of(exact)
    return shaped.refines((known.offset, *known.strides), (stated.offset, *stated.strides))


@upgrades(memref.SubView)
def cast_subview(op: memref.SubView, b: Builder) -> Outcome:
    """the type that it has today is cast to the one in the text"""
    shaped.Slice.verify(op)
    if op.find_dropped_dims() is not None:
        return None
    source, written = op.source.type, op.result.type
    if layout_of(written).offset != layout_of(op.full_type).offset and None not in layout_of(source).strides:
        return None  # only a zero offset along a dynamic stride has become more static
    units = [dim for dim, size in enumerate(op.static_sizes) if size == 1]
    for drop in islice(combinations(units, source.rank - written.rank), MOST_CHOICES):
        exact = memref.subview_type(source, op.static_offsets, op.static_sizes, op.static_strides, drop)
        if _is_less_static(written, exact):
            return as_written(b, op.remade(types=[exact]), written)
        if exact.shape == written.shape and _is_less_static(written, stepped := _with_unit_strides(exact, written)):
            return as_written(b, _reinterpreted(b, b.insert(op.remade(types=[exact])).result, stepped), written)
    return None


def _with_unit_strides(type: MemRefType, model: MemRefType) -> MemRefType:
    """The stride of a dimension of size 1 is never used, and was not checked. This takes those of the model."""
    choices = zip(type.shape, layout_of(type).strides, layout_of(model).strides, strict=True)
    strides = tuple(theirs if size == 1 else own for size, own, theirs in choices)
    return type.replace(layout=layout_of(type).replace(strides=strides))


def _reinterpreted(b: Builder, view: Value, type: MemRefType) -> Operation:
    static = static_metadata(type)
    dynamic = b.insert(memref.ExtractStridedMetadata(view)).results[1:] if None in static else []
    offset, *extents = [dynamic[at] if number is None else number for at, number in enumerate(static)]
    return memref.ReinterpretCast.of([view], [offset], extents[: type.rank], extents[type.rank :], result=type)


@upgrades(memref.ExpandShape, memref.CollapseShape)
def cast_regrouped(op: memref.ExpandShape | memref.CollapseShape, b: Builder) -> Outcome:
    """the type that it has today is cast to the one in the text"""
    source, written = op.src.type, op.result.type
    if not isinstance(source.layout, AffineMap) and not isinstance(written.layout, AffineMap):
        return None
    if isinstance(op, memref.ExpandShape):
        shaped.ExpandShape.verify(op)
    else:
        shaped.CollapseShape.verify(op)
    [exact] = op.infer_types()
    if exact is written or not isinstance(exact, MemRefType) or not _is_less_static(written, exact):
        return None
    return as_written(b, op.remade(types=[exact]), written)


# Other ops on buffers.


def read_unaligned(r: Reader, kind: Kind, *parts: Any) -> Operation:
    """An alignment of 0 asked for nothing."""
    r.attributes.pop("alignment", None)
    op: Operation = spelling_for(kind).read(r, kind, *parts)
    return op


for kind in (memref.Alloc, memref.Alloca):
    reads(spelling_for(kind).rule, kind, spelled=[kind.name], before=r"[^:]*\{\s*alignment\s*=\s*0\b")(read_unaligned)


@completes(memref.AssumeAlignment)
def add_aligned_result(op: memref.AssumeAlignment, b: Builder) -> Outcome:
    """it had no result"""
    if op.results or len(op.operands) != 1:
        return None
    op.results = [Value(op.memref.type, op)]
    return op


def modern_update(name: str) -> str:
    return one_of(RENAMED_UPDATES.get(name, name), UPDATES)


@older_format("memref.atomic_rmw", *standard("atomic_rmw"), before=r'"?(?:max|min)f\b')
class AtomicRMW(memref.AtomicRMW):
    kind = Property(numbered_enum(UPDATES).written(Notation("keyword", modern_update, str)))
