"""Makes a module self-contained, for when it is run rather than linked with other code."""

from __future__ import annotations

from collections.abc import Collection

from pyopt.backend.runtime import is_defined
from pyopt.dialects import func, llvm
from pyopt.dialects.builtin import Module
from pyopt.ir.codecs import SYMBOL
from pyopt.transforms.cleanup.symbol_dce import remove_dead_symbols


def sealed_name(name: str) -> str:
    return f"pyopt.own.{name}"


def seal(module: Module, entries: Collection[str]) -> None:
    """Keep only what the entries need, each definition under its `sealed_name`.

    So a function may be named @tanh or @malloc, although lowering and LLVM call the C functions of those names.
    """
    for op in module.body:
        if isinstance(op, func.Symbol):
            op.sym_visibility = None if op.sym_name in entries else "private"
        elif isinstance(op, Module):  # no call can reach into it
            op.erase()
    remove_dead_symbols(module)
    definitions = {op.sym_name: op for op in module.body if isinstance(op, func.Symbol) and is_defined(op)}
    for name, definition in definitions.items():
        definition.sym_name = sealed_name(name)
    for op in module.walk():
        for field in op.property_fields.values():
            if field.codec is SYMBOL and (name := getattr(op, field.name)) in definitions:
                setattr(op, field.name, sealed_name(name))


def export_only(module: Module, exports: Collection[str]) -> None:
    """Make the other definitions internal, so that LLVM can drop a function that it has inlined."""
    for op in module.body:
        if isinstance(op, llvm.Linked) and op.sym_name in exports:
            op.linkage = "external"  # a helper is internal until now
        elif isinstance(op, llvm.Linked) and is_defined(op) and op.linkage == "external":
            op.linkage = "internal"
