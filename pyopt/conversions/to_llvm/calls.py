"""Calls of runtime functions, which are declared on first use, and of small helpers that are defined on first use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from zlib import crc32

from pyopt.conversions.to_llvm.builder import Lowering
from pyopt.conversions.to_llvm.types import has_llvm_type, llvm_type
from pyopt.dialects import func, llvm
from pyopt.ir import Block, Error, FunctionType, Operation, StringAttr, Type, Value, i8, types_of

Definition = Callable[[Lowering, list[Value]], None]  # fills a function's body, given its arguments


def _anchor(b: Lowering) -> Operation:
    """An op in the symbol table that the builder is in."""
    anchor = b.place if isinstance(b.place, Operation) else b.place.parent_op
    assert anchor is not None
    return anchor


def add_symbol(b: Lowering, symbol: Operation) -> None:
    symbol.location = b.location
    b.symbols.add(_anchor(b), symbol)


def replace_symbol(b: Lowering, old: func.Symbol, new: func.Symbol) -> None:
    """Insert `new`, which takes over the name of `old`. The caller erases `old`."""
    if (holder := old.parent_op) and holder.is_symbol_table:
        b.symbols.table(holder)[old.sym_name] = new
    b.insert(new)


def call(
    b: Lowering, name: str, arguments: Sequence[Value], result: Type | None = None, define: Definition | None = None
) -> Value | None:
    """Call a function by its C name. The module may have declared or defined it already, lowered or not."""
    arguments = b.all_lowered(arguments)
    signature = FunctionType(types_of(arguments), (llvm_type(result),) if result else ())
    function = b.symbols.lookup(_anchor(b), name) or _new_function(b, name, signature, define)
    if not isinstance(function, func.Function) or _lowered_signature(function) is not signature:
        error = Error(f"lowering needs '{name}' to be a function of type {signature}", b.location)
        raise error.with_note("but it is this; rename it", function.location)
    if isinstance(function, func.Func):
        passed = list(map(b.bridge, arguments, function.signature.inputs))
        op: Operation = b.insert(func.Call(passed, callee=name, outputs=function.signature.results))
    else:
        op = b.insert(llvm.Call(arguments, callee=name, output=next(iter(signature.results), None)))
    return b.lowered(op.result) if result else None


def compute(
    b: Lowering, name: str, arguments: Sequence[Value], result: Type, define: Definition | None = None
) -> Value:
    """As `call`, for a function that returns something."""
    value = call(b, name, arguments, result, define)
    assert value is not None
    return value


def _lowered_signature(function: func.Function) -> FunctionType | None:
    signature = function.signature
    if not has_llvm_type(signature):
        return None
    return FunctionType(tuple(map(llvm_type, signature.inputs)), tuple(map(llvm_type, signature.results)))


def _new_function(b: Lowering, name: str, signature: FunctionType, define: Definition | None) -> Operation:
    type = llvm.FunctionType(next(iter(signature.results), llvm.void), signature.inputs)
    function = llvm.Func(sym_name=name, function_type=type)
    add_symbol(b, function)
    if define:
        function.linkage = "internal"
        entry = function.region.insert(Block(signature.inputs))
        define(b.at(entry), entry.arguments)
    return function


def string_address(b: Lowering, text: str) -> Value:
    """The address of a C string. Equal texts share one global."""
    value = StringAttr(text + "\0")
    data = value.value.encode(errors="surrogateescape")
    name = f"pyopt.text.{crc32(data):08x}"
    found = b.symbols.lookup(_anchor(b), name)
    if not (isinstance(found, llvm.Global) and found.value is value):
        name, type = b.symbols.fresh_name(_anchor(b), name), llvm.ArrayType(len(data), i8)
        add_symbol(b, llvm.Global(sym_name=name, global_type=type, value=value, constant=True, linkage="private"))
    return b(llvm.AddressOf(global_name=name))


def new_block(b: Lowering, types: Sequence[Type] = ()) -> Block:
    """A block at the end of a helper's body. A rule cannot add blocks elsewhere: its op may be in an scf.for."""
    assert b.block.parent is not None
    return b.block.parent.insert(Block(types))


def loop_until_zero(
    b: Lowering, start: Sequence[Value], step: Callable[[Lowering, list[Value]], Sequence[Value]]
) -> tuple[Lowering, list[Value]]:
    """In a helper: `while state[0] != 0: state = step(state)`. Gives a builder after the loop, and the last state."""
    head, body, done = new_block(b, types_of(start)), new_block(b), new_block(b)
    b.insert(llvm.Br(start, dest=head))
    state, test = head.arguments, b.at(head)
    goes_on = test(llvm.ICmp(state[0], test.constant(0, state[0].type), predicate="ne"))
    test.insert(llvm.CondBr(goes_on, true_dest=body, false_dest=done))
    b.at(body).insert(llvm.Br(step(b.at(body), state), dest=head))
    return b.at(done), state
