"""Has a failed assertion or allocation say where it is, and end only the call rather than the process.

It works on a lowered module, with the helpers in runtime/failures.mlir. A call runs under a *guard*, which is C's
setjmp and a list of the buffers that the call has allocated. A failure goes back to the guard with longjmp, from any
depth of calls, and the guard frees those buffers. So no call's result has to be checked, and no other code changes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from pyopt.backend.runtime import link_runtime
from pyopt.backend.sealing import sealed_name
from pyopt.conversions.to_llvm.cf import ASSERT
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, StringAttr, Symbols, Type, Value, i8, i64
from pyopt.ir.diagnostics import Diagnostic

ASSERTS = (ASSERT, sealed_name(ASSERT))
ALLOCATORS = ("malloc", "aligned_alloc", "_mlir_memref_to_llvm_alloc", "_mlir_memref_to_llvm_aligned_alloc")
TRACKED_CALLS = ("malloc", "aligned_alloc", "free")  # the runtime has a version of each that updates the guard's list
GUARDED_ENTRY = llvm.FunctionType(llvm.ptr, (llvm.ptr, i64))


def report_failures(module: Module) -> None:
    """For a whole program: a failure prints its message and exits with status 1."""
    _add_checks(module)
    _link(module)


def recover_from_failures(module: Module, entries: Collection[str]) -> None:
    """Turn each entry `void f(void *slots)` into `char *f(void *slots, pthread_key_t key)`.

    It gives null, or the message of its failure. Any other way into the module ends the process, as a program's does.
    """
    guarded = _functions_that_need_a_guard(module)
    _add_checks(module)
    tracks_buffers = _guard_may_free_buffers(module)
    for call in module.walk(llvm.Call):
        if call.callee == "GOMP_parallel" and _may_point_at(call.arguments[0], guarded):
            call.callee = "pyopt.GOMP_parallel"
        elif call.callee in TRACKED_CALLS and tracks_buffers:
            call.callee = f"pyopt.{call.callee}"
    for function in module.body:
        if isinstance(function, llvm.Func) and function.sym_name in entries:
            _wrap_entry(function, function.sym_name in guarded)
    _link(module)


def _add_checks(module: Module) -> None:
    """assert(c, "why")  →  check(c, "file:3:5: error: ..."),  and  p = malloc(n)  →  the same, and a check of p"""
    symbols, texts = Symbols(), dict[str, str]()

    def message(b: Builder, reason: str) -> Value:
        text = f"{Diagnostic('error', reason, b.location)}\0"
        if text not in texts:
            texts[text] = name = f"pyopt.failure.{len(texts)}"
            type = llvm.ArrayType(len(text.encode(errors="surrogateescape")), i8)
            fields = {"value": StringAttr(text), "constant": True, "linkage": "private"}
            module.body.insert(llvm.Global(sym_name=name, global_type=type, **fields))
        return b(llvm.AddressOf(global_name=texts[text]))

    for call in module.walk(llvm.Call):
        b = Builder(call, call.location)
        if call.callee in ASSERTS and (why := _text_at(call.arguments[1], symbols)) is not None:
            call.callee, call.arguments = "pyopt.check", [call.arguments[0], message(b, f"assertion failed: {why}")]
        elif call.callee in ALLOCATORS and _is_allocation(call):
            arguments = [call.result, call.arguments[-1], message(b, "out of memory: this buffer cannot be allocated")]
            b.after(call).insert(llvm.Call(arguments, callee="pyopt.check_allocation"))
    called = {call.callee for call in module.walk(llvm.Call)}
    for function in module.body:
        if isinstance(function, llvm.Func) and function.sym_name in ASSERTS and function.sym_name not in called:
            function.erase()


def _is_allocation(call: llvm.Call) -> bool:
    """The module may have declared the name with some other type."""
    return bool(call.arguments and call.results) and call.arguments[-1].type is i64 and call.result.type is llvm.ptr


def _text_at(address: Value, symbols: Symbols) -> str | None:
    source = address.owner
    symbol = symbols.lookup(source, source.global_name) if isinstance(source, llvm.AddressOf) else None
    is_text = isinstance(symbol, llvm.Global) and isinstance(symbol.value, StringAttr)
    return symbol.properties["value"].value.removesuffix("\0") if symbol and is_text else None


def _functions_that_need_a_guard(module: Module) -> set[str]:
    """Those that may fail or free a buffer: themselves, through a function that they name, or through a pointer."""
    users: dict[str | None, list[str]] = defaultdict(list)
    for function in module.walk(llvm.Func):
        for op in function.walk():
            if isinstance(op, llvm.Call | llvm.AddressOf):
                users[op.callee if isinstance(op, llvm.Call) else op.global_name].append(function.sym_name)
    pending = [user for name in (*ASSERTS, *ALLOCATORS, "free", None) for user in users[name]]
    found: set[str] = set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += users[name]
    return found


def _may_point_at(pointer: Value, functions: Collection[str]) -> bool:
    return not isinstance(pointer.owner, llvm.AddressOf) or pointer.owner.global_name in functions


def _guard_may_free_buffers(module: Module) -> bool:
    """A guard must not free a buffer that a global may keep for the next call, or one that realloc has moved."""
    return not any(
        op.sym_name == "realloc" or (isinstance(op, llvm.Global) and not op.constant and _has_pointers(op.global_type))
        for op in module.body
        if isinstance(op, llvm.Linked)
    )


def _has_pointers(type: Type) -> bool:
    if isinstance(type, llvm.ArrayType):
        return _has_pointers(type.element)
    return isinstance(type, llvm.PointerType) or any(map(_has_pointers, llvm.member_types(type)))


def _wrap_entry(function: llvm.Func, needs_guard: bool) -> None:
    name, body = function.sym_name, Block(GUARDED_ENTRY.inputs)
    function.sym_name = f"{name}.body"
    b = Builder(function.block, function.location)
    b.insert(llvm.Func(sym_name=name, function_type=GUARDED_ENTRY, region=body))
    b = b.at(body)
    if needs_guard:
        arguments = [b(llvm.AddressOf(global_name=function.sym_name)), *body.arguments]
        b.insert(llvm.Return(b(llvm.Call(arguments, callee="pyopt.guard_call", output=llvm.ptr))))
    else:
        b.insert(llvm.Call(body.arguments[:1], callee=function.sym_name))
        b.insert(llvm.Return(b(llvm.Zero(res=llvm.ptr))))


def _link(module: Module) -> None:
    callees = dict.fromkeys(call.callee for call in module.walk(llvm.Call))
    link_runtime(module, [name for name in callees if name and name.startswith("pyopt.")], "failures")
