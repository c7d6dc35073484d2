"""Takes the contents of large globals around LLVM, which would need seconds and gigabytes to read and write them.

Loaded code gets the address of an array, and a shared library gets a copy of that from the linker. An object file gets
room, which is filled once LLVM has written the file.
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
    """The memory that a global's name must stand for."""

    memory: Memory
    alignment: int
    is_zero: bool
    first_value: DenseElements | None  # of one that the code may write

    @property
    def is_constant(self) -> bool:
        return self.first_value is None

    def as_compiled(self) -> Memory:
        if self.first_value is None:
            return self.memory
        fresh = self.memory.copy()
        _fill(fresh, self.first_value)
        return fresh


def detach_data(module: Module) -> dict[str, Detached]:
    """Turn large globals into declarations, with names that an assembler can read."""
    import numpy as np

    detached, names = dict[str, Detached](), dict[str, str]()
    for op, dense in large_globals(module).items():
        if op.thread_local:
            continue
        size, alignment, is_zero = _size(dense), max(op.alignment or 0, ALIGNMENT), not any(dense.data)
        space = np.zeros(size + alignment, np.uint8)
        memory = space[-space.ctypes.data % alignment :][:size]
        if not is_zero:  # pages of zeros cost nothing until they are touched
            _fill(memory, dense)
        name = names[op.sym_name] = f"pyopt.data.{len(names)}"
        detached[name] = Detached(memory, alignment, is_zero, None if op.constant else dense)
        op.sym_name, op.value, op.linkage, op.dso_local, op.visibility = name, None, "external", False, "default"
    for address in module.walk(llvm.AddressOf) if names else ():
        address.global_name = names.get(address.global_name, address.global_name)
    return detached


def stamps_for(module: Module) -> dict[llvm.Global, bytes]:
    """For each large global, some bytes that mark the start of its room in an object file."""
    return {
        op: hashlib.sha256(f"room for {op.sym_name!r}".encode()).digest()
        for op, dense in large_globals(module).items()
        if any(dense.data) and not op.addr_space
    }


def fill_rooms(object_file: bytes, stamps: dict[llvm.Global, bytes]) -> bytes:
    """The object file with each global's data written over its stamp."""
    rooms, position = {}, 0
    for op, stamp in stamps.items():
        start = object_file.find(stamp, position)  # they mostly come in order
        start = start if start >= 0 else object_file.index(stamp)
        assert isinstance(op.value, DenseElements)
        rooms[start], position = op.value, start + _size(op.value)
    # The file is put together from views, so that it is copied only once.
    whole, pieces, position = memoryview(object_file), list[bytes | memoryview](), 0
    for start in sorted(rooms):
        pieces += [whole[position:start], *_pieces(rooms[start])]
        position = start + _size(rooms[start])
    return b"".join([*pieces, whole[position:]])


def _pieces(dense: DenseElements) -> list[bytes]:
    """The bytes of all its elements. Those of a splat are one short piece, over and over."""
    if not dense.is_splat:
        return [dense.data]
    count, rest = divmod(dense.type.size, SPLAT_PIECE)
    return [dense.data * SPLAT_PIECE] * count + [dense.data * rest]


def _size(dense: DenseElements) -> int:
    return dense.type.size * element_bytes(dense.type.element)


def _fill(memory: Memory, dense: DenseElements) -> None:
    import numpy as np

    dtype = f"u{element_bytes(dense.type.element)}"
    memory.view(dtype)[:] = np.frombuffer(dense.data, dtype)
