"""The forms of constants, and of the instructions that compute and access memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.llvm.arithmetic import SameType
from pyopt.dialects.llvm.attributes import (
    FLOAT_PREDICATES,
    INTEGER_PREDICATES,
    NO_WRAP_FLAGS,
    ORDERINGS,
    OVERFLOW_FLAGS,
)
from pyopt.dialects.llvm.types import FLAT_VECTOR, VALUE
from pyopt.ir import Attribute, Error, FunctionType, Operation, Type
from pyopt.ir.codecs import one_of
from pyopt.syntax.dialects.llvm.keywords import KEYWORDS, print_keywords, read_keywords
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Words = list[str]


def _flag_set(words: Words, texts: Mapping[int, str]) -> str:
    """The canonical text of several flags."""
    bits = {text: number for number, text in texts.items()}
    total = 0
    for word in words:
        total |= bits[one_of(word, [text for text in bits if text.isalpha()])]
    return texts[total]


def _read_flags(kind: Kind, words: Words, overflow: Words | None) -> dict[str, Any]:
    fields = read_keywords(kind, words)
    if overflow:
        if not issubclass(kind, llvm.Overflow):
            raise Error(f"'{kind.name}' takes no overflow flags")
        fields["overflow_flags"] = _flag_set(overflow, OVERFLOW_FLAGS)
    return fields


def _print_operands(p: Printer, op: Operation) -> str:
    """All before the colon: `exact %a, %b overflow<nsw> {attributes}`."""
    flags = op.properties.get("overflow_flags", "none")
    overflow = "" if flags == "none" else f" overflow<{flags}>"
    return f"{print_keywords(op)} {p.list(op.operands)}{overflow}{p.attrs(op, 'overflow_flags', *KEYWORDS)}"


@reads("llvm_arithmetic_form", SameType)
def read_arithmetic(
    r: Reader, kind: Kind, words: Words, names: list[Name], overflow: Words | None, type: Type
) -> Operation:
    values = r.values(names, [type] * len(kind.operand_fields))
    return kind(*values, res=type, **_read_flags(kind, words, overflow))


@prints(SameType)
def print_arithmetic(p: Printer, op: Operation) -> str:
    return f"{_print_operands(p, op)} : {p[op.result.type]}"


@reads("llvm_cast_form", llvm.Cast)
def read_cast(
    r: Reader, kind: Kind, words: Words, name: Name, overflow: Words | None, source: Type, result: Type
) -> Operation:
    return kind(r.value(name, source), res=result, **_read_flags(kind, words, overflow))


@prints(llvm.Cast)
def print_cast(p: Printer, op: llvm.Cast) -> str:
    return f"{_print_operands(p, op)} : {p[op.arg.type]} to {p[op.res.type]}"


@reads("llvm_compare_form", llvm.Comparison)
def read_comparison(r: Reader, kind: Kind, predicate: str, lhs: Name, rhs: Name, type: Type) -> Operation:
    one_of(predicate, INTEGER_PREDICATES if kind is llvm.ICmp else FLOAT_PREDICATES)
    return kind(*r.values([lhs, rhs], r.expect(type, VALUE)), predicate=predicate)


@prints(llvm.Comparison)
def print_comparison(p: Printer, op: llvm.Comparison) -> str:
    return f' "{op.predicate}" {p.list(op.operands)}{p.attrs(op, "predicate")} : {p[op.lhs.type]}'


@reads("llvm_select_form", llvm.Select)
def read_select(r: Reader, kind: Kind, condition: Name, yes: Name, no: Name, mask: Type, type: Type) -> Operation:
    return kind(*r.values([condition, yes, no], [mask, type, type]))


@prints(llvm.Select)
def print_select(p: Printer, op: llvm.Select) -> str:
    return f"{_print_operands(p, op)} : {p.types(op.operands[:2])}"


# Constants, aggregates and vectors.


@reads("llvm_constant_form", llvm.Constant)
def read_constant(r: Reader, kind: Kind, value: Attribute, type: Type) -> Operation:
    return kind(value=value, res=type)


@prints(llvm.Constant)
def print_constant(p: Printer, op: llvm.Constant) -> str:
    return f"({p[op.value]}){p.attrs(op, 'value')} : {p[op.res.type]}"


@reads("llvm_nullary_form", llvm.Filler, llvm.StackSave, llvm.StepVector)
def read_nullary(r: Reader, kind: Kind, type: Type) -> Operation:
    return kind(res=type)


@prints(llvm.Filler, llvm.StackSave, llvm.StepVector)
def print_nullary(p: Printer, op: Operation) -> str:
    return f"{p.attrs(op)} : {p[op.result.type]}"


@reads("llvm_extract_value_form", llvm.ExtractValue)
def read_extract_value(r: Reader, kind: Kind, container: Name, position: list[int], type: Type) -> Operation:
    return kind(r.value(container, type), position=position)


@reads("llvm_insert_value_form", llvm.InsertValue)
def read_insert_value(r: Reader, kind: Kind, value: Name, into: Name, position: list[int], type: Type) -> Operation:
    return kind(r.value(into, type), r.value(value, llvm.member_type(type, tuple(position))), position=position)


@prints(llvm.ExtractValue, llvm.InsertValue)
def print_member(p: Printer, op: llvm.ExtractValue | llvm.InsertValue) -> str:
    return f" {p.list(op.operands[::-1])}[{p.list(op.position)}]{p.attrs(op, 'position')} : {p[op.container.type]} "


@reads("llvm_extract_element_form", llvm.ExtractElement)
def read_extract_element(r: Reader, kind: Kind, vector: Name, at: Name, at_type: Type, type: Type) -> Operation:
    return kind(r.value(vector, r.expect(type, FLAT_VECTOR)), r.value(at, at_type))


@reads("llvm_insert_element_form", llvm.InsertElement)
def read_insert_element(
    r: Reader, kind: Kind, value: Name, vector: Name, at: Name, at_type: Type, type: Type
) -> Operation:
    return kind(*r.values([vector, value, at], [type, r.expect(type, FLAT_VECTOR).element, at_type]))


@prints(llvm.ExtractElement, llvm.InsertElement)
def print_element(p: Printer, op: llvm.ExtractElement | llvm.InsertElement) -> str:
    return f" {p.list(op.operands[-2::-1])}[{p.typed([op.position])}]{p.attrs(op)} : {p[op.vector.type]}"


@reads("llvm_shuffle_form", llvm.ShuffleVector)
def read_shuffle(r: Reader, kind: Kind, first: Name, second: Name, mask: list[int], type: Type) -> Operation:
    return kind(*r.values([first, second], r.expect(type, FLAT_VECTOR)), mask=mask)


@prints(llvm.ShuffleVector)
def print_shuffle(p: Printer, op: llvm.ShuffleVector) -> str:
    return f" {p.list(op.operands)} [{p.list(op.mask)}]{p.attrs(op, 'mask')} : {p[op.v1.type]} "


# Memory.


@reads("llvm_alloca_form", llvm.Alloca)
def read_alloca(r: Reader, kind: Kind, size: Name, element: Type, type: FunctionType) -> Operation:
    op = kind.assemble(r.values([size], type.inputs), type.results)
    op.absorb({"elem_type": element})
    return op


@prints(llvm.Alloca)
def print_alloca(p: Printer, op: llvm.Alloca) -> str:
    attributes = p.attrs(op, "elem_type", "" if op.alignment else "alignment")
    return f" {p[op.array_size]} x {p[op.elem_type]}{attributes} : {p.signature(op.operands, op.results)}"


@reads("llvm_gep_form", llvm.GEP)
def read_gep(
    r: Reader, kind: Kind, flags: Words, base: Name, indices: list[Name | int], type: FunctionType, element: Type
) -> Operation:
    static = tuple(index if isinstance(index, int) else None for index in indices)
    if any(abs(number or 0) >= 1 << 31 for number in static):
        raise Error("a constant index must fit in 32 bits")
    op = kind.assemble(r.values([base, *(i for i in indices if not isinstance(i, int))], type.inputs), type.results)
    op.properties.update(raw_constant_indices=static, no_wrap_flags=_flag_set(flags, NO_WRAP_FLAGS))
    op.absorb({"elem_type": element})
    return op


@prints(llvm.GEP)
def print_gep(p: Printer, op: llvm.GEP) -> str:
    flags = "" if op.no_wrap_flags == "none" else f" {op.no_wrap_flags}"
    address = f"{flags} {p[op.base]}[{p.list(op.indices)}]{p.dictionary(op.attributes)}"
    return f"{address} : {p.signature(op.operands, op.results)}, {p[op.elem_type]}"


def _ordering(word: str | None) -> str | None:
    return word and one_of(word, ORDERINGS)


@reads("llvm_load_form", llvm.Load)
def read_load(
    r: Reader, kind: Kind, words: Words, address: Name, ordering: str | None, hints: Words, pointer: Type, type: Type
) -> Operation:
    fields = read_keywords(kind, words) | {one_of(hint, ["invariant"]): True for hint in hints}
    return kind(r.value(address, pointer), ordering=_ordering(ordering), res=type, **fields)


@reads("llvm_store_form", llvm.Store)
def read_store(
    r: Reader, kind: Kind, words: Words, value: Name, address: Name, ordering: str | None, *types: Type
) -> Operation:
    return kind(*r.values([value, address], types), ordering=_ordering(ordering), **read_keywords(kind, words))


@prints(llvm.Load, llvm.Store)
def print_access(p: Printer, op: llvm.Load | llvm.Store) -> str:
    text = f"{print_keywords(op)} {p.list(op.operands)}"
    text += "" if op.ordering == "not_atomic" else f" atomic {op.ordering}"
    text += " invariant" if "invariant" in op.properties else ""
    text += f"{p.attrs(op, 'ordering', 'invariant', *KEYWORDS)} : {p.types(op.operands)}"
    return f"{text} -> {p.types(op.results)}" if op.results else text


def _ordering_fields(kind: Kind) -> list[str]:
    return [field for field in kind.fields if field.endswith("ordering")]


@reads("llvm_atomic_form", llvm.AtomicRMW, llvm.AtomicCmpXchg)
def read_atomic(
    r: Reader, kind: Kind, words: Words, names: list[Name], orderings: Words, pointer: Type, type: Type
) -> Operation:
    values = r.values(names, [pointer] + [type] * (len(kind.operand_fields) - 1))
    fields = _ordering_fields(kind)
    if len(orderings) != len(fields):
        raise Error(f"'{kind.name}' needs its {' and '.join(fields)}")
    return kind(*values, **read_keywords(kind, words), **dict(zip(fields, map(_ordering, orderings), strict=True)))


@prints(llvm.AtomicRMW, llvm.AtomicCmpXchg)
def print_atomic(p: Printer, op: Operation) -> str:
    fields = _ordering_fields(type(op))
    head = f"{print_keywords(op)} {p.list(op.operands)} {' '.join(getattr(op, field) for field in fields)}"
    return f"{head}{p.attrs(op, *fields, *KEYWORDS)} : {p.types(op.operands[:2])}"
