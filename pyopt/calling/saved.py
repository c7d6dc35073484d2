"""Loads a library that `-emit=shared` or `Program.save` wrote.

The file is read as data first, so none of its code runs unless it suits this machine. The system's loader then gets
a private copy. So each load has fresh globals, the file may be overwritten while its code runs, and the weights can
lie on huge pages, which the pages of a file cannot.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import struct
import sys
import weakref
from collections.abc import Iterable
from io import BufferedReader
from itertools import count

from pyopt.calling.manifest import Manifest
from pyopt.calling.names import MANIFEST, WEIGHTS, WEIGHTS_START
from pyopt.calling.native import native_functions
from pyopt.calling.program import Program
from pyopt.calling.system import Path, find_symbol, libc, library_paths, open_library, openmp, support_libraries
from pyopt.forks import delaying_forks
from pyopt.ir import Error
from pyopt.target.host import check_host_has

# From elf.h, for 64-bit little-endian files.
ELF_MAGIC = b"\x7fELF\x02\x01"
ELF_HEADER = struct.Struct("<40xQ12xHH")  # where the section headers are, how many, and which section has their names
SECTION_HEADER = struct.Struct("<I20xQQ24x")  # its name, offset and size
MAP_FIXED = 0x10

_pointer, _size, _int = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
_mmap = ctypes.CFUNCTYPE(_pointer, _pointer, _size, _int, _int, _int, _size)(("mmap", libc))
_load_numbers = count()


@delaying_forks()
def load(path: Path, *, shared_libs: Path | Iterable[Path] = ()) -> Program:
    """The program in a library that pyopt wrote. It is machine code: load only what you would run."""
    if not isinstance(path, str | os.PathLike):
        raise Error(f"expected the path of a library, not {type(path).__name__}")
    try:
        if sys.platform != "linux":
            raise Error("saved libraries work only on Linux")
        with open(path, "rb") as file:
            sections = _sections(file)
            if MANIFEST not in sections:
                raise Error("it was not written by pyopt's -emit=shared or Program.save")
            manifest = Manifest.from_json(_read(file, sections[MANIFEST]))
            check_host_has(manifest.architecture, manifest.features, "compile it again for this CPU")
            _open_needed_libraries(manifest, library_paths(shared_libs))
            library = SavedLibrary(file, sections.get(WEIGHTS, range(0)))
    except (OSError, Error) as failure:
        reason = failure.diagnostic.message if isinstance(failure, Error) else failure.strerror
        raise Error(f"cannot load '{os.fspath(path)}': {reason}") from None
    functions = native_functions(library, manifest)
    return Program(manifest.signatures, functions, dict(manifest.refusals), library.contents)


def _sections(file: BufferedReader) -> dict[str, range]:
    """Where each lies in the file."""
    header = file.read(ELF_HEADER.size)
    if not header.startswith(ELF_MAGIC):
        raise Error("it is not a shared library")
    try:
        start, number, names_at = ELF_HEADER.unpack(header)
        headers = SECTION_HEADER.iter_unpack(_read(file, range(start, start + number * SECTION_HEADER.size)))
        places = [(name, range(offset, offset + size)) for name, offset, size in headers]
        names = _read(file, places[names_at][1])
    except (struct.error, IndexError):
        raise Error("it is damaged") from None
    return {names[name:].partition(b"\0")[0].decode(errors="replace"): place for name, place in places}


def _read(file: BufferedReader, part: range) -> bytes:
    if part.stop > os.fstat(file.fileno()).st_size:
        raise Error("it is cut short")
    file.seek(part.start)
    return file.read(len(part))


def _open_needed_libraries(manifest: Manifest, given: list[str]) -> None:
    """The loader would open most of them itself, but also close them with ours, even under OpenMP's running threads."""
    support_libraries()
    for path in given or manifest.libraries:
        open_library(path)
    if manifest.uses_openmp and not openmp():
        raise Error("it has parallel loops, which need libgomp")


class SavedLibrary:
    """Machine code in memory, for as long as this object lives. `library[name]` is the address of an export."""

    def __init__(self, file: BufferedReader, weights: range) -> None:
        # The whole pages of the weights are left out of the copy, and read straight into their place.
        start = weights.start + -weights.start % mmap.PAGESIZE
        pages = range(start, max(start, weights.stop - weights.stop % mmap.PAGESIZE))
        self._head = _read(file, range(pages.start))
        self._tail = _read(file, range(pages.stop, os.fstat(file.fileno()).st_size))
        self._library = _open_copy(self._head, len(pages), self._tail)
        weakref.finalize(self, libc.dlclose, _pointer(self._library._handle)).atexit = False
        self._weights = _read_into_place(file, pages, self[WEIGHTS_START] + start - weights.start) if pages else b""

    def __getitem__(self, name: str) -> int:
        if address := find_symbol(name, [self._library]):
            return address
        raise Error(f"the library is damaged: it lacks '{name}'")

    def contents(self) -> bytes:
        return b"".join([self._head, self._weights, self._tail])


def _open_copy(head: bytes, gap: int, tail: bytes) -> ctypes.CDLL:
    with open(os.memfd_create("pyopt"), "wb") as copy:
        copy.write(head)
        copy.seek(gap, os.SEEK_CUR)
        copy.write(tail)
        copy.flush()
        # The loader gives the old library for a path that it has seen, so each load spells the path in its own way:
        # with its number in binary, as a run of `/` and `./` that leads nowhere.
        detour = f"{next(_load_numbers):b}".replace("0", "/").replace("1", "./")
        path = f"/proc/self/fd/{detour}{copy.fileno()}"
        try:
            return ctypes.CDLL(path)
        except OSError as failure:
            reason = str(failure).removeprefix(f"{path}: ")
            if "undefined symbol" in reason:
                reason += "; give its library as shared_libs"
            raise Error(reason) from None


def _read_into_place(file: BufferedReader, part: range, address: int) -> memoryview:
    """Puts fresh memory at the address, and fills it from the file."""
    place, size = _pointer(address), _size(len(part))
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_FIXED
    if _mmap(place, size, mmap.PROT_READ | mmap.PROT_WRITE, flags, -1, 0) != address:
        raise Error("there is no memory for its weights")
    libc.madvise(place, size, mmap.MADV_HUGEPAGE)
    memory = memoryview((ctypes.c_char * len(part)).from_address(address))
    file.seek(part.start)
    if file.readinto(memory) != len(part):
        raise Error("it is cut short")
    libc.mprotect(place, size, mmap.PROT_READ)
    return memory
