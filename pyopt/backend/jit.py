"""Loads a lowered module into this process."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Collection, Sequence
from functools import cache
from itertools import count
from typing import Any, NoReturn

import llvmlite.binding as binding

from pyopt.backend.codegen import target_machine
from pyopt.backend.machine_code import llvm_description
from pyopt.backend.objects import compile_object
from pyopt.backend.runtime import link_helpers, link_serial_openmp, undefined_symbols, uses_openmp
from pyopt.backend.thread_locals import emulate_thread_locals
from pyopt.calling.system import find_symbol, open_library, openmp, support_libraries
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Operation
from pyopt.ir.diagnostics import Diagnostic, report
from pyopt.target import Target
from pyopt.target.host import check_host_has, needed_features

_library_numbers = count()
_linking = threading.Lock()  # all threads share one engine


class JitLibrary:
    """Machine code in memory, for as long as this object lives. `library[name]` is the address of an export."""

    def __init__(self, module: Module, target: Target, exports: Collection[str], shared_libs: Sequence[str]) -> None:
        users_libraries = list(map(open_library, shared_libs))
        emulate_thread_locals(module)
        link_helpers(module, lambda name: find_symbol(name, users_libraries))
        imports = _resolve(module, users_libraries)
        self.compiled = compile_object(module, target, exports)
        imports |= {name: detached.memory.ctypes.data for name, detached in self.compiled.data.items()}
        check_host_has(target.architecture, needed_features(target), "check -mcpu and -mattr")
        builder = binding.JITLibraryBuilder().add_object_img(self.compiled.code).add_current_process()
        for name, address in imports.items():
            builder.import_symbol(name, address)
        for name in exports:
            builder.export_symbol(name)
        with _linking:
            try:
                self._tracker = builder.link(_engine(), f"pyopt{next(_library_numbers)}")
            except RuntimeError as failure:
                raise Error(f"cannot load the compiled code: {failure}") from None

    def __getitem__(self, name: str) -> int:
        return int(self._tracker[name])


@cache
def _engine() -> Any:
    engine = binding.create_lljit_compiler(target_machine(*llvm_description(Target())), use_jit_link=True)
    engine._owned = True  # never torn down: results and OpenMP's threads may outlive the interpreter's clean-up
    return engine


@cache
def _openmp() -> list[ctypes.CDLL]:
    if library := openmp():
        return [library]
    report(Diagnostic("warning", "no OpenMP runtime (libgomp or libomp) is installed: parallel loops run serially"))
    return []


def _resolve(module: Module, users_libraries: list[ctypes.CDLL]) -> dict[str, int]:
    """The address of each symbol that the module needs from outside."""
    libraries = [*users_libraries, *support_libraries()]
    if uses_openmp(module) and not find_symbol("GOMP_parallel", users_libraries):
        libraries += _openmp()
        if not _openmp():
            link_serial_openmp(module)
    needed = undefined_symbols(module)
    return {name: find_symbol(name, libraries) or _refuse(name, user) for name, user in needed.items()}


def _refuse(name: str, user: Operation) -> NoReturn:
    raise Error(f"unresolved symbol '{name}'; define it, or load its library with -shared-libs", user.location)
