"""Linalg before `ins` and `outs`: with one list of operands whose last ones are written to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import affine, func, linalg, memref
from pyopt.dialects.linalg import syntax
from pyopt.dialects.linalg.structured import ARRAY, MAPS
from pyopt.dialects.memref.views import STRIDED
from pyopt.ir import (
    OPS,
    AffineMap,
    Attribute,
    Block,
    Builder,
    DenseElements,
    DictionaryAttr,
    Error,
    Index,
    Operation,
    TensorType,
    Type,
    Value,
    i64,
    index,
    types_of,
)
from pyopt.ir.affine import ceildiv, dims
from pyopt.ir.codecs import I64, STRING, SYMBOL, Codec, array_of, one_of
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.bundles import bundle, unbundle
from pyopt.syntax.legacy.upgrades import Outcome, completes, upgrades
from pyopt.syntax.legacy.views import subview
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode

RANGE = "!linalg.range"
CONVOLUTIONS = {3: "linalg.conv_1d_nwc_wcf", 4: "linalg.conv_2d_nhwc_hwcf", 5: "linalg.conv_3d_ndhwc_dhwcf"}
TRAITS_THEN_OPERANDS = r"(?:#[\w$.-]++|\{[^{}]*+\})\s*%"
d0, d1, d2 = dims(3)


def _take(r: Reader, key: str, codec: Codec[Any]) -> Any:
    """An attribute that has no place on the modern op, or None."""
    if key not in r.attributes:
        return None
    if (value := codec.decode(r.attributes.pop(key))) is None:
        raise Error(f"attribute '{key}' must be {codec.summary}")
    return value


def _buffers(r: Reader, names: list[Name], types: list[Type], count: int) -> list[Value]:
    if len(names) != count:
        raise Error(f"'{r.name}' takes {count} operands")
    return r.values(names, [r.expect(type, STRIDED) for type in types])


def read_product(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    """linalg.matmul(%a, %b, %c)  →  linalg.matmul ins(%a, %b) outs(%c)"""
    *inputs, output = _buffers(r, names, types, 3)
    return kind(inputs, [output])


for product in (linalg.Dot, linalg.Matvec, linalg.Matmul, linalg.BatchMatmul):
    reads("old_linalg_form", product, spelled=[product.name], before=r"\(")(read_product)


@reads("old_fill_form", linalg.Fill, spelled=["linalg.fill"], before=r"\(")
def read_fill(r: Reader, kind: Kind, names: list[Name], types: list[Type], results: list[Type] | None) -> Operation:
    """In some versions the output came first, and in others last."""
    operands = sorted(r.values(names, types), key=lambda operand: ARRAY.accepts(operand.type))
    if [ARRAY.accepts(operand.type) for operand in operands] != [False, True]:
        raise Error("'linalg.fill' takes a scalar, and a memref or a tensor")
    fill = linalg.fill(*operands)
    if list(types_of(fill.results)) != (results or []):
        raise Error("'linalg.fill' has a result only for a tensor, and of that tensor's type")
    return fill


@reads("old_linalg_form", linalg.Copy, spelled=["linalg.copy"], before=r"\(")
def read_copy(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    return linalg.copy(*_buffers(r, names, types, 2))


@completes(linalg.Fill, linalg.Copy)
def count_operands(op: linalg.Named, b: Builder) -> Outcome:
    """it did not say which operand is the output"""
    if op.segments:
        return None
    op.segments = (1, 1)
    return op


@upgrades(linalg.Copy)
def transpose_operands(op: linalg.Copy, b: Builder) -> Outcome:
    """a permutation gave an operand's subscripts, so it becomes a view that is transposed the other way"""
    for at, key in enumerate(("inputPermutation", "outputPermutation")):
        if key in op.attributes and len(op.operands) == 2 and STRIDED.accepts(op.operands[at].type):
            order = linalg.inverse_permutation(_order(op.attributes.pop(key), op.operands[at]))
            view = memref.Transpose(op.operands[at], permutation=AffineMap.projection(len(order), order))
            op.set_operand(at, b(view))
    return op if b.created else None


def _order(map: Attribute, view: Value) -> tuple[int, ...]:
    if not isinstance(map, AffineMap) or not map.is_permutation or map.num_dims != view.type.rank:
        raise Error(f"expected a permutation of {view.type.rank} dimensions, but got '{map}'")
    return map.projected_dims or ()


@reads("old_transpose_form", memref.Transpose, spelled=["linalg.transpose"], before="%")
def read_transpose(r: Reader, kind: Kind, name: Name, map: Attribute, type: Type) -> Operation:
    source = r.value(name, r.expect(type, STRIDED))
    return kind(source, permutation=AffineMap.projection(source.type.rank, _order(map, source)))


@reads("old_linalg_form", linalg.Named, spelled=["linalg.conv"])
def read_convolution(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    """linalg.conv(%filter, %image, %output)  →  linalg.conv_2d_nhwc_hwcf ins(%image, %filter) outs(%output)"""
    filter, image, output = _buffers(r, names, types, 3)
    if output.type.rank not in CONVOLUTIONS or "padding" in r.attributes:
        raise Error("'linalg.conv' has an equivalent in MLIR 22 only in one to three dimensions, and without padding")
    for key in ("strides", "dilations"):
        if steps := _take(r, key, array_of(I64)):
            r.attributes[key] = DenseElements.of(TensorType((len(steps),), i64), steps)
    return OPS[CONVOLUTIONS[output.type.rank]]([image, filter], [output])


@reads("old_generic_form", linalg.Generic, spelled=["linalg.indexed_generic"])
@reads("old_generic_form", linalg.Generic, spelled=["linalg.generic"], before=TRAITS_THEN_OPERANDS)
def read_generic(
    r: Reader, kind: Kind, traits: Attribute, names: list[Name], blocks: RegionNode | None, types: list[Type]
) -> Operation:
    """The body was a region or a function. That of an indexed_generic took the loop variables first."""
    if not isinstance(traits, DictionaryAttr):
        raise Error(f"'{r.name}' expects a dictionary of traits")
    r.attributes = dict(traits.entries) | r.attributes
    operands, function = _buffers(r, names, types, len(types)), _take(r, "fun", SYMBOL)
    counts = _take(r, "n_views", array_of(I64)) or (_take(r, "args_in", I64), _take(r, "args_out", I64))
    if len(counts) != 2 or None in counts or min(counts) < 0 or sum(counts) != len(operands):
        raise Error(f"'{r.name}' needs 'args_in' and 'args_out' that add up to its {len(operands)} operands")
    if bool(function) == bool(blocks) or len(blocks or ()) > 1:
        raise Error(f"'{r.name}' needs either a 'fun' attribute or a body of one block")
    inputs, outputs, iterators = operands[: counts[0]], operands[counts[0] :], _iterators(r)
    loops = len(iterators) if r.name == "linalg.indexed_generic" else 0
    elements = [operand.type.element for operand in operands]
    if function:
        b = Builder(body := Block([index] * loops + elements), r.builder.location)
        call = b.insert(func.Call(body.arguments, callee=function, outputs=elements[len(inputs) :]))
        b.insert(linalg.Yield(call.outputs))
    else:
        body = r.region(blocks).take_blocks()[0]
    _replace_index_arguments(Builder(body.first or body, r.builder.location), loops)
    return kind(inputs, outputs, indexing_maps=_take(r, "indexing_maps", MAPS), iterator_types=iterators, body=body)


@reads(
    "linalg_generic_form", linalg.Generic, spelled=["linalg.generic"], before=r'\{[^{}]*"window"[^{}]*\}\s*(?:ins|outs)'
)
def read_windowed_generic(r: Reader, kind: Kind, traits: DictionaryAttr, *parts: Any) -> Operation:
    r.attributes, extra = dict(traits.entries), r.attributes
    entries = {"iterator_types": array_of(STRING).encode(_iterators(r)), **r.attributes}
    r.attributes = extra
    return syntax.read_generic(r, kind, DictionaryAttr.of(entries), *parts)


def _iterators(r: Reader) -> tuple[str, ...]:
    """A window loop is a reduction. Before they were named, the three kinds were counted."""
    kinds = ["parallel", "reduction", "window"]
    counts = _take(r, "n_loop_types", array_of(I64)) or ()
    counted = [kind for kind, count in zip(kinds, counts, strict=False) for _ in range(min(count, 1000))]
    named = _take(r, "iterator_types", array_of(STRING)) or counted
    return tuple(linalg.PARALLEL if one_of(kind, kinds) == "parallel" else linalg.REDUCTION for kind in named)


def _replace_index_arguments(b: Builder, count: int) -> None:
    """^bb0(%i: index, ...)  →  %i = linalg.index 0"""
    variables, b.block.arguments = b.block.arguments[:count], b.block.arguments[count:]
    if types_of(variables) != (index,) * count:
        raise Error(f"the body must first take an index for each of the {count} loops")
    for loop, variable in enumerate(variables):
        variable.replace_uses(b(linalg.Index(dim=loop)))


@reads("old_range_form", memref.SubView, spelled=["linalg.range"])
def read_range(r: Reader, kind: Kind, *bounds: Name) -> Sequence[Value]:
    return bundle(RANGE, r.indices(bounds))


@reads("old_slice_form", memref.SubView, spelled=["linalg.slice"])
def read_slice(r: Reader, kind: Kind, name: Name, subscripts: list[Name], type: Type, *others: Type) -> Operation:
    """linalg.slice %a[%from:%to:%step, %i]  →  memref.subview %a[%from, %i] [(%to - %from) / %step, 1] [%step, 1]"""
    b, source = r.builder, r.value(name, r.expect(type, STRIDED))
    offsets, sizes, strides, drop = list[Index](), list[Index](), list[Index](), []
    for dim, subscript in enumerate(subscripts):
        if (value := r.value(subscript)).type is index:
            window: Sequence[Index] = value, 1, 1
            drop.append(dim)
        else:
            [[start, stop, step]] = unbundle(r, subscript, RANGE)
            window = start, b.index(affine.apply(b, ceildiv(d1 - d0, d2), [start, stop, step])), step
        for numbers, number in zip((offsets, sizes, strides), window, strict=True):
            numbers.append(number)
    return subview(b, source, offsets, sizes, strides, r.expect(others[-1] if others else type, STRIDED), drop)
