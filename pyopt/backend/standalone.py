"""Runs a module as a program: in a process of its own, on this CPU or an emulated one."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from collections.abc import Sequence

from pyopt.backend.compiler import lower
from pyopt.backend.failures import report_failures
from pyopt.backend.isolation import in_child
from pyopt.backend.jit import JitLibrary
from pyopt.backend.requirements import with_needed_features
from pyopt.backend.sealing import seal, sealed_name
from pyopt.calling.system import libc
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Block, Builder, Error, FloatType, StringAttr, Symbols, Value, f64, i1, i8, i32, i64
from pyopt.progress import end_progress
from pyopt.target import Target

_SET_VECTOR_LENGTH = 50  # Linux's PR_SVE_SET_VL


def run_program(module: Module, entry: str, target: Target, shared_libs: Sequence[str], vscale: int | None) -> int:
    """Call a function without arguments and print its result. Gives the exit status, and raises on a crash."""
    seal(module, [entry])
    lower(module, target)
    report_failures(module)
    _add_main(module, sealed_name(entry))
    target = with_needed_features(module, target)
    if target.runs_here:
        library = JitLibrary(module, target, ["main"], shared_libs)
        status = _run_here(library, vscale if "sve" in target.features else None)
    else:
        from pyopt.backend.emulation import emulate

        status = emulate(module, target, shared_libs, vscale or 1)
    if status < 0 and -status != signal.SIGPIPE:
        name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
        hint = "run it with --interpret to find the line at fault"
        raise Error(f"the program crashed with {name} ({signal.strsignal(-status)}); {hint}")
    return status if status >= 0 else 128 - status


def _run_here(library: JitLibrary, vscale: int | None) -> int:
    if vscale and libc.prctl(_SET_VECTOR_LENGTH, 16 * vscale, 0, 0, 0) & 0xFFFF != 16 * vscale:
        raise Error(f"this CPU cannot run with --vscale={vscale}; --interpret can")

    def run() -> None:
        if status := ctypes.CFUNCTYPE(ctypes.c_int)(library["main"])():
            os._exit(status)
        if sys.platform == "linux" and libc.ferror(ctypes.c_void_p.in_dll(libc, "stdout")):
            raise Error("cannot write all of '<stdout>'")  # an earlier write failed, and left nothing to flush

    end_progress()
    sys.stdout.flush()
    return in_child(run)


def _add_main(module: Module, entry: str) -> None:
    """C's `main`, which calls the entry and prints its result as mlir-runner does."""
    function = Symbols().lookup(module, entry)
    assert isinstance(function, llvm.Func)
    symbols = Builder(module.body, function.location)
    symbols.insert(llvm.Func(sym_name="pyopt.flush_on_crash", function_type=llvm.FunctionType(llvm.void, ())))
    symbols.insert(llvm.Func(sym_name="pyopt.flush_at_end", function_type=llvm.FunctionType(i32, ())))
    main = symbols.insert(llvm.Func(sym_name="main", function_type=llvm.FunctionType(i32, ()), region=Block()))
    b = symbols.at(main.body)
    b.insert(llvm.Call([], callee="pyopt.flush_on_crash"))
    types = function.function_type.results
    call = llvm.Call([], callee=entry, output=types[0] if types else None)
    call.calling_convention = function.calling_convention
    for result in b.insert(call).results:
        _print_result(b, result, module)
    b.insert(llvm.Return(b(llvm.Call([], callee="pyopt.flush_at_end", output=i32))))


def _print_result(b: Builder, result: Value, module: Module) -> None:
    if isinstance(result.type, FloatType):
        format, wide = "%e\n\0", result if result.type is f64 else b(llvm.FPExt(result, res=f64))
    else:
        extend = llvm.ZExt if result.type is i1 else llvm.SExt
        format, wide = "%lld\n\0", result if result.type is i64 else b(extend(result, res=i64))
    printf = llvm.FunctionType(i32, (llvm.ptr,), is_vararg=True)
    if Symbols().lookup(module, "printf") is None:
        module.body.insert(llvm.Func(sym_name="printf", function_type=printf))
    text = llvm.Global(sym_name="pyopt.result", value=StringAttr(format), global_type=llvm.ArrayType(len(format), i8))
    module.body.insert(text)
    address = b(llvm.AddressOf(global_name=text.sym_name))
    b.insert(llvm.Call([address, wide], callee="printf", var_callee_type=printf, output=i32))
