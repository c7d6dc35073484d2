"""Has repeated calls use the same large buffers.

C's allocator gives a large buffer back to the system when it is freed, so the next call would fault in each of its
pages again. Instead, a program keeps a few as *spares* until it is dropped. They come from malloc all the same, so a
caller in C may free a result. The helpers are in runtime/spares.mlir.
"""

from __future__ import annotations

from pyopt.backend.runtime import link_runtime
from pyopt.calling.names import FREE_SPARES, KEEP_SPARE
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import as_int
from pyopt.target import Target

LARGE = 1 << 16  # bytes, as in the helpers: half of what glibc leaves free on its heap before it shrinks that
REPLACEMENTS = {"malloc": "pyopt.reuse_spare", "free": KEEP_SPARE}


def keep_spares(module: Module, target: Target) -> bool:
    """Gives whether the module needs spares. It must have its guards, since it is their allocators that change."""
    sizes = [as_int(call.arguments[0]) for call in module.walk(llvm.Call) if call.callee == "pyopt.malloc"]
    if "linux" not in target.triple or all(size is not None and size < LARGE for size in sizes):
        return False
    for function in module.body:
        if isinstance(function, llvm.Func) and function.sym_name in ("pyopt.malloc", "pyopt.free"):
            for call in function.walk(llvm.Call):
                call.callee = REPLACEMENTS.get(call.callee or "", call.callee)
    link_runtime(module, [*REPLACEMENTS.values(), FREE_SPARES], "spares")
    return True
