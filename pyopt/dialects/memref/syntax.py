"""The forms of memref.global and memref.dma_start, whose rules are in memref.lark."""

from __future__ import annotations

from pyopt.dialects import memref
from pyopt.ir import Attribute, DenseElements, Error, MemRefType, Operation, SymbolRef, TensorType, Type, UnitAttr
from pyopt.ir.attributes import quote
from pyopt.ir.constraints import MEMREF
from pyopt.syntax.dense import parse_dense
from pyopt.syntax.forms import Kind, prints, reads
from pyopt.syntax.printer import Printer
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name


@reads("memref_global_form", memref.Global)
def read_global(
    r: Reader, kind: Kind, visibility: str | None, constant: list[str], name: str, type: Type, initial: str | None
) -> Operation:
    buffer = r.expect(type, MEMREF.where("a statically shaped memref", lambda t: t.is_static))
    return kind(
        sym_name=name,
        sym_visibility=visibility,
        constant=bool(constant),
        type=buffer,
        initial_value=initial and _initial_value(r, initial, buffer),
    )


def _initial_value(r: Reader, text: str, buffer: MemRefType) -> Attribute:
    if text == "uninitialized":
        return UnitAttr()
    if text.endswith(">") and not text.startswith("#"):
        return parse_dense(r.definitions, text, TensorType(buffer.shape, buffer.element))
    if not isinstance(value := r.definitions.aliases.get(text), DenseElements):
        raise Error(f"expected 'uninitialized' or a dense literal, found '{text}'")
    return value


@prints(memref.Global)
def print_global(p: Printer, op: memref.Global) -> str:
    text = f" {quote(op.sym_visibility)}" if op.sym_visibility else ""
    text += f"{' constant' * op.constant} {SymbolRef(op.sym_name)} : {p[op.type]}"
    if value := op.initial_value:
        literal = p[value].removesuffix(f" : {p[value.type]}") if isinstance(value, DenseElements) else "uninitialized"
        text += f" = {literal}"
    return text + p.attrs(op, "sym_name", "sym_visibility", "constant", "type", "initial_value")


Element = tuple[Name, list[Name]]  # %m[%i, %j]


@reads("memref_dma_form", memref.DmaStart)
def read_dma_start(
    r: Reader,
    kind: Kind,
    source: Element,
    target: Element,
    count: Name,
    tag: Element,
    more: list[Name],
    types: list[Type],
) -> Operation:
    if len(types) != 3:
        raise Error("expected the types of the source, the target and the tag")
    operands = []
    for (name, indices), type, after in zip((source, target, tag), types, ([], [count], more), strict=True):
        if len(indices) != (rank := r.expect(type, MEMREF).rank):
            raise Error(f"expected {rank} indices for '{type}', but got {len(indices)}")
        operands += [r.value(name, type), *r.indices(indices + after)]
    return kind(operands)


@prints(memref.DmaStart)
def print_dma_start(p: Printer, op: memref.DmaStart) -> str:
    source, target, count, tag, striding = op.parts()
    first, second, third = (f"{p[buffer]}[{p.list(indices)}]" for buffer, indices in (source, target, tag))
    operands = ", ".join([first, second, p[count], third, *(p[value] for value in striding)])
    return f" {operands}{p.attrs(op)} : {p.types([source[0], target[0], tag[0]])}"
