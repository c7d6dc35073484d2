"""The forms of functions, globals, calls and branches."""

from __future__ import annotations

from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.cf import syntax as cf
from pyopt.dialects.func.syntax import print_signature, read_signature
from pyopt.dialects.llvm.control import FUNCTION_TYPE
from pyopt.dialects.llvm.syntax.keywords import KEYWORDS, print_keywords, read_keywords
from pyopt.dialects.llvm.syntax.types import split_ellipsis
from pyopt.dialects.llvm.types import VALUE
from pyopt.ir import (
    Attribute,
    DenseElements,
    Error,
    FunctionType,
    Operation,
    StringAttr,
    SymbolRef,
    Type,
    VectorType,
    i8,
)
from pyopt.ir.attributes import quote, to_signed
from pyopt.ir.constraints import FUNCTION, SIGNLESS
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import INDENT, Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, RegionNode


def _only_result(types: tuple[Type, ...]) -> Type | None:
    if len(types) > 1:
        raise Error("an LLVM function has at most one result")
    return types[0] if types else None


@reads("llvm_function_form", llvm.Func)
def read_function(
    r: Reader, kind: Kind, words: list[str], name: str, signature: list[Any], body: RegionNode | None
) -> Operation:
    parameters, is_vararg = split_ellipsis(signature[0])
    op = llvm.Func(sym_name=name, **read_keywords(kind, words))
    type = read_signature(r, op, (parameters, signature[1]), body)
    op.function_type = llvm.FunctionType(_only_result(type.results) or llvm.void, type.inputs, is_vararg)
    return op


@prints(llvm.Func)
def print_function(p: Printer, op: llvm.Func) -> str:
    signature = print_signature(p, op, ["..."] if op.function_type.is_vararg else [])
    attributes = p.attrs(op, "sym_name", "function_type", "arg_attrs", "res_attrs", *KEYWORDS, keyword=True)
    body = "" if op.is_declaration else f" {p.region(op.region, arguments=False)}"
    return f"{print_keywords(op)} {signature}{attributes}{body}"


@reads("llvm_global_form", llvm.Global)
def read_global(
    r: Reader,
    kind: Kind,
    words: list[str],
    name: str,
    value: Attribute | None,
    type: Type | None,
    initializer: RegionNode | None,
) -> Operation:
    if type is None:
        if not isinstance(value, StringAttr):
            raise Error("the type can only be left out for a string")
        type = llvm.ArrayType(len(value.value.encode(errors="surrogateescape")), i8)
    fields = read_keywords(kind, words)
    return kind(
        sym_name=name, value=value, global_type=r.expect(type, VALUE), initializer=r.region(initializer), **fields
    )


@prints(llvm.Global)
def print_global(p: Printer, op: llvm.Global) -> str:
    elsewhere = "sym_name", "value", "global_type", *KEYWORDS
    fields = op.property_fields
    shown = {key: value for key, value in op.encoded_properties().items() if fields[key].name not in elsewhere}
    shown |= op.attributes
    text = f"{print_keywords(op, 'linkage')} {SymbolRef(op.sym_name)}({p[op.value] if op.value else ''})"
    text += p.dictionary(shown) + ("" if isinstance(op.value, StringAttr) else f" : {p[op.global_type]}")
    return f"{text} {p.region(op.initializer)}" if op.initializer else text


@reads("llvm_call_form", llvm.Call)
def read_call(
    r: Reader,
    kind: Kind,
    words: list[str],
    callee: str | Name,
    names: list[Name],
    vararg: Type | None,
    types: list[Type],
) -> Operation:
    if vararg and not FUNCTION_TYPE.decode(vararg):
        raise Error(f"vararg(...) takes {FUNCTION_TYPE.summary}")
    type = r.expect(types[-1], FUNCTION)
    symbol, names = (callee, names) if isinstance(callee, str) else (None, [callee, *names])
    arguments = r.values(names, [*types[:-1], *type.inputs])
    fields = read_keywords(kind, words)
    return kind(arguments, callee=symbol, var_callee_type=vararg, output=_only_result(type.results), **fields)


@prints(llvm.Call)
def print_call(p: Printer, op: llvm.Call) -> str:
    callee = p[op.arguments[0]] if op.callee is None else SymbolRef(op.callee)
    vararg = f" vararg({p[op.var_callee_type]})" if op.var_callee_type else ""
    pointer = f"{p[op.arguments[0].type]}, " if op.callee is None else ""
    attributes = p.attrs(op, "callee", "var_callee_type", *KEYWORDS)
    call = f"{print_keywords(op)} {callee}({p.list(op.passed)}){vararg}{attributes}"
    return f"{call} : {pointer}{p.signature(op.passed, op.results)}"


@reads("llvm_call_intrinsic_form", llvm.CallIntrinsic)
def read_call_intrinsic(r: Reader, kind: Kind, name: str, arguments: list[Name], type: FunctionType) -> Operation:
    return kind(r.values(arguments, type.inputs), intrin=name, output=_only_result(type.results))


@prints(llvm.CallIntrinsic)
def print_call_intrinsic(p: Printer, op: llvm.CallIntrinsic) -> str:
    call = f" {quote(op.intrin)}({p.list(op.arguments)}){p.attrs(op, 'intrin')}"
    return f"{call} : {p.signature(op.arguments, op.results)}"


@reads("llvm_switch_form", llvm.Switch)
def read_switch(
    r: Reader, kind: Kind, name: Name, type: Type, default: cf.EdgeNode, cases: list[tuple[int, cf.EdgeNode]]
) -> Operation:
    default_block, default_values = cf.read_edge(r, default)
    edges = [cf.read_edge(r, edge) for _, edge in cases]
    return kind(
        r.value(name, r.expect(type, SIGNLESS)),
        default_values,
        [value for _, values in edges for value in values],
        case_values=DenseElements.of(VectorType((len(cases),), type), (n for n, _ in cases)) if cases else None,
        case_operand_segments=[len(values) for _, values in edges],
        default_destination=default_block,
        case_destinations=[block for block, _ in edges],
    )


@prints(llvm.Switch)
def print_switch(p: Printer, op: llvm.Switch) -> str | None:
    default, *edges = (cf.print_edge(p, edge) for edge in op.edges)
    numbers = [to_signed(number, op.value.type.width) for number in op.cases]
    if not cf.fit_in_64_bits(numbers):
        return None
    cases = ",".join(f"{p.newline()}{INDENT}{number}: {edge}" for number, edge in zip(numbers, edges, strict=True))
    attributes = p.attrs(op, "case_values", "case_operand_segments")
    return f" {p.typed([op.value])}, {default} [{cases}{p.newline()}]{attributes}"
