"""Python functions that call machine code. Whatever is the same for every call is worked out beforehand."""

from __future__ import annotations

import ctypes
import struct
import sys
import weakref
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, Protocol

from pyopt.calling.manifest import Manifest
from pyopt.calling.names import FREE_SPARES, KEEP_SPARE, LIST_GLOBALS, entry_name
from pyopt.calling.signature import Signature
from pyopt.calling.system import libc
from pyopt.calling.values import Array, Buffer, Slots, address_of
from pyopt.ir import Error

# ctypes releases the GIL while an entry runs. Its arguments, the slots and the key, are ctypes objects already.
_Entry = ctypes.CFUNCTYPE(ctypes.c_char_p)
_Procedure = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)  # too short to be worth releasing the GIL
_free = _Procedure(("free", libc))
_guard_key = ctypes.c_int64()  # each thread finds its guard under it: see backend/failures.py
if libc.pthread_key_create(ctypes.byref(_guard_key), None):
    raise Error("this process has no pthread key left")


class Library(Protocol):
    """Machine code that stays in memory for as long as this object lives."""

    def __getitem__(self, name: str) -> int:
        """The address of an export."""


def native_functions(library: Library, manifest: Manifest) -> list[NativeFunction]:
    """A function for each signature, from checked arguments to results."""
    code = LoadedCode(library, manifest)
    return [NativeFunction(signature, code, entry_name(at)) for at, signature in enumerate(manifest.signatures)]


class CallFailed(Error):
    """Compiled code has stopped. Its message begins with the place already."""

    def __str__(self) -> str:
        return self.diagnostic.message


class LoadedCode:
    """What the functions of a program share."""

    def __init__(self, library: Library, manifest: Manifest) -> None:
        self.library, self.may_print = library, manifest.may_print
        addresses = (ctypes.c_int64 * manifest.globals)()
        _Procedure(library[LIST_GLOBALS])(addresses)
        self.globals = frozenset(addresses)  # which must not be freed
        self.free = _Procedure(library[KEEP_SPARE]) if manifest.keeps_spares else _free
        self.allocation = _allocation_type(weakref.ref(self))
        if manifest.keeps_spares:
            weakref.finalize(self, lambda: ctypes.CFUNCTYPE(None)(library[FREE_SPARES])()).atexit = False


def _allocation_type(program: weakref.ref[LoadedCode], free: Callable[[int], None] = _free) -> type[int]:
    class Allocation(int):
        """An address from malloc. With the last array that views it, it goes back to its program, if that is alive."""

        __slots__ = ()

        def __del__(self) -> None:
            code = program()
            (code.free if code else free)(self)

    return Allocation


class NativeFunction:
    def __init__(self, signature: Signature, code: LoadedCode, entry: str) -> None:
        self.signature, self.code = signature, code
        self.entry: Callable[..., bytes | None] = _Entry(code.library[entry])
        # A frame has the slots of the arguments, and then those of the results.
        inputs = "".join(adapter.slots for adapter in signature.inputs)
        results = "".join(adapter.slots for adapter in signature.results)
        self.frame_type = ctypes.c_int64 * len(inputs + results)
        self.pack, self.unpack = struct.Struct(inputs).pack_into, struct.Struct(f"{8 * len(inputs)}x{results}").unpack
        ends = accumulate((len(adapter.slots) for adapter in signature.results), initial=0)
        self.results = list(zip(signature.results, starmap(slice, pairwise(ends)), strict=True))
        self.inputs = list(enumerate(signature.inputs))

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        slots: list[Any] = []
        for position, adapter in self.inputs:
            slots += adapter.to_slots(arguments[position])
        frame, code = self.frame_type(), self.code
        self.pack(frame, 0, *slots)
        if code.may_print:  # Python and C each have a buffer
            sys.stdout.flush()
            failure = self.entry(frame, _guard_key)
            libc.fflush(None)
        else:
            failure = self.entry(frame, _guard_key)
        if failure:
            raise CallFailed(failure.decode(errors="replace"))

        returned, results = self.unpack(frame), []
        allocations: dict[int, int] = {}  # several results may share one
        for adapter, part in self.results:
            its_slots = returned[part]
            if not isinstance(adapter, Buffer):
                results.append(adapter.from_slots(its_slots))
            elif (address := its_slots[0]) in code.globals:
                results.append(adapter.view(its_slots, code).copy())  # it may lie in read-only memory
            elif address in slots and (view := self._view_of_argument(adapter, its_slots, arguments)) is not None:
                results.append(view)
            else:
                owner = allocations[address] if address in allocations else code.allocation(address)
                allocations[address] = owner
                results.append(adapter.view(its_slots, owner))
        return results

    def _view_of_argument(self, adapter: Buffer, descriptor: Slots, arguments: Sequence[Any]) -> Array | None:
        for position in reversed(self.signature.buffers):
            if address_of(lent := arguments[position]) == descriptor[0]:
                view = adapter.view(descriptor, lent)
                view.flags.writeable = lent.flags.writeable
                return view
        return None
