"""Typed pointers, such as !llvm.ptr<f32>. Each op takes what it needs from the type, and then all become !llvm.ptr."""

from __future__ import annotations

from functools import cache
from typing import Any

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.llvm.memory import GEP_ADDRESS
from pyopt.dialects.llvm.syntax.control import read_call
from pyopt.ir import (
    Builder,
    Operand,
    Operation,
    Result,
    Type,
    as_int,
    element_of,
    i8,
    split_indices,
)
from pyopt.ir.constraints import ANY, exactly, instance
from pyopt.ir.interned import Show
from pyopt.syntax.forms import Kind, reads
from pyopt.syntax.legacy.upgrades import TYPE, UP_TO_TYPES, Outcome, completes, old_notation, older_format, upgrades
from pyopt.syntax.reader import Reader
from pyopt.syntax.tree import Name, builds

TYPED = r"(?=!llvm\.ptr<\s*[!a-z]|!llvm\.vec|!\w++(?!\.))"  # or an alias, which may be one
NO_POINTER_TYPE = rf"{UP_TO_TYPES}(?!!llvm\.ptr){TYPE}(?!,)"


class TypedPointer(llvm.PointerType):
    pointee: Any = None

    def spell_nested(self, show: Show) -> str:
        return f"ptr<{show(self.pointee)}{f', {self.address_space}' if self.address_space else ''}>"


TYPED_POINTER = instance(TypedPointer, "a typed pointer")
builds("old_struct_name")(lambda name: None)  # a struct that points at itself


@old_notation("old_pointer", "typed pointers")
def _pointer(pointee: Type | None, space: int | None) -> Type:
    return llvm.PointerType(space or 0) if pointee is None else TypedPointer(space or 0, pointee)


def _pointee(type: Type) -> Type | None:
    """What a typed pointer points at, or each pointer of a vector."""
    return getattr(element_of(type), "pointee", None)


@older_format(before=rf"{UP_TO_TYPES}{TYPED}{TYPE}(?!->)")
class Load(llvm.Load):
    addr = Operand(TYPED_POINTER)
    res = Result(ANY.derived("addr", lambda type: type.pointee))
    format = "(volatile $is_volatile)? $addr (atomic $ordering)? attrs : type($addr)"


@older_format(before=rf"{UP_TO_TYPES}{TYPED}{TYPE}(?!,)")
class Store(llvm.Store):
    value = Operand(ANY.derived("addr", lambda type: type.pointee))
    addr = Operand(TYPED_POINTER)
    format = "(volatile $is_volatile)? operands (atomic $ordering)? attrs : type($addr)"


@older_format(before=NO_POINTER_TYPE)
class AtomicRMW(llvm.AtomicRMW):
    ptr = Operand(ANY.derived("val", lambda type: TypedPointer(0, type)))
    format = "$bin_op operands $ordering attrs : one_type($val, $res)"


@older_format(before=NO_POINTER_TYPE)
class AtomicCmpXchg(llvm.AtomicCmpXchg):
    ptr = Operand(ANY.derived("val", lambda type: TypedPointer(0, type)))
    format = "operands $success_ordering $failure_ordering attrs : one_type($cmp, $val)"


@older_format(before=r"%[\w$.#-]++\s*+(?![:{])")
class StackRestore(llvm.StackRestore):
    ptr = Operand(exactly(TypedPointer(0, i8)))
    format = "$ptr attrs"


@reads("llvm_call_form", llvm.Call, spelled=["llvm.call"], before=rf"%{UP_TO_TYPES}\(")
def read_indirect_call(
    r: Reader, kind: Kind, words: list[str], callee: Name, names: list[Name], vararg: Type | None, types: list[Type]
) -> Operation:
    """The type of the pointer was not written."""
    return read_call(r, kind, words, callee, names, vararg, [r.expect(r.value(callee).type, TYPED_POINTER), *types])


@older_format(before=rf"{UP_TO_TYPES}\(\s*{TYPED}(?!.*\)\s*->\s*{TYPE},)")
class GEP(llvm.GEP):
    format = f"{GEP_ADDRESS} attrs : functional_type(operands, results)"


@completes(llvm.GEP, llvm.Alloca)
def add_element_type(op: llvm.GEP | llvm.Alloca, b: Builder) -> Outcome:
    """its pointer gave the type of the elements"""
    pointers = op.operands[:1] if isinstance(op, llvm.GEP) else op.results
    if "elem_type" in op.properties or not pointers or not (element := _pointee(pointers[0].type)):
        return None
    op.elem_type = element
    if isinstance(op, llvm.GEP):
        op.properties.setdefault("raw_constant_indices", (None,) * len(op.dynamic_indices))
    return op


@upgrades(llvm.GEP)
def make_members_static(op: llvm.GEP, b: Builder) -> Outcome:
    """the member of a struct could be chosen by a constant operand"""
    if op.attributes.pop("inbounds", None):
        op.no_wrap_flags = "inbounds"
    if op.raw_constant_indices.count(None) != len(op.dynamic_indices):
        return None
    indices, type = list(op.indices), op.elem_type
    for at in range(1, len(indices)):
        if not isinstance(type, llvm.StructType):
            type = getattr(type, "element", None)
        elif (member := as_int(indices[at])) is not None and 0 <= member < len(type.members):
            indices[at], type = member, type.members[member]
    if indices == list(op.indices):
        return None
    op.raw_constant_indices, op.dynamic_indices = split_indices(indices)
    return op


@upgrades(Module)
def forget_pointees(module: Module, b: Builder) -> None:
    for op in module.walk():
        arguments = [argument for region in op.regions for block in region.blocks for argument in block.arguments]
        for value in op.results + arguments:
            value.type = _opaque(value.type)
        for table in (op.properties, op.attributes):
            table.update({key: _opaque(type) for key, type in table.items() if isinstance(type, Type)})


@cache
def _opaque(item: Any) -> Any:
    """A type, or one of its fields, with every typed pointer in it made opaque."""
    if isinstance(item, TypedPointer):
        return llvm.PointerType(item.address_space)
    if isinstance(item, tuple):
        return tuple(map(_opaque, item))
    if not isinstance(item, Type):
        return item
    fields = {name: getattr(item, name) for name in item._fields}
    return item.replace(**{name: _opaque(old) for name, old in fields.items() if isinstance(old, Type | tuple)})
