"""The Python interface. `import pyopt` offers all that is public here; docs/python.md describes it."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pyopt import syntax
from pyopt.calling.program import Function as Function
from pyopt.calling.program import Program
from pyopt.dialects.builtin import Module
from pyopt.forks import delaying_forks
from pyopt.ir import Error
from pyopt.ir import verify as verify
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import Diagnostic, reporting_to
from pyopt.passes import Observer, parse_pipeline, run_steps
from pyopt.progress import showing_progress
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.backend.interface import Interface
    from pyopt.backend.profiling import Profile
    from pyopt.calling.system import Path

TextOrModule = str | bytes | Module


@contextmanager
def _pausing_collection() -> Iterator[None]:
    """Python's collector would search the growing IR again and again, for an eighth of a model's compile time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@delaying_forks()
def parse(text: str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Read and verify MLIR text. `str` of the module prints it."""
    if not isinstance(text, str | bytes):
        raise Error(f"expected MLIR text, not {type(text).__name__}")
    return syntax.parse(text, allow_unregistered=allow_unregistered)


def to_text(
    module: TextOrModule,
    *,
    generic: bool = False,
    debug_info: bool = False,
    local_scope: bool = False,
    keep_names: bool = False,
) -> str:
    """Print it as with -mlir-print-op-generic, -mlir-print-debuginfo, -mlir-print-local-scope and --keep-names."""
    return syntax.print_ir(_as_module(module), syntax.PrintOptions(generic, debug_info, local_scope, keep_names))


@delaying_forks()
def run_passes(
    module: TextOrModule,
    passes: str,
    *,
    triple: str | None = None,
    cpu: str | None = None,
    attributes: str | None = None,
    verify_semantics: bool = False,
) -> Module:
    """Run passes, given as on the command line. A module is changed in place, and text is parsed first."""
    module, target = _as_module(module), Target(triple, cpu, attributes)
    if verify_semantics:
        from pyopt.checking import Checker

        checker = Checker(module)
        _run(module, passes, target, [checker.observe])
        checker.conclude()
    else:
        _run(module, passes, target)
    return module


@delaying_forks()
@showing_progress()
def emit(
    text: TextOrModule,
    kind: str,
    passes: str = "",
    *,
    triple: str | None = None,
    cpu: str | None = None,
    attributes: str | None = None,
) -> str | bytes:
    """Run the passes, and give what `pyopt -emit=KIND` writes: text for llvm, asm and header, and else bytes."""
    from pyopt import backend

    one_of(kind, backend.OUTPUTS)
    target = Target(triple, cpu, attributes)
    if kind == "shared":
        return _after_passes(text, passes, target).as_library(target)
    module = _copy_of(text)
    _run(module, passes, target)
    output = backend.emit(module, kind, target)
    return output.decode(errors="surrogateescape") if kind in ("llvm", "asm", "header") else output


def describe(text: TextOrModule) -> str:
    """Each linalg op in words and as loops, as --explain prints it."""
    from pyopt.explain.structured import explain

    return explain(_as_module(text), Target())


@delaying_forks()
def check_against(text: TextOrModule, other: TextOrModule) -> None:
    """Raise an Error unless the functions that the two share agree on random inputs, and there is at least one."""
    from pyopt import checking

    checking.check_against(_as_module(text), _as_module(other))


@contextmanager
def diagnostics() -> Iterator[list[Diagnostic]]:
    """Collects the warnings and remarks of the calls within, in place of printing the warnings."""
    collected: list[Diagnostic] = []
    with reporting_to(collected.append):
        yield collected


@delaying_forks()
@showing_progress()
@_pausing_collection()
def compile(
    text: TextOrModule,
    passes: str = "",
    *,
    cpu: str | None = None,
    attributes: str | None = None,
    shared_libs: Path | Iterable[Path] = (),
) -> Program:
    """Run the passes, lower what is left, and compile it. `cpu` and `attributes` are as -mcpu and -mattr."""
    from pyopt.calling.system import library_paths

    target = Target(None, cpu, attributes)
    return _after_passes(text, passes, target).compile(target, library_paths(shared_libs))


def profile(
    text: TextOrModule,
    arguments: Sequence[Any],
    passes: str = "-optimize",
    *,
    function: str = "main",
    seconds: float = 0.5,
) -> Profile:
    """Compile with a clock in each kernel, and call a function for some seconds. Gives its fastest call's times."""
    from pyopt.backend.interface import load_functions, signature_of
    from pyopt.backend.profiling import Profiler

    with delaying_forks(), showing_progress():
        target = Target()
        interface = _after_passes(text, passes, target)
        signatures, profiler = interface.signatures(), Profiler(interface.module)
        *loaded, read = load_functions(interface.module, [*signatures, signature_of(profiler.reader)], target, [])
    compiled = Program(signatures, loaded, interface.refusals)[function]
    return profiler.measure(lambda: compiled(*arguments), lambda: read([])[0], seconds)


@delaying_forks()
def interpret(text: TextOrModule, passes: str = "", *, vscale: int = 1) -> Program:
    """As `compile`, but the functions run on NumPy, and report a bad access at its line."""
    from pyopt.backend.interpreted import interpret_functions

    interface = _after_passes(text, passes, Target())
    signatures = interface.signatures()
    return Program(signatures, interpret_functions(interface.module, signatures, vscale), interface.refusals)


def _as_module(text: TextOrModule) -> Module:
    return text if isinstance(text, Module) else parse(text)


def _copy_of(text: TextOrModule) -> Module:
    return text.clone() if isinstance(text, Module) else parse(text)


def _run(module: Module, passes: str, target: Target, observers: Sequence[Observer] = ()) -> None:
    if not isinstance(passes, str):
        raise Error(f"passes are one string of flags, such as '-tile -vectorize', not {type(passes).__name__}")
    is_pipeline = passes.lstrip().startswith(("builtin.module(", "any("))
    run_steps(module, parse_pipeline(passes) if is_pipeline else passes, target, observers)


def _after_passes(text: TextOrModule, passes: str, target: Target) -> Interface:
    from pyopt.backend.interface import Interface

    interface = Interface(_copy_of(text))
    _run(interface.module, passes, target)
    return interface
