"""The steps from a module at any level to what `pyopt -emit` writes."""

from __future__ import annotations

from pyopt.backend.header import c_header
from pyopt.backend.llvm_ir import is_translatable
from pyopt.backend.runtime import link_helpers
from pyopt.dialects import llvm
from pyopt.dialects.builtin import Module
from pyopt.ir import DictionaryAttr, UnitAttr, i1
from pyopt.passes import run_steps
from pyopt.target import Target


def lower(module: Module, target: Target) -> None:
    """Bring whatever is left down to the llvm dialect."""
    if not all(map(is_translatable, module.body.walk())):
        run_steps(module, "-lower-to-llvm", target, verify_each=False)


def emit(module: Module, kind: str, target: Target) -> bytes:
    """LLVM IR (`llvm`), assembly (`asm`), an object file (`obj`) or a C `header`. It changes the module."""
    if kind == "header":
        return c_header(module).encode()
    from pyopt.backend.machine import compile_module  # loads LLVM, which translating alone does not need

    lower(module, target)
    link_helpers(module)
    _return_clean_bools(module)
    return compile_module(module, target, kind)


def _return_clean_bools(module: Module) -> None:
    """C reads all eight bits of a bool, where LLVM would define only the lowest."""
    for op in module.body:
        if isinstance(op, llvm.Func) and op.function_type.result is i1 and not op.res_attrs:
            op.res_attrs = (DictionaryAttr((("llvm.zeroext", UnitAttr()),)),)
