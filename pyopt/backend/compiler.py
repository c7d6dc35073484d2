"""The steps from a module at any level to what `pyopt -emit` writes."""

from __future__ import annotations

from pyopt.backend.header import c_header
from pyopt.backend.llvm_ir import is_translatable
from pyopt.backend.requirements import check_types
from pyopt.backend.runtime import link_helpers
from pyopt.dialects.builtin import Module
from pyopt.passes import run_steps
from pyopt.target import Target
from pyopt.target.threads import limit_threads, quota_threads

OUTPUTS = ("llvm", "asm", "obj", "shared", "header")  # a shared library comes from interface.py, and the rest from here


def lower(module: Module, target: Target) -> None:
    """Bring whatever is left down to the llvm dialect."""
    check_types(module, target)
    if not all(map(is_translatable, module.body.walk())):
        if target.is_this_cpu and (quota := quota_threads()):
            limit_threads(module, quota)
        run_steps(module, "-lower-to-llvm", target, verify_each=False)


def emit(module: Module, kind: str, target: Target) -> bytes:
    """LLVM IR (`llvm`), assembly (`asm`), an object file (`obj`) or a C `header`. It changes the module."""
    if kind == "header":
        return c_header(module).encode()
    from pyopt.backend.machine_code import compile_module  # loads LLVM, which translating alone does not need

    lower(module, target)
    link_helpers(module)
    return compile_module(module, target, kind)
