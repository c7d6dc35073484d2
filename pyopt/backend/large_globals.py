"""Takes the contents of large globals around LLVM, which would need seconds and gigabytes to read and write them.

Loaded code gets the address of an array, and a shared library gets a copy of that from the linker. An object file gets
a placeholder of the right size, which starts with a marker, and is filled in once LLVM has written the file.
"""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, NamedTuple

from pyopt.backend.llvm_ir.spelling import bulk_data
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.dialects.shaped import ALIGNMENT
from pyopt.ir import DenseElements
from pyopt.ir.attributes import element_bytes

if TYPE_CHECKING:
    import numpy as np

    Memory = np.ndarray[tuple[int], np.dtype[np.uint8]]

SPLAT_PIECE = 4096  # elements


def large_globals(module: Module) -> dict[llvm.Global, DenseElements]:
    return {op: dense for op in module.body if isinstance(op, llvm.Global) and (dense := bulk_data(op))}


class Detached(NamedTuple):
    """The contents of a global that the module now only declares."""

    memory: Memory
    alignment: int
    is_zero: bool
    first_value: DenseElements | None  # of one that the code may write

    @property
    def is_constant(self) -> bool:
        return self.first_value is None

    def as_compiled(self) -> Memory:
        """Its contents before any call has written to it."""
        if self.first_value is None:
            return self.memory
        fresh = self.memory.copy()
        _fill(fresh, self.first_value)
        return fresh


def detach_data(module: Module) -> dict[str, Detached]:
    """Turn large globals into declarations, with names that an assembler can read."""
    detached: dict[str, Detached] = {}
    names: dict[str, str] = {}
    for op, dense in large_globals(module).items():
        if op.thread_local:
            continue
        alignment, is_zero = max(op.alignment or 0, ALIGNMENT), not any(dense.data)
        memory = _aligned_zeros(_size(dense), alignment)
        if not is_zero:  # pages of zeros cost nothing until they are touched
            _fill(memory, dense)
        name = names[op.sym_name] = f"pyopt.data.{len(names)}"
        detached[name] = Detached(memory, alignment, is_zero, None if op.constant else dense)
        op.sym_name, op.value, op.linkage, op.dso_local, op.visibility = name, None, "external", False, "default"
    for address in module.walk(llvm.AddressOf) if names else ():
        address.global_name = names.get(address.global_name, address.global_name)
    return detached


def markers_for(module: Module) -> dict[llvm.Global, bytes]:
    """For each large global, the bytes by which its placeholder is found in an object file."""
    return {
        op: hashlib.sha256(f"placeholder for {op.sym_name!r}".encode()).digest()
        for op, dense in large_globals(module).items()
        if any(dense.data) and not op.addr_space
    }


def fill_placeholders(object_file: bytes, markers: dict[llvm.Global, bytes]) -> bytes:
    """The object file with each global's data written over its placeholder."""
    contents, position = {}, 0
    for op, marker in markers.items():
        start = object_file.find(marker, position)  # they mostly come in order
        start = start if start >= 0 else object_file.index(marker)
        assert isinstance(op.value, DenseElements)
        contents[start], position = op.value, start + _size(op.value)
    # The file is put together from views, so that it is copied only once.
    whole, pieces, position = memoryview(object_file), list[bytes | memoryview](), 0
    for start in sorted(contents):
        pieces += [whole[position:start], *_pieces(contents[start])]
        position = start + _size(contents[start])
    return b"".join([*pieces, whole[position:]])


def _pieces(dense: DenseElements) -> list[bytes]:
    """The bytes of all its elements. Those of a splat are one short piece, over and over."""
    if not dense.is_splat:
        return [dense.data]
    count, rest = divmod(dense.type.size, SPLAT_PIECE)
    return [dense.data * SPLAT_PIECE] * count + [dense.data * rest]


def _size(dense: DenseElements) -> int:
    return dense.type.size * element_bytes(dense.type.element)


def _aligned_zeros(size: int, alignment: int) -> Memory:
    import numpy as np  # slow to load, and most programs have no large global

    space = np.zeros(size + alignment, np.uint8)
    return space[-space.ctypes.data % alignment :][:size]


def _fill(memory: Memory, dense: DenseElements) -> None:
    import numpy as np

    dtype = f"u{element_bytes(dense.type.element)}"
    memory.view(dtype)[:] = np.frombuffer(dense.data, dtype)
