"""Reads the generic form, `"dialect.op"(operands) <{properties}> (regions) {attributes} : type`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyopt.ir import OPS, Attribute, DictionaryAttr, Error, FunctionType, Operation, Unregistered
from pyopt.ir.codecs import I32_ARRAY
from pyopt.syntax.attributes import unquote
from pyopt.syntax.forms import Kind, unknown_operation
from pyopt.syntax.tree import Attributes, Name, RegionNode

if TYPE_CHECKING:
    from pyopt.syntax.reader import Reader

SEGMENTS = "operandSegmentSizes"


def read_generic(
    r: Reader,
    kind: Kind,
    operands: list[Name],
    successors: list[Name] | None,
    properties: Attribute | None,
    regions: list[RegionNode] | None,
    type: FunctionType,
) -> Operation:
    op = kind.assemble(r.values(operands, type.inputs), type.results, [r.region(node) for node in regions or ()])
    op.successors = [r.successor(label) for label in successors or ()]
    if isinstance(op, Unregistered):
        op.name, op.raw_properties = unquote(r.name), properties
        return op
    r.attributes |= known_properties(op, properties, SEGMENTS)
    if op.has_segments:
        op.segments = _take_segments(r.attributes) or op.segments
    return op


def known_properties(op: Operation, written: Attribute | None, *more: str) -> Attributes:
    """The entries of `<{...}>` that the op has a field for. MLIR drops the others."""
    if written is None:
        return {}
    if not isinstance(written, DictionaryAttr):
        raise op.error("expects its properties in a dictionary")
    return {key: value for key, value in written.entries if key in op.property_fields or key in more}


def _take_segments(attributes: Attributes) -> tuple[int, ...]:
    return I32_ARRAY.decode(attributes.pop(SEGMENTS, None) or attributes.pop("operand_segment_sizes", None)) or ()


def read_quoted(r: Reader, _: Kind, *parts: Any) -> Operation:
    """The op whose quoted name is being read."""
    return read_generic(r, _kind_named(r), *parts)


def _kind_named(r: Reader) -> Kind:
    name = unquote(r.name)
    if name in OPS:
        return OPS[name]
    if not name:
        raise Error("empty operation name is invalid")
    if not r.definitions.allow_unregistered:
        raise Error(unknown_operation(name, "use -allow-unregistered-dialect to pass it through"))
    return Unregistered
