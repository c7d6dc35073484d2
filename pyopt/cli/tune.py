"""The pyopt-tune command."""

from __future__ import annotations

import signal
from contextlib import suppress
from time import monotonic, process_time
from typing import TYPE_CHECKING

import click

from pyopt.cli.command import INTERRUPTED, Command, plugin_option, target_options, version_option
from pyopt.cli.files import read_source, require_writable, write_output
from pyopt.cli.flags import Flag
from pyopt.cli.functions import find_function, size_option
from pyopt.ir import Error
from pyopt.passes import parse_steps
from pyopt.progress import draw_line
from pyopt.syntax import parse
from pyopt.target import Target

if TYPE_CHECKING:
    from pyopt.tuning.search import Search

DRAWING_SECONDS = 0.3
MOST_SECONDS = 1_000_000
EXAMPLES = """\b
Examples:
  pyopt-tune mm.mlir -e matmul --budget 30 --plot mm.svg
  pyopt-tune mm.mlir -e matmul --try='-tile=32,32,8 -vectorize'
"""


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= MOST_SECONDS:
            return float(text)
    raise click.BadParameter(f"'{text}' is not a number of seconds above 0, and up to {MOST_SECONDS}")


@Command("pyopt-tune", EXAMPLES)
@Flag("-e", "entry", metavar="NAME", default="main", help="The function to tune. The default is main.")
@Flag("--budget", metavar="SECONDS", type=_seconds, default=60, help="How long to take in all. The default is 60.")
@Flag("--trials", metavar="N", within=(1, None), help="Stop sooner, after this many candidates.")
@Flag(
    "--timeout", metavar="SECONDS", type=_seconds, help="For one candidate. The default follows what -optimize takes."
)
@Flag("--try", "extras", metavar="FLAGS", multiple=True, help="Also try these passes.")
@Flag("--plot", metavar="FILE.svg", help="Draw the results there.")
@size_option
@plugin_option
@version_option
@target_options
def main(
    path: str,
    entry: str,
    budget: float,
    trials: int | None,
    timeout: float | None,
    extras: tuple[str, ...],
    plot: str | None,
    size: int | None,
    target: Target,
) -> int:
    """Search for the passes that make a function fastest on this machine, and print them last.

    It tries tile sizes, loop orders and register shapes around -optimize's choice, and checks each one's result.
    Ctrl-C gives the best so far.
    """
    started = monotonic() - process_time()  # starting up counts against the budget too
    deadline = started + budget - (DRAWING_SECONDS if plot else 0)
    from pyopt.tuning import report  # NumPy and LLVM are slow to load, and --help needs neither
    from pyopt.tuning.search import BASELINE, Search
    from pyopt.tuning.timing import TimedFunction

    if plot is not None:
        _check_plot_path(plot)
        report.require_matplotlib()
    users_flags = dict.fromkeys(" ".join(map(str, parse_steps(flags))) for flags in extras)
    module = parse(read_source(path))
    timed = TimedFunction(module, find_function(module, entry), target, size)
    search = Search(timed, deadline, timeout, [flags for flags in users_flags if flags != BASELINE])
    status = _run_search(search, trials)
    if not search.trials:
        return status
    if len(search.trials) == 1 and not status:
        raise Error(f"the budget of {budget:g} s ran out before the first candidate was timed; raise --budget")
    verdict = "The best flags:" if search.best else "The best flags are none: nothing beat the function as written."
    write_output("-", f"{report.table(search)}\n\n{verdict}\n{search.best}\n")
    if plot:
        write_output(plot, report.chart(search))
    return status


def _check_plot_path(path: str) -> None:
    """Now, rather than when the budget is spent."""
    if not path.lower().endswith(".svg"):
        raise Error(f"--plot writes SVG, but '{path}' does not end in .svg")
    require_writable(path)


def _run_search(search: Search, most: int | None) -> int:
    """Run the search until it ends or is interrupted. Gives the exit status."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for flags in search.run():
            if most and len(search.trials) > most:  # the first trial is no candidate
                break
            draw_line(_progress_text(search, flags))
    except KeyboardInterrupt:
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        draw_line("")
    return 0


def _progress_text(search: Search, flags: str) -> str:
    from pyopt.tuning.timing import spell_time

    best = f", best {spell_time(search.seconds[search.best])}" if search.trials else ""
    return f"{search.time_left:.0f} s left{best}; #{len(search.trials)}: {flags or 'no passes'}"
