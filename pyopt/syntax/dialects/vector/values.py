"""The forms of ops that make, rearrange and print vectors."""

from __future__ import annotations

from pyopt.dialects import vector
from pyopt.dialects.vector.elements import PUNCTUATIONS, Positioned
from pyopt.dialects.vector.shapes import ScalablePart
from pyopt.ir import Attribute, DialectAttr, Error, Operation, StringAttr, Type, Value, index, split_indices
from pyopt.ir.codecs import one_of
from pyopt.ir.constraints import VECTOR
from pyopt.syntax.dialects.common import cast_form
from pyopt.syntax.forms import Kind, call_results, names_results, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, TypedValues

PLAIN = (vector.FMA, vector.FromElements, vector.CreateMask, vector.Step)

cast_form(vector.Broadcast, vector.ShapeCast, vector.BitCast, vector.TypeCast, vector.ExtractStridedSlice)
call_results({vector.VectorScale: "vscale"})
names_results(vector.Deinterleave)(lambda op: ["res1", "res2"])


def read_enum(written: str | Attribute, name: str, cases: tuple[str, ...]) -> str:
    if isinstance(written, DialectAttr) and written.name == name and written.body:
        return written.body
    return one_of(str(written), cases)


@reads("vector_plain_form", *PLAIN)
def read_plain(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    element = r.expect(type, VECTOR).element
    operand = type if kind is vector.FMA else element if kind is vector.FromElements else index
    return kind.assemble(r.values(names, operand), [type])


@prints(*PLAIN)
def print_plain(p: Printer, op: Operation) -> str:
    return f"{' ' if op.operands else ''}{p.list(op.operands)}{p.attrs(op)} : {p[op.result.type]}"


@reads("vector_plain_form", vector.ToElements)
def read_to_elements(r: Reader, kind: Kind, names: list[Name], type: Type) -> Operation:
    return kind(*r.values(names, [r.expect(type, VECTOR)]))


@prints(vector.ToElements)
def print_to_elements(p: Printer, op: vector.ToElements) -> str:
    return f" {p[op.source]}{p.attrs(op)} : {p[op.source.type]}"


@reads("vector_vscale_form", vector.VectorScale)
def read_vscale(r: Reader, kind: Kind) -> Operation:
    return kind()


@prints(vector.VectorScale)
def print_vscale(p: Printer, op: Operation) -> str:
    return p.attrs(op)


def _read_positioned(r: Reader, kind: Kind, values: list[Value], position: list[Name | int], result: Type) -> Operation:
    if issubclass(kind, ScalablePart):
        if len(position) != 1 or not isinstance(position[0], int):
            raise Error(f"'{r.name}' expects one constant position")
        return kind(*values, pos=position[0], result=result)
    static, dynamic = split_indices(r.mixed(position))
    return kind(*values, dynamic, static_position=static, result=result)


def _position(p: Printer, op: Positioned | ScalablePart) -> str:
    return f"[{p.list(op.position if isinstance(op, Positioned) else [op.pos])}]{p.attrs(op, 'static_position', 'pos')}"


@reads("vector_extract_form", vector.Extract, vector.ScalableExtract)
def read_extract(r: Reader, kind: Kind, source: Name, position: list[Name | int], part: Type, whole: Type) -> Operation:
    return _read_positioned(r, kind, [r.value(source, whole)], position, part)


@prints(vector.Extract, vector.ScalableExtract)
def print_extract(p: Printer, op: vector.Extract | vector.ScalableExtract) -> str:
    return f" {p[op.source]}{_position(p, op)} : {p[op.result.type]} from {p[op.source.type]}"


@reads("vector_insert_form", vector.Insert, vector.ScalableInsert)
def read_insert(
    r: Reader, kind: Kind, value: Name, dest: Name, position: list[Name | int], part: Type, whole: Type
) -> Operation:
    return _read_positioned(r, kind, r.values([value, dest], [part, whole]), position, whole)


@reads("vector_insert_slice_form", vector.InsertStridedSlice)
def read_insert_slice(r: Reader, kind: Kind, value: Name, dest: Name, part: Type, whole: Type) -> Operation:
    return kind(r.value(value, part), r.value(dest, whole))


@prints(vector.Insert, vector.ScalableInsert, vector.InsertStridedSlice)
def print_insert(p: Printer, op: vector.Insert | vector.ScalableInsert | vector.InsertStridedSlice) -> str:
    place = p.attrs(op) if isinstance(op, vector.InsertStridedSlice) else _position(p, op)
    space = " " * isinstance(op, vector.Insert)
    return f" {p.list(op.operands[:2])}{space}{place} : {p[op.value_to_store.type]} into {p[op.dest.type]}"


@reads("vector_shuffle_form", vector.Shuffle)
def read_shuffle(r: Reader, kind: Kind, names: list[Name], mask: list[int], types: list[Type]) -> Operation:
    if len(names) != 2:
        raise Error(f"'{r.name}' expects two operands")
    return kind(*r.values(names, [r.expect(type, VECTOR) for type in types]), mask=mask)


@prints(vector.Shuffle)
def print_shuffle(p: Printer, op: vector.Shuffle) -> str:
    return f" {p.list(op.operands)} [{p.list(op.mask)}]{p.attrs(op, 'mask')} : {p.types(op.operands)}"


@reads("vector_interleave_form", vector.Interleave, vector.Deinterleave)
def read_interleave(r: Reader, kind: Kind, names: list[Name], source: Type, result: Type) -> Operation:
    return kind.assemble(r.values(names, source), [result] * len(kind.result_fields))


@prints(vector.Interleave, vector.Deinterleave)
def print_interleave(p: Printer, op: Operation) -> str:
    return f" {p.list(op.operands)}{p.attrs(op)} : {p[op.operands[0].type]} -> {p[op.result.type]}"


@reads("vector_transpose_form", vector.Transpose)
def read_transpose(r: Reader, kind: Kind, name: Name, order: list[int], source: Type, result: Type) -> Operation:
    return kind(r.value(name, source), permutation=order, result=result)


@prints(vector.Transpose)
def print_transpose(p: Printer, op: vector.Transpose) -> str:
    head = f" {p[op.vector]}, [{p.list(op.permutation)}]{p.attrs(op, 'permutation')}"
    return f"{head} : {p[op.vector.type]} to {p[op.result.type]}"


@reads("vector_print_form", vector.Print)
def read_print(r: Reader, kind: Kind, source: TypedValues | None, written: list[tuple[str, str]]) -> Operation:
    options = dict(written)
    if len(options) < len(written):
        raise Error("'str' and 'punctuation' may each appear only once")
    punctuation = read_enum(options.get("punctuation", "newline"), "vector.punctuation", PUNCTUATIONS)
    return kind(r.typed(source), punctuation=punctuation, string_literal=options.get("str"))


@prints(vector.Print)
def print_print(p: Printer, op: vector.Print) -> str:
    source = f" {p.typed(op.operands)}" if op.source else ""
    text = "" if op.string_literal is None else f" str {StringAttr(op.string_literal)}"
    takes_next_result = not op.source and not text and op.next and op.next.results  # as MLIR would read a bare print
    punctuation = "" if op.punctuation == "newline" and not takes_next_result else f" punctuation <{op.punctuation}>"
    return source + text + punctuation + p.attrs(op, "string_literal", "punctuation")
