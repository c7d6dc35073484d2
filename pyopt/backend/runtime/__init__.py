"""The helpers that MLIR's runner libraries offer, as MLIR source that is linked into the modules that use them.

They need only libc, so they serve the JIT, object files and emulated targets alike. Each definition in the files here
is parsed only when something refers to it. In a name, `$T` stands for any element kind and `$R` for any rank.

    scalars, memrefs, elements   print numbers and memrefs. Start at scalars.mlir.
    copying, floats              memrefCopy, and the conversions of 16-bit floats
    failures, spares, signals    serve backend/failures.py, spares.py and standalone.py
    serial                       stands in for OpenMP
    libc                         declares what the others call
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from pyopt.dialects import llvm, memref
from pyopt.dialects.builtin import Module
from pyopt.ir import FloatType, Operation, Source, bf16, element_of, f16
from pyopt.syntax import parse
from pyopt.syntax.helper_names import rename_helpers

_DEFINITION = re.compile(r"^llvm\..*?@([\w.$]+).*\n(?:\n?[ ^}].*\n)*", re.MULTILINE)
_FILES = ("libc", "scalars", "memrefs", "elements", "copying", "floats", "signals")
_PLACEHOLDERS = {r"\$T": "(?P<T>I8|I16|I32|I64|Ind|F16|BF16|F32|F64|C32|C64)", r"\$R": r"(?P<R>\d)"}
# LLVM calls these by itself, on a CPU that has no instruction for the conversion.
CONVERSIONS = {
    (f16,): ("__truncsfhf2", "__truncdfhf2", "__extendhfsf2"),
    (bf16,): ("__truncsfbf2", "__truncdfbf2"),
    (bf16, FloatType("f80")): ("__truncxfbf2",),
    (bf16, FloatType("f128")): ("__trunctfbf2",),
}


@cache
def _definitions(*files: str) -> dict[str, str]:
    texts = ((Path(__file__).parent / f"{file}.mlir").read_text(encoding="utf-8") for file in files)
    return {found[1]: found[0] for text in texts for found in _DEFINITION.finditer(text)}


def _source_of(name: str, definitions: dict[str, str]) -> str | None:
    if name in definitions:
        return definitions[name]
    for template in (key for key in definitions if "$" in key):
        pattern = re.sub(r"\\\$[TR]", lambda placeholder: _PLACEHOLDERS[placeholder[0]], re.escape(template))
        if found := re.fullmatch(pattern, name):
            return re.sub(r"\$([TR])", lambda placeholder: found[placeholder[1]], definitions[template])
    return None


def _helpers(names: Iterable[str], definitions: dict[str, str]) -> list[llvm.Linked]:
    """Those of the names that are helpers, with all that they refer to."""
    sources: dict[str, str] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) not in sources and (source := _source_of(name, definitions)):
            sources[name] = source
            pending += re.findall(r"@([\w.]+)", source)
    return parse(Source("".join(sources.values()), "<runtime>")).walk(llvm.Linked) if sources else []


def is_defined(symbol: Operation) -> bool:
    if isinstance(symbol, memref.Global):
        return symbol.initial_value is not None
    if isinstance(symbol, llvm.Global):
        return bool(symbol.value or symbol.initializer) or symbol.linkage not in ("external", "extern_weak")
    return not symbol.regions or bool(symbol.regions[0].blocks)


def undefined_symbols(module: Module) -> dict[str, Operation]:
    """What the module uses but only declares, each with the first op that uses it."""
    declared = {op.sym_name for op in module.body if isinstance(op, llvm.Linked) and not is_defined(op)}
    uses = ((op.properties.get("callee") or op.properties.get("global_name"), op) for op in module.walk()[::-1])
    return {name: op for name, op in uses if name in declared and not name.startswith("llvm.")}


def link_helpers(module: Module, is_provided: Callable[[str], object] = lambda name: False) -> None:
    """Define the helpers that the module calls, but for those that the user provides."""
    rename_helpers(module, is_provided)
    wanted = [name for name in undefined_symbols(module) if not is_provided(name)]
    values = (value for op in module.walk() for value in op.operands + op.results)
    elements = set(map(element_of, {value.type for value in values}))
    implicit = [name for types, names in CONVERSIONS.items() if elements.issuperset(types) for name in names]
    _link(module, _helpers(wanted + implicit, _definitions(*_FILES)))


def link_runtime(module: Module, names: Iterable[str], *more_files: str) -> None:
    """Define or declare these helpers, which the module need not have declared."""
    _link(module, _helpers(names, _definitions(*_FILES, *more_files)))


def uses_openmp(module: Module) -> bool:
    return any(name.startswith(("GOMP_", "omp_")) for name in undefined_symbols(module))


def link_serial_openmp(module: Module) -> None:
    """Define the OpenMP entry points so that each team has one thread."""
    _link(module, _helpers(undefined_symbols(module), _definitions("serial")))


def _link(module: Module, helpers: list[llvm.Linked]) -> None:
    """A helper takes the place of its declaration, and gives way to the module's own definition."""
    symbols = {op.sym_name: op for op in module.body if isinstance(op, llvm.Linked)}
    for helper in helpers:
        if existing := symbols.get(helper.sym_name):
            if is_defined(existing) or is_defined(helper):
                _check_type(existing, helper)
            if is_defined(existing) or not is_defined(helper):
                continue
            existing.erase()
        if is_defined(helper) and helper.linkage == "external":
            helper.linkage = "internal"
        module.body.insert(helper)


def _check_type(existing: llvm.Linked, helper: llvm.Linked) -> None:
    given, wanted = (symbol.properties.get("function_type") for symbol in (existing, helper))
    if given is not wanted:
        raise existing.error(f"declares @{helper.sym_name} as '{given}', but that helper has type '{wanted}'")
