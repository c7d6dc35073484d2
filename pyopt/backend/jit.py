"""Loads a lowered module into this process."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count
from typing import Any, NoReturn

import llvmlite.binding as binding

from pyopt.backend.codegen import target_machine
from pyopt.backend.data import detach_data
from pyopt.backend.isolation import libc
from pyopt.backend.machine import compile_module, describe
from pyopt.backend.requirements import check_runs_here
from pyopt.backend.runtime import link_helpers, link_serial_openmp, undefined_symbols, uses_openmp
from pyopt.backend.sealing import export_only
from pyopt.backend.thread_locals import emulate_thread_locals
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, Operation
from pyopt.ir.diagnostics import Diagnostic, report
from pyopt.target import Target
from pyopt.target.threads import OPENMP_LIBRARIES

SUPPORT_LIBRARIES = ("libm.so.6", "libgcc_s.so.1")  # for the calls that LLVM itself makes: sinf, __divti3, ...
PAUSE_SOFT = 1
_library_numbers = count()
_paused_runtimes: set[int] = set()
_linking = threading.Lock()  # all threads share one engine


class Library:
    """Machine code in memory, for as long as this object lives. `library[name]` is the address of an export."""

    def __init__(self, module: Module, target: Target, exports: Collection[str], shared_libs: Sequence[str]) -> None:
        users = [_open(path) for path in shared_libs]
        for library in users:
            _end_threads_before_forks(library)
        emulate_thread_locals(module)
        link_helpers(module, lambda name: _find(name, users))
        imports = _resolve(module, users)
        export_only(module, exports)
        self._data = detach_data(module)
        imports |= {name: memory.ctypes.data for name, memory in self._data.items()}
        code = compile_module(module, target, "obj")
        check_runs_here(target)
        builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process()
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
    engine = binding.create_lljit_compiler(target_machine(*describe(Target())), use_jit_link=True)
    engine._owned = True  # never torn down: results and OpenMP's threads may outlive the interpreter's clean-up
    return engine


def _open(path: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path if "/" in path or not os.path.exists(path) else f"./{path}", ctypes.RTLD_GLOBAL)
    except OSError as failure:
        raise Error(f"cannot load the shared library '{path}': {failure}") from None


def _open_all(names: Iterable[str], mode: int = ctypes.RTLD_LOCAL) -> Iterator[ctypes.CDLL]:
    for name in names:
        with suppress(OSError):
            yield ctypes.CDLL(name, mode)


@cache
def _system() -> list[ctypes.CDLL]:
    return [libc, *_open_all(SUPPORT_LIBRARIES, ctypes.RTLD_GLOBAL)]


@cache
def _openmp() -> list[ctypes.CDLL]:
    for library in _open_all(OPENMP_LIBRARIES):
        _end_threads_before_forks(library)
        return [library]
    report(Diagnostic("warning", "no OpenMP runtime (libgomp or libomp) is installed: parallel loops run serially"))
    return []


def _end_threads_before_forks(library: ctypes.CDLL) -> None:
    """Those of the OpenMP runtime that the library is, or links. Or a child would wait for threads that it lacks."""
    if (address := _find("omp_pause_resource_all", [library])) and address not in _paused_runtimes:
        _paused_runtimes.add(address)
        os.register_at_fork(before=partial(library.omp_pause_resource_all, PAUSE_SOFT))


def _find(name: str, libraries: Iterable[ctypes.CDLL]) -> int | None:
    for library in libraries:
        with suppress(AttributeError, UnicodeError):
            return ctypes.cast(library[name], ctypes.c_void_p).value
    return None


def _resolve(module: Module, users: list[ctypes.CDLL]) -> dict[str, int]:
    """The address of each symbol that the module needs from outside."""
    libraries = [*users, *_system()]
    if uses_openmp(module) and not _find("GOMP_parallel", users):
        libraries += _openmp()
        if not _openmp():
            link_serial_openmp(module)
    return {name: _find(name, libraries) or _refuse(name, user) for name, user in undefined_symbols(module).items()}


def _refuse(name: str, user: Operation) -> NoReturn:
    raise Error(f"unresolved symbol '{name}'; define it, or load its library with -shared-libs", user.location)
