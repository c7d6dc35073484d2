"""What the commands share: flags as LLVM's tools take them, passes in order, the target, and how a run ends."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, NoReturn

import click

from pyopt import __version__
from pyopt.cli.files import MARKER, write_output
from pyopt.cli.messages import show, show_bug
from pyopt.ir import Error, InternalError
from pyopt.ir.diagnostics import did_you_mean
from pyopt.passes import PASSES, Step, parse_pipeline, parse_step
from pyopt.passes.definition import parse_truth
from pyopt.passes.lacking import explain_lack
from pyopt.plugin import load_installed_plugins, load_plugin
from pyopt.plugin.blame import plugins_fault
from pyopt.target import Target

Callback = Callable[..., Any]
FAILURE, BUG, INTERRUPTED = 1, 70, 128 + signal.SIGINT  # exit statuses


class Flag(click.Option):
    """An option that --help lists under a heading."""

    def __init__(self, *names: Any, group: str = "Options", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.group = group


def flag(*names: str, **settings: Any) -> Callable[[Callback], Callback]:
    """As `click.option`, with a `group`. Without a `metavar`, it is a switch."""
    if "metavar" not in settings:
        settings["is_flag"] = True
    return click.option(*names, cls=Flag, **settings)


def query_flag(name: str, text: Callable[..., str], **settings: Any) -> Callable[[Callback], Callback]:
    """A flag that prints something and ends the run. `text` gets its value, if it takes one."""

    def respond(context: click.Context, _: click.Parameter, value: str | bool | None) -> None:
        if value:
            write_output("-", (text() if value is True else text(value)) + "\n")
            context.exit()

    return flag(name, callback=respond, expose_value=False, is_eager=True, **settings)


input_argument = click.argument("path", metavar="[FILE]", default="-")
output_option = flag("-o", "output", metavar="FILE", default="-", help="Write there, unless the run fails.")
plugin_option = flag(
    "--load-plugin", metavar="FILE", multiple=True, expose_value=False, help="Add a Python file's passes and dialects."
)
unregistered_option = flag("--allow-unregistered-dialect", help="Pass unknown ops, types and attributes through.")
split_option = flag("--split-input-file", group="Testing", help=f"Treat each part between `{MARKER}` lines as a file.")
version_option = query_flag("--version", lambda: f"pyopt {__version__}", help="Print the version.")


def target_options(callback: Callback) -> Callback:
    """Adds llc's flags, and gives the command their `target`."""

    @flag("--mtriple", metavar="TRIPLE", group="Target", help="Such as aarch64-linux-gnu. The default is this machine.")
    @flag("--mcpu", metavar="CPU", group="Target", help="Such as znver4, neoverse-v1 or native.")
    @flag("--mattr", metavar="FEATURES", multiple=True, group="Target", help="Such as +sve,+i8mm.")
    @wraps(callback)
    def with_target(mtriple: str | None, mcpu: str | None, mattr: tuple[str, ...], **others: Any) -> Any:
        return callback(target=Target(mtriple, mcpu, ",".join(mattr) or None), **others)

    return with_target


class Command(click.Command):
    """Use as `@click.command(cls=Command)`. The function may raise an Error, or return an exit status.

    Declare long flags with two dashes; users may give one. With `takes_passes=True`, the function gets `steps`.
    """

    def __init__(self, *names: Any, takes_passes: bool = False, **settings: Any) -> None:
        settings["context_settings"] = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
        super().__init__(*names, **settings)
        self.takes_passes = takes_passes

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        """Sort the words into plugins, passes, flags and paths, and give click only the last two.

        Left to itself, click would read -convert-to-llvm as `-c -o nvert-to-llvm`, and forget the order of the passes.
        """
        options = [option for option in self.get_params(context) if isinstance(option, click.Option)]
        known = {name.lstrip("-"): (name, option) for option in options for name in option.opts}
        plugins: list[str] = []
        passes: list[str] = []  # looked up last, since a plugin that defines one may come later on the line
        flags: list[str] = []
        paths: list[str] = []
        words = iter(args)
        for word in words:
            name = word.lstrip("-").partition("=")[0]
            if word == "--":
                paths += words
            elif word == "-" or not word.startswith("-"):
                paths.append(word)
            elif name == "load-plugin" and name in known:
                plugins.append(_value_of(word, words))
            elif name in known:
                flags += _for_click(*known[name], word, words)
            elif self.takes_passes and name in ("pass-pipeline", "p"):
                passes.append(f"-pass-pipeline={_value_of(word, words)}")
            else:
                passes.append(word)
        if "load-plugin" in known:
            _load_plugins(plugins, known)
        steps = [step for word in passes for step in self._steps(word, known)]
        rest = super().parse_args(context, [*flags, "--", *paths])
        if self.takes_passes:
            context.params["steps"] = steps
        return rest

    def _steps(self, word: str, flags: Iterable[str]) -> list[Step]:
        """The steps for a word that is none of the flags."""
        name, _, value = word.lstrip("-").partition("=")
        passes = [*PASSES, "pass-pipeline"] if self.takes_passes else []
        if name not in passes:
            if self.takes_passes and (lack := explain_lack(name)):
                raise Error(lack)
            hint = did_you_mean(f"-{name}", (f"-{other}" for other in [*flags, *passes])) or "; see --help"
            noun = "pass or flag" if self.takes_passes else "flag"
            raise Error(f"unknown {noun} '-{name}'{hint}")
        return parse_pipeline(value) if name == "pass-pipeline" else [parse_step(word)]

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for option in self.get_params(context):
            if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                groups.setdefault(getattr(option, "group", "Options"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=32)

    def main(self, *arguments: Any, **settings: Any) -> NoReturn:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the run at once, even in native code
        if hasattr(signal, "SIGPIPE"):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so does a closed pipe, quietly
        settings["standalone_mode"] = False  # click leaves errors and the exit to us
        status = FAILURE
        try:
            status = super().main(*arguments, **settings) or 0
        except click.ClickException as misuse:
            show(Error(f"{misuse.format_message().rstrip('.')}; see --help").diagnostic)
        except MemoryError:
            show(Error("out of memory").diagnostic)
        except Exception as error:
            if isinstance(error, Error) and not isinstance(error, InternalError):
                show(error.diagnostic)
            elif fault := plugins_fault(error):
                show(fault.diagnostic)
            else:
                show_bug(error)
                status = BUG
        gc.freeze()  # or Python would take the IR apart on its way out
        sys.exit(status)


def _load_plugins(paths: list[str], flags: Iterable[str]) -> None:
    load_installed_plugins()
    for path in paths:
        load_plugin(path)
    if hidden := next((name for name in flags if name in PASSES), None):
        raise Error(f"a plugin's pass -{hidden} has the name of a flag")


def _for_click(name: str, option: click.Option, word: str, rest: Iterator[str]) -> list[str]:
    """One flag as click takes it: two dashes, then its value as a word of its own. `-switch=false` is left out."""
    if not option.is_flag:
        return [name, _value_of(word, rest)]
    return [name] if "=" not in word or parse_truth(word.partition("=")[2]) else []


def _value_of(word: str, rest: Iterator[str]) -> str:
    """What follows the `=`, or else the next word."""
    value = word.partition("=")[2] if "=" in word else next(rest, None)
    if value is None:
        raise Error(f"{word} needs a value")
    return value
