"""The Python interface. `import pyopt` offers all that is public here; docs/python.md describes it."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from pyopt import ir, syntax
from pyopt.calling.program import Function as Function
from pyopt.calling.program import Program
from pyopt.dialects.builtin import Module
from pyopt.files import split_source
from pyopt.forks import delaying_forks
from pyopt.ir import Error, InternalError, Operation, Source
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import Diagnostic, reporting_to
from pyopt.passes import Observer, Step, parse_pipeline, parse_steps, run_steps
from pyopt.passes.reproducers import read_reproducer, reproducing
from pyopt.progress import showing_progress
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.backend.interface import Interface
    from pyopt.backend.profiling import Profile
    from pyopt.calling.system import Path
    from pyopt.passes.reports import PassReport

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
def parse(text: str | bytes, *, allow_unregistered: bool = False, verify_roundtrip: bool = False) -> Module:
    """Read and verify MLIR text. `str` of the module prints it."""
    module = syntax.parse(_as_source(text), allow_unregistered=allow_unregistered)
    if verify_roundtrip:
        from pyopt.syntax.round_trip import check_round_trip

        check_round_trip(module, allow_unregistered)
    return module


def verify(root: Operation | str | bytes) -> None:
    """Raise an Error at the first op that is invalid, in an op or in a text."""
    ir.verify(root if isinstance(root, Operation) else parse(root))


def split_input(text: str | bytes) -> list[str]:
    """The parts that -split-input-file sees. Blank lines go before each, so that it keeps its line numbers."""
    return ["\n" * (part.first_line - 1) + part.text for part in split_source(_as_source(text))]


def to_text(
    module: TextOrModule,
    *,
    generic: bool = False,
    debug_info: bool = False,
    local_scope: bool = False,
    keep_names: bool = False,
    elide_elements_over: int | None = None,
    elide_resources_over: int | None = None,
    print_syntax: str = "22",
) -> str:
    """Print it as `pyopt` does with the flags that its help lists under Printing."""
    from pyopt.syntax.eliding import eliding_printer

    limits = [limit for limit in (elide_elements_over, elide_resources_over) if limit is not None]
    if not all(isinstance(limit, int) and limit >= 0 for limit in limits):
        raise Error("elide_elements_over and elide_resources_over must be whole numbers, zero or more")
    printer = eliding_printer(elide_elements_over, elide_resources_over)
    if one_of(str(print_syntax), ("22", "2020")) == "2020":
        from pyopt.syntax.legacy.llvm import Printer2020

        if limits:
            raise Error("the syntax of 2020 cannot leave out data")
        printer = Printer2020
    options = syntax.PrintOptions(generic, debug_info, local_scope, keep_names)
    return syntax.print_ir(_as_module(module), options, printer)


@delaying_forks()
def run_passes(
    module: TextOrModule,
    passes: str,
    *,
    triple: str | None = None,
    cpu: str | None = None,
    attributes: str | None = None,
    verify_semantics: bool = False,
    watch: Callable[[PassReport], object] | None = None,
    reproducer: Path | None = None,
) -> Module:
    """Run passes, given as on the command line. A module is changed in place, and text is parsed first.

    `watch` is called after each pass, with its flag, its time, and copies of the module from before and after it. If a
    pass fails, the input and the passes are written to the file `reproducer`.
    """
    module, steps, target = _as_module(module), _steps(passes), Target(triple, cpu, attributes)
    observers: list[Observer] = []
    if verify_semantics:
        from pyopt.checking import Checker

        checker = Checker(module)
        observers.append(checker.observe)
    if watch is not None:
        from pyopt.passes.reports import Reporter

        observers.append(Reporter(watch).observe)  # the innermost, so that its time leaves out the checker's
    with nullcontext() if reproducer is None else reproducing(os.fspath(reproducer), module, steps, target):
        run_steps(module, steps, target, observers)
    if verify_semantics:
        checker.conclude()
    return module


@delaying_forks()
def run_reproducer(text: str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Run the passes that the text of a reproducer holds, on its module and for its target."""
    source = _as_source(text)
    module = syntax.parse(source, allow_unregistered=allow_unregistered)
    run_steps(module, *read_reproducer(source, Target()))
    return module


@delaying_forks()
def verify_diagnostics(text: str | bytes, passes: str = "", *, allow_unregistered: bool = False) -> None:
    """Raise an Error unless reading the text and running the passes reports what its `expected-error` comments say."""
    from pyopt.ir.expectations import mismatches

    source, steps = _as_source(text), _steps(passes)  # a mistake in the flags is no diagnostic of the text
    with diagnostics() as reported:
        try:
            run_steps(syntax.parse(source, allow_unregistered=allow_unregistered), steps, Target())
        except InternalError:
            raise
        except Error as error:
            reported.append(error.diagnostic)
    if found := list(mismatches(source, reported)):
        failure = Error(found[0].message, found[0].location)
        for other in found[1:]:
            failure.with_note(other.message, other.location)
        raise failure


def help_op(name: str = "") -> str:
    """What --help-op prints for an op or a dialect. Without a name, it lists the dialects."""
    from pyopt import catalogue

    return catalogue.describe_op(name) if name else catalogue.list_dialects()


def help_pass(name: str = "") -> str:
    """What --help-pass prints. Without a name, it lists the passes."""
    from pyopt import catalogue

    return catalogue.describe_pass(name) if name else catalogue.list_passes()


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
    run_steps(module, _steps(passes), target)
    output = backend.emit(module, kind, target)
    return output.decode(errors="surrogateescape") if kind in ("llvm", "asm", "header") else output


@delaying_forks()
def translate(text: TextOrModule, *, debug_info: bool = False) -> str:
    """The llvm dialect as LLVM IR, op for op, as `pyopt-translate` writes it. `debug_info` is its -g."""
    from pyopt import backend

    return backend.translate(_as_module(text), debug=debug_info)


def describe(
    text: TextOrModule, *, triple: str | None = None, cpu: str | None = None, attributes: str | None = None
) -> str:
    """Each linalg op in words and as loops, as --explain prints it."""
    from pyopt.explain.structured import explain

    return explain(_as_module(text), Target(triple, cpu, attributes))


@delaying_forks()
def check_against(text: TextOrModule, other: TextOrModule) -> None:
    """Raise an Error unless the functions that the two share agree on random inputs, and there is at least one."""
    from pyopt import checking

    checking.check_against(_as_module(text), _as_module(other))


@delaying_forks()
def reduce(
    text: TextOrModule,
    passes: str = "",
    *,
    test: Callable[[Module], object] | None = None,
    triple: str | None = None,
    cpu: str | None = None,
    attributes: str | None = None,
) -> Module:
    """A small module on which the passes still fail alike, or for which `test` is still true: see `pyopt-reduce`."""
    from pyopt.checking.reducing.judges import FailsAlike, require_interesting
    from pyopt.checking.reducing.search import Judge, Reducer

    steps = _steps(passes)
    if bool(steps) == (test is not None):
        raise Error("give either the passes that fail, or a test")

    def passes_test(candidate: str) -> bool:
        return bool(test and test(parse(candidate, allow_unregistered=True)))

    # The search reads only what pyopt has printed, so any unknown op in it is one that the caller has allowed.
    judge: Judge = FailsAlike(steps, Target(triple, cpu, attributes), allow_unregistered=True) if steps else passes_test
    reducer = Reducer(Source(to_text(text, keep_names=True)), judge, allow_unregistered=True)
    require_interesting(judge, reducer.best)
    reducer.run()
    return reducer.module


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


def _as_source(text: str | bytes) -> Source:
    if not isinstance(text, str | bytes):
        raise Error(f"expected MLIR text, not {type(text).__name__}")
    return syntax.decode(text)


def _as_module(text: TextOrModule) -> Module:
    return text if isinstance(text, Module) else parse(text)


def _copy_of(text: TextOrModule) -> Module:
    return text.clone() if isinstance(text, Module) else parse(text)


def _steps(passes: str) -> list[Step]:
    if not isinstance(passes, str):
        raise Error(f"passes are one string of flags, such as '-tile -vectorize', not {type(passes).__name__}")
    is_pipeline = passes.lstrip().startswith(("builtin.module(", "any("))
    return parse_pipeline(passes) if is_pipeline else parse_steps(passes)


def _after_passes(text: TextOrModule, passes: str, target: Target) -> Interface:
    from pyopt.backend.interface import Interface

    interface = Interface(_copy_of(text))
    run_steps(interface.module, _steps(passes), target)
    return interface
