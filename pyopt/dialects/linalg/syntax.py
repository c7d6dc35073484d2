"""The forms of the structured ops, whose rules are in linalg.lark."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

from pyopt.dialects import linalg
from pyopt.dialects.linalg.structured import ITERATORS, MAPS, Maps, scalar_type
from pyopt.ir import (
    OPS,
    ArrayAttr,
    Attribute,
    Block,
    Builder,
    DictionaryAttr,
    Error,
    Operation,
    StringAttr,
    Type,
    Value,
    types_of,
)
from pyopt.ir.codecs import STRING, array_of, one_of
from pyopt.ir.diagnostics import did_you_mean
from pyopt.ir.graph import DeferredCopy
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.generic import known_properties
from pyopt.syntax.printer import INDENT, Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Argument, Attributes, RegionNode, TypedValues, builds

STRINGS = array_of(STRING)
Payload = tuple[str, Attributes | None]
Lambda = tuple[list[Argument], RegionNode]

builds("linalg_ins", "linalg_extra_attrs")(lambda given=None: given)


def print_operands(p: Printer, inputs: Sequence[Value], outputs: Sequence[Value]) -> str:
    return (f" ins({p.typed(inputs)})" if inputs else "") + (f" outs({p.typed(outputs)})" if outputs else "")


# linalg.generic. Its custom form writes iterator types as strings.


@reads("linalg_generic_form", linalg.Generic)
def read_generic(
    r: Reader,
    kind: Kind,
    traits: Attribute,
    ins: TypedValues | None,
    outs: TypedValues | None,
    extra: Attributes | None,
    body: RegionNode,
    types: list[Type] | None,
) -> Operation:
    properties, attributes = _read_traits(traits)
    inputs, outputs = r.typed(ins), r.typed(outs)
    op = kind.assemble(inputs + outputs, types or (), [r.region(body)], (len(inputs), len(outputs)))
    op.properties, op.attributes = dict(properties), dict(attributes)
    op.absorb(extra or {})
    return op


@cache
def _read_traits(traits: Attribute) -> tuple[dict[str, Any], Attributes]:
    """The properties and the other attributes in them. A file tends to have few distinct traits."""
    if not isinstance(traits, DictionaryAttr):
        raise Error(f"expected a dictionary with 'indexing_maps' and 'iterator_types', but got {traits}")
    entries = dict(traits.entries)
    if words := STRINGS.decode(entries.get("iterator_types")):
        entries["iterator_types"] = ITERATORS.encode(tuple(one_of(word, linalg.ITERATOR_TYPES) for word in words))
    blank = linalg.Generic.assemble((), ())
    blank.absorb(entries)
    return blank.properties, blank.attributes


@prints(linalg.Generic)
def print_generic(p: Printer, op: linalg.Generic) -> str:
    head = f" {p[_traits(op.maps, op.iterators, op.doc, op.library_call)]}{print_operands(p, op.inputs, op.outputs)}"
    extra = f" attrs = {p.dictionary(op.attributes)}" if op.attributes else ""
    return f"{head}{extra} {p.region(op.body)}{p.arrow_types(op.results)}"


@cache
def _traits(maps: Maps, iterators: tuple[str, ...], doc: str | None, library_call: str | None) -> DictionaryAttr:
    texts = {key: StringAttr(text) for key, text in (("doc", doc), ("library_call", library_call)) if text is not None}
    return DictionaryAttr.of({"indexing_maps": ArrayAttr(maps), "iterator_types": STRINGS.encode(iterators), **texts})


# Named ops, whose bodies are implied.


@reads("linalg_named_form", linalg.Named)
def read_named(
    r: Reader,
    kind: type[linalg.Named],
    settings: list[tuple[str, Attribute]],
    properties: Attribute | None,
    ins: TypedValues | None,
    outs: TypedValues,
    types: list[Type] | None,
) -> Operation:
    inputs, outputs = r.typed(ins), r.typed(outs)
    op = kind.assemble(inputs + outputs, types or (), (), (len(inputs), len(outputs)))
    for key, attribute in settings:
        if key not in ("kind", "indexing_maps") or key not in kind.property_fields:
            raise op.error(f"expects 'ins' or 'outs', not '{key} ='")
        op.require(key not in op.properties, f"has '{key} =' twice")
        op.absorb({key: attribute})
    if properties or r.attributes:
        op.absorb(known_properties(op, properties) | r.attributes)  # now, since the body depends on them
    if kind is linalg.Elementwise and "kind" not in op.properties:
        raise op.error("requires attribute 'kind'")
    likeness = (kind, op.segments, *map(scalar_type, types_of(op.operands)), *op.properties.items())
    if body := r.implied_regions.get(likeness):
        op.adopt([DeferredCopy(body)])  # if the body is invalid, the verifier will refuse the first op that has it
        return op
    op.build_body()
    r.implied_regions[likeness] = op.regions[0].clone()
    return r.builder.insert(op)  # which gives the implied body the op's location


@prints(linalg.Named)
def print_named(p: Printer, op: linalg.Named) -> str:
    text = f" kind={p[op.encoded_properties()['kind']]}" if isinstance(op, linalg.Elementwise) else ""
    if "indexing_maps" in op.properties and op.maps != op.default_maps:
        text += f" indexing_maps = {p[MAPS.encode(op.maps)]}"
    text += p.attrs(op, "kind", "indexing_maps")
    return text + print_operands(p, op.inputs, op.outputs) + p.arrow_types(op.results)


# Map and reduce. A body of one op that takes the arguments in the usual order is written as just that op's name.


def _payload_operands(op: Operation, arguments: list[Value]) -> list[Value]:
    """Map leaves out its output's element, and reduce puts that first."""
    return arguments[:-1] if isinstance(op, linalg.Map) else arguments[-1:] + arguments[:-1]


@reads("linalg_map_form", linalg.Map)
def read_with_body(
    r: Reader, kind: Kind, payload: Payload | None, ins: TypedValues | None, outs: TypedValues, body: Lambda | None
) -> Operation:
    inputs, outputs = r.typed(ins), r.typed(outs)
    op = kind(inputs, outputs, body=r.region(body[1], body[0]) if body else None)
    op.require(bool(payload) != bool(body), "needs either a body or the name of an op in braces")
    op.require(op.segments == (len(inputs), len(outputs)), "has the wrong number of outputs")
    if payload:
        name, attributes = payload
        if name not in OPS:
            raise Error(f"unknown operation '{name}'{did_you_mean(name, OPS)}")

        def apply(b: Builder, elements: list[Value]) -> list[Value]:
            inner = b.insert(OPS[name].assemble(_payload_operands(op, elements), [elements[-1].type]))
            inner.absorb(attributes or {})
            return inner.results

        op.regions[0].insert(linalg.build_body(op.operands, apply))
    return r.builder.insert(op)


@reads("linalg_reduce_form", linalg.Reduce)
def read_reduce(
    r: Reader,
    kind: Kind,
    payload: Payload | None,
    ins: TypedValues | None,
    outs: TypedValues,
    dimensions: list[int],
    body: Lambda | None,
) -> Operation:
    op = read_with_body(r, kind, payload, ins, outs, body)
    op.properties["dimensions"] = tuple(dimensions)
    return op


@prints(linalg.Map, linalg.Reduce)
def print_with_body(p: Printer, op: linalg.Map | linalg.Reduce) -> str:
    payload = _payload(op)
    text = f" {{ {payload.name}{p.dictionary(_payload_attributes(payload))} }}" if payload else ""
    text += print_operands(p, op.inputs, op.outputs)
    if isinstance(op, linalg.Reduce):
        text += f" dimensions = [{p.list(op.dimensions)}] "
    return text + p.attrs(op, "dimensions") + ("" if payload else _print_lambda(p, op.body))


def _payload(op: linalg.Structured) -> Operation | None:
    match op.body.ops:
        case [only, end] if only.operands and only.operands == _payload_operands(op, op.body_arguments):
            return only if end.operands == only.results == only.results[:1] and not only.regions else None
    return None


def _payload_attributes(op: Operation) -> Attributes:
    entries = op.encoded_properties() | op.attributes
    if getattr(op, "fastmath", None) in ("none", None):
        entries.pop("fastmath", None)
    return entries


def _print_lambda(p: Printer, body: Block) -> str:
    outer, p.indent = p.indent, p.indent + INDENT
    text = f"{p.newline()}({', '.join(map(p.argument, body.arguments))}) {p.region(body, arguments=False)}"
    p.indent = outer
    return text


# Transpose and broadcast, which have one list each.


@reads("linalg_rearranging_form", linalg.Rearranging)
def read_rearranging(
    r: Reader,
    kind: Kind,
    properties: Attribute | None,
    ins: TypedValues | None,
    outs: TypedValues,
    key: str,
    dims: list[int],
) -> Operation:
    inputs, outputs = r.typed(ins), r.typed(outs)
    op = kind(inputs, outputs, **{one_of(key, list(kind.property_fields)): dims})
    op.require(len(outputs) == 1, "needs one output")
    op.require(not known_properties(op, properties), f"has '{key}' twice")
    return r.builder.insert(op)


@prints(linalg.Rearranging)
def print_rearranging(p: Printer, op: linalg.Rearranging) -> str:
    [(key, dims)] = op.properties.items()
    return f"{print_operands(p, op.inputs, op.outputs)} {key} = [{p.list(dims)}] {p.attrs(op, key)}"
