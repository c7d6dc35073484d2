"""The pyopt-reduce command."""

from __future__ import annotations

import gc
import shlex
import signal
import sys
import tempfile
from pathlib import Path

from pyopt.checking.reducing.judges import FailsAlike, Succeeds, require_interesting
from pyopt.checking.reducing.search import Judge, Reducer
from pyopt.cli.command import (
    INTERRUPTED,
    Command,
    output_option,
    plugin_option,
    target_options,
    unregistered_option,
    version_option,
)
from pyopt.cli.files import read_source, require_writable, write_output
from pyopt.cli.flags import Flag
from pyopt.ir import Error
from pyopt.passes import Step
from pyopt.passes.reproducers import read_reproducer, reproducer_resources
from pyopt.target import Target

EXAMPLES = """\b
Examples:
  pyopt-reduce big.mlir -tile=4,4 -vectorize -o small.mlir    keep the passes' error, or their change of meaning
  pyopt-reduce big.mlir --test ./still-crashes.sh             keep whatever a script looks for
"""


@Command("pyopt-reduce", EXAMPLES, takes_passes=True)
@output_option
@Flag(
    "--test", metavar="COMMAND", help="Exits 0 for a file that is still interesting, whose path is its last argument."
)
@Flag("--run-reproducer", help="Keep the failure of the passes that FILE, a reproducer, holds.")
@unregistered_option
@Flag("--verify-semantics", hidden=True, expose_value=False)  # it is always tried; a pasted command may have it
@plugin_option
@version_option
@target_options
def main(
    path: str,
    output: str,
    steps: list[Step],
    test: str | None,
    run_reproducer: bool,
    allow_unregistered_dialect: bool,
    target: Target,
) -> int:
    """Shrink FILE, or stdin, to a small valid module that still shows a fault.

    Give either the passes that fail on it, or --test. Ctrl-C gives the smallest so far.
    """
    if (bool(steps) or run_reproducer) == (test is not None):
        raise Error("give either the passes that fail, or --test COMMAND")
    require_writable(output)
    source = read_source(path)
    if run_reproducer:
        held, target = read_reproducer(source, target)
        steps = [*held, *steps]
    resources = reproducer_resources(source)  # a reproducer stays one
    gc.enable()  # each trial drops a module
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="pyopt-reduce-") as folder:
        if test is None:
            judge: Judge = FailsAlike(steps, target, allow_unregistered_dialect)
        else:
            judge = Succeeds(_words(test), Path(folder, "candidate.mlir"), resources)
        reducer, status = Reducer(source, judge, allow_unregistered_dialect), 0
        try:
            _reduce(reducer, judge)
        except KeyboardInterrupt:
            status = INTERRUPTED
    write_output(output, reducer.best + resources)
    return status


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise Error(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise Error("--test needs a command")
    return words


def _reduce(reducer: Reducer, judge: Judge) -> None:
    def show(news: str) -> None:
        print(f"{len(reducer.best.splitlines()):7} lines: {news}", file=sys.stderr)

    require_interesting(judge, reducer.best)
    show(f"keeping '{judge.failure}'" if isinstance(judge, FailsAlike) else "the test passes")
    reducer.run(show)
