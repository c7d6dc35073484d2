"""The form of func.func, whose rules are in func.lark. Signatures are read and printed here for llvm.func too."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import cast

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


def read_signature(r: Reader, op: func.Function, signature: Signature, body: RegionNode | None) -> FunctionType:
    """Gives the type of a new function, and sets its region and the attributes of its arguments and results."""
    parameters, results = signature
    names, inputs, input_attributes, locations = zip(*parameters, strict=True) if parameters else [()] * 4
    outputs, output_attributes = zip(*results, strict=True) if results else [()] * 2
    if any(names) and not all(names):
        raise Error("either every argument has a name, or none has")
    if body == []:
        raise Error("expected a non-empty function body")
    op.adopt([r.region(body, list(zip(names, inputs, locations, strict=True)) if any(names) else None)])
    if any(input_attributes):
        op.arg_attrs = _dictionaries(input_attributes)
    if any(output_attributes):
        op.res_attrs = _dictionaries(output_attributes)
    return FunctionType(inputs, outputs)


def _dictionaries(written: Iterable[Attributes | None]) -> tuple[DictionaryAttr, ...]:
    return tuple(DictionaryAttr.of(attributes or {}) for attributes in written)


def print_signature(p: Printer, op: func.Function, extra_parameters: Iterable[str] = ()) -> str:
    """`@f(%a: i32 {attributes}) -> f32`"""
    signature, blocks, arg_attrs, res_attrs = op.signature, op.region.blocks, op.arg_attrs, op.res_attrs
    if blocks:
        parameters = list(map(p.argument, blocks[0].arguments, arg_attrs or repeat(None)))
    else:
        parameters = _with_attributes(p, signature.inputs, arg_attrs)
    text = f"@{spell_name(op.sym_name)}({', '.join([*parameters, *extra_parameters])})"
    if res_attrs and any(dictionary.entries for dictionary in res_attrs):
        return f"{text} -> ({', '.join(_with_attributes(p, signature.results, res_attrs))})"
    return f"{text} -> {p.result_types(signature.results)}" if signature.results else text


def _with_attributes(p: Printer, types: Sequence[Type], dictionaries: Sequence[DictionaryAttr] | None) -> list[str]:
    return [
        p[type] + p.dictionary(dict(dictionaries[at].entries) if dictionaries else {}) for at, type in enumerate(types)
    ]


@reads("function_form", func.Func)
def read_function(
    r: Reader, kind: Kind, visibility: str | None, name: str, signature: Signature, body: RegionNode | None
) -> Operation:
    if r.attributes and (inferred := r.attributes.keys() & {"sym_name", "sym_visibility", "function_type"}):
        raise Error(f"'{min(inferred)}' follows from the signature, and cannot be given as an attribute")
    op = cast(func.Func, kind.assemble((), ()))  # or another op with the same fields
    if visibility:
        op.sym_visibility = one_of(visibility, func.VISIBILITIES)
    op.sym_name, op.function_type = name, read_signature(r, op, signature, body)
    return op


@prints(func.Func)
def print_function(p: Printer, op: func.Func) -> str:
    region, visibility = op.region, op.sym_visibility
    head = f"{f' {visibility}' if visibility else ''} {print_signature(p, op)}"
    head += p.attrs(op, *FUNCTION_FIELDS, keyword=True)
    return f"{head} {p.region(region, arguments=False)}" if region.blocks else head
