"""The `pyopt` command: read, verify, run passes, print."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import nullcontext
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pyopt.cli.command import (
    FAILURE,
    Command,
    output_option,
    plugin_option,
    split_option,
    target_options,
    unregistered_option,
    version_option,
)
from pyopt.cli.files import read_source, write_output
from pyopt.cli.flags import Flag
from pyopt.cli.messages import show
from pyopt.cli.stopwatch import Stopwatch
from pyopt.dialects.builtin import Module
from pyopt.files import MARKER, as_bytes, split_source
from pyopt.ir import Error, InternalError, Source
from pyopt.ir.diagnostics import Diagnostic, reporting_to
from pyopt.progress import showing_progress
from pyopt.syntax import PrintOptions, parse, print_ir
from pyopt.syntax.eliding import eliding_printer
from pyopt.syntax.round_trip import check_round_trip
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.backend.interface import Interface
    from pyopt.passes import Observer, Step

EXAMPLES = """\b
Examples:
  pyopt old.mlir                                 check a file, and print it in MLIR 22's syntax
  pyopt mm.mlir -tile=32,32,8 -vectorize         run passes in this order
  pyopt mm.mlir -tile="sizes=8,8 loop=forall"    give a pass several options
  pyopt mm.mlir -pass-pipeline='builtin.module(func.func(cse,tile{sizes=2,3}))'
  pyopt mm.mlir -tile -emit=obj -o mm.o          compile for this machine
  pyopt net.mlir -optimize -emit=shared -o n.so  the same, as a library for pyopt.load and for C
"""


def _catalogue(function: str) -> Callable[..., str]:
    """A function of catalogue.py, which is imported only if it is called."""
    return lambda *value: getattr(import_module("pyopt.catalogue"), function)(*value)


@Command("pyopt", EXAMPLES, takes_passes=True)
@output_option
@Flag(
    "--emit",
    choices=["llvm", "asm", "obj", "shared", "header"],
    help="Lower what is left and compile it, or write its C header.",
)
@Flag("--explain", help="Instead of the IR, describe each linalg op, and each affine nest's dependences.")
@unregistered_option
@plugin_option
@version_option
@Flag("--show-dialects", answer=_catalogue("list_dialects"), help="List the dialects.")
@Flag("--help-op", answer=_catalogue("describe_op"), metavar="NAME", help="Describe an op, or list those of a dialect.")
@Flag("--list-passes", answer=_catalogue("list_passes"), group="Passes", help="List the passes.")
@Flag(
    "--help-pass",
    answer=_catalogue("describe_pass"),
    metavar="NAME",
    group="Passes",
    help="Describe one and its options.",
)
@Flag("--dump-pass-pipeline", group="Passes", help="Print the flags that the passes stand for, and stop.")
@Flag("--remarks", group="Passes", help="Have passes say what they did, and why not.")
@Flag("--verify-semantics", group="Passes", help="Run each function before and after each pass, and compare.")
@Flag(
    "--check-against", metavar="FILE", group="Passes", help="Instead of printing, compare with that file's functions."
)
@Flag("--mlir-print-ir-before-all", group="Passes", help="Print the IR to stderr before each pass.")
@Flag("--mlir-print-ir-after-all", group="Passes", help="Print it after each pass.")
@Flag("--mlir-print-ir-after-change", group="Passes", help="Print it after those that changed it.")
@Flag("--mlir-print-ir-before", metavar="PASSES", multiple=True, group="Passes", help="Print it before these.")
@Flag("--mlir-print-ir-after", metavar="PASSES", multiple=True, group="Passes", help="Print it after these.")
@Flag("--mlir-print-ir-after-failure", group="Passes", help="Print it as a pass that fails has left it.")
@Flag("--print-ir-diff", group="Passes", help="Print what each pass changed, as a diff.")
@Flag(
    "--mlir-pass-pipeline-crash-reproducer",
    "reproducer",
    metavar="FILE",
    group="Passes",
    help="If a pass fails, write the input and the passes there.",
)
@Flag(
    "--mlir-pass-pipeline-local-reproducer",
    "local_reproducer",
    group="Passes",
    help="Write only the pass that fails, and the IR just before it.",
)
@Flag("--run-reproducer", group="Passes", help="Run the passes that such a file holds.")
@Flag("--mlir-timing", group="Passes", help="Report the time that each took.")
@Flag("--keep-names", group="Printing", help="Keep the author's names for values.")
@Flag("--mlir-print-op-generic", group="Printing", help="Use the generic form.")
@Flag("--mlir-print-debuginfo", group="Printing", help="Print locations.")
@Flag("--mlir-print-local-scope", group="Printing", help="Use no aliases such as #map.")
@Flag(
    "--mlir-elide-elementsattrs-if-larger",
    "most_elements",
    metavar="N",
    within=(0, None),
    group="Printing",
    help="Leave out the data of literals with more elements.",
)
@Flag(
    "--mlir-elide-resource-strings-if-larger",
    "most_characters",
    metavar="N",
    within=(0, None),
    group="Printing",
    help="Leave out resources with more characters.",
)
@Flag(
    "--print-syntax",
    choices=["22", "2020"],
    group="Printing",
    help="2020 prints the llvm dialect as it was spelt then.",
)
@split_option
@Flag("--verify-diagnostics", group="Testing", help="Check messages against `expected-error {{...}}` comments.")
@Flag("--verify-roundtrip", group="Testing", help="Check that the input reads the same once printed, in both forms.")
# Scripts written for mlir-opt give these, which ask for what pyopt does anyway.
@Flag("--verify-each", "--mlir-disable-threading", "--mlir-print-ir-module-scope", hidden=True, expose_value=False)
@target_options
def main(**flags: Any) -> int:
    """Read MLIR from FILE or stdin, verify it, run the passes in the order given, and print the result.

    Flags take one dash or two.
    """
    return Run(**flags).execute()


class Run(SimpleNamespace):
    """One run of the command. Each flag above is an attribute: --keep-names is `self.keep_names`."""

    target: Target
    interface: Interface

    def __init__(self, **flags: Any) -> None:
        super().__init__(**flags)
        self.stopwatch = Stopwatch()
        self.failed = False
        self.shown_remarks: set[str] = set()

    def execute(self) -> int:
        if self.dump_pass_pipeline:
            from pyopt.passes import expand

            steps = self.all_steps(read_source(self.path)) if self.run_reproducer else self.steps
            write_output(self.output, " ".join(map(str, expand(steps, self.target))) + "\n")
            return 0
        self.check_flags()
        source = read_source(self.path)
        with showing_progress():
            outputs = [self.process(part) for part in (split_source(source) if self.split_input_file else [source])]
        if self.output == "-" or not self.failed:
            write_output(self.output, f"{MARKER}\n".encode().join(outputs))
        if self.mlir_timing:
            print(self.stopwatch.report(), file=sys.stderr)
        return FAILURE if self.failed else 0

    def check_flags(self) -> None:
        if self.local_reproducer and not self.reproducer:
            raise Error("-mlir-pass-pipeline-local-reproducer needs -mlir-pass-pipeline-crash-reproducer=FILE")
        if self.emit in ("obj", "shared") and self.output == "-" and sys.stdout.isatty():
            raise Error("an object file is not for a terminal; give -o FILE")
        if self.print_syntax == "2020" and (self.most_elements, self.most_characters) != (None, None):
            raise Error("--print-syntax=2020 cannot leave out data; drop the -mlir-elide flags")
        if self.emit == "shared" and self.split_input_file:
            raise Error("-emit=shared writes one library, so it cannot be used with -split-input-file")

    def process(self, source: Source) -> bytes:
        """With -verify-diagnostics, only what the text's comments did not expect is reported."""
        if not self.verify_diagnostics:
            return self.try_compile(source, self.report)
        from pyopt.ir.expectations import mismatches

        diagnostics: list[Diagnostic] = []
        output = self.try_compile(source, diagnostics.append)
        for mismatch in mismatches(source, diagnostics):
            self.report(mismatch)
        return output

    def report(self, diagnostic: Diagnostic) -> None:
        self.failed |= diagnostic.severity == "error"
        if diagnostic.is_shown:
            show(diagnostic)
        elif self.remarks and (text := str(diagnostic)) not in self.shown_remarks:
            self.shown_remarks.add(text)  # the copies of an unrolled op would each give the same remark
            show(diagnostic)

    def try_compile(self, source: Source, handler: Callable[[Diagnostic], None]) -> bytes:
        """The output for one text, which is empty if it has an error."""
        try:
            with reporting_to(handler):
                return self.compile(source)
        except InternalError:
            raise
        except Error as error:
            handler(error.diagnostic)
            return b""

    def compile(self, source: Source) -> bytes:
        with self.stopwatch.timing("Parser"):
            module = parse(source, allow_unregistered=self.allow_unregistered_dialect)
        if self.verify_roundtrip:
            check_round_trip(module, self.allow_unregistered_dialect)
        steps = self.all_steps(source) if self.run_reproducer else self.steps
        if self.emit == "shared":
            from pyopt.backend.interface import Interface

            self.interface = Interface(module)  # the signatures as they are before any pass changes them
        if steps or self.verify_semantics or self.mlir_print_ir_before or self.mlir_print_ir_after:
            self.transform(module, steps)
        with self.stopwatch.timing("Output"):
            output = self.render(module)
        return as_bytes(output)

    def all_steps(self, reproducer: Source) -> list[Step]:
        """Those that a reproducer holds, and then those on the command line. Its target becomes that of the run."""
        from pyopt.passes.reproducers import read_reproducer

        steps, self.target = read_reproducer(reproducer, self.target)
        return [*steps, *self.steps]

    @property
    def print_options(self) -> PrintOptions:
        return PrintOptions(
            self.mlir_print_op_generic, self.mlir_print_debuginfo, self.mlir_print_local_scope, self.keep_names
        )

    def print(self, module: Module, **changes: bool) -> str:
        """As the flags ask, but for these changes to its options."""
        printer = eliding_printer(self.most_elements, self.most_characters)
        return print_ir(module, self.print_options._replace(**changes), printer)

    def transform(self, module: Module, steps: list[Step]) -> None:
        """Run the passes. Each flag that watches them adds an observer, and the first observer is the outermost."""
        from pyopt.cli.observers import Differ, dumping, dumping_failure, step_filter
        from pyopt.passes import run_steps
        from pyopt.passes.reproducers import reproducing

        only_changes = self.mlir_print_ir_after_change
        after_all = self.mlir_print_ir_after_all or (only_changes and not self.mlir_print_ir_after)
        before = step_filter(self.mlir_print_ir_before, self.mlir_print_ir_before_all)
        after = step_filter(self.mlir_print_ir_after, after_all)
        observers: list[Observer] = []
        if self.local_reproducer:
            observers.append(lambda step, module: reproducing(self.reproducer, module, [step], self.target))
        if self.mlir_print_ir_after_failure:
            observers.append(dumping_failure(self.print))
        if self.verify_semantics:
            from pyopt.checking import Checker

            checker = Checker(module)
            observers.append(checker.observe)
        if self.print_ir_diff:
            observers.append(Differ(self.print).observe)
        observers.append(dumping(self.print, before, after, only_changes))
        is_reproduced_whole = self.reproducer and not self.local_reproducer
        with reproducing(self.reproducer, module, steps, self.target) if is_reproduced_whole else nullcontext():
            run_steps(module, steps, self.target, [*observers, self.stopwatch.timing])
        if self.verify_semantics:
            checker.conclude()

    def render(self, module: Module) -> str | bytes:
        """The output that the flags ask for, which by default is the IR."""
        if self.check_against:
            from pyopt.checking import check_against

            other = parse(read_source(self.check_against), allow_unregistered=self.allow_unregistered_dialect)
            check_against(module, other)
            return ""
        if self.emit == "shared":
            return self.interface.as_library(self.target)
        if self.emit:
            from pyopt.backend import emit

            return emit(module, self.emit, self.target)
        if self.explain:
            from pyopt.explain.structured import explain

            return explain(module, self.target)
        if self.print_syntax == "2020":
            from pyopt.syntax.legacy.llvm import Printer2020

            return print_ir(module, self.print_options, Printer2020) + "\n"
        return self.print(module) + "\n"
