"""The form of func.func, whose rules are in func.lark. Signatures are read and printed here for llvm.func too."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pyopt.dialects import func
from pyopt.ir import Attribute, DictionaryAttr, Error, FunctionType, Operation, Type
from pyopt.ir.attributes import spell_name
from pyopt.ir.codecs import one_of
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Attributes, Name, RegionNode, builds

Parameter = tuple[Name | None, Type, Attributes | None, Attribute | None]
Signature = tuple[list[Parameter], list[tuple[Type, Attributes | None]] | None]
FUNCTION_FIELDS = ("sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs")

builds("lone_result")(lambda type: [(type, None)])


def read_signature(r: Reader, signature: Signature, body: RegionNode | None) -> tuple[FunctionType, dict[str, Any]]:
    """The type of a function, and its region and attributes as fields."""
    parameters, results = signature[0], signature[1] or []
    named = [(name, type, location) for name, type, _, location in parameters if name]
    if 0 < len(named) < len(parameters):
        raise Error("either every argument has a name, or none has")
    if body == []:
        raise Error("expected a non-empty function body")
    fields = {
        "region": r.region(body, named),
        "arg_attrs": _dictionaries([parameter[2] for parameter in parameters]),
        "res_attrs": _dictionaries([attributes for _, attributes in results]),
    }
    return FunctionType(tuple(parameter[1] for parameter in parameters), tuple(type for type, _ in results)), fields


def _dictionaries(written: list[Attributes | None]) -> list[DictionaryAttr] | None:
    return [DictionaryAttr.of(attributes or {}) for attributes in written] if any(written) else None


def print_signature(p: Printer, op: func.Function, extra_parameters: Iterable[str] = ()) -> str:
    """`@f(%a: i32 {attributes}) -> f32`"""
    signature = op.signature
    inputs, results = signature.inputs, signature.results
    if op.is_declaration:
        parameters = _with_attributes(p, inputs, op.arg_attrs)
    else:
        parameters = list(map(p.argument, op.body.arguments, op.arg_attrs or [None] * len(inputs)))
    text = f"@{spell_name(op.sym_name)}({', '.join([*parameters, *extra_parameters])})"
    if any(dictionary.entries for dictionary in op.res_attrs or ()):
        return f"{text} -> ({', '.join(_with_attributes(p, results, op.res_attrs))})"
    return f"{text} -> {p.result_types(results)}" if results else text


def _with_attributes(p: Printer, types: Sequence[Type], dictionaries: Sequence[DictionaryAttr] | None) -> list[str]:
    return [
        p[type] + p.dictionary(dict(dictionaries[at].entries) if dictionaries else {}) for at, type in enumerate(types)
    ]


@reads("function_form", func.Func)
def read_function(
    r: Reader, kind: Kind, visibility: str | None, name: str, signature: Signature, body: RegionNode | None
) -> Operation:
    if inferred := r.attributes.keys() & {"sym_name", "sym_visibility", "function_type"}:
        raise Error(f"'{min(inferred)}' follows from the signature, and cannot be given as an attribute")
    visibility = visibility and one_of(visibility, func.VISIBILITIES)
    type, fields = read_signature(r, signature, body)
    return kind(sym_name=name, sym_visibility=visibility, function_type=type, **fields)


@prints(func.Func)
def print_function(p: Printer, op: func.Func) -> str:
    visibility = f" {op.sym_visibility}" if op.sym_visibility else ""
    head = f"{visibility} {print_signature(p, op)}{p.attrs(op, *FUNCTION_FIELDS, keyword=True)}"
    return head if op.is_declaration else f"{head} {p.region(op.region, arguments=False)}"
