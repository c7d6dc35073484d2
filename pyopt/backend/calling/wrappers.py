"""Gives a lowered function an entry that takes one array of slots: its arguments, and then room for its results.

ctypes could not otherwise pass vectors or 16-bit floats, nor receive structs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, FloatType, IntegerType, Type, Value, VectorType, f64, i64


def add_wrapper(function: llvm.Func, name: str) -> str:
    """Gives the slots that the wrapper uses."""
    type = function.function_type
    b, addresses = _start_entry(Builder(function.block, function.location), name)
    arguments = [_load(b, input, addresses) for input in type.inputs]
    call = llvm.Call(arguments, callee=function.sym_name, output=next(iter(type.results), None))
    call.calling_convention = function.calling_convention
    for result in b.insert(call).results:
        _store(b, result, addresses)
    b.insert(llvm.Return())
    slots = [(op.results + op.operands)[0] for op in b.block if isinstance(op, llvm.Load | llvm.Store)]
    return "".join("d" if slot.type is f64 else "q" for slot in slots)


def add_address_lister(module: Module, listed: Sequence[llvm.Global], name: str) -> None:
    """An entry that fills the slots with the addresses of the globals."""
    b, addresses = _start_entry(Builder(module.body), name)
    for symbol in listed:
        _store(b, b(llvm.AddressOf(global_name=symbol.sym_name, res=llvm.PointerType(symbol.addr_space))), addresses)
    b.insert(llvm.Return())


def _start_entry(b: Builder, name: str) -> tuple[Builder, Iterator[Value]]:
    """A builder in the new function, and the address of each slot in turn."""
    body = Block([llvm.ptr])
    b.insert(llvm.Func(sym_name=name, function_type=llvm.FunctionType(llvm.void, (llvm.ptr,)), region=body))
    inside = b.at(body)
    return inside, (llvm.gep(inside, body.arguments[0], i64, [slot]) for slot in count())


def _slot_type(type: Type) -> Type:
    return f64 if isinstance(type, FloatType) else i64 if isinstance(type, IntegerType) else type


def _load(b: Builder, type: Type, addresses: Iterator[Value]) -> Value:
    if isinstance(type, VectorType):
        vector = b(llvm.Poison(res=type))
        for lane in range(type.size):
            vector = b(llvm.InsertElement(vector, _load(b, type.element, addresses), llvm.constant(b, lane, i64)))
        return vector
    if members := llvm.member_types(type):
        aggregate = b(llvm.Poison(res=type))
        for at, member in enumerate(members):
            aggregate = b(llvm.InsertValue(aggregate, _load(b, member, addresses), position=[at]))
        return aggregate
    slot = b(llvm.Load(next(addresses), res=_slot_type(type)))
    return slot if slot.type is type else b((llvm.FPTrunc if slot.type is f64 else llvm.Trunc)(slot, res=type))


def _store(b: Builder, value: Value, addresses: Iterator[Value]) -> None:
    type = value.type
    if isinstance(type, VectorType):
        for lane in range(type.size):
            _store(b, b(llvm.ExtractElement(value, llvm.constant(b, lane, i64))), addresses)
    elif members := llvm.member_types(type):
        for at in range(len(members)):
            _store(b, llvm.extract_value(b, value, at), addresses)
    else:
        wide = _slot_type(type)
        slot = value if wide is type else b((llvm.FPExt if wide is f64 else llvm.SExt)(value, res=wide))
        b.insert(llvm.Store(slot, next(addresses)))
