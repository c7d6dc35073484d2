"""Python functions that call machine code."""

from __future__ import annotations

import ctypes
import struct
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyopt.backend.calling.signature import Signature
from pyopt.backend.calling.values import Descriptor, address_of
from pyopt.backend.calling.wrappers import add_address_lister, add_wrapper
from pyopt.backend.compiler import lower
from pyopt.backend.failures import recover_from_failures
from pyopt.backend.isolation import libc
from pyopt.backend.jit import Library
from pyopt.backend.runtime import undefined_symbols
from pyopt.backend.sealing import seal, sealed_name
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, MemRefType, Symbols
from pyopt.target import Target

LISTER = "pyopt.globals"
_Entry = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int64)  # ctypes lets go of the GIL for a call
_Procedure = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_free = _Procedure(("free", libc))
_guard_key = ctypes.c_int64()  # under which each thread finds its guard
if libc.pthread_key_create(ctypes.byref(_guard_key), None):
    raise Error("this process has no pthread key left")


def load_functions(
    module: Module, signatures: Sequence[Signature], target: Target, shared_libs: Sequence[str]
) -> list[NativeFunction]:
    """Lower and compile the module. Gives a function for each signature, from checked arguments to results."""
    seal(module, {signature.name for signature in signatures})
    lower(module, target)
    symbols, entries = Symbols(), [f"pyopt.call.{number}" for number in range(len(signatures))]
    for signature, entry in zip(signatures, entries, strict=True):
        function = symbols.lookup(module, sealed_name(signature.name))
        slots = "".join(form.slots for form in signature.inputs + signature.results)
        if not isinstance(function, llvm.Func) or add_wrapper(function, entry) != slots:
            raise Error(f"@{signature.name} cannot be called, since the passes left it without its memref descriptors")
    recover_from_failures(module, entries)
    may_print = any(name.lower().startswith(("print", "puts", "_mlir_")) for name in undefined_symbols(module))
    may_return_global = any(isinstance(t, MemRefType) for signature in signatures for t in signature.type.results)
    listed = module.walk(llvm.Global) if may_return_global else []
    add_address_lister(module, listed, LISTER)
    library = Library(module, target, [*entries, LISTER], shared_libs)
    addresses = (ctypes.c_int64 * len(listed))()
    _Procedure(library[LISTER])(addresses)
    code = Code(library, frozenset(addresses), may_print)
    return [NativeFunction(signature, code, entry) for signature, entry in zip(signatures, entries, strict=True)]


class Failure(Error):
    """Compiled code has stopped. Its message begins with the place already."""

    def __str__(self) -> str:
        return self.diagnostic.message


class Code(NamedTuple):
    library: Library
    globals: frozenset[int]  # their addresses, which must not be freed
    may_print: bool


class Allocation:
    """Memory from malloc, which is freed with the last array that views it."""

    def __init__(self, address: int) -> None:
        self.address, self.free = address, _free

    def __del__(self) -> None:
        self.free(self.address)


class NativeFunction:
    def __init__(self, signature: Signature, code: Code, entry: str) -> None:
        self.signature, self.code = signature, code
        self.entry = _Entry(code.library[entry])
        self.inputs = struct.Struct("".join(form.slots for form in signature.inputs))
        self.results = struct.Struct("".join(form.slots for form in signature.results))
        self.frame_type = ctypes.c_int64 * ((self.inputs.size + self.results.size) // 8)

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        signature, frame = self.signature, self.frame_type()
        slots: list[Any] = []
        for form, argument in zip(signature.inputs, arguments, strict=True):
            slots += form.to_slots(argument)
        self.inputs.pack_into(frame, 0, *slots)
        if self.code.may_print:  # Python and C each have a buffer
            sys.stdout.flush()
            failure = self.entry(frame, _guard_key)
            libc.fflush(None)
        else:
            failure = self.entry(frame, _guard_key)
        if failure:
            raise Failure(failure.decode(errors="replace"))
        returned = iter(self.results.unpack_from(frame, self.inputs.size))
        results = [form.from_slots(returned) for form in signature.results]
        return self._with_arrays(results, arguments) if results else results

    def _with_arrays(self, results: list[Any], arguments: Sequence[Any]) -> list[Any]:
        """A buffer is a view of an argument, a global, or else new. Several results may share one."""
        lent = {address_of(arguments[at]): arguments[at] for at in self.signature.buffers}
        owners: dict[int, object] = dict.fromkeys(self.code.globals, self.code) | lent
        for at, result in enumerate(results):
            if not isinstance(result, Descriptor):
                continue
            address = result.allocated
            if address not in owners:
                owners[address] = Allocation(address)
            result.owner = owners[address]
            results[at] = array = np.asarray(result)
            if address in self.code.globals:  # it may lie in read-only memory
                results[at] = array.copy()
            elif address in lent and not lent[address].flags.writeable:
                array.flags.writeable = False
        return results
