"""The pyopt-run command."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyopt.cli.command import Command, plugin_option, target_options, version_option
from pyopt.cli.files import read_source, standard_output, write_output
from pyopt.cli.flags import Flag
from pyopt.cli.functions import find_function, size_option
from pyopt.cli.messages import show
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.ir import Error, FloatType, i64, index
from pyopt.ir.diagnostics import reporting_to
from pyopt.ir.types import is_machine_number
from pyopt.passes import Step, run_steps
from pyopt.progress import end_progress, showing_progress
from pyopt.syntax import parse
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.tuning.timing import TimedFunction

RESULTS = ("f32", "f64", "i32", "i64", "void")
BENCHMARK_SECONDS = 0.5
EXAMPLES = """\b
Examples:
  pyopt-run mm.mlir -e matmul -tile -vectorize
  pyopt-run mm.mlir -e matmul -optimize --benchmark         time it on generated arguments
  pyopt-run mm.mlir --interpret                             find a bad access at its line
  pyopt-run sve.mlir -mtriple=aarch64-linux-gnu --vscale=4  run under QEMU with 512-bit vectors
"""


@Command("pyopt-run", EXAMPLES, takes_passes=True)
@Flag("-e", "entry", metavar="NAME", default="main", help="The function to call. The default is main.")
@Flag(
    "--entry-point-result",
    "result",
    choices=RESULTS,
    help="What it must return. The default is what its signature says.",
)
@Flag("--shared-libs", metavar="FILE,...", multiple=True, help="Libraries that define the functions it only declares.")
@Flag("--interpret", help="Run on NumPy, checking every access, instead of compiling.")
@Flag("--vscale", metavar="N", within=(1, 16), help="The length of scalable vectors, in units of 128 bits.")
@Flag("--benchmark", help="Time the function on generated arguments, instead of printing its result.")
@Flag("--profile", help="With --benchmark: also list the time that each kernel of -optimize takes.")
@size_option
@plugin_option
@Flag("--O0", "--O1", "--O2", "--O3", hidden=True, expose_value=False)  # from scripts for mlir-runner; it is always O3
@version_option
@target_options
def main(
    path: str,
    steps: list[Step],
    entry: str,
    result: str | None,
    shared_libs: tuple[str, ...],
    interpret: bool,
    vscale: int | None,
    benchmark: bool,
    profile: bool,
    size: int | None,
    target: Target,
) -> int:
    """Run the passes, lower what is left, compile it, call a function and print its result.

    Reads FILE, or stdin. It takes the passes that `pyopt --list-passes` lists.
    """
    if benchmark and (interpret or vscale):
        raise Error("--benchmark times code on this machine, so it takes neither --interpret nor --vscale")
    if (size or profile) and not benchmark:
        raise Error(f"{'--size' if size else '--profile'} works only with --benchmark")
    if vscale and vscale.bit_count() > 1 and not interpret:
        raise Error(
            f"LLVM takes vscale to be a power of two, so compiled code cannot run with {vscale}; --interpret can"
        )
    libraries = [library for listed in shared_libs for library in listed.split(",") if library]
    source = read_source(path)
    with showing_progress(), reporting_to(lambda diagnostic: show(diagnostic) if diagnostic.is_shown else None):
        module = parse(source)
        function = find_function(module, entry)
        if benchmark:
            from pyopt.tuning.timing import TimedFunction

            timed = TimedFunction(module, function, target, size, libraries)
            write_output("-", _benchmark(timed, steps, profile) + "\n")
            return 0
        _check_entry_point(function, result)
        run_steps(module, steps, target)
        if interpret:
            end_progress()
            _interpret(module, function, vscale or 1)
            return 0
        from pyopt.backend.standalone import run_program  # LLVM and NumPy are slow to load, and a run needs only one

        return run_program(module, entry, target, libraries, vscale)


def _check_entry_point(function: func.Function, result: str | None) -> None:
    inputs, results = function.signature.inputs, function.signature.results
    function.require(not inputs, "cannot be run, since it takes arguments; use --benchmark, or pyopt.compile in Python")
    is_printable = len(results) <= 1 and all(map(is_machine_number, results))
    function.require(is_printable, "cannot be run, since it must return one number or nothing")
    returned = str(i64 if results[0] is index else results[0]) if results else "void"
    function.require(result in (None, returned), f"returns {returned}, but -entry-point-result is {result}")


def _benchmark(timed: TimedFunction, steps: list[Step], profile: bool) -> str:
    from pyopt.tuning.timing import Failure, spell_time

    table = ""
    try:
        if profile:
            found = timed.profile(steps, BENCHMARK_SECONDS)
            seconds, which, table = found.seconds, "the fastest call, with a clock in each kernel", f"\n{found}"
        else:
            compiled = timed.compile(steps)
            seconds, calls, _ = timed.measure(lambda: compiled, BENCHMARK_SECONDS)
            which = f"the fastest of {calls} call{'s' * (calls > 1)}"
    except Failure as failure:
        raise Error(f"on random arguments, {timed} {failure.diagnostic.message}") from None
    rate = f", {gigaflops:.2f} GFLOP/s" if (gigaflops := timed.gigaflops(seconds)) else ""
    return f"{timed}: {spell_time(seconds)}{rate} ({which}){table}"


def _interpret(module: Module, function: func.Function, vscale: int) -> None:
    from pyopt.interpreter import Interpreter
    from pyopt.interpreter.runtime import spell_float

    with standard_output() as out:
        results: list[Any] = Interpreter(module, vscale=vscale, out=out, forgiving=True).call(function.sym_name)
        for number, type in zip(results, function.signature.results, strict=True):
            print(spell_float(number, "e") if isinstance(type, FloatType) else int(number), file=out)
