"""The irregular forms of the vector dialect, whose rules are in vector.lark."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects import vector
from pyopt.dialects.vector.axes import ROW
from pyopt.dialects.vector.elements import PUNCTUATION
from pyopt.dialects.vector.kinds import KIND
from pyopt.dialects.vector.memory import BASE
from pyopt.dialects.vector.reductions import ITERATORS
from pyopt.dialects.vector.transfers import minor_identity, transfer_mask_type
from pyopt.ir import (
    AffineMap,
    ArrayAttr,
    Attribute,
    DictionaryAttr,
    Error,
    Operation,
    StringAttr,
    Type,
    Value,
    VectorType,
)
from pyopt.ir.codecs import STRING, array_of, one_of
from pyopt.ir.constraints import VECTOR
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode, TypedValues


def _require_shape(r: Reader, fits: bool, wanted: str) -> None:
    if not fits:
        raise Error(f"'{r.name}' is written as {wanted}")


def _place(p: Printer, base: Value, indices: Sequence[Value], *more: Value | None) -> str:
    return f"{p[base]}[{p.list(indices)}]" + "".join(f", {p[value]}" for value in more if value)


def _transfer_fields(r: Reader, base: Type, type: VectorType, masks: list[Name]) -> dict[str, object]:
    """The mask's type is not written: it follows from the map."""
    map = r.attributes.get("permutation_map") or minor_identity(r.expect(base, BASE), type)
    if not isinstance(map, AffineMap):
        raise Error(f"'{r.name}' expects its permutation_map to be an affine map")
    return {"permutation_map": map, "mask": r.values(masks, transfer_mask_type(type, map))}


@reads("vector_transfer_form", vector.TransferRead)
def read_transfer_read(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    fits = len(head) == 1 and len(more) in (1, 2) and len(types) == 2
    _require_shape(r, fits, "%base[...], %padding, and perhaps %mask, with the types of base and vector")
    base, type = r.expect(types[0], BASE), r.expect(types[1], VECTOR)
    fields = _transfer_fields(r, base, type, more[1:])
    return kind(r.value(head[0], base), r.indices(indices), r.value(more[0], base.element), result=type, **fields)


@reads("vector_transfer_form", vector.TransferWrite)
def read_transfer_write(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    fits = len(head) == 2 and len(more) <= 1 and len(types) == 2
    _require_shape(r, fits, "%value, %base[...], and perhaps %mask, with the types of vector and base")
    fields = _transfer_fields(r, r.expect(types[1], BASE), r.expect(types[0], VECTOR), more)
    return kind(*r.values(head, types), r.indices(indices), **fields)


def _transfer_attrs(p: Printer, op: vector.Transfer) -> str:
    rank, dims = op.base.type.rank, op.base_dims
    implied = []
    if dims == tuple(range(rank - len(dims), rank)):
        implied.append("permutation_map")
    if not any(op.in_bounds):
        implied.append("in_bounds")
    return p.attrs(op, *implied)


@prints(vector.TransferRead)
def print_transfer_read(p: Printer, op: vector.TransferRead) -> str:
    place = _place(p, op.base, op.indices, op.padding, op.mask)
    return f" {place}{_transfer_attrs(p, op)} : {p.types([op.base, op.result])}"


@prints(vector.TransferWrite)
def print_transfer_write(p: Printer, op: vector.TransferWrite) -> str:
    value, place = op.value_to_store, _place(p, op.base, op.indices, op.mask)
    return f" {p[value]}, {place}{_transfer_attrs(p, op)} : {p.types([value, op.base])}"


@reads("vector_outerproduct_form", vector.OuterProduct)
def read_outer_product(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    if len(names) not in (2, 3) or len(types) != 2:
        raise Error(f"'{r.name}' expects two or three operands, and the types of the first two")
    r.expect(types[0], ROW)
    op = vector.OuterProduct(*r.values(names[:2], types))
    op.acc = r.value(names[2], op.result.type) if names[2:] else None
    return op


@prints(vector.OuterProduct)
def print_outer_product(p: Printer, op: vector.OuterProduct) -> str:
    attributes = p.dictionary(op.attributes | {"kind": KIND.encode(op.kind)}) if op.acc else p.attrs(op)
    return f" {p.list(op.operands)}{attributes} : {p.types(op.operands[:2])}"


@reads("vector_contract_form", vector.Contraction)
def read_contraction(
    r: Reader, kind: Kind, traits: Attribute, names: list[Name], factors: list[Type], result: Type
) -> Operation:
    if not isinstance(traits, DictionaryAttr) or len(factors) < 2:
        raise Error(f"'{r.name}' expects a dictionary of traits, and the types of its two factors")
    r.attributes |= traits.entries
    iterators = array_of(STRING).decode(r.attributes.pop("iterator_types", None))
    if iterators is None:
        raise Error(f"'{r.name}' expects 'iterator_types' to be an array of strings")
    return kind(
        *r.values(names, [*factors[:2], result]), iterator_types=[one_of(word, ITERATORS) for word in iterators]
    )


@prints(vector.Contraction)
def print_contraction(p: Printer, op: vector.Contraction) -> str:
    traits = op.encoded_properties() | {"iterator_types": ArrayAttr(tuple(map(StringAttr, op.iterator_types)))}
    head = f"{p.dictionary(traits)} {p.list(op.operands)}{p.dictionary(op.attributes)}"
    return f"{head} : {p.types(op.operands[:2])} into {p[op.result.type]}"


@reads("vector_mask_form", vector.Mask)
def read_mask(
    r: Reader, kind: Kind, names: list[Name], body: RegionNode, mask: Type, results: list[Type] | None
) -> Operation:
    implied = vector.Yield()
    region = r.region(body, terminator=lambda: implied)
    if implied.previous:
        implied.values = implied.previous.results
    operands = r.values(names, [mask, *(results or ())][: min(len(names), 2)])
    return kind(*operands, outputs=results, body=region)


@prints(vector.Mask)
def print_mask(p: Printer, op: vector.Mask) -> str:
    inner = p.op(op.masked_op or op.body.terminator, with_results=False)
    return f" {p.list(op.operands)} {{ {inner} }}{p.attrs(op)} : {p[op.mask.type]}{p.arrow_types(op.results)}"


@reads("vector_print_form", vector.Print)
def read_print(r: Reader, kind: Kind, source: TypedValues | None, written: list[tuple[str, Any]]) -> Operation:
    options = dict(written)
    if len(options) < len(written):
        raise Error("'str' and 'punctuation' may each appear only once")
    punctuation = PUNCTUATION.notation.read(options.get("punctuation", ["newline"]))
    return kind(r.typed(source), punctuation=punctuation, string_literal=options.get("str"))


@prints(vector.Print)
def print_print(p: Printer, op: vector.Print) -> str:
    source = f" {p.typed(op.operands)}" if op.source else ""
    text = "" if op.string_literal is None else f" str {StringAttr(op.string_literal)}"
    takes_next_result = not op.source and not text and op.next and op.next.results  # as MLIR would read a bare print
    punctuation = "" if op.punctuation == "newline" and not takes_next_result else f" punctuation <{op.punctuation}>"
    return source + text + punctuation + p.attrs(op, "string_literal", "punctuation")
