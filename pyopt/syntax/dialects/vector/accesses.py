"""The forms of loads, stores and transfers."""

from __future__ import annotations

from collections.abc import Sequence

from pyopt.dialects import vector
from pyopt.dialects.vector.memory import BASE
from pyopt.dialects.vector.transfers import minor_identity, transfer_mask_type
from pyopt.ir import AffineMap, Error, Operation, Type, Value, VectorType
from pyopt.ir.constraints import VECTOR
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name


def _require_shape(r: Reader, fits: bool, wanted: str) -> None:
    if not fits:
        raise Error(f"'{r.name}' is written as {wanted}")


def _place(p: Printer, base: Value, indices: Sequence[Value], *more: Value | None) -> str:
    return f"{p[base]}[{p.list(indices)}]" + "".join(f", {p[value]}" for value in more if value)


@reads("vector_access_form", vector.Load)
def read_load(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    _require_shape(r, (len(head), len(more), len(types)) == (1, 0, 2), "%base[...] : memref, vector")
    return kind(r.value(head[0], types[0]), r.indices(indices), result=types[1])


@prints(vector.Load)
def print_load(p: Printer, op: vector.Load) -> str:
    return f" {_place(p, op.base, op.indices)}{p.attrs(op)} : {p.types([op.base, op.result])}"


@reads("vector_access_form", vector.Store)
def read_store(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    _require_shape(r, (len(head), len(more), len(types)) == (2, 0, 2), "%value, %base[...] : memref, vector")
    return kind(*r.values(head, types[::-1]), r.indices(indices))


@prints(vector.Store)
def print_store(p: Printer, op: vector.Store) -> str:
    value = op.value_to_store
    return f" {p[value]}, {_place(p, op.base, op.indices)}{p.attrs(op)} : {p.types([op.base, value])}"


@reads("vector_masked_load_form", vector.MaskedLoad)
def read_masked_load(
    r: Reader, kind: Kind, base: Name, indices: list[Name], more: list[Name], types: list[Type], result: Type
) -> Operation:
    _require_shape(r, len(more) == 2, "%base[...], %mask, %pass_thru")
    memory, *rest = r.values([base, *more], types)
    return kind(memory, r.indices(indices), *rest, result=result)


@reads("vector_access_form", vector.MaskedStore)
def read_masked_store(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    _require_shape(r, (len(head), len(more)) == (1, 2), "%base[...], %mask, %value")
    memory, *rest = r.values([*head, *more], types)
    return kind(memory, r.indices(indices), *rest)


@prints(vector.MaskedLoad, vector.MaskedStore)
def print_masked(p: Printer, op: vector.MaskedLoad | vector.MaskedStore) -> str:
    more = op.operands[-2:]
    result = f" into {p.types(op.results)}" if op.results else ""
    return f" {_place(p, op.base, op.indices, *more)}{p.attrs(op)} : {p.types([op.base, *more])}{result}"


@reads("vector_gather_form", vector.Gather)
@reads("vector_scatter_form", vector.Scatter)
def read_indexed(
    r: Reader,
    kind: Kind,
    base: Name,
    offsets: list[Name],
    indices: Name,
    more: list[Name],
    types: list[Type],
    results: Type | list[Type] | None,
) -> Operation:
    _require_shape(r, len(more) == 2, "%base[...] [%indices], %mask, %vector")
    memory, *rest = r.values([base, indices, *more], types)
    return kind.assemble(
        [memory, *r.indices(offsets), *rest], [results] if isinstance(results, Type) else results or []
    )


@prints(vector.Gather, vector.Scatter)
def print_indexed(p: Printer, op: vector.Gather | vector.Scatter) -> str:
    head = f" {_place(p, op.base, op.offsets)} [{p[op.indices]}], {p.list(op.operands[-2:])}{p.attrs(op)}"
    result = f" {'into' if isinstance(op, vector.Gather) else '->'} {p.types(op.results)}" if op.results else ""
    return f"{head} : {p.types([op.base, *op.operands[-3:]])}{result}"


def _transfer_fields(r: Reader, base: Type, type: VectorType, masks: list[Name]) -> dict[str, object]:
    """The mask's type is not written: it follows from the map."""
    map = r.attributes.get("permutation_map") or minor_identity(r.expect(base, BASE), type)
    if not isinstance(map, AffineMap):
        raise Error(f"'{r.name}' expects its permutation_map to be an affine map")
    return {"permutation_map": map, "mask": r.values(masks, transfer_mask_type(type, map))}


@reads("vector_access_form", vector.TransferRead)
def read_transfer_read(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    fits = len(head) == 1 and len(more) in (1, 2) and len(types) == 2
    _require_shape(r, fits, "%base[...], %padding, and perhaps %mask, with the types of base and vector")
    base, type = r.expect(types[0], BASE), r.expect(types[1], VECTOR)
    fields = _transfer_fields(r, base, type, more[1:])
    return kind(r.value(head[0], base), r.indices(indices), r.value(more[0], base.element), result=type, **fields)


@reads("vector_access_form", vector.TransferWrite)
def read_transfer_write(
    r: Reader, kind: Kind, head: list[Name], indices: list[Name], more: list[Name], types: list[Type]
) -> Operation:
    fits = len(head) == 2 and len(more) <= 1 and len(types) == 2
    _require_shape(r, fits, "%value, %base[...], and perhaps %mask, with the types of vector and base")
    fields = _transfer_fields(r, r.expect(types[1], BASE), r.expect(types[0], VECTOR), more)
    return kind(*r.values(head, types), r.indices(indices), **fields)


def _transfer_attrs(p: Printer, op: vector.Transfer) -> str:
    rank, dims = op.base.type.rank, op.base_dims
    is_minor_identity = dims == tuple(range(rank - len(dims), rank))
    return p.attrs(op, *["permutation_map"] * is_minor_identity, *["in_bounds"] * (not any(op.in_bounds)))


@prints(vector.TransferRead)
def print_transfer_read(p: Printer, op: vector.TransferRead) -> str:
    place = _place(p, op.base, op.indices, op.padding, op.mask)
    return f" {place}{_transfer_attrs(p, op)} : {p.types([op.base, op.result])}"


@prints(vector.TransferWrite)
def print_transfer_write(p: Printer, op: vector.TransferWrite) -> str:
    value, place = op.value_to_store, _place(p, op.base, op.indices, op.mask)
    return f" {p[value]}, {place}{_transfer_attrs(p, op)} : {p.types([value, op.base])}"
