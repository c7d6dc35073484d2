"""The Python interface. `import pyopt` offers all that is public here; docs/python.md describes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from pyopt import syntax
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.forks import delaying_forks
from pyopt.ir import Error
from pyopt.ir import verify as verify
from pyopt.ir.codecs import one_of
from pyopt.ir.diagnostics import Diagnostic, did_you_mean, reporting_to
from pyopt.ir.symbols import symbol_name
from pyopt.passes import Observer, parse_pipeline, run_steps
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.backend.calling import Signature
    from pyopt.backend.profiling import Profile

Source = str | bytes | Module
Path = str | os.PathLike[str]
Implementation = Callable[[Sequence[Any]], list[Any]]  # from checked arguments to results


class Function:
    """A function of a module. It returns None, its one result, or a tuple of several."""

    def __init__(self, signature: Signature, implementation: Implementation) -> None:
        self._signature, self._implementation = signature, implementation
        self.__name__ = signature.name

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        results = self._implementation(self._signature.check(arguments, named))
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def __repr__(self) -> str:
        return f"<pyopt function @{self._signature.name} : {self._signature.type}>"


class UnknownFunction(Error, AttributeError):
    """Also an AttributeError, so that `hasattr` works."""


class Program:
    """Its attributes are the module's public functions. `program["name"]` reaches any name."""

    def __init__(self, functions: dict[str, Function], refusals: dict[str, str]) -> None:
        self.__functions, self.__refusals = functions, refusals

    def __getitem__(self, name: str) -> Function:
        if name in self.__functions:
            return self.__functions[name]
        if name in self.__refusals:
            raise UnknownFunction(f"@{name} cannot be called from Python: {self.__refusals[name]}")
        raise UnknownFunction(f"the module has no function @{name}{did_you_mean(name, self.__functions)}")

    __getattr__ = __getitem__

    def __iter__(self) -> Iterator[str]:
        return iter(self.__functions)

    def __reduce__(self) -> NoReturn:
        raise Error("a program cannot be copied or pickled; compile its text again")

    def __dir__(self) -> Iterable[str]:
        return self.__functions

    def __repr__(self) -> str:
        return f"<pyopt program of {', '.join(f'@{name}' for name in self.__functions) or 'no functions'}>"


@delaying_forks()
def parse(text: str | bytes, *, allow_unregistered: bool = False) -> Module:
    """Read and verify MLIR text. `str` of the module prints it."""
    if not isinstance(text, str | bytes):
        raise Error(f"expected MLIR text, not {type(text).__name__}")
    return syntax.parse(text, allow_unregistered=allow_unregistered)


def to_text(
    module: Source,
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
    module: Source,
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
def emit(
    text: Source,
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
    module, target = _copy_of(text), Target(triple, cpu, attributes)
    _run(module, passes, target)
    output = backend.emit(module, kind, target)
    return output.decode(errors="surrogateescape") if kind in ("llvm", "asm", "header") else output


def describe(text: Source) -> str:
    """Each linalg op in words and as loops, as --explain prints it."""
    from pyopt.explain.structured import explain

    return explain(_as_module(text), Target())


@delaying_forks()
def check_against(text: Source, other: Source) -> None:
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
def compile(
    text: Source,
    passes: str = "",
    *,
    cpu: str | None = None,
    attributes: str | None = None,
    shared_libs: Path | Iterable[Path] = (),
) -> Program:
    """Run the passes, lower what is left, and compile it. `cpu` and `attributes` are as -mcpu and -mattr."""
    from pyopt.backend.calling import load_functions

    target = Target(None, cpu, attributes)
    paths = [os.fspath(path) for path in ([shared_libs] if isinstance(shared_libs, str | os.PathLike) else shared_libs)]
    return _program(text, passes, target, partial(load_functions, target=target, shared_libs=paths))


def profile(
    text: Source,
    arguments: Sequence[Any],
    passes: str = "-optimize",
    *,
    function: str = "main",
    seconds: float = 0.5,
) -> Profile:
    """Compile with a clock in each kernel, and call a function for some seconds. Gives its fastest call's times."""
    from pyopt.backend.calling import Signature, load_functions
    from pyopt.backend.profiling import Profiler

    target, profilers = Target(), []

    def load(module: Module, signatures: list[Signature]) -> Sequence[Implementation]:
        profiler = Profiler(module)
        *loaded, read = load_functions(module, [*signatures, Signature(profiler.reader)], target, [])
        profilers.append(partial(profiler.measure, read=lambda: read([])[0], duration=seconds))
        return loaded

    with delaying_forks():
        compiled = _program(text, passes, target, load)[function]
    return profilers[0](lambda: compiled(*arguments))


@delaying_forks()
def interpret(text: Source, passes: str = "", *, vscale: int = 1) -> Program:
    """As `compile`, but the functions run on NumPy, and report a bad access at its line."""
    from pyopt.backend.calling.interpreted import interpret_functions

    return _program(text, passes, Target(), partial(interpret_functions, vscale=vscale))


def _as_module(text: Source) -> Module:
    return text if isinstance(text, Module) else parse(text)


def _copy_of(text: Source) -> Module:
    return text.clone() if isinstance(text, Module) else parse(text)


def _run(module: Module, passes: str, target: Target, observers: Sequence[Observer] = ()) -> None:
    if not isinstance(passes, str):
        raise Error(f"passes are one string of flags, such as '-tile -vectorize', not {type(passes).__name__}")
    is_pipeline = passes.lstrip().startswith(("builtin.module(", "any("))
    run_steps(module, parse_pipeline(passes) if is_pipeline else passes, target, observers)


def _program(
    text: Source, passes: str, target: Target, load: Callable[[Module, list[Signature]], Sequence[Implementation]]
) -> Program:
    from pyopt.analysis.arguments import DISTINCT_ARGUMENTS

    module = _copy_of(text)
    signatures, refusals = _signatures(module)
    _run(module, passes, target)
    reordered = {symbol_name(op) for op in module.body if DISTINCT_ARGUMENTS in op.attributes}
    for signature in signatures:
        signature.needs_distinct |= signature.name in reordered
    pairs = zip(signatures, load(module, signatures), strict=True)
    return Program({signature.name: Function(signature, loaded) for signature, loaded in pairs}, refusals)


def _signatures(module: Module) -> tuple[list[Signature], dict[str, str]]:
    """Those of the functions that Python can call, and why it cannot call each of the others."""
    from pyopt.backend.calling import Signature
    from pyopt.transforms.bufferize.functions import forget_buffer_attributes

    signatures, refusals = [], {}
    for op in module.body:
        if isinstance(op, func.Function) and not op.is_declaration:
            try:
                if not op.is_public:
                    raise Error("it is private")
                forget_buffer_attributes(op)  # a caller's array is never written, and comes in row-major order
                signatures.append(Signature(op))
            except Error as refusal:
                refusals[op.sym_name] = refusal.diagnostic.message
    return signatures, refusals
