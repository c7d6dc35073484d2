"""The entry points of a lowered function: one for Python, and one for C.

Python's takes one array of slots: the arguments, and then room for the results. ctypes could not otherwise pass
vectors or 16-bit floats, nor receive structs. C's is the one that header.py declares.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, count

from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, FloatType, FunctionType, IntegerType, Type, Value, VectorType, f64, i64, types_of
from pyopt.ir.types import ShapedType, UnrankedType


def add_wrapper(function: llvm.Func, name: str) -> str:
    """Python's entry point. Gives the slots that it uses, as the `struct` module spells them."""
    type = function.function_type
    b, addresses = _start_entry(Builder(function.block, function.location), name)
    arguments = [_load(b, input, addresses) for input in type.inputs]
    for result in _call(b, function, arguments):
        _store(b, result, addresses)
    b.insert(llvm.Return())
    slots = [(op.results + op.operands)[0] for op in b.block if isinstance(op, llvm.Load | llvm.Store)]
    return "".join("d" if slot.type is f64 else "q" for slot in slots)


def add_c_wrapper(function: llvm.Func, original: FunctionType, name: str) -> bool:
    """C's entry point, which takes each memref as a pointer to its descriptor. False if the function has none."""
    type, sizes = function.function_type, list(map(_descriptor_size, original.inputs))
    if sum(size or 1 for size in sizes) != len(type.inputs):
        return False
    returns_struct = isinstance(type.result, llvm.StructType)  # which is written through a first argument
    starts = accumulate((size or 1 for size in sizes), initial=0)
    inputs = [llvm.ptr if size else type.inputs[start] for size, start in zip(sizes, starts, strict=False)]
    result_pointer = [llvm.ptr] if returns_struct else []
    body = Block([*result_pointer, *inputs])
    c_type = llvm.FunctionType(llvm.void if returns_struct else type.result, types_of(body.arguments))
    b = Builder(function.block, function.location)
    b.insert(llvm.Func(sym_name=name, function_type=c_type, region=body))
    b, arguments = b.at(body), list[Value]()
    for parameter, size in zip(body.arguments[len(result_pointer) :], sizes, strict=True):
        if not size:
            arguments.append(parameter)
        for field in range(size):
            arguments.append(b(llvm.Load(llvm.gep(b, parameter, i64, [field]), res=type.inputs[len(arguments)])))
    results = _call(b, function, arguments)
    if returns_struct:
        b.insert(llvm.Store(results[0], body.arguments[0]))
    b.insert(llvm.Return(None if returns_struct or not results else results[0]))
    return True


def _descriptor_size(type: Type) -> int:
    """In fields of 64 bits. A number has no descriptor."""
    if isinstance(type, ShapedType):
        return 3 + 2 * type.rank
    return 2 if isinstance(type, UnrankedType) else 0


def _call(b: Builder, function: llvm.Func, arguments: list[Value]) -> list[Value]:
    """It is not inlined, or LLVM would compile the function once for each wrapper."""
    call = llvm.Call(arguments, callee=function.sym_name, output=next(iter(function.function_type.results), None))
    call.calling_convention, call.no_inline = function.calling_convention, True
    return b.insert(call).results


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
    if isinstance(type, FloatType):
        return f64
    return i64 if isinstance(type, IntegerType) else type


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
