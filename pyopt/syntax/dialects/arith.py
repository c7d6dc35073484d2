"""The forms in arith.lark, for the ops of arith and math."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import arith, math
from pyopt.dialects.arith.casts import ROUNDING_MODES
from pyopt.dialects.arith.comparisons import FLOAT_PREDICATES, INTEGER_PREDICATES
from pyopt.dialects.arith.elementwise import NUMBERS
from pyopt.ir import Attribute, Error, IntegerAttr, Operation, Type, i1, index
from pyopt.ir.attributes import DIALECT_ATTRIBUTES
from pyopt.ir.codecs import one_of
from pyopt.syntax.forms import Kind, names_results, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name

Flags = list[tuple[str, list[str] | None]]  # each word, with what follows it in angle brackets
FLAG_SETS = {"overflow": "overflow_flags", "fastmath": "fastmath"}  # the field that each word sets
FLAG_FIELDS = ("is_exact", "roundingmode", *FLAG_SETS.values())


def read_flags(kind: Kind, flags: Flags) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for word, members in flags:
        value: object = word
        if members is not None and word in FLAG_SETS:
            field, value = FLAG_SETS[word], DIALECT_ATTRIBUTES[f"arith.{word}"](",".join(members))
        elif members is None and word == "exact":
            field, value = "is_exact", True
        else:
            field = "roundingmode" if members is None and word in ROUNDING_MODES else ""
        if field not in kind.fields or field in fields:
            raise Error(f"unexpected '{word}' in '{kind.name}'")
        fields[field] = value
    return fields


def print_operands(p: Printer, op: Operation) -> str:
    """The operands, flags and attributes, up to the colon."""
    text, given = f" {p.list(op.operands)}", op.properties
    if given:
        text += " exact" * ("is_exact" in given) + (f" {given['roundingmode']}" if "roundingmode" in given else "")
        for word, name in FLAG_SETS.items():
            if name in given and (given[name] != "none" or isinstance(op, arith.ExtF | arith.TruncF)):
                text += f" {word}<{given[name]}>"
    return f"{text}{p.attrs(op, 'predicate', *FLAG_FIELDS)} :"


def _make(r: Reader, kind: Kind, names: list[Name], types: list[Type] | Type, flags: Flags, **fields: Any) -> Operation:
    if len(names) != len(kind.operand_fields):
        raise Error(f"'{kind.name}' takes {len(kind.operand_fields)} operands, but is given {len(names)}")
    return kind(*r.values(names, types), **(fields | read_flags(kind, flags) if flags else fields))


reads("arith_form", arith.Elementwise)(lambda r, kind, names, flags, type: _make(r, kind, names, type, flags))


@prints(arith.Elementwise)
def print_elementwise(p: Printer, op: Operation) -> str:
    return f"{print_operands(p, op)} {p[op.operands[0].type]}"


@reads("arith_constant_form", arith.Constant)
def read_constant(r: Reader, kind: Kind, value: Attribute) -> Operation:
    if NUMBERS.decode(value) is None:
        raise Error(f"the value of a constant must be {NUMBERS.summary}")
    return kind(value=value)


@prints(arith.Constant)
def print_constant(p: Printer, op: arith.Constant) -> str:
    return f"{p.attrs(op, 'value')} {p[op.value]}"


@names_results(arith.Constant)
def name_constant(op: arith.Constant) -> str:
    value = op.value
    if not isinstance(value, IntegerAttr):
        return "cst"
    if value.type is i1:
        return "true" if value.bits else "false"
    return f"c{value.value}" if value.type is index else f"c{value.value}_{value.type}"


@names_results(arith.MulI)
def name_multiple_of_vscale(op: arith.MulI) -> str:
    for factor, other in (op.operands, op.operands[::-1]):
        if getattr(other.owner, "name", "") == "vector.vscale" and isinstance(count := factor.constant, IntegerAttr):
            return f"c{count.value}_vscale"
    return ""


names_results(arith.AddUIExtended, arith.MulExtended)(lambda op: [field.name for field in op.result_fields])


@reads("arith_two_types_form", arith.AddUIExtended)
def read_extended_sum(r: Reader, kind: Kind, names: list[Name], flags: Flags, sum: Type, overflow: Type) -> Operation:
    return _make(r, kind, names, sum, flags, sum=sum, overflow=overflow)


@prints(arith.AddUIExtended)
def print_extended_sum(p: Printer, op: Operation) -> str:
    return f"{print_operands(p, op)} {p.types(op.results)}"


@reads("arith_two_types_form", math.FPowI)
def read_power(r: Reader, kind: Kind, names: list[Name], flags: Flags, *types: Type) -> Operation:
    return _make(r, kind, names, list(types), flags)


@prints(math.FPowI)
def print_power(p: Printer, op: Operation) -> str:
    return f"{print_operands(p, op)} {p.types(op.operands)}"


@reads("arith_cast_form", arith.Cast)
def read_cast(r: Reader, kind: Kind, source: Name, flags: Flags, source_type: Type, result: Type) -> Operation:
    return _make(r, kind, [source], source_type, flags, result=result)


@prints(arith.Cast)
def print_cast(p: Printer, op: arith.Cast) -> str:
    return f"{print_elementwise(p, op)} to {p[op.result.type]}"


@reads("arith_compare_form", arith.Comparison)
def read_comparison(r: Reader, kind: Kind, predicate: str, names: list[Name], flags: Flags, type: Type) -> Operation:
    one_of(predicate, INTEGER_PREDICATES if kind is arith.CmpI else FLOAT_PREDICATES)
    r.expect(type, kind.operand_fields[0].constraint)
    return _make(r, kind, names, type, flags, predicate=predicate)


@prints(arith.Comparison)
def print_comparison(p: Printer, op: arith.CmpI | arith.CmpF) -> str:
    return f" {op.predicate},{print_elementwise(p, op)}"


@reads("arith_select_form", arith.Select)
def read_select(r: Reader, kind: Kind, names: list[Name], types: list[Type]) -> Operation:
    if len(types) > 2:
        raise Error("expected the result's type, or the condition's and the result's")
    return _make(r, kind, names, [types[0] if len(types) == 2 else i1, types[-1], types[-1]], [])


@prints(arith.Select)
def print_select(p: Printer, op: arith.Select) -> str:
    return f"{print_operands(p, op)} {p.types(op.results if op.condition.type is i1 else op.operands[:2])}"
