"""Attributes of the generic form that had other names, other types or other numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from pyopt.dialects.memref.atomics import UPDATES
from pyopt.ir import (
    ArrayAttr,
    Attribute,
    DenseElements,
    DictionaryAttr,
    IntegerAttr,
    Operation,
    StringAttr,
    Unregistered,
    i32,
    i64,
    scalar,
)
from pyopt.ir.codecs import DYNAMIC, EXTENTS, I32_ARRAY, I64_ARRAY, Codec
from pyopt.ir.diagnostics import Diagnostic, report
from pyopt.ir.dialect import look_up
from pyopt.syntax.generic import SEGMENTS
from pyopt.syntax.legacy.upgrades import OLD_ATTRIBUTES
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Attributes

OLD_SEGMENTS = "operand_segment_sizes"
LONGEST_LIST = 1 << 20  # a splat can claim any length
RENAMED = {
    "affine.for": {"lower_bound": "lowerBoundMap", "upper_bound": "upperBoundMap"},
    "func.func": {"type": "function_type"},
    "llvm.func": {"type": "function_type"},
    "llvm.getelementptr": {"structIndices": "rawConstantIndices"},
    "llvm.mlir.global": {"type": "global_type"},
    "transform.structured.fuse": {"tile_sizes": "static_tile_sizes", "tile_interchange": "static_tile_interchange"},
    "transform.structured.pad": {"pack_paddings": "nofold_flags", "pad_to_multiple_of": "static_pad_to_multiple_of"},
    "transform.get_parent_op": {"num_loops": "nth_parent"},
    "vector.extract": {"position": "static_position"},
    "vector.insert": {"position": "static_position"},
    "vector.transpose": {"transp": "permutation"},
}
# Keywords that were written as strings, with the attribute that holds each today.
KEYWORDS = {
    ("linalg.generic", "iterator_types"): "linalg.iterator_type",
    ("vector.contract", "iterator_types"): "vector.iterator_type",
    ("vector.reduction", "kind"): "vector.kind",
}
# The kinds of atomic update, which the generic form numbers, are in alphabetical order since MLIR 22.
OLD_UPDATES = "addf addi assign maximumf maxs maxu minimumf mins minu mulf muli ori andi maxnumf minnumf".split()  # noqa: SIM905
NUMBERED_UPDATES = {("affine.parallel", "reductions"), ("memref.atomic_rmw", "kind")}


def read_with_old_properties(read: Callable[..., Any], r: Reader, kind: type[Operation], *parts: Any) -> Any:
    """Read a generic form with `read`, and upgrade the attributes that the op is about to get."""
    properties = dict(parts[2].entries) if isinstance(parts[2], DictionaryAttr) else {}
    written = r.attributes | properties
    op = read(r, kind, *parts)
    if not isinstance(op, Operation) or isinstance(op, Unregistered):
        return op
    if op.has_segments and not op.segments:
        op.segments = _numbers(written.get(OLD_SEGMENTS) or written.get(SEGMENTS)) or ()
    r.attributes.pop(OLD_SEGMENTS, None)
    if r.attributes.get("alignment") is scalar(0, i64) and op.dialect == "memref":  # it asked for nothing
        del r.attributes["alignment"]
    upgraded = upgraded_attributes(op, r.attributes | properties)
    r.attributes = {key: value for key, value in r.attributes.items() if key not in RENAMED.get(op.name, ())} | upgraded
    if changed := [*upgraded, SEGMENTS] if OLD_SEGMENTS in written else list(upgraded):
        message = f"upgraded the attributes of '{op.name}' that are now {', '.join(map(repr, changed))}"
        report(Diagnostic("remark", message, r.builder.location))
    return op


def upgraded_attributes(op: Operation, written: Attributes) -> Attributes:
    """Those of the attributes that change, as they are today."""
    changes: Attributes = {}
    for old_key, old in written.items():
        key = RENAMED.get(op.name, {}).get(old_key, old_key)
        if field := op.property_fields.get(key):
            meanings = (each for each in _meanings(op, key, field.codec, old) if field.codec.decode(each) is not None)
            new = next(meanings, old)
            if (key, new) != (old_key, old):
                changes[key] = new
    return changes


def _meanings(op: Operation, key: str, codec: Codec[Any], old: Attribute) -> Iterator[Attribute]:
    """What the attribute may stand for today, the likeliest first."""
    if (op.name, key) in NUMBERED_UPDATES:
        yield _each(old, _renumbered)
    yield old
    if name := KEYWORDS.get((op.name, key)):
        yield _each(old, lambda word: _keyword(name, word))
    if (numbers := _numbers(old)) is not None:
        if codec is EXTENTS and "offsets" not in key and "strides" not in key:  # a dynamic size was -1
            numbers = tuple(DYNAMIC if number == -1 else number for number in numbers)
        yield I64_ARRAY.encode(numbers)
        if all(-(2**31) <= number < 2**31 for number in numbers):
            yield I32_ARRAY.encode(numbers)


def _each(attribute: Attribute, change: Callable[[Attribute], Attribute]) -> Attribute:
    return ArrayAttr(tuple(map(change, attribute.items))) if isinstance(attribute, ArrayAttr) else change(attribute)


def _renumbered(kind: Attribute) -> Attribute:
    if not isinstance(kind, IntegerAttr) or not 0 <= kind.value < len(OLD_UPDATES):
        return kind
    return scalar(UPDATES.index(OLD_UPDATES[kind.value]), kind.type)


def _keyword(name: str, word: Attribute) -> Attribute:
    if not isinstance(word, StringAttr):
        return word
    return OLD_ATTRIBUTES.get(f"#{name}<{word.value}>") or look_up(f"#{name}").of(
        *map(str.strip, word.value.split(","))
    )


def _numbers(attribute: Attribute | None) -> tuple[int, ...] | None:
    """Before `array<i64: 1, 2>`, a list of integers was `[1, 2]` or `dense<[1, 2]> : vector<2xi32>`."""
    if isinstance(attribute, ArrayAttr):
        numbers = [item.value for item in attribute.items if isinstance(item, IntegerAttr)]
        return tuple(numbers) if len(numbers) == len(attribute.items) else None
    if isinstance(attribute, DenseElements) and attribute.type.element in (i32, i64):
        return tuple(attribute.all_values) if attribute.type.size <= LONGEST_LIST else None
    return I32_ARRAY.decode(attribute)
