"""The shared libraries that compiled code calls into. Once opened, they stay for as long as the process does."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

from pyopt.ir import Error
from pyopt.target.threads import OPENMP_LIBRARIES

Path = str | os.PathLike[str]
SUPPORT_LIBRARIES = ("libm.so.6", "libgcc_s.so.1")  # for the calls that LLVM itself makes: sinf, __divti3, ...
PAUSE_SOFT = 1
libc = ctypes.CDLL(None)
_paused_runtimes: set[int] = set()


def library_paths(given: Path | Iterable[Path]) -> list[str]:
    """Each as an absolute path, but for the names that the system's loader must search for."""
    paths = [os.fspath(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    return [os.path.abspath(path) if os.path.exists(path) else path for path in paths]


def open_library(path: str) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(library_paths(path)[0], ctypes.RTLD_GLOBAL)
    except OSError as failure:
        raise Error(f"cannot load the shared library '{path}': {failure}") from None
    _end_threads_before_forks(library)
    return library


@cache
def support_libraries() -> list[ctypes.CDLL]:
    return [libc, *_open_all(SUPPORT_LIBRARIES, ctypes.RTLD_GLOBAL)]


@cache
def openmp() -> ctypes.CDLL | None:
    library = next(_open_all(OPENMP_LIBRARIES), None)
    if library:
        _end_threads_before_forks(library)
    return library


def find_symbol(name: str, libraries: Iterable[ctypes.CDLL]) -> int | None:
    for library in libraries:
        with suppress(AttributeError, UnicodeError):
            return ctypes.cast(library[name], ctypes.c_void_p).value
    return None


def _open_all(names: Iterable[str], mode: int = ctypes.RTLD_LOCAL) -> Iterator[ctypes.CDLL]:
    for name in names:
        with suppress(OSError):
            yield ctypes.CDLL(name, mode)


def _end_threads_before_forks(library: ctypes.CDLL) -> None:
    """If the library is or links an OpenMP runtime. A child would wait for its threads, which a fork does not copy."""
    if (address := find_symbol("omp_pause_resource_all", [library])) and address not in _paused_runtimes:
        _paused_runtimes.add(address)
        os.register_at_fork(before=partial(library.omp_pause_resource_all, PAUSE_SOFT))
